"""How many pages people get for a jammer, and whether a second jammer gets its own, on simulated layouts.

The xApp's detector and notifier hear each layout a second at a time. A burst is one time that a jammer is on. An
incident belongs to a jammer that raised its cell's noise by 3 dB or more and was on while it built up; those that two
jammers share are left out. Cells have their coordinates and sites, or nothing.
"""

import os
from collections import Counter, defaultdict

from benchmarks.figures import Figure
from e2_sim.scenarios.generator import generate
from e2_sim.scenarios.layouts import random_layout
from e2_sim.scenarios.scenario import Scenario
from e2_sim.scenarios.truth import cell_places, jammer_truths
from jamwatch.service.logging import configure_logging
from tests.notify.fleet import Fleet

FIRST_SEED = int(os.environ.get("JAMWATCH_FIRST_SEED", "100000"))
LAYOUTS = 200
HEARD_DB = 3.0


def measure() -> list[Figure]:
    configure_logging("critical")
    figures = []
    for name, jammers, moving in (("one jammer", 1, False), ("a moving jammer", 1, True), ("two jammers", 2, False)):
        for is_placed in (False, True):
            counts: Counter[str] = Counter()
            for seed in range(FIRST_SEED, FIRST_SEED + LAYOUTS):
                counts += _run(random_layout(seed, jammers, moving=moving), seed, is_placed)
            work = f"Paging, {name}, {'with' if is_placed else 'no'} coordinates"
            bursts = counts["bursts"]
            shares = [(f"of {bursts} bursts on several cells, one page", counts["one page"] / bursts, True)]
            if jammers > 1:
                shares.append((f"of {counts['jammers']} jammers, paged for", counts["paged"] / counts["jammers"], True))
            figures += [Figure(f"{work}: {what}", 100 * share, "%", is_good) for what, share, is_good in shares]
            for what in ("incidents", "pages", "updates"):
                figures.append(Figure(f"{work}: {what} for such a burst", counts[what] / bursts, "", False))
    return figures


def _run(scenario: Scenario, seed: int, is_placed: bool) -> Counter[str]:
    log, truths = generate(scenario, seed), jammer_truths(scenario, seed)
    fleet = Fleet(log.cell_names, remind_s=0)
    for place in cell_places(scenario) if is_placed else ():
        fleet.describe(**vars(place))
    fleet.hear(log)

    pages_by_burst, heard, paged = defaultdict(list), set(), set()
    for name, record in fleet.state.incidents.items():
        causes = [
            (jammer, on_s)
            for jammer, truth in enumerate(truths)
            for on_s, off_s in truth.on_s
            if truth.rise_db[record.cell] >= HEARD_DB and on_s <= record.incident.opened_s <= off_s + 5
        ]
        if record.page_id == name:
            paged |= {jammer for jammer, _ in causes}
        if len(causes) == 1:
            heard.add(causes[0][0])
            pages_by_burst[causes[0]].append(record.page_id)
    updates = Counter(message.page_id for message in fleet.to_people if message.event == "incident.updated")
    counts = Counter(jammers=len(heard), paged=len(heard & paged))
    for pages in (pages for pages in pages_by_burst.values() if len(pages) > 1):
        counts.update(bursts=1, incidents=len(pages), pages=len({*pages}), updates=sum(updates[p] for p in {*pages}))
        counts["one page"] += len({*pages}) == 1
    return counts
