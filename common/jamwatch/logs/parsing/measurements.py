"""From a table's columns to the values of its channels. A column that cannot be read costs only itself."""

from collections import Counter
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.logs.column_use import ColumnUse
from jamwatch.logs.log import Log
from jamwatch.logs.parsing.connections import UeNumbers
from jamwatch.logs.parsing.dialects import FLEXRIC, INGREDIENTS
from jamwatch.logs.parsing.findings import Findings
from jamwatch.logs.parsing.flexric import FlexricRates
from jamwatch.logs.parsing.numbers import NumberReader
from jamwatch.logs.parsing.placeholders import Placeholders
from jamwatch.logs.parsing.scales import ScaleCheck
from jamwatch.logs.parsing.selection import Selection
from jamwatch.logs.parsing.table import Table
from jamwatch.logs.parsing.units import KBPS_PER_UNIT, states_unit, unit_scale

Columns = dict[str, NDArray[np.float64]]


class ValueReader:
    """Reads a log's pieces in turn. Without `scales`, they are not checked."""

    def __init__(self, selection: Selection, findings: Findings, scales: ScaleCheck | None) -> None:
        self._selection, self._findings, self._scales = selection, findings, scales
        self._ues, self._placeholders = UeNumbers(), Placeholders(selection.dialect, findings)
        self._rates = FlexricRates(findings) if selection.dialect is FLEXRIC else None
        self._readable, self._unreadable = Counter[str](), Counter[str]()
        self._first_faults: dict[str, InputError] = {}

    def read(self, log: Log, table: Table) -> Log:
        """The piece with its values. It has a row for each of the table's, unless FlexRIC's come too fast."""
        columns = self._read_columns(table)
        titles = {name: table.titles[name] for name in columns if not self._is_presumed_no_numbers(name)}
        # Until the end, each channel's values lie together. That makes the work on whole columns many times faster.
        by_channel = np.empty((CHANNEL_COUNT, len(table)))
        for name, index in CHANNEL_INDEX.items():
            by_channel[index] = columns[name] if name in titles else np.nan
        log = replace(log, values=by_channel.T)
        ingredients = {
            name: column if name in titles else np.full(len(table), np.nan)
            for name, column in columns.items()
            if name in INGREDIENTS
        }
        ue_rows = cache(partial(self._ues.rows_of, log))
        if not table.is_from_parser:
            self._placeholders.clear(log, ue_rows, titles, ingredients)
        if self._scales:
            self._scales.add(log, table, titles)
        measured = {name for name in titles if name in CHANNEL_INDEX and self._has_values(name, by_channel)}
        if self._rates:
            log = self._rates.apply(log, ue_rows(), ingredients, measured)
        return replace(log, values=np.ascontiguousarray(log.values))

    def finish(self, use: ColumnUse) -> None:
        names = [name for name in use.used if name in CHANNEL_INDEX or name in INGREDIENTS]
        self._findings.conclude({("is no numbers", name): self._is_no_numbers(name) for name in self._readable})
        faults = {}
        for name in [name for name in names if self._findings.ever(("is opaque", name))]:
            faults[name] = InputError(f"column {use.used[name]!r} is nested or binary")
            use.leave_out(name, "nested or binary")
        for name in filter(self._first_faults.__contains__, names):
            fault, count = faults.setdefault(name, self._first_faults[name]), self._unreadable[name]
            if self._is_no_numbers(name):
                use.leave_out(name, "not numbers")
                use.warnings.append(f"{fault}, like most of the column, so it is left out")
            else:
                use.warnings.append(f"{fault}; {count:,} such value{'s are' if count > 1 else ' is'} read as missing")
        _refuse_if_needed(faults, self._selection, use)

        if self._scales:
            self._scales.finish(use)
        for name in names:
            if name in use.used and name in CHANNEL_INDEX and not self._findings.ever(("has values", name)):
                use.leave_out(name, "no values")
        if self._rates:
            use.remarks += self._rates.finish()

    def _read_columns(self, table: Table) -> Columns:
        findings = self._findings
        names = [name for name in table.columns if name in CHANNEL_INDEX or name in INGREDIENTS]
        names = [
            name for name in names if not findings.rely_on_ever(("is opaque", name), _is_opaque(table.columns[name]))
        ]
        numbers, columns = NumberReader(table, names, findings, is_lenient=True), {}
        for name in names:
            title = table.titles[name]
            columns[name] = numbers.read(name, unit_scale(name, title) if name in CHANNEL_INDEX else 1.0)
            # Among rates such as 30M and 250k, one with no prefix is in bit/s.
            has_units = name in numbers.with_rate_units and not states_unit(name, title)
            if findings.rely_on_ever(("has rates with units", name), has_units):
                columns[name] = numbers.read(name, KBPS_PER_UNIT["bps"])
            self._readable[name] += len(table) - int(np.count_nonzero(np.isnan(columns[name])))
        for name, (count, first_row) in numbers.unreadable.items():
            self._unreadable[name] += count
            self._first_faults.setdefault(name, table.fault(name, first_row, "is not a number"))
        return columns

    def _is_no_numbers(self, name: str) -> bool:
        return self._unreadable[name] > self._readable[name]

    def _is_presumed_no_numbers(self, name: str) -> bool:
        return self._findings.presume(("is no numbers", name), partial(self._is_no_numbers, name))

    def _has_values(self, name: str, by_channel: NDArray[np.float64]) -> bool:
        return self._findings.ever(("has values", name), not np.isnan(by_channel[CHANNEL_INDEX[name]]).all())


def _is_opaque(column: pa.ChunkedArray) -> bool:
    """Parquet can hold what is neither a number nor text."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_primitive(kind) or pa.types.is_string(kind):
        return False
    try:
        column.cast(pa.string())
    except pa.ArrowException:
        return True
    return False


def _refuse_if_needed(faults: dict[str, InputError], selection: Selection, use: ColumnUse) -> None:
    """A column is needed if the user named it, or if no other channel is left."""
    has_channel = not use.used.keys().isdisjoint((*CHANNEL_INDEX, *INGREDIENTS))
    for name, fault in faults.items():
        if name not in use.used and (name in selection.request.titles or not has_channel):
            raise fault
