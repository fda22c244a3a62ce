"""Chooses the reports for a reader that cannot take them all, so that one rApp can record many large shards.

While the xApp decides fewer reports than the reader's limit, every message passes untouched. Above it, the reports of a
few seconds, a round, are sorted into two kinds:

- Those of a cell in trouble, and those in the sample of quiet time, are sent.
- The rest are withheld. Their summaries are sent, and they are held for some minutes. If their cell gets into trouble
  in that time, they are sent after all, as its lead-in.

Nothing here reads a clock or a socket. `now_s` is a steady clock's time.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np

from jamwatch.api import xapp_pb2
from jamwatch.api.conversions import MESSAGE_ROWS, Batch, batch_from_message, batch_to_messages, join_batches, rows_of
from jamwatch.keeping import LEAD_IN_S, LEAD_OUT_S, in_sample
from xapp_sem.api.held_reports import Block, HeldReports

ROUND_S = 4.0
MAX_ROUND_ROWS = 200_000
# An incident may open a minute after its onset, and the lead-in counts from the onset.
HOLD_S = LEAD_IN_S + 60
# When many cells are jammed at once, their lead-ins take several rounds, so that new reports are not held up.
LEAD_IN_ROWS_PER_ROUND = 200_000
# The sample doubles only with this much to spare, so that it does not change in every round.
_HEADROOM = 0.8


class Selection:
    """Append to `troubled_cells` from any thread. The other members are for one thread at a time."""

    def __init__(self, max_quiet_reports_per_s: float, now_s: float) -> None:
        self.troubled_cells: deque[str] = deque()
        self.quiet_share = 1.0
        self._limit_per_s = max_quiet_reports_per_s
        self._round_began_s, self._round_rows = now_s, 0
        self._is_sorting = False
        self._run_id = ""
        self._gathered: list[xapp_pb2.ReportBatch] = []
        self._in_full_until_s: dict[str, float] = {}
        self._held = HeldReports()
        self._lead_ins: deque[Block] = deque()

    @property
    def round_ends_s(self) -> float:
        return self._round_began_s + ROUND_S

    @property
    def held_bytes(self) -> int:
        return self._held.size_bytes + sum(block.size_bytes for block in self._lead_ins)

    def round_is_over(self, now_s: float) -> bool:
        return now_s >= self.round_ends_s or (self._is_sorting and self._round_rows >= MAX_ROUND_ROWS)

    def passes(self, message: xapp_pb2.ReportBatch) -> bool:
        """Whether to send the message as it is. If not, it waits for the end of the round."""
        self._run_id = message.run_id
        self._round_rows += rows_of(message)
        if self._is_sorting:
            self._gathered.append(message)
        return not self._is_sorting

    def end_round(self, now_s: float, room_bytes: int) -> list[xapp_pb2.ReportBatch]:
        """The messages to send. Reports are held in at most `room_bytes`; past that, lead-ins get shorter."""
        batches, self._gathered = [join_batches(run) for run in _unbroken_runs(self._gathered)], []
        self._note_trouble(batches, now_s)
        messages = [*self._some_lead_ins(), *(message for batch in batches for message in self._sort(batch, now_s))]
        self._held.forget(now_s - HOLD_S, room_bytes - (self.held_bytes - self._held.size_bytes))
        self._fit_the_share(self._round_rows / max(now_s - self._round_began_s, 1e-3))
        self._is_sorting = self.quiet_share < 1 or bool(self._held)
        self._round_began_s, self._round_rows = now_s, 0
        return messages

    def _note_trouble(self, batches: list[Batch], now_s: float) -> None:
        cells = {self.troubled_cells.popleft() for _ in range(len(self.troubled_cells))}
        for batch in batches:
            is_troubled = (batch.decisions["suspect"] == 1) | ~np.isnan(batch.decisions["incident_opened_s"])
            cells.update(batch.cell_names[cell] for cell in np.unique(batch.cell[is_troubled]).tolist())
        # A cell stays for the whole of the round in which its lead-out ends.
        lasting = {cell: until_s for cell, until_s in self._in_full_until_s.items() if until_s >= self._round_began_s}
        for cell in sorted(cells - lasting.keys()):
            self._lead_ins.extend(self._held.release(cell))
        self._in_full_until_s = lasting | dict.fromkeys(cells, now_s + LEAD_OUT_S)

    def _some_lead_ins(self) -> Iterator[xapp_pb2.ReportBatch]:
        batches, rows = [], 0
        while self._lead_ins and rows < LEAD_IN_ROWS_PER_ROUND:
            batches.append(self._lead_ins.popleft().unpack(self._run_id))
            rows += len(batches[-1])
        for message in batch_to_messages(join_batches(batches)) if batches else ():
            message.is_lead_in, message.first_row = True, 0
            yield message

    def _sort(self, batch: Batch, now_s: float) -> Iterator[xapp_pb2.ReportBatch]:
        in_full = np.array([name in self._in_full_until_s for name in batch.cell_names])
        is_sent = in_full[batch.cell] | in_sample(batch.cell_names, batch.cell, batch.time_s, self.quiet_share)
        yield from batch_to_messages(sent := batch.take(is_sent))
        if len(withheld := batch.take(~is_sent)):
            self._held.hold(withheld, now_s)
            yield from _accounts_of(withheld, batch.first_row + len(sent))

    def _fit_the_share(self, reports_per_s: float) -> None:
        """It is a power of a half, and seldom changes, so most stretches of the sample are whole."""
        while self.quiet_share * reports_per_s > self._limit_per_s:
            self.quiet_share /= 2
        if self.quiet_share < 1 and 2 * self.quiet_share * reports_per_s < _HEADROOM * self._limit_per_s:
            self.quiet_share *= 2


def _unbroken_runs(messages: list[xapp_pb2.ReportBatch]) -> Iterator[list[Batch]]:
    """Rows that were lost or shed between two messages must still show as a gap."""
    run: list[Batch] = []
    for batch in map(batch_from_message, messages):
        if run and (batch.first_row, batch.dropped_indications) != (
            run[-1].first_row + len(run[-1]),
            run[-1].dropped_indications,
        ):
            yield run
            run = []
        run.append(batch)
    if run:
        yield run


def _accounts_of(withheld: Batch, first_row: int) -> Iterator[xapp_pb2.ReportBatch]:
    summaries = withheld.summaries()
    start_s, end_s = withheld.time_s.min(), withheld.time_s.max()
    for first in range(0, len(summaries), MESSAGE_ROWS):
        part = summaries.take(slice(first, first + MESSAGE_ROWS))
        rows = int(part.reports.sum())
        yield xapp_pb2.ReportBatch(
            run_id=withheld.run_id,
            first_row=first_row,
            dropped_indications=withheld.dropped_indications,
            withheld=xapp_pb2.Withheld(rows=rows, start_s=start_s, end_s=end_s, summaries=part.to_bytes()),
        )
        first_row += rows
