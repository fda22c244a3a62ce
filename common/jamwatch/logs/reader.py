"""Reads a log, in any of the formats of docs/formats.md: a piece at a time, or with the pieces joined."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from jamwatch.errors import InputError
from jamwatch.logs.column_use import ColumnUse
from jamwatch.logs.log import Log, joined_log
from jamwatch.logs.options import Limits, ReadOptions
from jamwatch.logs.parsing.clock import ClockCheck
from jamwatch.logs.parsing.connections import UeOutOfOrderError
from jamwatch.logs.parsing.files import open_table
from jamwatch.logs.parsing.findings import Findings, ReadAgain
from jamwatch.logs.parsing.keys import KeyReader
from jamwatch.logs.parsing.long_form import or_long_form, widen
from jamwatch.logs.parsing.measurements import ValueReader
from jamwatch.logs.parsing.scales import ScaleCheck
from jamwatch.logs.parsing.selection import Request, select
from jamwatch.logs.parsing.table import NO_ROWS, Table, TableFile, as_input_errors, blaming, naming

Result = TypeVar("Result")

PIECE_ROWS = 100_000
_DEFAULTS = ReadOptions()


def read_log(path: Path, options: ReadOptions = _DEFAULTS) -> Log:
    """The file's content, not its name, tells the format. Values stay as given, but for units and placeholders."""
    return read_log_and_use(path, options)[0]


def read_log_and_use(path: Path, options: ReadOptions = _DEFAULTS) -> tuple[Log, ColumnUse]:
    return LogFile(path, options).read(joined_log)


class LogFile:
    """A log that can be read in pieces, as often as needed.

    The limits of `options` are for a file that must be held whole. CSV and Parquet need not be, and for them a caller
    that does not keep the pieces can give wider `limits_in_pieces`.
    """

    def __init__(self, path: Path, options: ReadOptions = _DEFAULTS, limits_in_pieces: Limits | None = None) -> None:
        self._path, self._options, self._limits = Path(path), options, limits_in_pieces or options.limits
        self._piece_rows: int | None = PIECE_ROWS
        self._findings = Findings(self._tables)
        with blaming(path, options):
            request = Request.parse(options.columns)
            self._file = self._open(lambda titles: select(titles, request).places)
            self._selection = select(self._file.head.header, request)
            if options.needs_labels and "label" in self._selection.doubts:
                raise self._selection.doubts["label"]

    @property
    def expected_rows(self) -> int:
        """An estimate, as it includes a CSV file's empty rows."""
        return self._file.expected_rows

    def read(self, consume: Callable[[Iterator[Log]], Result]) -> tuple[Result, ColumnUse]:
        """Give `consume` the log's pieces in file order. Their lists of names are shared, and grow.

        The pieces count only once the last is out. Before that, asking for the next can raise InputError, or
        `ReadAgain`, after which `consume` is called anew. It may raise `ReadAgain` itself.
        """
        with naming(self._path, self._options):
            while True:
                self._findings.start_reading()
                use = self._use_of_header()
                try:
                    return consume(self._checked_pieces(use)), use
                except ReadAgain:
                    continue
                except UeOutOfOrderError:
                    # This format's values depend on a UE's report before, which could be anywhere in the file.
                    self._piece_rows = None

    def _open(self, choose: Callable[[list[str]], dict[str, int]]) -> TableFile:
        options = self._options
        file = open_table(self._path, or_long_form(choose, options.columns), options.limits, self._limits)
        if "field" not in file.head.columns:
            return file
        if not len(table := file.whole(options.limits)):
            raise InputError(NO_ROWS)
        return TableFile.holding(widen(table, choose))

    def _titles(self) -> dict[str, str]:
        return {name: self._selection.stating_unit(name, title) for name, title in self._file.head.titles.items()}

    def _use_of_header(self) -> ColumnUse:
        head, selection = self._file.head, self._selection
        others = [title for title in map(str.strip, head.header) if title and title not in head.titles.values()]
        left_out = {title: selection.reasons.get(title, "") for title in others}
        warnings = [*head.warnings, *map(str, selection.doubts.values())]
        return ColumnUse(self._titles(), left_out, warnings, list(head.remarks))

    def _tables(self) -> Iterator[Table]:
        file, titles, rows = self._file, self._titles(), self._piece_rows
        for table in _read_ahead(file.pieces(rows, self._limits)) if rows else [file.whole(self._options.limits)]:
            yield replace(table, titles=titles)

    def _checked_pieces(self, use: ColumnUse) -> Iterator[Log]:
        """A piece is handed on only when the next has been read. So a short log is checked before any of it is used."""
        held, clock = None, None
        with as_input_errors():
            for table, log in self._pieces(use):
                if self._is_checked and len(log):
                    clock = clock or ClockCheck(table)
                    clock.add(log)
                if held:
                    yield held
                held = log
            if clock:
                clock.finish(lambda: (log for _, log in self._pieces(self._use_of_header())))
        if held:
            yield held

    @property
    def _is_checked(self) -> bool:
        return self._options.checks_scales and not self._file.head.is_from_parser

    def _pieces(self, use: ColumnUse) -> Iterator[tuple[Table, Log]]:
        scales = ScaleCheck(self.expected_rows, self._findings) if self._is_checked else None
        keys, values = KeyReader(self._options, self._findings), ValueReader(self._selection, self._findings, scales)
        table = None
        for table in self._tables():
            yield table, values.read(keys.read(table), table)
        if table is None:
            raise InputError(NO_ROWS)
        keys.finish(use)
        values.finish(use)


def _read_ahead(tables: Iterator[Table]) -> Iterator[Table]:
    """Unpacking and splitting a file hold no lock of Python's, so another core can do them a piece ahead."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, tables, None)
        while (table := coming.result()) is not None:
            coming = pool.submit(next, tables, None)
            yield table
