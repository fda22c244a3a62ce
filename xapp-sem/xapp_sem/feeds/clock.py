"""Times a gNB's reports by its own clock, so that a feed is decided as its file is, and dates them by ours.

The gNB's clock may be set wrong, may step, or may be a count of radio frames that a simulator runs at any pace.
The detector sees its intervals for as long as it runs. Where the dates have to be corrected, it is told of the shift.
"""

import math
from typing import NamedTuple

from xapp_sem.detection.timing import is_clock_step

# A stamp this close to its arrival is taken as it is.
_RIGHT_WITHIN_S = 2.0
# A backlog is read in less time than this, so a clock that is off for longer has a pace of its own.
_PATIENCE_S = 30.0
# Dates that run ahead are slowed to this share of their pace, since turning them back would disorder the records.
_SLOWEST_PACE = 0.1
_MOST_AHEAD_S = 600.0
# Stamps in whole seconds repeat, and so do those of a report that comes in parts, but neither this often for this long.
_STOPPED_AFTER_REPORTS, _STOPPED_AFTER_S = 3, 2.0


class Timing(NamedTuple):
    """`shift_s` is how much later the date is than the earlier ones imply. `gap_s` is the time since the last one."""

    time_s: float
    shift_s: float
    gap_s: float


class GnbClock:
    """With `keeps_dates`, the stamps stand as dates even if they are far from our own time."""

    def __init__(self, keeps_dates: bool) -> None:
        self.steps = 0
        self.latest_s = math.nan
        self._keeps_dates = keeps_dates
        self._offset_s = self._stamp_s = self._steady_s = self._right_s = math.nan
        self._has_own_pace = False
        self._highest_stamp_s = self._advanced_s = math.nan
        self._reports_since_advance = 0

    def time(self, stamp_s: float, arrival_s: float, steady_s: float) -> Timing:
        """`arrival_s` and `steady_s` are when the report came, on the system clock and on the monotonic one."""
        step_s, waited_s = stamp_s - self._stamp_s, steady_s - self._steady_s
        shift_s = 0.0
        if is_clock_step(step_s, waited_s):
            self._start(stamp_s, arrival_s, steady_s)
            if not math.isnan(step_s):
                self.steps, step_s = self.steps + 1, waited_s
                shift_s = stamp_s + self._offset_s - (self.latest_s + waited_s)
        else:
            if self._has_stopped(stamp_s, steady_s):
                # On a stopped clock no jam would last long enough to page, so use the times between arrivals.
                self._offset_s, step_s = self._offset_s + waited_s - step_s, waited_s
            if not self._keeps_dates:
                shift_s = self._correction_s(stamp_s + self._offset_s, step_s, arrival_s, steady_s)
                self._offset_s += shift_s
        self._stamp_s, self._steady_s, self.latest_s = stamp_s, steady_s, stamp_s + self._offset_s
        return Timing(self.latest_s, shift_s, step_s)

    def _start(self, stamp_s: float, arrival_s: float, steady_s: float) -> None:
        # Whole seconds are added without rounding, so the intervals stay exact.
        is_right = self._keeps_dates or abs(arrival_s - stamp_s) <= _RIGHT_WITHIN_S
        self._offset_s = 0.0 if is_right else float(math.floor(arrival_s - stamp_s))
        self._right_s, self._has_own_pace = steady_s, False
        self._note_advance(stamp_s, steady_s)

    def _note_advance(self, stamp_s: float, steady_s: float) -> None:
        self._highest_stamp_s, self._advanced_s, self._reports_since_advance = stamp_s, steady_s, 0

    def _has_stopped(self, stamp_s: float, steady_s: float) -> bool:
        """Call it once for each report. A clock that runs backwards counts as stopped."""
        if stamp_s > self._highest_stamp_s:
            self._note_advance(stamp_s, steady_s)
            return False
        self._reports_since_advance += 1
        return self._reports_since_advance >= _STOPPED_AFTER_REPORTS and steady_s - self._advanced_s > _STOPPED_AFTER_S

    def _correction_s(self, time_s: float, step_s: float, arrival_s: float, steady_s: float) -> float:
        if abs(time_s - arrival_s) <= _RIGHT_WITHIN_S:
            self._right_s = steady_s
            return 0.0
        self._has_own_pace |= steady_s - self._right_s > _PATIENCE_S
        if not self._has_own_pace or step_s <= 0:
            return 0.0
        return max(arrival_s, min(self.latest_s + _SLOWEST_PACE * step_s, arrival_s + _MOST_AHEAD_S)) - time_s
