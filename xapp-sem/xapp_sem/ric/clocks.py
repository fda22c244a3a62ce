"""Gives each indication its time, and keeps a step of any clock from looking like a silence."""

import math
import time

import numpy as np
import structlog

from xapp_sem.detection.intake import Intake
from xapp_sem.detection.monitor import Cells, Floats
from xapp_sem.detection.source import Rank
from xapp_sem.detection.timing import is_clock_step
from xapp_sem.settings import XappSettings

log = structlog.get_logger()

_WALL_STEP_S = 0.5
# About a microsecond, and exact when added to a Unix time.
_APART_S = 2.0**-20


class ArrivalClock:
    """Times an indication by the system clock at its arrival."""

    def __init__(self, intake: Intake) -> None:
        self.steps = 0
        self._intake, self._monitor = intake, intake.monitor
        self._wall_lead_s = time.time() - time.monotonic()
        self._latest_s = -math.inf

    def now_s(self) -> float:
        """The system time, after making up for any step that it took."""
        steady_s, now_s = time.monotonic(), time.time()
        step_s = now_s - steady_s - self._wall_lead_s
        # Had we been descheduled between the two readings, that would look like a step too.
        if abs(step_s) > _WALL_STEP_S and time.monotonic() - steady_s < _WALL_STEP_S / 10:
            self.steps += 1
            self._wall_lead_s += step_s
            self._latest_s += step_s
            self._follow_wall_step(step_s)
            self._monitor.excuse_gap()
            log.warning("the system clock stepped; baselines and incidents carry on", seconds=round(step_s, 3))
        return now_s

    def ordered(self, arrival_s: Floats) -> Floats:
        """Arrival times that rise strictly, as the detector needs, even if read together or queued across a step."""
        now_s = self.now_s()
        times_s: Floats = np.maximum(np.minimum(arrival_s, now_s), self._latest_s)
        np.maximum.accumulate(times_s, out=times_s)
        times_s += _APART_S * np.arange(1, len(times_s) + 1)
        self._latest_s = float(times_s[-1])
        return times_s

    def times(self, arrival_s: Floats, stamp_s: Floats, cell: Cells) -> Floats:
        return arrival_s

    def cell_now_s(self, cell: int) -> float:
        return self.now_s()

    def translate(self, until_s: float, by_cell_s: Floats) -> None:
        """Write this system time as each cell's own."""
        by_cell_s[:] = until_s

    def _follow_wall_step(self, step_s: float) -> None:
        self._intake.shift_time(Rank.RIC, step_s, range(len(self._monitor.cell_names)))


class HeaderClock(ArrivalClock):
    """Times an indication by its header's stamp. Where that is unreadable or stands still, arrival fills in."""

    def __init__(self, intake: Intake, period_s: float) -> None:
        super().__init__(intake)
        self._period_s = period_s
        self._last: dict[int, tuple[float, float]] = {}  # by cell: its latest stamp, and when that arrived

    def times(self, arrival_s: Floats, stamp_s: Floats, cell: Cells) -> Floats:
        times_s = stamp_s.copy()
        columns = zip(arrival_s.tolist(), stamp_s.tolist(), cell.tolist(), strict=True)
        for row, (arrived_s, stamped_s, index) in enumerate(columns):
            first = (arrived_s if math.isnan(stamped_s) else stamped_s, arrived_s)
            last_stamp_s, last_arrival_s = self._last.setdefault(index, first)
            expected_s = last_stamp_s + arrived_s - last_arrival_s
            if math.isnan(stamped_s) or stamped_s == last_stamp_s:
                times_s[row] = expected_s
                continue
            step_s = stamped_s - expected_s
            if is_clock_step(stamped_s - last_stamp_s, arrived_s - last_arrival_s + self._period_s):
                self.steps += 1
                self._intake.shift_time(Rank.RIC, step_s, [index])
                times_s[:row][cell[:row] == index] += step_s
                node = self._monitor.cell_names[index]
                log.warning("a node's clock stepped; its baselines carry on", node=node, seconds=round(step_s, 3))
            self._last[index] = stamped_s, arrived_s
        return times_s

    def cell_now_s(self, cell: int) -> float:
        now_s = self.now_s()
        stamp_s, arrival_s = self._last.get(cell, (now_s, now_s))
        return stamp_s + now_s - arrival_s

    def translate(self, until_s: float, by_cell_s: Floats) -> None:
        by_cell_s[:] = math.nan
        for cell, (stamp_s, arrival_s) in self._last.items():
            if until_s - arrival_s > 2 * self._period_s:
                by_cell_s[cell] = stamp_s + until_s - arrival_s

    def _follow_wall_step(self, step_s: float) -> None:
        self._last = {cell: (stamp_s, arrival_s + step_s) for cell, (stamp_s, arrival_s) in self._last.items()}


class ReplayClock(ArrivalClock):
    """Takes the stamps as they are: a replayed log has its own gaps and disorder, and no pace."""

    def times(self, arrival_s: Floats, stamp_s: Floats, cell: Cells) -> Floats:
        return np.where(np.isnan(stamp_s), arrival_s, stamp_s)

    def cell_now_s(self, cell: int) -> float:
        return self._monitor.detector.status([cell])[0].last_report_s or self.now_s()

    def _follow_wall_step(self, step_s: float) -> None:
        """The stamps do not depend on it."""


def clock_for(settings: XappSettings, intake: Intake) -> ArrivalClock:
    if settings.clock == "arrival":
        return ArrivalClock(intake)
    return ReplayClock(intake) if settings.lossless else HeaderClock(intake, settings.period_ms / 1000)
