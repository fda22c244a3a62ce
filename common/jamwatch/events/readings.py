"""What an event gives the estimate of where its source is: each cell's uplink noise rise, all at one time."""

from collections.abc import Iterable

import numpy as np

from jamwatch.events.event import Event
from jamwatch.events.faint import faint_rises
from jamwatch.events.minutes import CellMinutes
from jamwatch.events.nearness import Positions
from jamwatch.location.readings import Bound, Reading

# A cell with UEs usually notices a rise of this much, and one that noticed had at least the second.
NOTICED_DB, LEAST_NOTICED_DB = 5.0, 3.0


def readings(event: Event, positions: Positions, quiet_cells: Iterable[str], minutes: CellMinutes) -> list[Reading]:
    """`quiet_cells` heard nothing, though they could have. A source that moves is placed at `located_at_s`."""
    rises: dict[str, tuple[float, Bound]] = dict.fromkeys(quiet_cells, (NOTICED_DB, "at_most"))
    for cell, (faint_db, bound) in faint_rises(event, minutes).items():
        if cell in rises and (bound == "measured" or faint_db < NOTICED_DB):
            rises[cell] = faint_db, bound
    for impact in event.signature.cells:
        # Links that broke say nothing of the uplink if the other cells show a jammer on the downlink.
        rise_db = None if impact.rise_is_bound and event.signature.link == "downlink" else impact.uplink_rise_db
        if rise_db is not None and (rise_db >= LEAST_NOTICED_DB or impact.link in ("downlink", "unknown")):
            rises[impact.cell] = rise_db, "at_least" if impact.rise_is_bound else "measured"
            if rise_db < LEAST_NOTICED_DB:
                rises[impact.cell] = LEAST_NOTICED_DB, "at_most"
        elif impact.link in ("uplink", "both"):
            rises[impact.cell] = LEAST_NOTICED_DB, "at_least"
    if (at_s := located_at_s(event)) is not None:
        rises |= _rises_at(event, at_s, {cell for cell in event.cells if cell in rises})
    places: dict[str, tuple[float | None, float | None]] = {cell: positions.get(cell, (None, None)) for cell in rises}
    return [Reading(cell, *places[cell], *rise) for cell, rise in rises.items()]


def located_at_s(event: Event) -> float | None:
    """For a source that moves, the last time at which nearly as many cells heard it as ever did. Otherwise None."""
    if not event.signature.is_moving:
        return None
    on_s, off_s = np.sort([(burst.on_s, burst.off_s) for each in event.members for burst in each.bursts], axis=0).T
    times_s = np.array([at_s for each in event.members for at_s, _ in each.rise_track])
    heard = np.searchsorted(on_s, times_s) - np.searchsorted(off_s, times_s)
    return float(times_s[heard >= 0.75 * heard.max()].max()) if len(times_s) else None


def _rises_at(event: Event, at_s: float, cells: set[str]) -> dict[str, tuple[float, Bound]]:
    rises: dict[str, tuple[float, Bound]] = dict.fromkeys(sorted(cells), (NOTICED_DB, "at_most"))
    for each in event.members:
        if each.cell in cells and any(burst.on_s <= at_s <= burst.off_s for burst in each.bursts):
            if each.rise_track:
                rises[each.cell] = float(np.interp(at_s, *np.transpose(each.rise_track))), "measured"
            else:
                rises[each.cell] = each.uplink_rise_db or LEAST_NOTICED_DB, "at_least"
    return rises
