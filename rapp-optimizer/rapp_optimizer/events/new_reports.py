"""Tells what has been recorded since the last look: each cell's time, and its runs of suspect reports."""

import time
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import func, select

from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.recordings import SegmentRow

# A restart looks again at what was recorded just before it. To see reports twice changes nothing.
_LOOKED_AT_AGAIN_S = 120.0
_SEGMENTS_AT_ONCE = 50


@dataclass(frozen=True)
class SuspectRun:
    """It has `ended` if a later report of its cell is not suspect. `last_s` is then the time of that report."""

    cell: str
    first_s: float
    last_s: float
    ended: bool


@dataclass(frozen=True)
class NewReports:
    times_s: dict[str, tuple[float, float]]  # each cell's first and last
    suspect_runs: list[SuspectRun]


class RecordingFollower:
    def __init__(self, database: Database, archive: Archive) -> None:
        self._database, self._archive = database, archive
        self._written_s: dict[str, float] = {}
        with database.reading() as session:
            newest_s, last_id = session.execute(select(func.max(SegmentRow.written_s), func.max(SegmentRow.id))).one()
            recent = SegmentRow.written_s >= (newest_s or 0) - _LOOKED_AT_AGAIN_S
            self._next_id: int = session.scalar(select(func.min(SegmentRow.id)).where(recent)) or (last_id or 0) + 1

    def waiting(self) -> list[SegmentRow]:
        """Pass each to `read`, and then to `done`."""
        later = select(SegmentRow).where(SegmentRow.id >= self._next_id).order_by(SegmentRow.id)
        with self._database.reading() as session:
            return list(session.scalars(later.limit(_SEGMENTS_AT_ONCE)))

    def read(self, segment: SegmentRow) -> NewReports | None:
        """None for a file in which housekeeping has only merged or thinned what was seen before."""
        if not self._is_new(segment):
            return None

        def read_if_listed(_: object) -> pa.Table | None:
            with self._database.reading() as session:
                if session.get(SegmentRow, segment.id) is None:
                    return None
            return self._archive.table_of_segment(segment, None, ("time", "cell", "suspect"))

        table = self._archive.read_with(segment.end_s, segment.end_s, read_if_listed)
        return _summed_up(table) if table else None

    def done(self, segment: SegmentRow, *, was_read: bool) -> None:
        self._next_id = segment.id + 1
        if was_read:
            self._written_s[segment.xapp] = segment.written_s

    def _is_new(self, segment: SegmentRow) -> bool:
        """A merged file keeps the time of writing of its parts. After a clock is set back, every file counts as new."""
        seen_s = self._written_s.get(segment.xapp)
        return seen_s is None or segment.written_s > seen_s or seen_s > time.time()


def _summed_up(table: pa.Table) -> NewReports:
    by_cell = table.group_by("cell", use_threads=False).aggregate(
        [("time", "min"), ("time", "max"), ("suspect", "max")]
    )
    cells = by_cell.to_pylist()
    times_s = {each["cell"]: (each["time_min"], each["time_max"]) for each in cells}
    suspects = [each["cell"] for each in cells if each["suspect_max"]]
    if not suspects:
        return NewReports(times_s, [])
    index = pc.index_in(table["cell"], pa.array(suspects)).fill_null(-1).to_numpy()
    rows = np.flatnonzero(index >= 0)
    time_s, is_suspect = table["time"].to_numpy(), table["suspect"].to_numpy() == 1
    rows = rows[np.lexsort((time_s[rows], index[rows]))]
    cell, time_s, is_suspect = index[rows], time_s[rows], is_suspect[rows]
    firsts = np.flatnonzero(np.append(True, (np.diff(cell) != 0) | (is_suspect[1:] != is_suspect[:-1])))
    runs = []
    for first, after in zip(firsts, [*firsts[1:], len(rows)], strict=True):
        if is_suspect[first]:
            ended = bool(after < len(rows) and cell[after] == cell[first])
            last_s = time_s[after if ended else after - 1]
            runs.append(SuspectRun(suspects[cell[first]], float(time_s[first]), float(last_s), ended))
    return NewReports(times_s, runs)
