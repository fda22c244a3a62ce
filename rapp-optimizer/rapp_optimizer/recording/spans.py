"""Spans of time on cells, and which reports they hold."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# A cell, or None for every cell, with a start and an end in seconds. The end is not part of it.
Span = tuple[str | None, float, float]


def merged(spans: Iterable[Span]) -> list[Span]:
    """By cell and then by time, with those of a cell that touch or overlap as one."""
    found: list[Span] = []
    for cell, start_s, end_s in sorted(spans, key=lambda span: (span[0] or "", span[1])):
        if found and found[-1][0] == cell and start_s <= found[-1][2]:
            found[-1] = cell, found[-1][1], max(found[-1][2], end_s)
        else:
            found.append((cell, start_s, end_s))
    return found


class ReportKeys:
    """The time and the cell of each row of a table. `cell` indexes `cell_names`."""

    def __init__(self, reports: pa.RecordBatch) -> None:
        cells = reports["cell"].dictionary_encode()
        self.time_s: NDArray[np.float64] = reports["time"].to_numpy()
        self.cell: NDArray[np.int32] = cells.indices.to_numpy()
        self.cell_names: list[str] = cells.dictionary.to_pylist()

    @cached_property
    def rows_by_cell(self) -> dict[str, NDArray[np.intp]]:
        groups = np.split(np.argsort(self.cell, kind="stable"), np.cumsum(np.bincount(self.cell)))
        return dict(zip(self.cell_names, groups, strict=False))

    def spans(self, longest_pause_s: float) -> list[Span]:
        """From the first to the last report of each cell, split at longer pauses."""
        found: list[Span] = []
        for cell, rows in self.rows_by_cell.items():
            time_s = np.sort(self.time_s[rows])
            parts = np.split(time_s, np.flatnonzero(np.diff(time_s) > longest_pause_s) + 1)
            found += [(cell, float(part[0]), float(part[-1])) for part in parts]
        return found


class SpanIndex:
    """The spans may overlap."""

    def __init__(self, spans: Iterable[Span]) -> None:
        by_cell: defaultdict[str | None, list[tuple[float, float]]] = defaultdict(list)
        for cell, start_s, end_s in spans:
            by_cell[cell].append((start_s, end_s))
        self._bounds_s = {cell: np.sort(np.transpose(bounds)) for cell, bounds in by_cell.items()}

    def holds(self, reports: ReportKeys) -> NDArray[np.bool_]:
        """A report is in a span if more of its cell's spans have started than have ended."""
        held = np.zeros(len(reports.time_s), np.bool_)
        for cell in self._bounds_s.keys() & [None, *reports.cell_names]:
            rows = slice(None) if cell is None else reports.rows_by_cell[cell]
            started, ended = (bounds.searchsorted(reports.time_s[rows], "right") for bounds in self._bounds_s[cell])
            held[rows] |= started > ended
        return held
