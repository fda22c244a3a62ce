"""What a plan's log does not say: where the cells and the jammers were, and what each cell really heard."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from e2_sim.scenarios.generator import START_S
from e2_sim.scenarios.jammer import noise_rise_db
from e2_sim.scenarios.propagation import Paths, propagate
from e2_sim.scenarios.randomness import Floats
from e2_sim.scenarios.scenario import Links, Plan, Scenario
from jamwatch.errors import InputError

# Seven decimals of a degree are about a centimetre.
DEGREE_DECIMALS = 7


@dataclass(frozen=True)
class CellPlace:
    cell: str
    site: str
    latitude_deg: float
    longitude_deg: float


@dataclass(frozen=True)
class JammerTruth:
    """Times are the log's. `track` has rows of a time, a latitude and a longitude; the jammer goes straight between.

    `rise_db` is the most that this jammer alone raised each cell's noise on its `links`, before fast fading.
    """

    links: Links
    ramp_s: float
    on_s: list[tuple[float, float]]
    track: list[tuple[float, float, float]]
    rise_db: dict[str, float]


def cell_places(scenario: Scenario) -> list[CellPlace]:
    """In the order of the log's cell names."""
    plan = _plan_of(scenario)
    degrees = _degrees(plan, np.array([(cell.east_m, cell.north_m) for cell in plan.cells]))
    return [
        CellPlace(name, cell.site, *place)
        for name, cell, place in zip(scenario.cell_names, plan.cells, degrees, strict=True)
    ]


def cells_csv(scenario: Scenario, ids: Mapping[str, str] | None = None) -> str:
    """The file that `jamwatch rapp import-cells` takes. For a played log, `ids` gives each played cell's node."""
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    rows.writerow(["cell", "name", "site", "latitude", "longitude"])
    for place in cell_places(scenario):
        if cell_id := place.cell if ids is None else ids.get(place.cell):
            rows.writerow([cell_id, place.cell, place.site, place.latitude_deg, place.longitude_deg])
    return text.getvalue()


def jammer_truths(scenario: Scenario, seed: int = 0) -> list[JammerTruth]:
    """The truth behind `generate(scenario, seed)`."""
    plan = _plan_of(scenario)
    return [
        JammerTruth(
            links=jammer.signal.links,
            ramp_s=jammer.signal.ramp_s,
            on_s=_on_s(paths, scenario.duration_s),
            track=[
                (START_S + row[0], *place)
                for row, place in zip(jammer.route, _degrees(plan, np.array(jammer.route)[:, 1:]), strict=True)
            ],
            rise_db=dict(zip(scenario.cell_names, _peak_rise_db(paths).round(2).tolist(), strict=True)),
        )
        for jammer, paths in zip(plan.jammers, propagate(scenario, seed), strict=True)
    ]


def truth_document(scenario: Scenario, seed: int = 0) -> dict[str, Any]:
    plan = _plan_of(scenario)
    jammers = [vars(jammer) for jammer in jammer_truths(scenario, seed)]
    return {"simulated": True, "exponent": plan.exponent, "shadowing_db": plan.shadowing_db, "jammers": jammers}


def _plan_of(scenario: Scenario) -> Plan:
    if scenario.plan is None:
        raise InputError("the scenario has no plan, so its cells have no coordinates; choose one such as 'hunt'")
    return scenario.plan


def _degrees(plan: Plan, points_m: Floats) -> list[tuple[float, float]]:
    return list(zip(*np.round(plan.frame.to_degrees(points_m), DEGREE_DECIMALS).tolist(), strict=True))


def _on_s(paths: Paths, duration_s: int) -> list[tuple[float, float]]:
    bursts_s = paths.sent.switches_s.reshape(-1, 2).tolist()
    return [(START_S + on_s, START_S + min(off_s, duration_s)) for on_s, off_s in bursts_s if on_s < duration_s]


def _peak_rise_db(paths: Paths) -> Floats:
    peak_db = paths.over_noise_db[paths.sent.on.any(axis=1)].max(axis=0, initial=-np.inf)
    return noise_rise_db(10 ** (peak_db / 10))
