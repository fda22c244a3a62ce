"""The hot path: a batch of indications is checked against our subscriptions, decoded, timed and decided.

The work is on whole arrays, and every indication that is not decided is counted under a reason.
"""

import time
from collections import deque
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from jamwatch.api.views import SilenceCause
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.oran.kpm import IndicationDecoder, explain
from jamwatch.oran.rmr import Indications
from jamwatch.oran.rmr.indications import MEID
from xapp_sem.detection.intake import Intake
from xapp_sem.detection.monitor import Cells, Floats
from xapp_sem.detection.source import Rank
from xapp_sem.ric.clocks import ArrivalClock
from xapp_sem.ric.mac_indications import MacReader
from xapp_sem.ric.request import Request, channels_by_name
from xapp_sem.ric.subscription_manager import MAX_E2_ID
from xapp_sem.settings import XappSettings

MAX_HELD_BYTES = 16 << 20
_HELD_OVERHEAD_BYTES = 1024


class IndicationReader:
    """The arrays are by cell."""

    def __init__(self, settings: XappSettings, intake: Intake, clock: ArrivalClock) -> None:
        cells = settings.max_nodes
        self.accepted, self.shed, self.malformed = np.zeros((3, cells), np.int64)
        self.heard_s = np.full(cells, -np.inf)  # on the monotonic clock
        self.indication_bytes = np.zeros(cells, np.int64)  # the last one's, of the present subscription
        self.silence_causes: dict[int, SilenceCause] = {}  # by cell
        self.period_s = np.full(cells, settings.period_ms / 1000)  # A node can keep an earlier run's.
        self.e2_ids: dict[int, int] = {}  # by cell
        self.mac = MacReader()
        self._is_mac = np.zeros(cells, bool)
        self._settings, self._intake, self._monitor, self._clock = settings, intake, intake.monitor, clock
        self._dropped = intake.dropped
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

    def expect(self, node: str, request: Request) -> int:
        """Return the node's cell. Indications can arrive before the subscription is confirmed, so hold them
        from now.
        """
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
        self._is_mac[cell] = request.service_model == "mac"
        if self._is_mac[cell]:
            self.mac.start(cell)
        if request.resets_samples and not self._settings.lossless:
            self._first_report_s[cell] = None
        self._intake.coverage.set_telemetry(Rank.RIC, cell, True)

    def detach(self, cell: int) -> None:
        self._expected.discard(self._meids[cell])
        self._first_report_s.pop(cell, None)
        self.mac.stop(cell)
        self.indication_bytes[cell] = 0
        e2_id = self.e2_ids.pop(cell, None)
        if e2_id is not None and self._cell_of_e2_id[e2_id] == cell:
            self._cell_of_e2_id[e2_id] = self._settings.max_nodes
        self._intake.coverage.set_telemetry(Rank.RIC, cell, False)

    def relearn(self, cell: int) -> None:
        """Forget what the cell has learnt, if anything."""
        if self._monitor.detector.status([cell])[0].last_report_s is not None:
            self._monitor.accept_level(cell, self._clock.cell_now_s(cell))

    def release_held(self) -> None:
        """Call it after `attach` and `detach`, before anything newer is taken."""
        held, self._held, self._held_bytes = self._held, deque(), 0
        if held:
            self._admit(Indications.join(held))

    def take(self, batch: Indications) -> None:
        if batch.dropped:
            self._note_shed(batch.dropped)
        batch.arrival_s = self._clock.ordered(batch.arrival_s)
        with self._intake.taking(batch.arrival_s, sum(batch.dropped.values())):
            self._admit(batch)

    def _admit(self, batch: Indications) -> None:
        cell = self._cell_of_e2_id.take(batch.sub_id, mode="clip")
        ours = self._meids[cell] == batch.meid
        if not ours.all():
            self._hold(batch.select(~ours))
            batch, cell = batch.select(ours), cell[ours]
        if self.mac.rates and (is_mac := self._is_mac[cell]).any():
            with self._intake.containing_faults(int(is_mac.sum()), cell[is_mac]):
                self._decide_mac(batch.select(is_mac), cell[is_mac])
            batch, cell = batch.select(~is_mac), cell[~is_mac]
        if len(batch):
            with self._intake.containing_faults(len(batch), cell):
                self._decide_kpm(batch, cell)

    def _decide_mac(self, batch: Indications, cell: Cells) -> None:
        reports = self.mac.read(batch, cell)
        self._note_heard(batch, cell)
        time_s = self._clock.times(batch.arrival_s, reports.stamp_s, cell)[reports.message]
        self._intake.decide(Rank.RIC, time_s, cell[reports.message], reports.rnti, reports.values)
        if reports.refusals:
            self._note_malformed(cell[list(reports.refusals)], next(iter(reports.refusals.values())))

    def _decide_kpm(self, batch: Indications, cell: Cells) -> None:
        reports = self._decoder.decode_spans(batch.data.data, batch.start, batch.end, self._name_lists[cell])
        self._note_heard(batch, cell)
        times_s = self._clock.times(batch.arrival_s, reports.stamp_s, cell)
        rows: slice | NDArray[np.bool_] = slice(None)
        if self._first_report_s:
            rows = ~self._in_first_report(times_s, cell, reports.refusal == 0)[reports.message]
        message = reports.message[rows]
        time_s = times_s[message] - reports.age_s[rows]
        self._intake.decide(Rank.RIC, time_s, cell[message], reports.ue[rows], reports.values[rows])
        if reports.refused:
            refused = np.flatnonzero(reports.refusal)
            self._note_malformed(cell[refused], explain(reports.refusal[refused[0]]))

    def _note_heard(self, batch: Indications, cell: Cells) -> None:
        np.add.at(self.accepted, cell, 1)
        self.heard_s[cell], self.indication_bytes[cell] = time.monotonic(), batch.end - batch.start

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
        self._dropped["first_report"] += int(is_first.sum())
        return is_first

    def _hold(self, strangers: Indications) -> None:
        expected = np.array([meid in self._expected for meid in strangers.meid.tolist()])
        self._dropped["unknown_subscription"] += len(strangers) - int(expected.sum())
        if expected.any():
            self._held.append(strangers.select(expected))
            self._held_bytes += _size_held(self._held[-1])
        while self._held_bytes > MAX_HELD_BYTES:
            oldest = self._held.popleft()
            self._held_bytes -= _size_held(oldest)
            self._dropped["unknown_subscription"] += len(oldest)

    def _note_shed(self, by_meid: Mapping[str, int]) -> None:
        counts = {self._cell_of_meid[meid]: count for meid, count in by_meid.items() if meid in self._cell_of_meid}
        self.shed[list(counts)] += np.fromiter(counts.values(), np.int64)
        self._monitor.excuse_gap(counts)

    def _note_malformed(self, cell: Cells, reason: str) -> None:
        """Call it after deciding the batch: a report that came before the lost one would end the excuse."""
        self._dropped["malformed"] += len(cell)
        np.add.at(self.malformed, cell, 1)
        self._monitor.excuse_gap(np.unique(cell).tolist())
        node = self._monitor.cell_names[cell[0]]
        self._intake.warn_at_times("malformed indication", node=node, reason=reason, so_far=self._dropped["malformed"])


def _size_held(batch: Indications) -> int:
    return len(batch.data) + len(batch) * MEID.itemsize * 2 + _HELD_OVERHEAD_BYTES
