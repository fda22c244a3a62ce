"""The hot path: a batch of indications is checked against our subscriptions, decoded, timed and decided.

The work is on whole arrays, and every indication that is not decided is counted under a reason.
"""

import time
from collections import Counter, deque
from collections.abc import Mapping
from typing import Any

import numpy as np
import structlog
from numpy.typing import NDArray

from jamwatch.api.views import SilenceCause
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.oran.kpm import IndicationDecoder, Reports, explain
from jamwatch.oran.rmr import Indications
from jamwatch.oran.rmr.indications import MEID
from xapp_sem.detection.clocks import ArrivalClock
from xapp_sem.detection.monitor import Cells, Floats, Monitor
from xapp_sem.ric.request import Request, channels_by_name
from xapp_sem.ric.subscription_manager import MAX_E2_ID
from xapp_sem.settings import XappSettings

LATENCY_BOUNDS_S = np.array([0.25, 0.5, 1, 2, 3, 5, 10, 25, 50, 100, 250, 1000, 5000]) / 1000
DROP_REASONS = ("overload", "malformed", "unknown_subscription", "first_report", "fault")
MAX_HELD_BYTES = 16 << 20
_HELD_OVERHEAD_BYTES = 1024
_LOG_EVERY_S = 10.0

log = structlog.get_logger()


class Intake:
    """The arrays are by cell. `latency_counts` has a count for each bound, and one for what is slower."""

    def __init__(self, settings: XappSettings, monitor: Monitor, clock: ArrivalClock) -> None:
        cells = settings.max_nodes
        self.received = 0
        self.dropped: Counter[str] = Counter(dict.fromkeys(DROP_REASONS, 0))
        self.accepted, self.shed, self.malformed = np.zeros((3, cells), np.int64)
        self.heard_s = np.full(cells, -np.inf)  # on the monotonic clock
        self.indication_bytes = np.zeros(cells, np.int64)  # the last one's, of the present subscription
        self.silence_causes: dict[int, SilenceCause] = {}  # by cell
        self.period_s = np.full(cells, settings.period_ms / 1000)  # A node can keep an earlier run's.
        self.latency_counts = np.zeros(len(LATENCY_BOUNDS_S) + 1, np.int64)
        self.latency_sum_s = 0.0
        self.e2_ids: dict[int, int] = {}  # by cell
        self.in_hand: Indications | None = None  # while it is being taken
        self._settings, self._monitor, self._clock = settings, monitor, clock
        columns = {name: CHANNEL_INDEX[channel] for name, channel in channels_by_name(settings).items()}
        self._decoder = IndicationDecoder(columns, CHANNEL_COUNT)
        # Ids out of range are clipped to the table's two ends. Those, like unused ids, lead to a cell with no name.
        self._cell_of_e2_id = np.full(MAX_E2_ID + 2, cells, np.int32)
        self._meids = np.zeros(cells + 1, MEID)
        self._meids[cells] = b"\0unnamed"
        self._name_lists = np.zeros(cells, np.int32)
        self._cell_of_meid: dict[str, int] = {}
        self._expected: set[bytes] = set()
        self._held: deque[Indications] = deque()
        self._held_bytes = 0
        self._first_report_s: dict[int, float | None] = {}  # by cell, until its second report
        self._refused_reports = 0
        self._logged_s: dict[str, float] = {}

    def expect(self, node: str, request: Request) -> int:
        """Returns the node's cell. Its indications can overtake word of the subscription, so they are now held."""
        cell = self._monitor.cell_index(node)
        meid = node.encode()[: MEID.itemsize - 1]
        self._meids[cell], self._cell_of_meid[meid.decode(errors="replace")] = meid, cell
        self._name_lists[cell] = self._decoder.subscription(request.names, prefers_ntp=request.prefers_ntp)
        self._expected.add(meid)
        return cell

    def attach(self, cell: int, e2_id: int, request: Request) -> None:
        self._expected.discard(self._meids[cell])
        self._cell_of_e2_id[e2_id], self.e2_ids[cell] = cell, e2_id
        self.heard_s[cell], self.period_s[cell] = time.monotonic(), request.period_ms / 1000
        if request.resets_samples and not self._settings.lossless:
            self._first_report_s[cell] = None
        self._monitor.set_telemetry(cell, True)

    def detach(self, cell: int) -> None:
        self._expected.discard(self._meids[cell])
        self._first_report_s.pop(cell, None)
        self.indication_bytes[cell] = 0
        e2_id = self.e2_ids.pop(cell, None)
        if e2_id is not None and self._cell_of_e2_id[e2_id] == cell:
            self._cell_of_e2_id[e2_id] = self._settings.max_nodes
        self._monitor.set_telemetry(cell, False)

    def release_held(self) -> None:
        """Call it after `attach` and `detach`, before anything newer is taken."""
        held, self._held, self._held_bytes = self._held, deque(), 0
        if held:
            self._admit(Indications.join(held))

    def take(self, batch: Indications) -> None:
        self.received += len(batch)
        if batch.dropped:
            self._note_shed(batch.dropped)
        batch.arrival_s = arrival_s = self._clock.ordered(batch.arrival_s)
        self.in_hand = batch
        self._admit(batch)
        self.in_hand = None
        waits_s = np.maximum(time.time() - arrival_s, 0.0)
        self.latency_counts += np.bincount(LATENCY_BOUNDS_S.searchsorted(waits_s), minlength=len(self.latency_counts))
        self.latency_sum_s += float(waits_s.sum())

    def _admit(self, batch: Indications) -> None:
        cell = self._cell_of_e2_id.take(batch.sub_id, mode="clip")
        ours = self._meids[cell] == batch.meid
        if not ours.all():
            self._hold(batch.select(~ours))
            batch, cell = batch.select(ours), cell[ours]
        if not len(batch):
            return
        try:
            self._decide(batch, cell)
        except Exception:
            # A fault of ours that one node's reports set off must not end detection for the rest.
            self.dropped["fault"] += len(batch)
            self._monitor.excuse_gap(np.unique(cell).tolist())
            self._log_at_times("a batch of indications failed", so_far=self.dropped["fault"], exc_info=True)

    def _decide(self, batch: Indications, cell: Cells) -> None:
        reports = self._decoder.decode_spans(batch.data.data, batch.start, batch.end, self._name_lists[cell])
        np.add.at(self.accepted, cell, 1)
        self.heard_s[cell], self.indication_bytes[cell] = time.monotonic(), batch.end - batch.start
        times_s = self._clock.times(batch.arrival_s, reports.stamp_s, cell)
        rows: slice | NDArray[np.bool_] = slice(None)
        if self._first_report_s:
            rows = ~self._in_first_report(times_s, cell, reports.refusal == 0)[reports.message]
        message = reports.message[rows]
        if reports.refused:
            self._note_malformed(reports, cell)
        if len(message):
            time_s = times_s[message] - reports.age_s[rows]
            self._monitor.decide(time_s, cell[message], reports.ue[rows], reports.values[rows])
        if self._refused_reports != self._monitor.detector.refused_reports:
            self._refused_reports = self._monitor.detector.refused_reports
            self._log_at_times("UEs past max_ues or max_ues_per_node are not judged", so_far=self._refused_reports)
        if reports.refused:
            # A report that starts a round ends the excuse, and may have come before the one that was lost.
            self._monitor.excuse_gap(np.unique(cell[reports.refusal > 0]).tolist())

    def _in_first_report(self, times_s: Floats, cell: Cells, decoded: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """NIST's first report covers all the time since anyone last asked. It may fill several indications."""
        is_first = np.zeros(len(cell), bool)
        for index, each in enumerate(cell.tolist()):
            if each in self._first_report_s:
                first_s = self._first_report_s[each] = self._first_report_s[each] or times_s[index]
                if abs(times_s[index] - first_s) < self.period_s[each] / 2:
                    is_first[index] = decoded[index]
                else:
                    del self._first_report_s[each]
        self.dropped["first_report"] += int(is_first.sum())
        return is_first

    def _hold(self, strangers: Indications) -> None:
        expected = np.array([meid in self._expected for meid in strangers.meid.tolist()])
        self.dropped["unknown_subscription"] += len(strangers) - int(expected.sum())
        if expected.any():
            self._held.append(strangers.select(expected))
            self._held_bytes += _size_held(self._held[-1])
        while self._held_bytes > MAX_HELD_BYTES:
            oldest = self._held.popleft()
            self._held_bytes -= _size_held(oldest)
            self.dropped["unknown_subscription"] += len(oldest)

    def _note_shed(self, by_meid: Mapping[str, int]) -> None:
        total = sum(by_meid.values())
        self.received += total
        self.dropped["overload"] += total
        counts = {self._cell_of_meid[meid]: count for meid, count in by_meid.items() if meid in self._cell_of_meid}
        self.shed[list(counts)] += np.fromiter(counts.values(), np.int64)
        self._monitor.excuse_gap(counts)
        self._log_at_times("overloaded: shedding indications; add shards", so_far=self.dropped["overload"])

    def _note_malformed(self, reports: Reports, cell: Cells) -> None:
        refused = np.flatnonzero(reports.refusal)
        self.dropped["malformed"] += len(refused)
        np.add.at(self.malformed, cell[refused], 1)
        node, reason = self._monitor.cell_names[cell[refused[0]]], explain(reports.refusal[refused[0]])
        self._log_at_times("malformed indication", node=node, reason=reason, so_far=self.dropped["malformed"])

    def _log_at_times(self, event: str, **details: Any) -> None:
        if time.monotonic() - self._logged_s.get(event, -np.inf) > _LOG_EVERY_S:
            self._logged_s[event] = time.monotonic()
            log.warning(event, **details)


def _size_held(batch: Indications) -> int:
    return len(batch.data) + len(batch) * MEID.itemsize * 2 + _HELD_OVERHEAD_BYTES
