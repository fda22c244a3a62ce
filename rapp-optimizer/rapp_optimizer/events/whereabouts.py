"""Where to look for an event's source. It is worked out at each view, so it follows the cells' present coordinates."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from jamwatch.events.event import Event
from jamwatch.events.faint import NoiseMinutes, fitted_span_s
from jamwatch.events.nearness import Positions
from jamwatch.events.readings import located_at_s, readings
from jamwatch.location import LocalFrame, Location, locate
from jamwatch.summaries import MINUTE_S, Summaries
from rapp_optimizer.fleet.directory import CellDirectory
from rapp_optimizer.summaries.store import SummaryStore

# A cell far from the middle of those hit hears nothing wherever the source is, so only the nearest are asked.
MOST_QUIET_CELLS = 500
_LISTENING_S = 300.0


@dataclass(frozen=True)
class Whereabouts:
    """A source that moves is placed where it was `at_s`."""

    location: Location
    quiet_cells: list[str]
    at_s: float | None


def positions_in(directory: CellDirectory) -> Positions:
    return {
        each.cell: (each.latitude_deg, each.longitude_deg)
        for each in directory.all()
        if each.latitude_deg is not None and each.longitude_deg is not None
    }


def whereabouts_of(event: Event, positions: Positions, summaries: SummaryStore) -> Whereabouts:
    at_s = located_at_s(event)
    on_s = event.signature.on_times_s[0][0]
    start_s, end_s = (on_s, min(event.last_on_s, on_s + _LISTENING_S)) if at_s is None else (at_s, at_s)
    quiet, noise = list[str](), NoiseMinutes()
    if others := _nearest_others(event.cells, positions):
        # A source that moves has no steady rise to fit, and may be placed long after those minutes.
        first_s, last_s = fitted_span_s(event) if at_s is None else (start_s, end_s)
        minutes = summaries.read(min(first_s, start_s - MINUTE_S), max(last_s, end_s + 1), others)
        quiet = _heard_nothing(minutes, start_s, end_s)
        noise.add(minutes)
    return Whereabouts(locate(readings(event, positions, quiet, noise)), quiet, at_s)


def _nearest_others(hit: Collection[str], positions: Positions) -> list[str]:
    placed, others = [cell for cell in hit if cell in positions], sorted(positions.keys() - set(hit))
    if not placed or len(others) <= MOST_QUIET_CELLS:
        return others if placed else []
    frame = LocalFrame(*positions[placed[0]])
    hit_m, others_m = (frame.to_metres(*np.array([positions[cell] for cell in cells]).T) for cells in (placed, others))
    distance_m = np.hypot(*(others_m - np.median(hit_m, axis=0)).T)
    return [others[index] for index in np.argsort(distance_m, kind="stable")[:MOST_QUIET_CELLS]]


def _heard_nothing(minutes: Summaries, start_s: float, end_s: float) -> list[str]:
    """Those that had an uplink SNR before the jammer came on and after, and were in no trouble meanwhile.

    A cell whose reports began with the jam has learnt it as normal, and one that fell silent may have been hit hardest.
    """
    minutes = minutes.take((minutes.minute >= start_s // MINUTE_S - 1) & (minutes.minute <= end_s // MINUTE_S))
    is_before, has_snr = minutes.minute < start_s // MINUTE_S, ~np.isnan(minutes.lowest_snr_db)
    in_trouble = ~is_before & (minutes.suspect + minutes.in_incident > 0)
    before, during, troubled = (
        set(minutes.cell[chosen].tolist()) for chosen in (is_before & has_snr, ~is_before & has_snr, in_trouble)
    )
    return sorted(minutes.cell_names[cell] for cell in before & during - troubled)
