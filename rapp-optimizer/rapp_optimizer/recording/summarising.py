"""Gives summaries to the recordings of a release that kept none."""

import time

import pyarrow as pa
import structlog
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from jamwatch.summaries import Summaries, merge, summarise
from rapp_optimizer.recording.damage import UnreadableError, read_checked
from rapp_optimizer.recording.segments import LOG_COLUMNS, log_of, schema_of
from rapp_optimizer.store.tables.recordings import SegmentRow
from rapp_optimizer.store.tables.summaries import UnsummarisedRow
from rapp_optimizer.summaries.store import SummaryStore

log = structlog.get_logger()

_DECISION_COLUMNS = ("jammed", "suspect", "incident_opened_s")


def unsummarised(session: Session) -> set[int]:
    """The ids of the segments that must not be merged, thinned or removed yet."""
    return set(session.scalars(select(UnsummarisedRow.segment_id)))


def any_unsummarised(session: Session, start_s: float, end_s: float) -> bool:
    waiting = select(SegmentRow.id).join(UnsummarisedRow, UnsummarisedRow.segment_id == SegmentRow.id)
    return session.scalar(waiting.where(SegmentRow.end_s >= start_s, SegmentRow.start_s < end_s).limit(1)) is not None


def summarise_old_segments(store: SummaryStore, for_s: float) -> bool:
    """Work for about so long, the oldest first. Returns whether all are done."""
    deadline_s = time.monotonic() + for_s
    waiting = select(UnsummarisedRow.segment_id).order_by(UnsummarisedRow.segment_id).limit(1)
    while True:
        with store.database.reading() as session:
            if (segment_id := session.scalar(waiting)) is None:
                return True
            segment = session.get(SegmentRow, segment_id)
        summaries = _summaries_of(store, segment) if segment else merge([])
        with store.database.writing() as session:
            done = delete(UnsummarisedRow).where(UnsummarisedRow.segment_id == segment_id)
            if session.scalar(done.returning(UnsummarisedRow.segment_id)) is not None and segment:
                store.add(session, summaries, segment.written_s)
        if time.monotonic() >= deadline_s:
            return False


def _summaries_of(store: SummaryStore, segment: SegmentRow) -> Summaries:
    columns = [*LOG_COLUMNS, *_DECISION_COLUMNS]
    try:
        batches = list(read_checked(store.folder, segment, columns))
    except UnreadableError as error:
        log.error("a recording cannot be read, so it gets no summaries", file=segment.file, cause=str(error))
        return merge([])
    table = pa.Table.from_batches(batches, schema_of(columns))
    reports, decisions = log_of(table), {name: table[name].to_numpy() for name in _DECISION_COLUMNS}
    return summarise(reports.cell_names, reports.cell, reports.time_s, reports.ue, reports.values, decisions)
