"""Merges small segments, and removes old reports unless a label needs them."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import structlog
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from rapp_optimizer.data.episodes import Episode, episodes_to_keep
from rapp_optimizer.data.labels import newest_sequence
from rapp_optimizer.recording.segments import SCHEMA, scan, write_segment
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.tables.recordings import GapRow, SegmentRow

log = structlog.get_logger()

HOUR_S = 3600
SMALL_SEGMENT_ROWS = 50_000
MERGED_SEGMENT_ROWS = 500_000
_CLOCK_STEP_S = 60


class Housekeeping:
    def __init__(self, database: Database, folder: DataFolder, max_age_s: float, max_bytes: float) -> None:
        self._database = database
        self._folder = folder
        self._max_age_s = max_age_s
        self._max_bytes = max_bytes
        self._trimmed_for: list[Episode] | None = None
        self._first_lead_s = self._lead_s = time.time() - time.monotonic()

    def run(self) -> None:
        now_s, monotonic_s = time.time(), time.monotonic()
        if abs(step_s := now_s - monotonic_s - self._lead_s) > _CLOCK_STEP_S:
            log.warning("the system clock stepped; recordings are kept for their full time", seconds=round(step_s))
        self._lead_s = now_s - monotonic_s
        self.expire(now_s, monotonic_s + self._first_lead_s)
        self.merge_small_segments()

    def expire(self, now_s: float, steady_s: float = math.inf) -> None:
        """Age counts from when a report was recorded, as a replayed log's own times may be years old.

        `steady_s` is what the time would be had the clock never stepped. A step forward makes nothing older.
        """
        steady_s = min(now_s, steady_s)
        with self._database.reading() as session:
            sequence, episodes = newest_sequence(session), episodes_to_keep(session, steady_s)
            segments = session.scalars(select(SegmentRow).order_by(SegmentRow.written_s)).all()
        excess_bytes = sum(segment.size_bytes for segment in segments if not segment.trimmed) - self._max_bytes
        episodes_changed = episodes != self._trimmed_for
        for segment in segments:
            age_s = (steady_s if segment.written_s <= steady_s else now_s) - segment.written_s
            if segment.trimmed:
                due = episodes_changed and not _touching(episodes, segment)
            else:
                # On a small volume the recording turns into a ring, but the last hour is not given up for it.
                crowded = age_s > HOUR_S and self._folder.free_bytes() < 2 * self._folder.reserve_bytes
                due = age_s > self._max_age_s or excess_bytes > 0 or crowded
                excess_bytes -= segment.size_bytes
            if due and not self._trim(segment, _touching(episodes, segment), sequence):
                return
        self._trimmed_for = episodes

    def merge_small_segments(self) -> None:
        """A quiet site writes a tiny file every few seconds; a day of them would take many seconds to read."""
        small = select(SegmentRow).where(SegmentRow.rows < SMALL_SEGMENT_ROWS, ~SegmentRow.trimmed)
        groups: defaultdict[tuple[str, float], list[list[SegmentRow]]] = defaultdict(lambda: [[]])
        with self._database.reading() as session:
            for segment in session.scalars(small.order_by(SegmentRow.written_s, SegmentRow.id)):
                runs = groups[segment.xapp, segment.written_s // HOUR_S]
                if runs[-1] and not _continues(runs[-1], segment):
                    runs.append([])
                runs[-1].append(segment)
        for run in (run for runs in groups.values() for run in runs if len(run) > 1):
            self._folder.require_space(sum(segment.size_bytes for segment in run))
            merged = write_segment(self._folder, run[0].xapp, self._read(run), run[-1].written_s)
            with self._database.writing() as session, self._folder.removed_on_failure(merged.file):
                _replace(session, run, merged)
            for segment in run:
                self._folder.remove(segment.file)

    def _trim(self, segment: SegmentRow, episodes: Sequence[Episode], label_sequence: int) -> bool:
        """Keep only the segment's labelled rows. Gives up, and returns False, if a label came meanwhile."""
        kept = None
        if episodes and len(rows := _within(self._read([segment]), episodes)):
            kept = write_segment(self._folder, segment.xapp, rows, segment.written_s)
            kept.trimmed = True
        with self._database.writing() as session, self._folder.removed_on_failure(kept.file if kept else None):
            if labels_unchanged := newest_sequence(session) == label_sequence:
                if kept is None or kept.rows < segment.rows:
                    _note_removal(session, segment)
                _replace(session, [segment], kept)
        if obsolete := segment if labels_unchanged else kept:
            self._folder.remove(obsolete.file)
        return labels_unchanged

    def _read(self, segments: Sequence[SegmentRow]) -> pa.Table:
        table = pa.Table.from_batches(scan(self._folder, segments), SCHEMA)
        return table.select([name for name in SCHEMA.names if table[name].null_count < len(table)])


def _continues(run: list[SegmentRow], segment: SegmentRow) -> bool:
    near = abs(segment.start_s - run[-1].end_s) < 60
    return near and sum(member.rows for member in run) + segment.rows <= MERGED_SEGMENT_ROWS


def _touching(episodes: Sequence[Episode], segment: SegmentRow) -> list[Episode]:
    return [episode for episode in episodes if episode.start_s <= segment.end_s and segment.start_s < episode.end_s]


def _within(table: pa.Table, episodes: Sequence[Episode]) -> pa.Table:
    time_s = table["time"].to_numpy()
    keep = np.zeros(len(table), bool)
    for episode in episodes:
        in_cell = True if episode.cell is None else pc.equal(table["cell"], episode.cell).to_numpy()
        keep |= episode.holds(time_s) & in_cell
    return table.filter(keep)


def _replace(session: Session, old: Sequence[SegmentRow], new: SegmentRow | None) -> None:
    session.execute(delete(SegmentRow).where(SegmentRow.id.in_([segment.id for segment in old])))
    session.add_all([new] if new else [])
    session.flush()


def _note_removal(session: Session, segment: SegmentRow) -> None:
    """The oldest go first, so one growing gap for each xApp covers them all."""
    gap = session.scalar(select(GapRow).where(GapRow.xapp == segment.xapp, GapRow.reason == "retention"))
    if gap is None:
        session.add(GapRow(xapp=segment.xapp, start_s=segment.start_s, end_s=segment.end_s, reason="retention"))
    else:
        gap.start_s, gap.end_s = min(gap.start_s, segment.start_s), max(gap.end_s, segment.end_s)
