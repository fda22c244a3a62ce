"""One gNB behind a feed: its cells, its clock, and which of its cells are still heard of.

A gNB publishes its metrics even when it has no UE. So a silence is always lost telemetry and never evidence, and a
cell's time passes only as the gNB's reports say that it has.
"""

import math
import time
from dataclasses import dataclass, field

import numpy as np

from jamwatch.feeds.names import cell_name, cell_number
from jamwatch.feeds.reports import NO_CELL, Parser, Reports
from xapp_sem.detection.monitor import Floats
from xapp_sem.detection.source import Rank
from xapp_sem.detection.timing import silence_s
from xapp_sem.feeds.cells import NOT_WATCHED, FeedCells
from xapp_sem.feeds.clock import GnbClock

# The messages of one period come closer together than this.
_SAME_PERIOD_S = 0.05


@dataclass(slots=True)
class LastReport:
    """When a cell was last heard of: by the date of its report, and on the monotonic clock."""

    time_s: float = math.nan
    steady_s: float = -math.inf
    silence_s: float = field(default_factory=lambda: float(silence_s(0.0)))
    _last_wait_s: float = math.inf

    def note(self, time_s: float, steady_s: float) -> None:
        wait_s = steady_s - self.steady_s
        if _SAME_PERIOD_S < wait_s < math.inf:
            # The lesser of two, so that one outage does not pass for the period.
            self.silence_s, self._last_wait_s = float(silence_s(min(wait_s, self._last_wait_s))), wait_s
        self.time_s, self.steady_s = time_s, steady_s

    def is_recent(self, steady_s: float) -> bool:
        return steady_s - self.steady_s <= self.silence_s


_NEVER = LastReport()


class Gnb:
    """`cells` leads from the gNB's own number for a cell to the detector's index."""

    def __init__(self, name: str, is_oai: bool, shared: FeedCells) -> None:
        self.name = name
        self.clock = GnbClock(shared.keeps_dates)
        self.cells: dict[int, int] = {}
        self.last_report = LastReport()
        self.reports = self.dropped = 0
        self._is_oai, self._shared = is_oai, shared
        self._monitor, self._coverage, self._batch = shared.intake.monitor, shared.intake.coverage, shared.batch
        self._last_reports: dict[int, LastReport] = {NO_CELL: LastReport()}
        self._unreadable_s = -math.inf
        self._gone: set[int] = set()  # cells that the gNB went on reporting without
        self._unbroken_since_s = math.nan

    def take(self, parser: Parser) -> None:
        """Take over what the parser has read, and the count of what it could not."""
        reports, faults = parser.take(), parser.faults
        if faults.count:
            self._shared.note_malformed(self.name, faults)
            self._note_unreadable(faults.count)
            faults.count = 0
        if not reports.heard_s:
            return
        if math.isnan(self.last_report.time_s):
            self._meet_saved_cells()
        now_s, steady_s = time.time(), time.monotonic()
        if not self.last_report.is_recent(steady_s):
            self._unbroken_since_s = steady_s
        arrival_s = float(reports.arrival_s[0]) if len(reports) else now_s
        stamp_s = math.nan
        for rows in _runs(reports.time_s):
            stamp_s = float(reports.time_s[rows.start])
            self._add(reports, rows, self._time(stamp_s, arrival_s, steady_s), arrival_s)
        # The latest report may have listed no UE.
        if not abs((last_s := max(reports.heard_s.values())) - stamp_s) < 1e-3:
            self._time(last_s, arrival_s, steady_s)
        for number in reports.heard_s:
            self._hear(number, steady_s)

    @property
    def watched(self) -> list[int]:
        return [index for index in self.cells.values() if index != NOT_WATCHED]

    def review(self, heard_until_s: Floats) -> None:
        steady_s, active_sources = time.monotonic(), self._coverage.active_sources
        for number, index in self.cells.items():
            if index != NOT_WATCHED:
                latest = self._last_report_of(number)
                is_recent = latest.is_recent(steady_s)
                self._coverage.set_telemetry(Rank.FEED, index, is_recent)
                if is_recent and active_sources[index] == Rank.FEED and index < len(heard_until_s):
                    heard_until_s[index] = latest.time_s

    def _last_report_of(self, number: int) -> LastReport:
        """srsRAN up to 25.04 does not say which cell an empty report is of, so it may be any that has not gone."""
        own, unnamed = self._last_reports.get(number, _NEVER), self._last_reports[NO_CELL]
        latest = own if own.steady_s >= unnamed.steady_s or number in self._gone else unnamed
        if self.last_report.steady_s - max(latest.steady_s, self._unbroken_since_s) > self.last_report.silence_s:
            self._gone.add(number)
        return latest

    def _note_unreadable(self, messages: int) -> None:
        """A run of them can pass for UEs that have gone. One alone cannot, and must not hide a collapse."""
        steady_s = time.monotonic()
        is_run = messages > 1 or steady_s - self._unreadable_s <= self.last_report.silence_s
        self.dropped, self._unreadable_s = self.dropped + messages, steady_s
        # A cell's time must pass without its UEs: by OAI's other lines, or by the empty reports of another cell.
        if is_run and (self._is_oai or (len(self.cells) > 1 and self._last_reports[NO_CELL].is_recent(steady_s))):
            self._excuse_gap()

    def _excuse_gap(self) -> None:
        """Reports were lost on the way, so the gap that they leave says nothing about the air."""
        self._batch.decide()
        self._monitor.excuse_gap(self.watched)

    def _time(self, stamp_s: float, arrival_s: float, steady_s: float) -> float:
        steps, timing = self.clock.steps, self.clock.time(stamp_s, arrival_s, steady_s)
        if timing.shift_s:
            self._batch.decide()
            self._shared.intake.shift_time(Rank.FEED, timing.shift_s, self.watched)
            for last_report in self._last_reports.values():
                last_report.time_s += timing.shift_s
        if self.clock.steps != steps:
            self._shared.intake.warn_at_times("a gNB's clock stepped; its baselines carry on", gnb=self.name)
        if self.clock.steps != steps or timing.gap_s > self.last_report.silence_s:
            self._excuse_gap()
        self.last_report.note(timing.time_s, steady_s)
        return timing.time_s

    def _add(self, reports: Reports, rows: slice, time_s: float, arrival_s: float) -> None:
        numbers = reports.cell[rows].tolist()
        for number in set(numbers):
            if (index := self._index(number)) != NOT_WATCHED and not self._coverage.has_telemetry(Rank.FEED, index):
                self._coverage.set_telemetry(Rank.FEED, index, True)
        indices = np.array([self.cells[number] for number in numbers], np.int32)
        kept = indices != NOT_WATCHED
        self.reports += len(indices)
        if kept.any():
            self._batch.add(arrival_s, time_s, indices[kept], reports.rnti[rows][kept], reports.values[rows][kept])

    def _hear(self, number: int, steady_s: float) -> None:
        if number != NO_CELL or self._is_oai:
            self._index(number)
        self._gone.discard(number)
        # OAI lists all its cells in every report.
        number = NO_CELL if self._is_oai else number
        if number not in self._last_reports:
            self._last_reports[number] = LastReport()
        self._last_reports[number].note(self.clock.latest_s, steady_s)

    def _index(self, number: int) -> int:
        if number not in self.cells:
            self.cells[number] = self._shared.index_of(cell_name(self.name, number, self._is_oai), self)
        return self.cells[number]

    def _meet_saved_cells(self) -> None:
        """Count the cells that an earlier run saved as alive, even if they have no UE now."""
        for name in self._shared.known_names(self.name):
            if (number := cell_number(self.name, name, self._is_oai)) is not None:
                self._index(number)


def _runs(time_s: Floats) -> list[slice]:
    """The rows of each report, which share a time."""
    edges = [0, *(np.flatnonzero(time_s[1:] != time_s[:-1]) + 1).tolist(), len(time_s)]
    return list(map(slice, edges, edges[1:])) if len(time_s) else []
