"""Labels given as stretches of time, such as a jammer's schedule."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.log import UNKNOWN, Log


@dataclass(frozen=True)
class Interval:
    """Covers `start_s` and not `end_s`. No cell means every cell, and no UE every UE."""

    start_s: float
    end_s: float
    label: int = 1
    cell: str | None = None
    ue: str | None = None


def rows_covered(log: Log, intervals: Iterable[Interval]) -> Iterator[NDArray[np.intp]]:
    """For each interval, the log's rows that it covers."""
    order = np.arange(len(log))[log.time_order()]
    time_s = log.time_s[order]
    cells, ues = ({name: index for index, name in enumerate(names)} for names in (log.cell_names, log.ue_names))
    for interval in intervals:
        rows = order[slice(*np.searchsorted(time_s, (interval.start_s, interval.end_s)))]
        if interval.cell is not None:
            rows = rows[log.cell[rows] == cells.get(interval.cell, -1)]
        if interval.ue is not None:
            rows = rows[log.ue[rows] == ues.get(interval.ue, -1)]
        yield rows


def apply_intervals(log: Log, intervals: Iterable[Interval], elsewhere: int | None = None) -> Log:
    """Intervals replace the log's own labels, and later ones earlier ones.

    `elsewhere` is the label for rows that have none and that no interval covers.
    """
    label, intervals = log.label.copy(), list(intervals)
    if elsewhere is not None:
        label[label == UNKNOWN] = elsewhere
    for interval, rows in zip(intervals, rows_covered(log, intervals), strict=True):
        label[rows] = interval.label
    return replace(log, label=label)
