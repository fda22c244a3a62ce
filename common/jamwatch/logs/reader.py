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
from jamwatch.logs.parsing.columns import log_columns, unit_of, unit_scale
from jamwatch.logs.parsing.files import read_table
from jamwatch.logs.parsing.numbers import NumberReader
from jamwatch.logs.parsing.table import Table, blaming
from jamwatch.logs.parsing.times import read_times
from jamwatch.logs.parsing.words import read_labels, read_names

LOG_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet")
INCIDENTS_SUFFIX = ".incidents.jsonl"
# The values of this many rows stay in the processor's cache while their columns are filled in.
_SLICE_ROWS = 8192
_DEFAULTS = ReadOptions()


def read_log(path: Path, options: ReadOptions = _DEFAULTS) -> Log:
    """The file's content, not its name, tells the format. Values stay as the file gave them."""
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
    return values


def _check_clock(log: Log, table: Table) -> None:
    """Refuse times that parse, but that no detector could use: it would find nothing, and say nothing."""
    steps_s = np.diff(log.time_s[log.time_order()])
    steps_s = steps_s[steps_s > 0]
    ues = len(log.cell_names) * len(log.ue_names)
    if len(log) >= 8 and len(log) > 1.9 * (len(steps_s) + 1) and "ue" not in table.columns and ues == 1:
        raise InputError("rows share their times and no column names the UE; map one with --column ue=YOURS")
    if len(log) > 4 * (len(steps_s) + 1) * ues:
        raise table.fault("time", 0, "is too coarse to tell reports apart; a spreadsheet may have rounded the times")
    if len(steps_s) < 5 or log.time_s.max() >= 1e9 or unit_of(table.titles["time"]) in ("s", "ms", "us", "ns"):
        return
    if not 1e-3 <= np.median(steps_s) < 50 and not np.ptp(log.time_s) > 10 > np.median(steps_s):
        advice = "name the column 'time (s)' or 'time (ms)', or save a spreadsheet's day numbers as dates"
        raise table.fault("time", 0, f"is no Unix time, and its steps do not look like seconds; {advice}")


def find_logs(paths: Iterable[Path], exclude: Path | None = None) -> list[tuple[Path, Path]]:
    """Each log with the relative stem of its results. A folder means every log under it, but for those in `exclude`.

    Logs that would share a stem, such as a/x.csv and b/x.csv, are refused.
    """
    by_stem: dict[str, tuple[Path, Path]] = {}
    for given in map(Path, paths):
        if not given.exists():
            raise InputError(f"{given}: no such file or folder")
        found = _logs_under(given, exclude) if given.is_dir() else [given]
        if not found:
            raise InputError(f"{given}: no logs here; looked for {', '.join(LOG_SUFFIXES)}, gzipped or not")
        for path in found:
            stem = _without_gz(path.relative_to(given if given.is_dir() else given.parent)).with_suffix("")
            # Some file systems ignore case.
            other, _ = by_stem.setdefault(str(stem).casefold(), (path, stem))
            if other.resolve() != path.resolve():
                raise InputError(
                    f"{other} and {path} would both have results named {stem}; "
                    "rename one, give the folder above them, or run them one at a time"
                )
    return list(by_stem.values())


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
            and not name.endswith(INCIDENTS_SUFFIX)
        ]
    return sorted(found)
