"""Finds logs and reads them, in any of the formats of docs/formats.md."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.logs.options import ReadOptions
from jamwatch.logs.parsing.columns import log_columns, placeholders_of, unit_of, unit_scale
from jamwatch.logs.parsing.files import read_table
from jamwatch.logs.parsing.numbers import NumberReader
from jamwatch.logs.parsing.table import Table, blaming
from jamwatch.logs.parsing.times import PER_SECOND, read_times
from jamwatch.logs.parsing.words import read_labels, read_names

LOG_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet")
INCIDENTS_SUFFIX = ".incidents.jsonl"
SUSPICIONS_SUFFIX = ".suspicions.jsonl"
_DECISIONS_START = b"time,cell,ue,jammed,incident,"
# The values of this many rows stay in the processor's cache while their columns are filled in.
_SLICE_ROWS = 8192
# srsRAN holds 32-bit numbers, so its -99.9 may be written as -99.9000015.
_FLOAT32_ERROR = 1e-5
_DEFAULTS = ReadOptions()


def read_log(path: Path, options: ReadOptions = _DEFAULTS) -> Log:
    """The file's content, not its name, tells the format. Values stay as given, but for srsRAN's placeholders."""
    with blaming(path, options):
        table = read_table(Path(path), lambda titles: log_columns(titles, options.columns), options.limits)
        if not len(table):
            raise InputError("there are no rows under the header")
        cell, cell_names = read_names(table, "cell", "cell")
        ue, ue_names = read_names(table, "ue", "ue")
        source, source_names = read_names(table, "source", "") if "source" in table.columns else (None, None)
        time_s, label = read_times(table, "time", options.date_order), read_labels(table, UNKNOWN)
        log = Log(time_s, cell, ue.astype(np.int64), _values(table), label, cell_names, ue_names, source, source_names)
        _check_clock(log, table)
        _check_bler_unit(log, table)
        return log


def _values(table: Table) -> NDArray[np.float64]:
    scales = {name: unit_scale(name, title) for name, title in table.titles.items() if name in CHANNEL_INDEX}
    numbers = NumberReader(table, list(scales))
    values = np.empty((len(table), CHANNEL_COUNT))
    for start in range(0, len(table), _SLICE_ROWS):
        rows = values[start : start + _SLICE_ROWS]
        rows.fill(np.nan)
        for name, scale in scales.items():
            rows[:, CHANNEL_INDEX[name]] = numbers.read(name, start, _SLICE_ROWS) * scale
    for name in scales:
        column = values[:, CHANNEL_INDEX[name]]
        for placeholder in placeholders_of(table.titles[name]):
            column[np.abs(column - placeholder) < _FLOAT32_ERROR] = np.nan
    return values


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


def _check_bler_unit(log: Log, table: Table) -> None:
    """Percentages would read as missing just when they rise. Real ratios pass 1 a little, and placeholders are few."""
    for name in sorted(table.columns.keys() & {"dl_bler", "ul_bler"}):
        bler = log.values[:, CHANNEL_INDEX[name]]
        rows = np.flatnonzero(bler > 2)
        rows = rows[bler[rows] <= 100]
        if len(rows) > len(log) / 100 and len(np.unique(bler[rows])) >= 3:
            raise table.fault(name, int(rows[0]), "is not a ratio from 0 to 1; for percentages, add (%) to the title")


def find_logs(paths: Iterable[Path], exclude: Path | None = None) -> list[tuple[Path, Path]]:
    """Each log with the relative stem of its results. A folder means every log under it, but for those in `exclude`.

    Where a/x.csv and b/x.csv would share a stem, all stems start from the folder that the paths have in common.
    Logs that still share one, such as x.csv and x.parquet, are refused.
    """
    found: dict[Path, tuple[Path, Path]] = {}
    for given in map(Path, paths):
        if not given.exists():
            raise InputError(f"{given}: no such file or folder")
        logs = _logs_under(given, exclude) if given.is_dir() else [given]
        if not logs:
            raise InputError(f"{given}: no logs here; looked for {', '.join(LOG_SUFFIXES)}, gzipped or not")
        for path in logs:
            found.setdefault(Path(os.path.abspath(path)), (path, given if given.is_dir() else given.parent))

    named = [(path, _stem(path, folder)) for path, folder in found.values()]
    if _clash(named):
        common = Path(os.path.commonpath([os.path.abspath(folder) for _, folder in found.values()]))
        named = [(path, _stem(path, common)) for path, _ in found.values()]
    if clash := _clash(named):
        raise InputError(
            f"{clash[0]} and {clash[1]} would both have results of one name; rename one, or run them apart"
        )
    return named


def _stem(path: Path, folder: Path) -> Path:
    return _without_gz(Path(os.path.relpath(path, folder))).with_suffix("")


def _clash(named: list[tuple[Path, Path]]) -> tuple[Path, Path] | None:
    owners: dict[str, Path] = {}
    for path, stem in named:
        if (owner := owners.setdefault(str(stem).casefold(), path)) != path:  # Some file systems ignore case.
            return owner, path
    return None


def holds_decisions(path: Path) -> bool:
    with path.open("rb") as file:
        return _DECISIONS_START.startswith(file.read(len(_DECISIONS_START)))


def _without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _logs_under(folder: Path, exclude: Path | None) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error

    excluded, found = exclude and exclude.resolve(), []
    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if name[0] != "." and Path(parent, name).resolve() != excluded]
        found += [
            Path(parent, name)
            for name in files
            if _without_gz(Path(name)).suffix.lower() in LOG_SUFFIXES
            and not name.startswith((".", "~$"))
            and not name.endswith((INCIDENTS_SUFFIX, SUSPICIONS_SUFFIX))
            and not (name.removesuffix(".csv") + INCIDENTS_SUFFIX in files and holds_decisions(Path(parent, name)))
        ]
    return sorted(found)
