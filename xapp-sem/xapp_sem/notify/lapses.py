"""Tells the webhook of cells that are subscribed to, and where jamming would still go unseen."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from jamwatch.sem.live.status import CELL_STATES
from jamwatch.sem.results import JUDGED_STATES, incident_id
from xapp_sem.state.records import Event, Lapse, LapseKind, Notice

if TYPE_CHECKING:
    from xapp_sem.notify.notifier import Notifier

# The cell must be well for this long, so that one that wavers is not told over and over.
RECOVERY_S = 30.0
_EVENTS: dict[LapseKind, tuple[Event, Event]] = {
    "blind": ("cell.blind", "cell.judged"),
    "unheard": ("reports.missing", "reports.resumed"),
}


class LapseWatch:
    """A lapse is saved once it has been told, so that its end is told after a restart too."""

    def __init__(self, notifier: "Notifier", grace_s: float, tell: Callable[[Notice], None]) -> None:
        self._notifier, self._state, self._grace_s, self._tell = notifier, notifier.state, grace_s, tell
        self._bad_s: dict[tuple[LapseKind, str], float] = {}
        self._well_s: dict[tuple[LapseKind, str], float] = {}

    def review(self, elapsed_s: float) -> None:
        """Only the cells in trouble are visited, since reports wait while this runs."""
        detector, has_telemetry = self._state.detector, self._notifier.has_telemetry
        names, summary = detector.cell_names, detector.summary()
        # One cell with no UEs is normal. A wrong slice, or a route that leads nowhere, silences them all.
        hears_nothing = not any(has_telemetry(names[index]) for index in np.flatnonzero(summary.ues))
        for cell in filter(has_telemetry, names if hears_nothing else ()):
            self._is_bad("unheard", cell, elapsed_s)
        for index in np.flatnonzero(summary.state == CELL_STATES.index("blind")):
            if has_telemetry(names[index]):
                self._is_bad("blind", names[index], elapsed_s)
        for kind, cell in {*self._bad_s, *((lapse.kind, lapse.cell) for lapse in self._state.lapses.values())}:
            if has_telemetry(cell):
                is_judged = kind == "blind" and CELL_STATES[summary.state[detector.cell_index(cell)]] in JUDGED_STATES
                if is_judged or (kind == "unheard" and not hears_nothing):
                    self._is_well(kind, cell, elapsed_s)

    def forget(self, cell: str) -> None:
        self._state.lapses.remove_where(lambda lapse: lapse.cell == cell)

    def _is_bad(self, kind: LapseKind, cell: str, elapsed_s: float) -> None:
        self._well_s.pop((kind, cell), None)
        bad_s = self._bad_s[kind, cell] = self._bad_s.get((kind, cell), 0.0) + elapsed_s
        name = f"{kind}/{cell}"
        if bad_s >= self._grace_s and name not in self._state.lapses and not self._notifier.silence_of(cell):
            lapse = Lapse(cell=cell, kind=kind, since_s=time.time() - bad_s)
            self._state.lapses.put(name, lapse)
            self._tell(_notice(lapse, _EVENTS[kind][0], lapse.since_s))

    def _is_well(self, kind: LapseKind, cell: str, elapsed_s: float) -> None:
        self._bad_s.pop((kind, cell), None)
        if lapse := self._state.lapses.get(f"{kind}/{cell}"):
            self._well_s[kind, cell] = self._well_s.get((kind, cell), 0.0) + elapsed_s
            if self._well_s[kind, cell] >= min(RECOVERY_S, self._grace_s):
                del self._well_s[kind, cell]
                self._state.lapses.remove(f"{kind}/{cell}")
                self._tell(_notice(lapse, _EVENTS[kind][1], time.time()))


def _notice(lapse: Lapse, event: Event, time_s: float) -> Notice:
    return Notice(id=f"{incident_id(lapse.cell, lapse.since_s)}/{event}", event=event, cell=lapse.cell, time_s=time_s)
