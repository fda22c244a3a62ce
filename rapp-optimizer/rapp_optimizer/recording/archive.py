"""Reads recordings back: a time range as a table or a log, and what there is."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field
from sqlalchemy import select

from jamwatch.errors import InputError
from jamwatch.logs.log import Log
from rapp_optimizer.fields import View
from rapp_optimizer.recording.gaps import GapReason
from rapp_optimizer.recording.segments import LOG_COLUMNS, SCHEMA, log_of, scan
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.tables.recordings import GapRow, SegmentRow

MAX_GAPS_LISTED = 10_000
_PAUSE_THAT_ENDS_A_SPAN_S = 60.0
_Result = TypeVar("_Result")


class RecordedSpan(View):
    xapp: str
    start_s: float
    end_s: float
    rows: int
    size_bytes: int


class Gap(View):
    xapp: str
    start_s: float
    end_s: float
    reason: GapReason
    lost_reports: int | None = Field(description="Where the stream's row counts tell.")


class Recordings(View):
    spans: list[RecordedSpan] = Field(description="Times with reports, and no pause of more than a minute.")
    gaps: list[Gap] = Field(description=f"Times from which reports are missing; the latest {MAX_GAPS_LISTED:,}.")


class Archive:
    def __init__(self, database: Database, folder: DataFolder, max_rows: int) -> None:
        self._database = database
        self._folder = folder
        self._max_rows = max_rows

    def log(self, start_s: float, end_s: float, cells: Sequence[str] | None = None) -> Log:
        return log_of(self.table(start_s, end_s, cells, LOG_COLUMNS))

    def table(
        self,
        start_s: float,
        end_s: float,
        cells: Sequence[str] | None = None,
        columns: Sequence[str] = SCHEMA.names,
        max_rows: int | None = None,
    ) -> pa.Table:
        """The reports with start <= time < end, in time order. `columns` must include the time."""
        where = (pc.field("time") >= start_s) & (pc.field("time") < end_s) & _in_cells(cells)
        limit = max_rows or self._max_rows
        return self.read_with(start_s, end_s, lambda found: self._read(found, where, columns, limit)).sort_by("time")

    def read_with(self, start_s: float, end_s: float, read: Callable[[Sequence[SegmentRow]], _Result]) -> _Result:
        """What `read` makes of a time range's segments. It may be called again, with newer ones."""
        segments = self.segments(start_s, end_s)
        while True:
            try:
                return read(segments)
            except FileNotFoundError:
                # Housekeeping replaces files while we read. If it has not, a file is really lost.
                tried, segments = segments, self.segments(start_s, end_s)
                if {segment.file for segment in tried} <= {segment.file for segment in segments}:
                    raise

    def table_of_segment(self, segment: SegmentRow, cells: Sequence[str] | None, columns: Sequence[str]) -> pa.Table:
        """One file's reports, in no order. Call it through `read_with`."""
        return self._read([segment], _in_cells(cells), columns, segment.rows)

    def segments(self, start_s: float, end_s: float) -> Sequence[SegmentRow]:
        overlapping = select(SegmentRow).where(SegmentRow.end_s >= start_s, SegmentRow.start_s < end_s)
        with self._database.reading() as session:
            return session.scalars(overlapping.order_by(SegmentRow.xapp, SegmentRow.start_s, SegmentRow.id)).all()

    def overview(self, start_s: float, end_s: float) -> Recordings:
        spans: list[RecordedSpan] = []
        for _, (first, *later) in groupby(self.segments(start_s, end_s), lambda segment: segment.xapp):
            spans.append(RecordedSpan.model_validate(first))
            for segment in later:
                if segment.start_s - (span := spans[-1]).end_s > _PAUSE_THAT_ENDS_A_SPAN_S:
                    spans.append(RecordedSpan.model_validate(segment))
                else:
                    span.end_s = max(span.end_s, segment.end_s)
                    span.rows += segment.rows
                    span.size_bytes += segment.size_bytes
        overlapping = select(GapRow).where(GapRow.end_s >= start_s, GapRow.start_s < end_s)
        with self._database.reading() as session:
            gaps = session.scalars(overlapping.order_by(GapRow.end_s.desc()).limit(MAX_GAPS_LISTED)).all()
        return Recordings(spans=spans, gaps=[Gap.model_validate(gap) for gap in reversed(gaps)])

    def _read(
        self, segments: Sequence[SegmentRow], where: pc.Expression, columns: Sequence[str], max_rows: int
    ) -> pa.Table:
        batches, rows = [], 0
        for batch in scan(self._folder, segments, where, columns):
            batches.append(batch)
            if (rows := rows + len(batch)) > max_rows:
                raise InputError(f"that is more than the limit of {max_rows:,} reports; take less time or cells")
        return pa.Table.from_batches(batches, pa.schema([SCHEMA.field(name) for name in columns]))


def _in_cells(cells: Sequence[str] | None) -> pc.Expression:
    if cells is None:
        return pc.scalar(True)
    # Only a comparison lets the reader skip row groups by their statistics.
    return (pc.field("cell") >= min(cells)) & (pc.field("cell") <= max(cells)) & pc.field("cell").isin(cells)
