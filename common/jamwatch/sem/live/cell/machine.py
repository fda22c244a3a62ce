"""A cell's states, and the triggers that move it between them. `triggers` says when each trigger fires."""

import numpy as np

from jamwatch.compiled import inlined
from jamwatch.sem.live.records import Records, Watch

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
def forget_evidence(watch: Watch) -> None:
    watch.concern_s = watch.harm_s = watch.calm_s = watch.lead_votes = 0
    watch.signs = watch.doubts = watch.uplink_votes = watch.downlink_votes = watch.affected = 0


@inlined
def _tell(watch: Watch, cell: int, ending: int, events: Records, written: int) -> int:
    """Write an event, unless the caller gave no room, and return the number written."""
    if written == len(events):
        return written
    events[written] = watch
    events[written].cell, events[written].ending = cell, ending
    return written + 1


@inlined
def fire(watch: Watch, cell: int, trigger: int, now_s: float, events: Records, written: int) -> int:
    """Move the cell by a trigger. Return the number of events written so far."""
    state = TRANSITIONS[watch.state, trigger]
    if state != watch.state:
        if watch.state != CALM:
            watch.closed_s = max(now_s - watch.offset_s, watch.opened_s)
            written = _tell(watch, cell, trigger, events, written)
        watch.state, watch.cause, watch.opened_s, watch.calm_s = state, trigger, now_s - watch.offset_s, 0
        if state != CALM:
            written = _tell(watch, cell, NONE, events, written)
    if state == CALM:
        forget_evidence(watch)
    return written
