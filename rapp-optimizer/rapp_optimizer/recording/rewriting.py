"""Replaces a run of segments with one file that holds what a level of thinning keeps of them.

It reads twice. The first time it takes only times and cells, and counts what is to stay. Then it reads that a few cells
at a time, so memory does not grow with the run.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from jamwatch.keeping import in_sample
from rapp_optimizer.recording.damage import read_checked
from rapp_optimizer.recording.labelled_time import LabelledTime, LabelledTimeCache
from rapp_optimizer.recording.runs import Run
from rapp_optimizer.recording.segments import write_segment
from rapp_optimizer.recording.spans import ReportKeys, SpanIndex
from rapp_optimizer.recording.thinning import RULES, Level, Trouble
from rapp_optimizer.recording.trouble import TroubleFinder
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.loose_files import new_file, remove_loose_files, swap_files
from rapp_optimizer.store.tables.recordings import GapRow, HorizonRow, SegmentRow

# Smaller pieces save little more memory, and read each row group more often.
MAX_PIECE_ROWS = 150_000


@dataclass
class _Count:
    """Of one file's reports."""

    kept_by_cell: Counter[str] = field(default_factory=Counter)
    pinned_rows: int = 0
    labelled_rows: int = 0


class _Sieve:
    """Says which reports of a time range stay."""

    def __init__(self, level: Level, trouble: Trouble, labels: LabelledTime, start_s: float, end_s: float) -> None:
        self._level, self._labels = level, labels
        pinned, evidence = labels.pinned(start_s, end_s), trouble.kept_by(RULES[level])
        self._pinned, self._standing = SpanIndex(pinned), SpanIndex(labels.standing(start_s, end_s))
        self._wanted = SpanIndex([*pinned, *evidence])
        self.keeps_nothing = not (pinned or evidence or RULES[level].sample_share)

    def keeps(self, reports: ReportKeys) -> NDArray[np.bool_]:
        sampled = in_sample(reports.cell_names, reports.cell, reports.time_s, RULES[self._level].sample_share)
        return sampled | self._wanted.holds(reports)

    def count(self, reports: ReportKeys, count: _Count) -> None:
        kept = np.bincount(reports.cell[self.keeps(reports)]).tolist()
        count.kept_by_cell.update({cell: rows for cell, rows in zip(reports.cell_names, kept, strict=False) if rows})
        count.pinned_rows += int(self._pinned.holds(reports).sum())
        count.labelled_rows += int(self._standing.holds(reports).sum())

    def stamp(self, segment: SegmentRow, counts: Sequence[_Count]) -> None:
        segment.thinning = int(self._level)
        segment.pinned_rows = sum(count.pinned_rows for count in counts)
        segment.labelled_rows = sum(count.labelled_rows for count in counts)
        segment.labels_checksum = int(self._labels.checksums(segment.start_s, segment.end_s))


class Rewriter:
    def __init__(self, database: Database, folder: DataFolder, labels: LabelledTimeCache) -> None:
        self._database = database
        self._folder = folder
        self._labels = labels
        self._trouble = TroubleFinder(database, folder)

    def rewrite(
        self, run: Run, level: Level, now_s: float, *, merge: bool = False, is_aged: bool = False
    ) -> Run | None:
        """Returns the segments that now stand for the run. Unless they are to `merge`, files that lose nothing stay.

        If the run's labels changed meanwhile, it is left as it was, and None is returned. A file that cannot be read
        raises UnreadableError, and leaves the run as it was too.
        """
        extent_s = min(each.start_s for each in run), max(each.end_s for each in run)
        needs_trouble = RULES[level].incident_margins_s is not None
        trouble = self._trouble.around(*extent_s) if needs_trouble else Trouble()
        with self._database.reading() as session:
            labels = self._labels.get(session, now_s)
        sieve = _Sieve(level, trouble, labels, *extent_s)
        counts = [self._count(segment, sieve) for segment in run]
        loses = sum(count.kept_by_cell.total() for count in counts) < sum(segment.rows for segment in run)
        if not (loses or merge):
            with self._database.writing() as session:
                rows = [session.get(SegmentRow, segment.id) for segment in run]
                for row, count in zip(rows, counts, strict=True):
                    if row:
                        sieve.stamp(row, [count])
            return [row for row in rows if row]

        with ExitStack() as stack:
            new = []
            if any(count.kept_by_cell for count in counts):
                file = stack.enter_context(new_file(self._database, self._folder, "recordings"))
                new.append(segment := self._write(file, run, counts, sieve))
                segment.trimmed = loses or any(each.trimmed for each in run)
            with self._database.writing() as session:
                labels_now = self._labels.get(session, now_s)
                if is_safe := not loses or labels_now.checksums(*extent_s) == labels.checksums(*extent_s):
                    _replace(session, run, new)
                    if loses:
                        _note_gap(session, run[0].xapp, *extent_s)
                        _move_horizons(session, run, [Level.WHOLE] if is_aged else range(Level.SAMPLE, level + 1))
        remove_loose_files(self._database, self._folder)
        return new if is_safe else None

    def _count(self, segment: SegmentRow, sieve: _Sieve) -> _Count:
        count = _Count()
        for batch in () if sieve.keeps_nothing else read_checked(self._folder, segment, ("time", "cell")):
            sieve.count(ReportKeys(batch), count)
        return count

    def _write(self, file: str, run: Run, counts: Sequence[_Count], sieve: _Sieve) -> SegmentRow:
        pieces = (self._read(run, piece, sieve) for piece in _pieces(counts))
        segment = write_segment(self._folder, run[0].xapp, pieces, max(each.written_s for each in run), file=file)
        pa.default_memory_pool().release_unused()
        sieve.stamp(segment, counts)
        return segment

    def _read(self, run: Run, piece: dict[int, list[str]], sieve: _Sieve) -> pa.Table:
        tables = []
        for place, cells in sorted(piece.items()):
            for batch in read_checked(self._folder, run[place], cells=cells):
                # Most channels are empty, and would take as much memory as the full ones.
                present = batch.select([name for name in batch.column_names if batch[name].null_count < len(batch)])
                kept = sieve.keeps(ReportKeys(batch))
                tables.append(pa.Table.from_batches([present if kept.all() else present.filter(kept)]))
        return pa.concat_tables(tables, promote_options="default")


def _pieces(counts: Sequence[_Count]) -> Iterator[dict[int, list[str]]]:
    """For each piece, the cells that it takes from each file. Only a cell that is too large for one is divided."""
    by_cell: defaultdict[str, dict[int, int]] = defaultdict(dict)
    for place, count in enumerate(counts):
        for cell, rows in count.kept_by_cell.items():
            by_cell[cell][place] = rows
    piece: defaultdict[int, list[str]] = defaultdict(list)
    room = MAX_PIECE_ROWS
    for cell, rows_by_file in sorted(by_cell.items()):
        cell_rows = sum(rows_by_file.values())
        for nth, (place, rows) in enumerate(rows_by_file.items()):
            if piece and (rows if nth else cell_rows) > room:
                yield piece
                piece, room = defaultdict(list), MAX_PIECE_ROWS
            piece[place].append(cell)
            room -= rows
    if piece:
        yield piece


def _replace(session: Session, old: Run, new: Run) -> None:
    replaced = delete(SegmentRow).where(SegmentRow.id.in_([each.id for each in old])).returning(SegmentRow.file)
    if len(old_files := session.scalars(replaced).all()) != len(old):
        raise OSError("something else is changing the recordings")
    swap_files(session, old_files, [each.file for each in new])
    session.add_all(new)


def _note_gap(session: Session, xapp: str, start_s: float, end_s: float) -> None:
    """The oldest go first, so one growing gap for each xApp covers them all."""
    if gap := session.scalar(select(GapRow).where(GapRow.xapp == xapp, GapRow.reason == "retention")):
        gap.start_s, gap.end_s = min(gap.start_s, start_s), max(gap.end_s, end_s)
    else:
        session.add(GapRow(xapp=xapp, start_s=start_s, end_s=end_s, reason="retention"))


def _move_horizons(session: Session, run: Run, levels: Iterable[int]) -> None:
    horizons_s = {row.thinning: row.written_s for row in session.scalars(select(HorizonRow))}
    written_s = min(max(each.written_s for each in run), time.time())
    for level in map(int, levels):
        session.merge(HorizonRow(thinning=level, written_s=max(written_s, horizons_s.get(level, -math.inf))))
