"""Labels given as stretches of time, such as a jammer's schedule."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from jamwatch.errors import InputError
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.logs.options import ReadOptions
from jamwatch.logs.parsing.columns import KEY_NAMES, MissingColumnsError, match_columns
from jamwatch.logs.parsing.files import read_table
from jamwatch.logs.parsing.table import blaming
from jamwatch.logs.parsing.times import read_times
from jamwatch.logs.parsing.words import read_labels, read_names

MAX_INTERVALS = 100_000
_NAMES = {
    "start": ("start", "start time", "start_s", "start_ms", "begin", "from"),
    "end": ("end", "end time", "end_s", "end_ms", "stop", "stop time", "to"),
    "date": ("date",),
    **KEY_NAMES,
    "label": ("label", "jammed", "jamming", "jammer", "state"),
}
_DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class Interval:
    """Covers `start_s` and not `end_s`. No cell means every cell, and no UE every UE."""

    start_s: float
    end_s: float
    label: int = 1
    cell: str | None = None
    ue: str | None = None


def read_intervals(path: Path, options: ReadOptions = _DEFAULTS) -> list[Interval]:
    """With no label column, every interval is a jam."""

    def choose(titles: list[str]) -> dict[str, int]:
        chosen = match_columns(titles, _NAMES, options.columns)
        if not {"start", "end"} <= chosen.keys():
            raise MissingColumnsError("expected start and end, and if wanted cell, ue and label", titles, len(chosen))
        return chosen

    with blaming(path, options):
        limits = replace(options.limits, max_rows=min(options.limits.max_rows, MAX_INTERVALS))
        table = read_table(Path(path), choose, limits)
        if not len(table):
            raise InputError("there are no rows under the header")
        start_s, end_s = (read_times(table, name, options.date_order) for name in ("start", "end"))
        if (end_s <= start_s).any():
            raise table.fault("end", int(np.argmax(end_s <= start_s)), "is not after the start")
        (cell, cells), (ue, ues) = read_names(table, "cell", ""), read_names(table, "ue", "")
        rows = zip(start_s.tolist(), end_s.tolist(), read_labels(table, 1).tolist(), cell, ue, strict=True)
        return [Interval(start, end, label, cells[c] or None, ues[u] or None) for start, end, label, c, u in rows]


def any_covered(log: Log, intervals: Iterable[Interval]) -> bool:
    """Whether the intervals speak of any row of this log."""
    unlabelled = replace(log, label=np.full(len(log), UNKNOWN, np.int8))
    return bool((apply_intervals(unlabelled, intervals).label != UNKNOWN).any())


def apply_intervals(log: Log, intervals: Iterable[Interval], elsewhere: int | None = None) -> Log:
    """Intervals replace the log's own labels, and later ones earlier ones.

    `elsewhere` is the label for rows that have none and that no interval covers.
    """
    order = log.time_order()
    time_s, cell, ue, label = log.time_s[order], log.cell[order], log.ue[order], log.label[order].copy()
    if elsewhere is not None:
        label[label == UNKNOWN] = elsewhere
    cells, ues = ({name: index for index, name in enumerate(names)} for names in (log.cell_names, log.ue_names))
    for interval in intervals:
        rows = slice(*np.searchsorted(time_s, (interval.start_s, interval.end_s)))
        covered = np.ones(len(label[rows]), np.bool_)
        if interval.cell is not None:
            covered &= cell[rows] == cells.get(interval.cell, -1)
        if interval.ue is not None:
            covered &= ue[rows] == ues.get(interval.ue, -1)
        label[rows][covered] = interval.label
    in_file_order = np.empty_like(label)
    in_file_order[order] = label
    return replace(log, label=in_file_order)
