"""Whether events hold the right cells on simulated layouts, and have the right signature on real logs.

`python -m benchmarks.bench_events 0` runs the seeds that the method was developed on, in place of the unseen ones.
"""

import sys
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks import event_fleets as fleets
from benchmarks.bench_tuning_accuracy import DATA
from benchmarks.event_scores import tally
from benchmarks.figures import Figure, show
from benchmarks.layouts import run
from e2_sim.scenarios.layouts import random_layout
from jamwatch.events.collector import collect
from jamwatch.events.event import find_events
from jamwatch.logs.metrics import EventScorer
from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log

LAYOUTS, HARDER_LAYOUTS = 200, 50
FIRST_UNSEEN_SEED = 200_000
KINDS = {"one jammer": {}, "two at once": {"jammers": 2}, "a moving one": {"moving": True}}
# The pulsed transmitter is on for this long in each run of these groups.
ON_S, SPLICED = 20.0, ("uplink-strong", "uplink-weak", "downlink-strong", "downlink-weak", "shifted")
WITHIN_S = 2.0


def layout_tallies(first_seed: int) -> dict[str, Counter[str]]:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for kind, options in KINDS.items():
        for seed in range(first_seed, first_seed + LAYOUTS):
            layout = run(random_layout(seed, **options), seed)
            positions = {each.cell: (each.latitude_deg, each.longitude_deg) for each in layout.places}
            measured = collect(layout.log, layout.detection)[0]
            cases = {"no coordinates": (measured, None), "coordinates": (measured, positions)}
            if seed < first_seed + HARDER_LAYOUTS:
                uneven = fleets.with_uneven_clocks(layout.log, seed)
                in_fleet = measured + fleets.chance_spells(layout.scenario.duration_s, seed)
                cases["uneven clocks"] = collect(uneven, detect_log(uneven))[0], None
                cases["in a fleet"] = in_fleet, None
                cases["in a fleet, coordinates"] = (
                    in_fleet,
                    fleets.fleet_positions(layout.scenario.plan.frame, positions, seed),
                )
            for case, (measurements, places) in cases.items():
                events = find_events(measurements, places)
                counts = tally(events, layout.truths, [each.spell for each in measurements])
                counts["swept"] = sum(any(cell not in positions for cell in event.cells) for event in events)
                tallies[f"{kind}, {case}"] += counts
    return tallies


def layout_figures(first_seed: int) -> Iterator[Figure]:
    for case, counts in layout_tallies(first_seed).items():
        work, events = f"{case}: {counts['events']} events", counts["events"]
        target = None if "fleet" in case or "clocks" in case else 95
        yield Figure(work, 100 * counts["exact"] / events, "% exact", True, target)
        if "two" in case and target:
            yield Figure(work, 100 * counts["with_shared"] / events, "% with every shared cell too", True)
        if "fleet" in case:
            yield Figure(work, 100 * counts["swept"] / events, "% with a chance cell", False)


def true_link(path: Path) -> str:
    name = f"{path.parent.name}/{path.name}"
    if "both" in name:
        return "both"
    return "downlink" if any(word in name for word in ("downlink", "/dl-", "cochannel")) else "uplink"


def real_bursts() -> Iterator[dict[str, object]]:
    """A row for each labelled burst, with what was measured of it. One that raised no spell has only its group."""
    for path in sorted((DATA / "interference").glob("*/*.csv")):
        log = read_log(path)
        measured, scorer = collect(log, detect_log(log))[0], EventScorer(log)
        signatures = [event.signature for event in find_events(measured)]
        times_s, noise = log.time_s[scorer.order], pd.read_csv(path).get("true_ul_noise_db")
        for first_s, last_s in zip(times_s[scorer.first], times_s[scorer.last], strict=True):
            found = [(each, b) for each in measured for b in each.bursts if b.on_s < last_s and b.off_s > first_s]
            if not found:
                yield {"group": path.parent.name, "is_right": False}
                continue
            best, _ = max(found, key=lambda pair: min(pair[1].off_s, last_s) - max(pair[1].on_s, first_s))
            # The reports around a switch have no label, so it is taken to lie halfway from the last clean one.
            start_s = (first_s + log.time_s[(log.label == 0) & (log.time_s < first_s)].max(initial=0)) / 2
            during = (log.time_s >= first_s) & (log.time_s <= last_s)
            shown = [(each, s) for each in signatures for s in each.on_times_s if s[0] < last_s and s[1] > first_s]
            yield {
                "group": path.parent.name,
                "event": f"{path} {shown[0][0].on_times_s[0]}" if shown else None,
                "typical_on_s": median(off_s - on_s for on_s, off_s in shown[0][0].on_times_s) if shown else None,
                "shown_on_s": max(s[1] for _, s in shown) - min(s[0] for _, s in shown) if shown else None,
                "is_right": best.link == true_link(path),
                "on_s": max(burst.off_s for _, burst in found) - min(burst.on_s for _, burst in found),
                "start_error_s": min(burst.on_s for _, burst in found) - start_s,
                "ends_broken": found[-1][1].ends_broken,
                "rise_db": best.uplink_rise_db,
                "is_bound": best.rise_is_bound and true_link(path) != "downlink",
                "true_db": None if noise is None or true_link(path) == "downlink" else noise[during].max(),
            }


def real_figures() -> Iterator[Figure]:
    bursts = pd.DataFrame(real_bursts())
    yield Figure(f"real logs: {len(bursts)} labelled bursts", 100 * bursts.is_right.mean(), "% right link", True, 95)
    spliced = bursts[bursts.group.isin(SPLICED)].dropna(subset="on_s")
    whole = spliced[~spliced.ends_broken.astype(bool)]
    for name, rows in ("noticed", spliced), ("whose link was up at the end", whole):
        work, errors_s = f"spliced runs: {len(rows)} bursts {name}", (rows.on_s - ON_S).abs()
        yield Figure(work, 100 * (errors_s <= WITHIN_S).mean(), "% with the time on within 2 s", True)
        yield Figure(work, errors_s.median(), "s median error of the time on", False, WITHIN_S)
        yield Figure(work, 100 * (rows.start_error_s.abs() <= WITHIN_S).mean(), "% with the start within 2 s", True)
    shown, events = spliced.dropna(subset="event"), spliced.dropna(subset="event").drop_duplicates("event")
    for work, on_s in ("bursts as their events show them", shown.shown_on_s), ("events", events.typical_on_s):
        share = 100 * ((on_s - ON_S).abs() <= WITHIN_S).mean()
        yield Figure(f"spliced runs: {len(on_s)} {work}", share, "% with the time on within 2 s", True)
    known = bursts.dropna(subset="true_db")
    bounds, exact = known[known.is_bound.astype(bool)], known[~known.is_bound.astype(bool)]
    errors_db = (exact.rise_db - exact.true_db).abs()
    yield Figure(f"OAI: {len(exact)} measured rises", errors_db.median(), "dB median error", False)
    yield Figure(f"OAI: {len(exact)} measured rises", errors_db.max(), "dB worst error", False)
    yield Figure(f"OAI: {len(bounds)} bounds", 100 * (bounds.rise_db <= bounds.true_db).mean(), "% that hold", True)


def speed_figures() -> Iterator[Figure]:
    """Equal figures show that the time is linear."""
    for duration_s in (1800, 7200):
        spells = fleets.chance_spells(duration_s, 0)
        start_s = time.process_time()
        find_events(spells)
        spent_ms = 1000 * (time.process_time() - start_s) / len(spells)
        yield Figure(f"grouping {len(spells):,} suspect spells of 1,000 cells", spent_ms, "ms a spell", False)


def measure(first_seed: int = FIRST_UNSEEN_SEED) -> list[Figure]:
    return [*layout_figures(first_seed), *(real_figures() if DATA.is_dir() else ()), *speed_figures()]


if __name__ == "__main__":
    show(measure(*map(int, sys.argv[1:])))
