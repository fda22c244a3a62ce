"""Sorts more reports by time than should be in memory at once. A recording's files hold them by cell."""

from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.waiting_tables import QUICKLY_COMPRESSED

ROWS_PER_PIECE = 50_000
# The pieces' bounds are found from one time in this many.
_SAMPLED_ONE_IN = 50


class TimeSorter:
    """Deals the reports out to pieces of time in a scratch file, and then sorts one piece after another.

    The file has no name, so it goes with this object or with the process.
    """

    def __init__(self, folder: DataFolder, schema: pa.Schema, times_s: Iterable[NDArray[np.float64]]) -> None:
        """`times_s` are those of the reports that will be taken in, in any order."""
        sample_s = np.sort(np.concatenate([[], *(time_s[::_SAMPLED_ONE_IN].copy() for time_s in times_s)]))
        step = ROWS_PER_PIECE // _SAMPLED_ONE_IN
        self._bounds_s = np.unique(sample_s[step::step])
        self._folder, self._schema = folder, schema
        self._file = TemporaryFile(dir=folder.root)  # noqa: SIM115
        # For each piece, the numbers of its batches in the file.
        self._batches: list[list[int]] = [[] for _ in range(len(self._bounds_s) + 1)]

    def take_in(self, batches: Iterable[pa.RecordBatch]) -> None:
        with pa.ipc.new_file(self._file, self._schema, options=QUICKLY_COMPRESSED) as writer:
            for table in _gathered(batches):
                self._folder.require_space(table.nbytes)
                piece = np.searchsorted(self._bounds_s, table["time"].to_numpy(), side="right")
                by_piece = np.argsort(piece, kind="stable")
                numbers, firsts = np.unique(piece[by_piece], return_index=True)
                for number, rows in zip(numbers, np.split(by_piece, firsts[1:]), strict=True):
                    self._batches[number].append(writer.stats.num_record_batches)
                    writer.write_batch(table.take(rows))

    def pieces(self) -> Iterator[pa.Table]:
        """Reports of the same time keep their order."""
        with self._file, pa.ipc.open_file(self._file, options=pa.ipc.IpcReadOptions(use_threads=False)) as reader:
            for numbers in filter(None, self._batches):
                yield pa.Table.from_batches(map(reader.get_batch, numbers)).sort_by("time")


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Joins small batches, which would be dealt out in crumbs."""
    waiting: list[pa.RecordBatch] = []
    rows = 0
    for batch in batches:
        waiting.append(batch)
        if (rows := rows + len(batch)) >= ROWS_PER_PIECE:
            yield pa.concat_batches(waiting)
            waiting, rows = [], 0
    if waiting:
        yield pa.concat_batches(waiting)
