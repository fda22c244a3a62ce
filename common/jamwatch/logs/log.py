"""A log in memory: one row per UE per report, in the order of its file."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

UNKNOWN = -1


@dataclass(frozen=True)
class Log:
    """Columns of equal length.

    `time_s` is Unix seconds, rounded to the microsecond that the wire carries. `cell`, `ue` and `source` index
    their name lists; a UE is a pair of `cell` and `ue`. `values` is C-ordered, with a column per channel of the
    table, as the file gave them. `label` is 1, 0 or UNKNOWN.
    """

    time_s: NDArray[np.float64]
    cell: NDArray[np.int32]
    ue: NDArray[np.int64]
    values: NDArray[np.float64]
    label: NDArray[np.int8]
    cell_names: list[str]
    ue_names: list[str]
    source: NDArray[np.int32] | None = None
    source_names: list[str] | None = None

    def __len__(self) -> int:
        return len(self.time_s)

    def take(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> "Log":
        return replace(
            self,
            time_s=self.time_s[rows],
            cell=self.cell[rows],
            ue=self.ue[rows],
            values=self.values[rows],
            label=self.label[rows],
            source=None if self.source is None else self.source[rows],
        )

    def time_order(self) -> slice | NDArray[np.intp]:
        """The rows by time, ties in file order. For a sorted log this is a slice, so `take` copies nothing."""
        if np.all(self.time_s[1:] >= self.time_s[:-1]):
            return slice(None)
        return np.argsort(self.time_s, kind="stable")


def joined_log(pieces: Iterable[Log]) -> Log:
    """For pieces that share their lists of names, and of which there is at least one."""
    waiting = list(pieces)[::-1]
    if len(waiting) == 1:
        return waiting[0]
    rows, start = sum(map(len, waiting)), 0
    columns = {
        name: np.empty((rows, *column.shape[1:]), column.dtype)
        for name, column in vars(waiting[0]).items()
        if isinstance(column, np.ndarray)
    }
    log = replace(waiting[0], **columns)  # type: ignore[arg-type]
    # Each piece is let go once it is copied, so that the log is never in memory twice.
    while waiting:
        piece = waiting.pop()
        for name, column in columns.items():
            column[start : start + len(piece)] = getattr(piece, name)
        start += len(piece)
    return log
