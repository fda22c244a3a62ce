"""Where every source hands in its reports. It counts them and their delay, and keeps a fault to its own batch."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import structlog

from xapp_sem.detection.coverage import Coverage
from xapp_sem.detection.monitor import Cells, Floats, Monitor, Ues
from xapp_sem.detection.source import Rank

LATENCY_BOUNDS_S = np.array([0.25, 0.5, 1, 2, 3, 5, 10, 25, 50, 100, 250, 1000, 5000]) / 1000
DROP_REASONS = ("overload", "malformed", "unknown_subscription", "first_report", "fault")
_LOG_EVERY_S = 10.0

log = structlog.get_logger()


class Arrival(NamedTuple):
    """When a batch's oldest message came, and how many were shed before the batch."""

    oldest_s: float
    shed: int


class Intake:
    """It counts messages: indications, and a feed's reports. Each that is not decided is in `dropped`, by reason.

    `latency_counts` has a count for each bound, and one for what is slower.
    """

    def __init__(self, monitor: Monitor, max_cells: int) -> None:
        self.monitor = monitor
        self.coverage = Coverage(monitor, max_cells)
        self.received = 0
        self.dropped: Counter[str] = Counter(dict.fromkeys(DROP_REASONS, 0))
        self.latency_counts = np.zeros(len(LATENCY_BOUNDS_S) + 1, np.int64)
        self.latency_sum_s = 0.0
        self.in_hand: Arrival | None = None
        self._refused_reports = 0
        self._logged_s: dict[str, float] = {}

    @contextmanager
    def taking(self, arrival_s: Floats, shed: int = 0) -> Iterator[None]:
        """Wraps the work on a batch of messages, which came at these times."""
        self.received += len(arrival_s) + shed
        if shed:
            self.dropped["overload"] += shed
            self.warn_at_times("overloaded: shedding reports; add shards", so_far=self.dropped["overload"])
        self.in_hand = Arrival(float(arrival_s[0]), shed)
        yield
        self.in_hand = None
        waits_s = np.maximum(time.time() - arrival_s, 0.0)
        self.latency_counts += np.bincount(LATENCY_BOUNDS_S.searchsorted(waits_s), minlength=len(self.latency_counts))
        self.latency_sum_s += float(waits_s.sum())

    @contextmanager
    def containing_faults(self, messages: int, cell: Cells) -> Iterator[None]:
        """A fault of ours that one cell's reports set off must not end detection for the rest."""
        try:
            yield
        except Exception:
            self.dropped["fault"] += messages
            self.monitor.excuse_gap(np.unique(cell).tolist())
            self.warn_at_times("a batch of reports failed", so_far=self.dropped["fault"], exc_info=True)

    def decide(self, source: Rank, time_s: Floats, cell: Cells, ue: Ues, values: Floats) -> None:
        if self.coverage.shared:
            rows = self.coverage.active_sources[cell] == source
            time_s, cell, ue, values = time_s[rows], cell[rows], ue[rows], values[rows]
        if len(cell):
            self.monitor.decide(time_s, cell, ue, values)
        if self._refused_reports != self.monitor.detector.refused_reports:
            self._refused_reports = self.monitor.detector.refused_reports
            self.warn_at_times("UEs past max_ues or max_ues_per_node are not judged", so_far=self._refused_reports)

    def shift_time(self, source: Rank, delta_s: float, cells: Iterable[int]) -> None:
        """Say that a source's clock has stepped. Cells that another source speaks for are on that one's clock."""
        indices = np.fromiter(cells, int)
        self.monitor.shift_time(delta_s, indices[self.coverage.active_sources[indices] == source])

    def warn_at_times(self, event: str, **details: Any) -> None:
        if time.monotonic() - self._logged_s.get(event, -np.inf) > _LOG_EVERY_S:
            self._logged_s[event] = time.monotonic()
            log.warning(event, **details)
