"""From a table's columns to each row's time, cell, UE, label and source."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.arrow import from_numbers, to_numbers
from jamwatch.logs.column_use import ColumnUse
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.logs.options import ReadOptions
from jamwatch.logs.parsing.findings import Findings
from jamwatch.logs.parsing.table import Table
from jamwatch.logs.parsing.times import TimeReader
from jamwatch.logs.parsing.words import MISSING_WORDS, NameReader, read_labels


class KeyReader:
    """Reads a log's pieces in turn. They share their lists of names, which grow."""

    def __init__(self, options: ReadOptions, findings: Findings) -> None:
        self._options, self._findings = options, findings
        self._times = TimeReader("time", options.date_order, findings)
        self._cells, self._dus = NameReader("cell", "cell", findings), NameReader("du", "", findings)
        self._ues, self._sources = NameReader("ue", "ue", findings), NameReader("source", "", findings)
        self._cells_with_du: dict[str, int] = {}
        self._names_with_du: list[str] = []
        self._faults: dict[str, Exception] = {}

    def read(self, table: Table) -> Log:
        """The piece without its values."""
        cell, cell_names = self._read_cells(table)
        ue, time_s = self._ues.read(table).astype(np.int64), self._times.read(table)
        label = np.full(len(table), UNKNOWN, np.int8)
        log = Log(time_s, cell, ue, np.zeros((len(table), 0)), label, cell_names, self._ues.names)
        log = self._if_readable("label", log, lambda: replace(log, label=read_labels(table, UNKNOWN)))
        if "source" not in table.columns:
            return log
        sources = self._sources
        return self._if_readable(
            "source", log, lambda: replace(log, source=sources.read(table), source_names=sources.names)
        )

    def finish(self, use: ColumnUse) -> None:
        self._times.finish()
        for name, fault in sorted(self._faults.items()):
            use.leave_out(name, "cannot be read")
            use.warnings.append(f"{fault}. The column is left out")

    def _if_readable(self, name: str, without: Log, with_column: Callable[[], Log]) -> Log:
        """One fault in a column that is not needed leaves all of it out."""
        log = without
        try:
            log = without if name in self._faults else with_column()
        except (InputError, pa.ArrowException) as error:
            if name in self._options.columns or (name == "label" and self._options.needs_labels):
                raise InputError(f"{error}. To leave the column out, give --column {name}=-") from error
            self._faults[name] = error.with_traceback(None)
        return without if self._findings.rely_on_ever(("has a fault", name), name in self._faults) else log

    def _read_cells(self, table: Table) -> tuple[NDArray[np.int32], list[str]]:
        """The DUs of one gNB share FlexRIC's node id, so their own is added to it."""
        cell = self._cells.read(table)
        if "du" not in table.columns:
            return cell, self._cells.names
        pairs = pc.dictionary_encode(from_numbers(cell.astype(np.int64) << 32 | self._dus.read(table)))
        indices = [self._index_with_du(*divmod(pair, 2**32)) for pair in pairs.dictionary.to_pylist()]
        return np.array(indices, np.int32)[to_numbers(pairs.indices)], self._names_with_du

    def _index_with_du(self, node: int, du: int) -> int:
        name, du_name = self._cells.names[node], self._dus.names[du]
        if du_name.casefold() not in MISSING_WORDS and du_name != "(null)":
            name += f"/{du_name}"
        if name not in self._cells_with_du:
            self._cells_with_du[name] = len(self._names_with_du)
            self._names_with_du.append(name)
        return self._cells_with_du[name]
