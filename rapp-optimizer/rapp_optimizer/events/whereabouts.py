"""Where to look for an event's source. It is worked out at each view, so it follows the cells' present coordinates."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from jamwatch.events.event import Event
from jamwatch.events.faint import fitted_minutes
from jamwatch.events.minutes import CellMinutes
from jamwatch.events.nearness import Positions
from jamwatch.events.quiet import quiet_cells, watched_minutes
from jamwatch.events.readings import located_at_s, readings
from jamwatch.location import LocalFrame, Location, locate
from jamwatch.summaries import MINUTE_S
from rapp_optimizer.summaries.store import SummaryStore

# A cell far from the middle of those hit hears nothing wherever the source is, so only the nearest are asked.
MOST_QUIET_CELLS = 500


@dataclass(frozen=True)
class Whereabouts:
    """A source that moves is placed where it was `at_s`."""

    location: Location
    quiet_cells: list[str]
    at_s: float | None


def whereabouts_of(event: Event, positions: Positions, summaries: SummaryStore) -> Whereabouts:
    at_s, minutes = located_at_s(event), CellMinutes()
    if others := _nearest_others(event.cells, positions):
        # A source that moves has no steady rise to fit, and may be placed long after the minutes that would be fitted.
        needed = [*watched_minutes(event), *(fitted_minutes(event) if at_s is None else ())]
        minutes.add(summaries.read(min(needed) * MINUTE_S, (max(needed) + 1) * MINUTE_S, others))
    quiet = quiet_cells(event, minutes)
    return Whereabouts(locate(readings(event, positions, quiet, minutes)), quiet, at_s)


def _nearest_others(hit: Collection[str], positions: Positions) -> list[str]:
    placed, others = [cell for cell in hit if cell in positions], sorted(positions.keys() - set(hit))
    if not placed or len(others) <= MOST_QUIET_CELLS:
        return others if placed else []
    frame = LocalFrame(*positions[placed[0]])
    hit_m, others_m = (frame.to_metres(*np.array([positions[cell] for cell in cells]).T) for cells in (placed, others))
    distance_m = np.hypot(*(others_m - np.median(hit_m, axis=0)).T)
    return [others[index] for index in np.argsort(distance_m, kind="stable")[:MOST_QUIET_CELLS]]
