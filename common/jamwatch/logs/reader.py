"""Reads a log, in any of the formats of docs/formats.md."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.column_use import ColumnUse
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.logs.options import ReadOptions
from jamwatch.logs.parsing.files import read_table
from jamwatch.logs.parsing.long_form import or_long_form, widen
from jamwatch.logs.parsing.measurements import with_values
from jamwatch.logs.parsing.selection import Request, Selection, select
from jamwatch.logs.parsing.table import Table, blaming
from jamwatch.logs.parsing.times import read_times
from jamwatch.logs.parsing.units import PER_SECOND, unit_of
from jamwatch.logs.parsing.words import MISSING_WORDS, read_labels, read_names

_DEFAULTS = ReadOptions()


def read_log(path: Path, options: ReadOptions = _DEFAULTS) -> Log:
    """The file's content, not its name, tells the format. Values stay as given, but for units and placeholders."""
    return read_log_and_use(path, options)[0]


def read_log_and_use(path: Path, options: ReadOptions = _DEFAULTS) -> tuple[Log, ColumnUse]:
    with blaming(path, options):
        table, selection = _selected_table(Path(path), options)
        used_titles = set(table.titles.values())
        others = [title for title in map(str.strip, table.header) if title and title not in used_titles]
        table = replace(table, titles={name: selection.stating_unit(name, each) for name, each in table.titles.items()})
        left_out = {title: selection.reasons.get(title, "") for title in others}
        use = ColumnUse(
            dict(table.titles), left_out, [*table.warnings, *map(str, selection.doubts.values())], list(table.remarks)
        )
        log = with_values(_rows(table, options, use), table, selection, use, options.checks_scales)
        if options.checks_scales and not table.is_from_parser:
            _check_clock(log, table)
        return log, use


def _selected_table(path: Path, options: ReadOptions) -> tuple[Table, Selection]:
    request = Request.parse(options.columns)

    def choose(titles: list[str]) -> dict[str, int]:
        return select(titles, request).places

    table = read_table(path, or_long_form(choose, options.columns), options.limits)
    if not len(table):
        raise InputError("there are no rows under the header")
    if "field" in table.columns:
        table = widen(table, choose)
    selection = select(table.header, request)
    if options.needs_labels and "label" in selection.doubts:
        raise selection.doubts["label"]
    return table, selection


def _rows(table: Table, options: ReadOptions, use: ColumnUse) -> Log:
    """The log without its values."""
    cell, cell_names = _cells(table)
    ue, ue_names = read_names(table, "ue", "ue")
    time_s, label = read_times(table, "time", options.date_order), np.full(len(table), UNKNOWN, np.int8)
    log = Log(time_s, cell, ue.astype(np.int64), np.zeros((len(table), 0)), label, cell_names, ue_names)
    with _left_out_on_fault("label", use, options.needs_labels or "label" in options.columns):
        log = replace(log, label=read_labels(table, UNKNOWN))
    if "source" in table.columns:
        with _left_out_on_fault("source", use, "source" in options.columns):
            source, source_names = read_names(table, "source", "")
            log = replace(log, source=source, source_names=source_names)
    return log


@contextmanager
def _left_out_on_fault(name: str, use: ColumnUse, is_needed: bool) -> Iterator[None]:
    try:
        yield
    except (InputError, pa.ArrowException) as error:
        if is_needed:
            raise InputError(f"{error}. To leave the column out, give --column {name}=-") from error
        use.leave_out(name, "cannot be read")
        use.warnings.append(f"{error}. The column is left out")


def _cells(table: Table) -> tuple[NDArray[np.int32], list[str]]:
    """The DUs of one gNB share FlexRIC's node id, so their own is added to it."""
    cell, names = read_names(table, "cell", "cell")
    if "du" not in table.columns:
        return cell, names
    du, du_names = read_names(table, "du", "")
    du_names = ["" if name.casefold() in MISSING_WORDS or name == "(null)" else f"/{name}" for name in du_names]
    pairs, codes = np.unique(cell.astype(np.int64) * len(du_names) + du, return_inverse=True)
    joined: dict[str, int] = {}
    places = [divmod(pair, len(du_names)) for pair in pairs.tolist()]
    renumbered = [joined.setdefault(names[node] + du_names[each], len(joined)) for node, each in places]
    return np.array(renumbered, np.int32)[codes], list(joined)


def _check_clock(log: Log, table: Table) -> None:
    """Refuse times that parse, but that no detector could use: it would find nothing, and say nothing."""
    rows = np.flatnonzero(log.ue == np.bincount(log.ue).argmax())
    busiest_ue_s = log.time_s[rows[log.cell[rows] == np.bincount(log.cell[rows]).argmax()]]
    rows_per_time = len(busiest_ue_s) / (np.count_nonzero(np.diff(np.sort(busiest_ue_s, kind="stable"))) + 1)
    if len(busiest_ue_s) >= 8 and rows_per_time > 1.9 and "ue" not in table.columns:
        raise InputError("rows share their times and no column names the UE; map one with --column ue=YOURS")
    if rows_per_time > 4:
        raise table.fault("time", 0, "is too coarse to tell reports apart; a spreadsheet may have rounded the times")
    steps_s = np.diff(log.time_s[log.time_order()])
    steps_s = steps_s[steps_s > 0]
    counts_from_zero = log.time_s.max() < 1e9 and unit_of(table.titles["time"]) not in PER_SECOND
    if counts_from_zero and len(steps_s) >= 5 and np.median(steps_s) >= 50:
        raise table.fault("time", 0, "could be in seconds or milliseconds; name the column 'time (s)' or 'time (ms)'")
