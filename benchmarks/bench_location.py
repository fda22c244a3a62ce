"""Where the jammer is, end to end: a random plan, its simulated reports, the detector, the event and the estimate.

`python -m benchmarks.bench_location` prints the tables of docs/location.md.
"""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.figures import Figure
from benchmarks.layouts import UNSEEN_SEEDS, Run, run
from e2_sim.scenarios.layouts import layout_spacing_m, random_layout
from e2_sim.scenarios.scenario import OAI_POWER_CONTROL, Scenario
from e2_sim.scenarios.truth import JammerTruth
from jamwatch.events.collector import collect
from jamwatch.events.event import Event, find_events
from jamwatch.events.quiet import quiet_cells
from jamwatch.events.readings import located_at_s, readings
from jamwatch.location import LocalFrame, Reading, locate
from jamwatch.logs.channels import CHANNEL_NAMES, PAPER_CHANNELS

# Few layouts have exactly five cells hit, so the main world needs more of them than the others do.
MAIN_SEEDS = range(UNSEEN_SEEDS.start, UNSEEN_SEEDS.start + 1000)
OTHER_SEEDS = UNSEEN_SEEDS[:100]


@dataclass(frozen=True)
class World:
    layout: Callable[[int], Scenario]
    channels: tuple[str, ...] = CHANNEL_NAMES


def _with_plan(**changes) -> Callable[[int], Scenario]:
    def layout(seed: int) -> Scenario:
        scenario = random_layout(seed)
        return replace(scenario, plan=replace(scenario.plan, **changes))

    return layout


def _with_headroom(seed: int) -> Scenario:
    return replace(random_layout(seed), radio=OAI_POWER_CONTROL)


def _far_outside(seed: int) -> Scenario:
    """The jammer is three spacings past the outermost site, and strong enough to be heard from there."""
    scenario = random_layout(seed)
    plan, (jammer,) = scenario.plan, scenario.plan.jammers
    outermost = max((complex(cell.east_m, cell.north_m) for cell in plan.cells), key=abs)
    far = outermost * (1 + 3 * layout_spacing_m(seed) / abs(outermost))
    signal = replace(jammer.signal, gain_db=jammer.signal.gain_db + 10 * plan.exponent * math.log10(4))
    jammer = replace(jammer, signal=signal, route=((0, far.real, far.imag),))
    return replace(scenario, plan=replace(plan, jammers=(jammer,)))


MAIN_WORLD = World(random_layout)
OTHER_WORLDS = {
    "4 dB of shadowing": World(_with_plan(shadowing_db=4)),
    "12 dB of shadowing": World(_with_plan(shadowing_db=12)),
    "Three sectors on each site": World(lambda seed: random_layout(seed, sectors=True)),
    "A moving jammer": World(lambda seed: random_layout(seed, moving=True)),
    "Two jammers at once": World(lambda seed: random_layout(seed, jammers=2)),
    "A jammer 3 spacings outside": World(_far_outside),
    "The paper's nine channels": World(random_layout, PAPER_CHANNELS),
    "30 dB of headroom, reported": World(_with_headroom),
    "30 dB of headroom, not reported": World(
        _with_headroom, tuple(name for name in CHANNEL_NAMES if name not in ("phr", "ul_rsrp"))
    ),
}


@dataclass(frozen=True)
class Outcome:
    """One jammer's event. Lengths are in spacings of the grid. Without a region, the guess is the strongest cell."""

    cells_hit: int
    error: float
    strongest_cell_error: float
    to_the_nearest_site: float
    held_by: tuple[bool, ...] = ()
    is_open: bool = False
    area: float = math.nan


def outcomes(world: World, seeds: Iterable[int]) -> list[Outcome]:
    found = []
    for seed in seeds:
        played = run(world.layout(seed), seed, world.channels)
        positions = {each.cell: (each.latitude_deg, each.longitude_deg) for each in played.places}
        measurements, collector = collect(played.log, played.detection)
        events = find_events(measurements, positions)
        for truth in played.truths if events else ():
            event = max(events, key=lambda event: sum(truth.rise_db[cell] for cell in event.cells))
            # Under this rise, the event is only another jammer's.
            if max(truth.rise_db[cell] for cell in event.cells) >= 3:
                heard = readings(event, positions, quiet_cells(event, collector.minutes), collector.minutes)
                found.append(_outcome(played, truth, event, heard, layout_spacing_m(seed)))
    return found


def _outcome(played: Run, truth: JammerTruth, event: Event, heard: list[Reading], spacing_m: float) -> Outcome:
    # A region that claims no moment is judged by where the jammer was in the middle of the event.
    at_s = located_at_s(event) or (event.start_s + event.last_on_s) / 2
    plan, (times_s, *track_deg) = played.scenario.plan, np.transpose(truth.track)
    source = LocalFrame(
        *plan.frame.to_degrees([np.interp(at_s, times_s, axis_m) for axis_m in plan.frame.to_metres(*track_deg).T])
    )
    places_m = {each.cell: source.to_metres(each.latitude_deg, each.longitude_deg) for each in played.places}
    sites_m = np.unique(list(places_m.values()), axis=0)
    nearest_m = np.sort(np.linalg.norm(sites_m[:, None] - sites_m, axis=2), axis=1)[:, 1]
    strongest_error = math.hypot(*places_m[event.cells[0]]) / spacing_m
    outcome = Outcome(len(event.cells), strongest_error, strongest_error, np.median(nearest_m) / spacing_m)
    if (estimate := locate(heard).estimate) is None:
        return outcome
    source_m = estimate.frame.to_metres(source.latitude_deg, source.longitude_deg)
    return replace(
        outcome,
        error=math.dist(estimate.best_m, source_m) / spacing_m,
        held_by=tuple(region.holds(source_m) for region in estimate.regions),
        is_open=estimate.regions[-1].is_open,
        area=estimate.regions[-1].area_m2 / spacing_m**2,
    )


def _median(found: list[Outcome], field: str) -> float:
    return float(np.median([getattr(each, field) for each in found]))


def _held_percent(found: list[Outcome]) -> list[float]:
    return (100 * np.mean([each.held_by for each in found if each.held_by], axis=0)).tolist()


def _five_cells(found: list[Outcome]) -> list[Outcome]:
    return [each for each in found if each.cells_hit == 5]


def _fleet_cpu_s() -> float:
    """About 100 cells hear the jammer, among 20,000."""
    points_m = 500.0 * np.mgrid[-70:71, -71:71].reshape(2, -1).T
    levels_db = 26 - 35 * np.log10(np.hypot(*(points_m - 150).T) / 500)
    levels_db += np.random.default_rng(0).normal(0, 8, len(points_m))
    columns = (each.tolist() for each in (*LocalFrame(48, 11).to_degrees(points_m), levels_db))
    fleet = [
        Reading(str(cell), *place, max(level_db, 4), "measured" if level_db > 4 else "at_most")
        for cell, (*place, level_db) in enumerate(zip(*columns, strict=True))
    ]
    began_s = time.process_time()
    locate(fleet)
    return time.process_time() - began_s


def measure() -> list[Figure]:
    found = outcomes(MAIN_WORLD, MAIN_SEEDS)
    five, (_, held_percent) = _five_cells(found), _held_percent(found)
    error, work = _median(five, "error"), f"Median error in {len(five)} events of five cells"
    return [
        Figure("The 90% region holds the source, at least", held_percent, "%", True, 85),
        Figure("The 90% region holds the source, at most", held_percent, "%", False, 95),
        Figure(work, error, "spacings", False, 0.5),
        Figure(work, error, "spacings", False, 1, "the strongest cell", _median(five, "strongest_cell_error")),
        Figure("Locating 100 cells hit among 20,000", _fleet_cpu_s(), "CPU-s", False, 0.3),
    ]


def _row(name: str, found: list[Outcome]) -> str:
    drawn = [each for each in found if each.held_by]
    columns = [name, str(len(found)), str(len(drawn))]
    if drawn:
        columns += [f"{percent:.1f}%" for percent in (*_held_percent(drawn), 100 * np.mean([e.is_open for e in drawn]))]
        columns.append(f"{_median(drawn, 'area'):.1f}")
    else:
        columns += [""] * 4
    columns += [f"{_median(found, field):.2f}" for field in ("error", "strongest_cell_error")]
    return f"| {' | '.join(columns)} |"


def print_tables(main_seeds: Iterable[int] = MAIN_SEEDS, other_seeds: range = OTHER_SEEDS) -> None:
    print("| | Events | With a region | In the 50% | In the 90% | Open | Area | Error | Strongest cell's |")
    found = outcomes(MAIN_WORLD, main_seeds)
    print(_row("All", found))
    for least, most in ((1, 2), (3, 4), (5, 5), (6, 9), (10, 99), (5, 99)):
        print(_row(f"{least} to {most} cells", [each for each in found if least <= each.cells_hit <= most]))
    errors = [each.error for each in _five_cells(found)]
    resampled = np.median(np.random.default_rng(0).choice(errors, (2000, len(errors))), axis=1)
    print(f"At five cells the median is {np.median(errors):.3f}; 90% interval {np.percentile(resampled, [5, 95])}.")
    print(f"The nearest site is {_median(found, 'to_the_nearest_site'):.2f} spacings from a site.", flush=True)
    for name, world in OTHER_WORLDS.items() if other_seeds else ():
        print(_row(name, outcomes(world, other_seeds)), flush=True)


if __name__ == "__main__":
    print_tables()
