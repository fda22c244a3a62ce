"""A cell's states, and the triggers that move it between them. `triggers` says when each trigger fires."""

import numpy as np

from jamwatch.compiled import inlined
from jamwatch.sem.live.records.cell import Alert
from jamwatch.sem.live.records.layout import Records

CALM = 0
SUSPECT = 1  # There is evidence short of an incident. It is shown and recorded, and pages nobody.
JAMMED = 2  # An incident is open.

NONE = 0
CONCERN = 1  # Enough UEs have been flagged, or in doubt, for long enough.
VANISHING = 2  # Several UEs that were not idle fell silent together, with no loss seen.
HARM = 3  # Enough UEs have been harmed for long enough.
COLLAPSE = 4  # Enough links collapsed, and their UEs have not been judged since.
RECOVERY = 5  # The cell has been judged clean for long enough.
LAPSE = 6  # Nothing has been seen, either way, for too long.
ACCEPTANCE = 7  # An operator has accepted the present level as normal.

_MOVES = {
    CALM: {CONCERN: SUSPECT, VANISHING: SUSPECT, HARM: JAMMED, COLLAPSE: JAMMED},
    SUSPECT: {HARM: JAMMED, COLLAPSE: JAMMED, RECOVERY: CALM, LAPSE: CALM, ACCEPTANCE: CALM},
    JAMMED: {RECOVERY: CALM, LAPSE: CALM, ACCEPTANCE: CALM},
}
TRANSITIONS = np.array([[_MOVES[state].get(each, state) for each in range(ACCEPTANCE + 1)] for state in _MOVES])


@inlined
def forget_evidence(alert: Alert) -> None:
    alert.concern_s = alert.harm_s = alert.calm_s = alert.main_channel_votes = 0
    alert.degraded_channels = alert.doubts = alert.uplink_votes = alert.downlink_votes = alert.affected_ues = 0


@inlined
def _write_event(alert: Alert, cell: int, ending: int, events: Records, written: int) -> int:
    """Write an event if there is room for it, and return the number written so far. A search gives no room."""
    if written == len(events):
        return written
    events[written] = alert
    events[written].cell, events[written].ending = cell, ending
    return written + 1


@inlined
def fire(alert: Alert, cell: int, trigger: int, now_s: float, events: Records, written: int) -> int:
    """Change the cell's state as the trigger requires. Return the number of events written so far."""
    state = TRANSITIONS[alert.state, trigger]
    if state != alert.state:
        if alert.state != CALM:
            alert.closed_s = max(now_s - alert.offset_s, alert.opened_s)
            written = _write_event(alert, cell, trigger, events, written)
        alert.state, alert.cause, alert.opened_s, alert.calm_s = state, trigger, now_s - alert.offset_s, 0
        if state != CALM:
            written = _write_event(alert, cell, NONE, events, written)
    if state == CALM:
        forget_evidence(alert)
    return written
