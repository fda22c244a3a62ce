"""Making plans: the kinds of jammer, the town of the named scenarios, and seeded random layouts."""

import math
from dataclasses import replace

import numpy as np

from e2_sim.scenarios.jammer import GAIN_OVER_NOISE_RISE_DB
from e2_sim.scenarios.propagation import REFERENCE_M
from e2_sim.scenarios.randomness import Floats
from e2_sim.scenarios.scenario import PING, Jammer, Links, PlacedCell, PlacedJammer, Plan, Scenario, download
from jamwatch.location.frame import LocalFrame

# A pause that outlasts any log.
FOR_GOOD_S = 1e9

# What a random layout draws from. Lengths without a unit are in spacings between sites.
SITES = (16, 30)
SPACING_M = (250.0, 2500.0)
SITE_SCATTER = 0.2
CELLS_ON_A_SITE = (1, 1, 1, 1, 2, 3)
EXPONENT = (2.7, 4.3)
LEVEL_AT_ONE_SPACING_DB = (0.0, 20.0)
BEYOND_THE_EDGE = 0.6
FIRST_BURST_S = (60.0, 100.0)
SPEED_M_PER_S = (3.0, 15.0)
LAYOUT_S = 240


def pulsed(gain_db: float, from_s: float, on_s: float, off_s: float) -> Jammer:
    return Jammer(gain_db, (on_s, on_s), (off_s, off_s), first_burst_s=from_s)


def constant(gain_db: float, from_s: float, on_s: float) -> Jammer:
    return pulsed(gain_db, from_s, on_s, FOR_GOOD_S)


def ramping(gain_db: float, from_s: float, on_s: float, ramp_s: float) -> Jammer:
    return replace(constant(gain_db, from_s, on_s), ramp_s=ramp_s)


def on_plan(summary: str, plan: Plan, duration_s: int) -> Scenario:
    """Three UEs in each cell of the plan."""
    return Scenario(summary, duration_s, 3, None, (download(5), download(1), PING), len(plan.cells), plan=plan)


TOWN = tuple(
    PlacedCell(*cell)
    for cell in (
        ("Market", -40, -30),
        ("Market", -40, -30),
        ("Station", 470, 60),
        ("Library", 210, 480),
        ("School", -310, 420),
        ("Mill", -560, -40),
        ("Harbour", -250, -490),
        ("Depot", 290, -410),
        ("Stadium", 760, 450),
        ("Airfield", 1010, -60),
        ("Quarry", 780, -520),
        ("Reservoir", -830, 470),
        ("Farm", -1060, 20),
        ("Lighthouse", -790, -460),
    )
)


def wide_area(cells: int = 144) -> Scenario:
    """Cells 500 m apart on a square, and a pulsed jammer in the middle that about three in four of them notice."""
    side = math.ceil(math.sqrt(cells))
    points_m = (500 * (np.mgrid[:side, :side].reshape(2, -1).T[:cells] - (side - 1) / 2)).tolist()
    placed = tuple(PlacedCell(f"site-{site + 1}", *point_m) for site, point_m in enumerate(points_m))
    gain_db = _gain_db(12, 250 * side, Plan.exponent)
    plan = Plan(placed, (PlacedJammer(replace(pulsed(gain_db, 60.5, 15, 25), links="uplink"), ((0, 90, 60),)),))
    return on_plan(f"{cells} cells around one strong jammer", plan, 180)


def random_layout(
    seed: int, jammers: int = 1, *, links: Links | None = None, moving: bool = False, sectors: bool = False
) -> Scenario:
    """Irregular sites somewhere on the Earth, and jammers among them or a little outside.

    Each jammer is constant, pulsed or ramping, on a schedule of its own. Unless `links` says otherwise, it is on the
    uplink or on both links. A seed has the same sites and first jammer whatever the other arguments are.
    """
    rng = np.random.default_rng(seed)
    spacing_m = _spacing_m(rng)
    exponent = rng.uniform(*EXPONENT)
    frame = LocalFrame(rng.uniform(-70, 70), rng.uniform(-180, 180))
    sites_m = spacing_m * _scattered_sites(rng)
    cells = []
    for site, (east_m, north_m) in enumerate(sites_m.round().tolist()):
        count, first_deg = int(rng.choice(CELLS_ON_A_SITE)), rng.uniform(0, 360)
        if sectors:
            azimuths_deg: list[float | None] = [(first_deg + turn_deg) % 360 for turn_deg in (0, 120, 240)]
        else:
            azimuths_deg = [None] * count
        cells += [PlacedCell(f"site-{site + 1}", east_m, north_m, azimuth_deg) for azimuth_deg in azimuths_deg]

    reach_m = np.hypot(*sites_m.T).max() + BEYOND_THE_EDGE * spacing_m
    placed = []
    for _ in range(jammers):
        signal = _random_signal(rng, _gain_db(rng.uniform(*LEVEL_AT_ONE_SPACING_DB), spacing_m, exponent))
        route = _random_route(rng, reach_m, moving)
        placed.append(PlacedJammer(replace(signal, links=links or signal.links), route))
    plan = Plan(tuple(cells), tuple(placed), exponent, frame=frame)
    return on_plan(f"random layout {seed}: {len(cells)} cells on {len(sites_m)} sites", plan, LAYOUT_S)


def layout_spacing_m(seed: int) -> float:
    """The distance between neighbouring sites on the grid of this seed's random layout."""
    return _spacing_m(np.random.default_rng(seed))


def _spacing_m(rng: np.random.Generator) -> float:
    return math.exp(rng.uniform(*np.log(SPACING_M)))


def _gain_db(over_noise_db: float, distance_m: float, exponent: float) -> float:
    """The gain of a jammer that is this far over the noise at this distance, before shadowing."""
    return over_noise_db + (GAIN_OVER_NOISE_RISE_DB + 10 * exponent * math.log10(distance_m / REFERENCE_M))


def _scattered_sites(rng: np.random.Generator) -> Floats:
    """The points of a hexagonal grid that are nearest to the origin, each pushed off its place. The spacing is 1."""
    column, row = np.mgrid[-6:7, -6:7].reshape(2, -1) + rng.random((2, 1))
    grid = (column + row * np.exp(1j * np.pi / 3)) * np.exp(2j * np.pi * rng.random())
    nearest = grid[np.argsort(np.abs(grid))[: rng.integers(*SITES, endpoint=True)]]
    sites: Floats = np.column_stack([nearest.real, nearest.imag]) + rng.normal(0, SITE_SCATTER, (len(nearest), 2))
    return sites


def _random_signal(rng: np.random.Generator, gain_db: float) -> Jammer:
    from_s = rng.uniform(*FIRST_BURST_S)
    kinds = (
        constant(gain_db, from_s, rng.uniform(40, 120)),
        pulsed(gain_db, from_s, rng.uniform(8, 25), rng.uniform(12, 40)),
        ramping(gain_db, from_s, rng.uniform(80, 120), rng.uniform(20, 50)),
    )
    return replace(kinds[rng.integers(len(kinds))], links="uplink" if rng.random() < 0.5 else "both")


def _random_route(rng: np.random.Generator, reach_m: float, moving: bool) -> tuple[tuple[float, float, float], ...]:
    """Halfway through the log the jammer is anywhere within reach of the origin. If it moves, it goes straight."""
    bearing, heading = np.exp(2j * np.pi * rng.random(2))
    middle_m = reach_m * math.sqrt(rng.random()) * bearing
    velocity_m_per_s = rng.uniform(*SPEED_M_PER_S) * heading
    times_s = (0, LAYOUT_S) if moving else (LAYOUT_S / 2,)
    places_m = (complex(middle_m + (time_s - LAYOUT_S / 2) * velocity_m_per_s) for time_s in times_s)
    return tuple((time_s, round(at.real), round(at.imag)) for time_s, at in zip(times_s, places_m, strict=True))
