"""Tells people where jamming would go unseen although no telemetry was lost: blind cells, no UEs, and no nodes."""

import time
from typing import TYPE_CHECKING

import numpy as np

from jamwatch.paging.events import Event, Trouble, trouble_of
from jamwatch.sem.live.status import CELL_STATES
from jamwatch.sem.results import JUDGED_STATES
from xapp_sem.notify.notices import trouble_notice
from xapp_sem.notify.silenced import Silenced
from xapp_sem.state.records import Lapse, LapseKind, Notice

if TYPE_CHECKING:
    from xapp_sem.notify.notifier import Notifier

# The cell must be well for this long, so that one that wavers is not told over and over.
RECOVERY_S = 30.0
_EVENTS: dict[LapseKind, tuple[Event, Event]] = {
    "blind": ("cell.blind", "cell.judged"),
    "unheard": ("reports.missing", "reports.resumed"),
    "unattached": ("nodes.missing", "nodes.subscribed"),
}
_RETIREMENTS: dict[LapseKind, Event] = {"blind": "cell.retired", "unheard": "reports.retired"}
LAPSE_KINDS: dict[Trouble, LapseKind] = {trouble_of(events[0]): kind for kind, events in _EVENTS.items()}


class LapseWatch:
    """A lapse is saved once it has been told, so that its end is told after a restart too."""

    def __init__(self, notifier: "Notifier", grace_s: float, expects_nodes: bool) -> None:
        self._notifier, self._state, self._tell = notifier, notifier.state, notifier.destinations.tell
        self._grace_s, self._expects_nodes = grace_s, expects_nodes
        self._silenced = Silenced(())
        self._bad_s: dict[tuple[LapseKind, str], float] = {}
        self._well_s: dict[tuple[LapseKind, str], float] = {}

    def review(self, elapsed_s: float) -> None:
        """Only the cells in trouble are visited, since reports wait while this runs."""
        self._silenced = Silenced(self._state.silences.values())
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
        if any(map(has_telemetry, names)):
            self._is_well("unattached", "", elapsed_s)
        elif self._expects_nodes and all(outage.retired for outage in self._state.outages.values()):
            self._is_bad("unattached", "", elapsed_s)

    def standing(self) -> list[Notice]:
        return [trouble_notice(lapse, _EVENTS[lapse.kind][0]) for lapse in self._state.lapses.values()]

    def adopt(self, kind: LapseKind, cell: str, since_s: float) -> None:
        """Take a lapse that an earlier run told people of, so that they are told of its end."""
        self._state.lapses.put(f"{kind}/{cell}", Lapse(cell=cell, kind=kind, since_s=since_s))

    def retire(self, cell: str) -> None:
        for kind, event in _RETIREMENTS.items():
            if lapse := self._state.lapses.get(f"{kind}/{cell}"):
                self._state.lapses.remove(f"{kind}/{cell}")
                self._tell(trouble_notice(lapse, event))

    def _is_bad(self, kind: LapseKind, cell: str, elapsed_s: float) -> None:
        self._well_s.pop((kind, cell), None)
        bad_s = self._bad_s[kind, cell] = self._bad_s.get((kind, cell), 0.0) + elapsed_s
        name = f"{kind}/{cell}"
        if bad_s >= self._grace_s and name not in self._state.lapses and cell not in self._silenced:
            lapse = Lapse(cell=cell, kind=kind, since_s=time.time() - bad_s)
            self._state.lapses.put(name, lapse)
            self._tell(trouble_notice(lapse, _EVENTS[kind][0]))

    def _is_well(self, kind: LapseKind, cell: str, elapsed_s: float) -> None:
        self._bad_s.pop((kind, cell), None)
        if lapse := self._state.lapses.get(f"{kind}/{cell}"):
            self._well_s[kind, cell] = self._well_s.get((kind, cell), 0.0) + elapsed_s
            if self._well_s[kind, cell] >= min(RECOVERY_S, self._grace_s):
                del self._well_s[kind, cell]
                self._state.lapses.remove(f"{kind}/{cell}")
                self._tell(trouble_notice(lapse, _EVENTS[kind][1]))
