"""How strongly each cell of a plan hears each jammer.

    level over the noise = level at 1 km - 10 x exponent x log10(distance / 1 km) + antenna gain + shadowing

The powers of two jammers add up.
"""

from dataclasses import dataclass

import numpy as np

from e2_sim.scenarios.jammer import FAST_FADING, Emission, Interference, emission, labels, noise_rise_db, ues_reached
from e2_sim.scenarios.randomness import Floats, normal, wander
from e2_sim.scenarios.scenario import Jammer, Plan, Scenario

REFERENCE_M = 1000.0
# An antenna is this far above a jammer, so no path is shorter.
MAST_M = 25.0
# A sector antenna's half-power beam width, its gain over an omnidirectional one, and its front-to-back ratio.
BEAM_WIDTH_DEG, SECTOR_GAIN_DB, FRONT_TO_BACK_DB = 65.0, 7.0, 25.0
# A UE is somewhere near its cell, and hears the jammer more or less strongly by this spread.
UE_SPREAD_DB = 3.0
# A cell is labelled jammed from the first noise rise on, and clean below the second.
JAMMED_RISE_DB, CLEAN_RISE_DB = 3.0, 1.0
SHADOWING_WAVES = 128


@dataclass(frozen=True)
class Paths:
    """One jammer's paths. `track_m` is east and north per report; `over_noise_db` is per report and cell, while on."""

    signal: Jammer
    sent: Emission
    track_m: Floats
    over_noise_db: Floats


def propagate(scenario: Scenario, seed: int) -> list[Paths]:
    """The paths of each jammer on the scenario's plan. Without a plan, there are none."""
    plan = scenario.plan
    if plan is None:
        return []
    # The cells' generators have the numbers below this one.
    rng = np.random.default_rng([seed, scenario.noise_key, scenario.cells])
    shadowing = _Shadowing(rng, plan)
    report_s = np.arange(1, scenario.duration_s + 1)
    paths = []
    for jammer in plan.jammers:
        sent = emission(rng, jammer.signal, scenario.duration_s)
        route_s, *route_m = np.transpose(jammer.route)
        track_m = np.column_stack([np.interp(report_s, route_s, axis_m) for axis_m in route_m])
        places_m, place_of_report = np.unique(track_m, axis=0, return_inverse=True)
        gain_db = _path_gain_db(plan, places_m) + shadowing.at(places_m)
        paths.append(Paths(jammer.signal, sent, track_m, sent.level_db[:, None] + gain_db[place_of_report.ravel()]))
    return paths


def interference_on_plan(rng: np.random.Generator, paths: list[Paths], cell: int, ues: int) -> Interference:
    """A report has one noise rise, so it takes that of the jammers that were on at its last disturbed occasion."""
    on = np.array([each.sent.on for each in paths])
    any_on = np.asarray(on.any(axis=0))
    reports, occasions = any_on.shape
    last_on = on[:, np.arange(reports), occasions - 1 - any_on[:, ::-1].argmax(axis=1)]
    at_gnb, at_ues, by_occasion = np.zeros((reports, ues)), np.zeros((reports, ues)), np.zeros(any_on.shape)
    for each, counts in zip(paths, last_on, strict=True):
        over_noise = 10 ** (each.over_noise_db[:, cell, None] / 10)
        fading_db = wander(rng, (reports, 1 + ues), *FAST_FADING)
        fading_db[:, 1:] += UE_SPREAD_DB * normal(rng, (ues,))
        heard = counts[:, None] * over_noise * 10 ** (fading_db / 10)
        uplink, downlink = ues_reached(each.signal, ues)
        at_gnb += heard[:, :1] * uplink
        at_ues += heard[:, 1:] * downlink
        by_occasion += each.sent.on * over_noise
    rise_db = noise_rise_db(by_occasion)
    label = labels(rise_db >= JAMMED_RISE_DB, rise_db >= CLEAN_RISE_DB)
    return Interference(any_on, noise_rise_db(at_gnb), noise_rise_db(at_ues), label)


def _path_gain_db(plan: Plan, places_m: Floats) -> Floats:
    """Per place and cell, over that of an omnidirectional antenna at the reference distance."""
    east_m = places_m[:, :1] - [cell.east_m for cell in plan.cells]
    north_m = places_m[:, 1:] - [cell.north_m for cell in plan.cells]
    distance_m = np.sqrt(east_m**2 + north_m**2 + MAST_M**2)
    azimuth_deg = np.array([cell.azimuth_deg for cell in plan.cells], np.float64)
    off_beam_deg = (np.degrees(np.arctan2(east_m, north_m)) - azimuth_deg + 180) % 360 - 180
    sector_db = SECTOR_GAIN_DB - np.minimum(12 * (off_beam_deg / BEAM_WIDTH_DEG) ** 2, FRONT_TO_BACK_DB)
    gain_db: Floats = np.nan_to_num(sector_db) - 10 * plan.exponent * np.log10(distance_m / REFERENCE_M)
    return gain_db


class _Shadowing:
    """A Gaussian field over the jammer's position for each cell, as a sum of plane waves with random amplitudes.

    Wave vectors from a Cauchy distribution make the correlation fall exponentially with distance. Since it is a
    field, a jammer that returns to a place meets the same shadowing there.
    """

    def __init__(self, rng: np.random.Generator, plan: Plan) -> None:
        cauchy = rng.standard_normal((2, SHADOWING_WAVES)) / rng.standard_normal(SHADOWING_WAVES)
        self._radians_per_m = cauchy / plan.decorrelation_m
        sites, site_of_cell = np.unique([cell.site for cell in plan.cells], return_inverse=True)
        shared = rng.standard_normal((2 * SHADOWING_WAVES, len(sites)))[:, site_of_cell]
        own = rng.standard_normal(shared.shape)
        mixed = np.sqrt(plan.site_correlation) * shared + np.sqrt(1 - plan.site_correlation) * own
        self._amplitudes_db = plan.shadowing_db * mixed / np.sqrt(SHADOWING_WAVES)

    def at(self, places_m: Floats) -> Floats:
        """Per place and cell, in dB."""
        phases = places_m @ self._radians_per_m
        shadowing_db: Floats = np.hstack([np.cos(phases), np.sin(phases)]) @ self._amplitudes_db
        return shadowing_db
