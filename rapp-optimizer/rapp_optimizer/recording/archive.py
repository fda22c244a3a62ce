"""Reads recordings back: a time range as a table or a log, and what there is."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

import pyarrow as pa
from pydantic import Field
from sqlalchemy import select

from jamwatch.errors import InputError
from jamwatch.logs.log import Log
from rapp_optimizer.abandonment import stop_if_abandoned
from rapp_optimizer.fields import View
from rapp_optimizer.recording.damage import note_damage
from rapp_optimizer.recording.gaps import GapReason
from rapp_optimizer.recording.segments import LOG_COLUMNS, SCHEMA, DamagedSegmentError, log_of, scan, schema_of
from rapp_optimizer.recording.time_sorter import TimeSorter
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


class _ReplacedError(Exception):
    """Housekeeping has put another file in the place of one that was being read."""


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
        limit = max_rows or self._max_rows

        def read(segments: Sequence[SegmentRow]) -> pa.Table:
            return pa.Table.from_batches(
                self._scan(segments, columns, start_s, end_s, cells, limit), schema_of(columns)
            )

        return self.read_with(start_s, end_s, read).sort_by("time")

    def batches(
        self,
        start_s: float,
        end_s: float,
        cells: Sequence[str] | None = None,
        columns: Sequence[str] = SCHEMA.names,
        max_rows: int | None = None,
    ) -> Iterator[pa.Table]:
        """The same as `table`, in pieces that each fit in a little memory. Any refusal comes before the first piece."""
        limit = max_rows or self._max_rows

        def sort(segments: Sequence[SegmentRow]) -> TimeSorter:
            times = self._scan(segments, ["time"], start_s, end_s, cells, limit)
            sorter = TimeSorter(self._folder, schema_of(columns), (batch["time"].to_numpy() for batch in times))
            sorter.take_in(self._scan(segments, columns, start_s, end_s, cells, limit))
            return sorter

        return self.read_with(start_s, end_s, sort).pieces()

    def read_with(self, start_s: float, end_s: float, read: Callable[[Sequence[SegmentRow]], _Result]) -> _Result:
        """What `read` makes of a time range's segments. It may be called again, with newer ones."""
        while True:
            try:
                return read(self.segments(start_s, end_s))
            except _ReplacedError:
                continue

    def table_of_segment(
        self,
        segment: SegmentRow,
        cells: Sequence[str] | None,
        columns: Sequence[str],
        start_s: float = -math.inf,
        end_s: float = math.inf,
    ) -> pa.Table:
        """One file's reports, in no order. Call it through `read_with`."""
        batches = self._scan([segment], columns, start_s, end_s, cells, segment.rows)
        return pa.Table.from_batches(batches, schema_of(columns))

    def segments(self, start_s: float, end_s: float) -> Sequence[SegmentRow]:
        overlapping = select(SegmentRow).where(SegmentRow.end_s >= start_s, SegmentRow.start_s < end_s)
        with self._database.reading() as session:
            return session.scalars(overlapping.order_by(SegmentRow.xapp, SegmentRow.start_s, SegmentRow.id)).all()

    def has_damage(self, start_s: float, end_s: float) -> bool:
        """Ask after reading the time, since that is when damage is found."""
        return any(segment.damaged_s is not None for segment in self.segments(start_s, end_s))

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

    def _scan(
        self,
        segments: Sequence[SegmentRow],
        columns: Sequence[str],
        start_s: float,
        end_s: float,
        cells: Sequence[str] | None,
        max_rows: int,
    ) -> Iterator[pa.RecordBatch]:
        """A file that is lost or damaged is noted, and passed over."""
        rows = 0
        for segment in segments:
            try:
                for batch in scan(self._folder, [segment], columns, start_s, end_s, cells):
                    stop_if_abandoned()
                    if (rows := rows + len(batch)) > max_rows:
                        raise InputError(
                            f"that is more than the limit of {max_rows:,} reports; take less time or cells"
                        )
                    yield batch
            except (FileNotFoundError, DamagedSegmentError) as error:
                with self._database.reading() as session:
                    if session.get(SegmentRow, segment.id) is None:
                        raise _ReplacedError from None
                if segment.damaged_s is None:
                    note_damage(self._database, segment, error)
