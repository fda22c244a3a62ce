"""Refuses times that parse, but that no detector could use: it would find nothing, and say nothing."""

from collections.abc import Callable, Iterable

import numpy as np

from jamwatch.errors import InputError
from jamwatch.logs.log import Log
from jamwatch.logs.parsing.connections import PerUe, UeNumbers
from jamwatch.logs.parsing.table import Table
from jamwatch.logs.parsing.units import PER_SECOND, unit_of

_FIRST_DATE_S = 1e9
# Whether a clock counts seconds or milliseconds shows in this many of its earliest times.
_EARLIEST_TIMES = 1_000_000


class ClockCheck:
    """`first_piece` is the table that a refusal quotes."""

    def __init__(self, first_piece: Table) -> None:
        self._table, self._ues = first_piece.take(np.arange(1)), UeNumbers()
        self._rows, self._least_times = PerUe(0), PerUe(0)
        self._first_s, self._last_s = PerUe(np.inf), PerUe(-np.inf)
        self._counts_from_zero = unit_of(first_piece.titles["time"]) not in PER_SECOND
        self._earliest_s = np.zeros(0)

    def add(self, log: Log) -> None:
        rows = self._ues.rows_of(log)
        first, last = rows.ends()
        ues, time_s = rows.ue[first], rows.time_s
        is_new = np.diff(time_s, prepend=np.nan) != 0
        is_new[first] = True
        # Only a time outside the span of the UE's earlier pieces is surely new. In a log in time order, all new are.
        is_new &= (time_s < self._first_s[rows.ue]) | (time_s > self._last_s[rows.ue])
        self._rows[ues] += last - first + 1
        self._least_times[ues] += np.add.reduceat(is_new, first)
        self._first_s[ues] = np.minimum(self._first_s[ues], time_s[first])
        self._last_s[ues] = np.maximum(self._last_s[ues], time_s[last])

        self._counts_from_zero &= bool(time_s.max() < _FIRST_DATE_S)
        if self._counts_from_zero:
            until_s = self._earliest_s[-1] if len(self._earliest_s) == _EARLIEST_TIMES else np.inf
            if len(early_s := time_s[time_s < until_s]):
                joined_s = np.sort(np.append(self._earliest_s, early_s))
                self._earliest_s = joined_s[np.diff(joined_s, prepend=np.nan) != 0][:_EARLIEST_TIMES]

    def finish(self, pieces_again: Callable[[], Iterable[Log]]) -> None:
        """The log is read again only if the busiest UE may have too few times, to count them exactly."""
        (cells, ues), rows = self._ues.cells_and_ues(), self._rows.values
        ue = np.bincount(ues, rows).argmax()
        cell = np.bincount(cells[ues == ue], rows[ues == ue]).argmax()
        busiest = np.argmax((ues == ue) & (cells == cell))
        if self._shared_times_fault(rows[busiest], self._least_times.values[busiest]):
            times_s = [np.unique(log.time_s[(log.ue == ue) & (log.cell == cell)]) for log in pieces_again()]
            if fault := self._shared_times_fault(rows[busiest], len(np.unique(np.concatenate(times_s)))):
                raise fault
        if self._counts_from_zero and len(steps_s := np.diff(self._earliest_s)) >= 5 and np.median(steps_s) >= 50:
            cause = "could be in seconds or milliseconds; name the column 'time (s)' or 'time (ms)'"
            raise self._table.fault("time", 0, cause)

    def _shared_times_fault(self, rows: float, times: float) -> InputError | None:
        if rows >= 8 and rows / times > 1.9 and "ue" not in self._table.columns:
            return InputError("rows share their times and no column names the UE; map one with --column ue=YOURS")
        cause = "is too coarse to tell reports apart; a spreadsheet may have rounded the times"
        return self._table.fault("time", 0, cause) if rows / times > 4 else None
