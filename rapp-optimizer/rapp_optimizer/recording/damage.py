"""Recordings that are missing or cannot be read. They keep their row, so that a restored file is used again."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import structlog
from sqlalchemy import delete

from jamwatch.errors import InputError
from rapp_optimizer.recording.segments import SCHEMA, DamagedSegmentError, scan
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.tables.recordings import GapRow, SegmentRow

log = structlog.get_logger()

# A disk's fault can pass without any change to the file.
_TRY_AGAIN_S = 3600.0


class UnreadableError(Exception):
    """Says which of several files could not be read."""

    def __init__(self, segment: SegmentRow, cause: object) -> None:
        super().__init__(str(cause))
        self.segment = segment


def read_checked(
    folder: DataFolder, segment: SegmentRow, columns: Sequence[str] = SCHEMA.names, cells: Sequence[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """Raises UnreadableError, so that a fault in this file is not mistaken for one in writing another."""
    rows = 0
    try:
        for batch in scan(folder, [segment], columns, cells=cells):
            rows += len(batch)
            yield batch
    except (FileNotFoundError, PermissionError, DamagedSegmentError, InputError) as error:
        raise UnreadableError(segment, error) from None
    if cells is None and rows != segment.rows:
        raise UnreadableError(segment, f"it has {rows:,} reports, and should have {segment.rows:,}")


def note_damage(database: Database, segment: SegmentRow, cause: Exception) -> None:
    """Does nothing if the damage is known, or if the file is gone because it has been replaced."""
    with database.writing() as session:
        if (row := session.get(SegmentRow, segment.id)) and row.damaged_s is None:
            row.damaged_s = time.time()
            session.add(GapRow(reason="damaged", **_extent(row)))
            log.error("a recording is missing or damaged", file=row.file, cause=str(cause))


class FileChecker:
    """Finds damage before anyone needs the reports, and notices a repair. A file is read only if its size is odd."""

    def __init__(self, database: Database, folder: DataFolder) -> None:
        self._database = database
        self._folder = folder
        self._failed: dict[str, tuple[object, float]] = {}  # by file: how it looked then, and the monotonic time

    def check(self, segments: Iterable[SegmentRow]) -> bool:
        """Returns whether any of their rows may have changed."""
        has_read = False
        for segment in segments:
            look = self._folder.size_and_change_time(segment.file)
            size_bytes = look[0]
            if segment.damaged_s is None and size_bytes == segment.size_bytes:
                continue
            last_look, failed_s = self._failed.get(segment.file, (None, 0.0))
            if look != last_look or time.monotonic() - failed_s > _TRY_AGAIN_S:
                has_read = True
                try:
                    for _ in read_checked(self._folder, segment):
                        pass
                except UnreadableError as error:
                    note_damage(self._database, segment, error)
                    self._failed[segment.file] = look, time.monotonic()
                else:
                    self._note_sound(segment, size_bytes)
        return has_read

    def _note_sound(self, segment: SegmentRow, size_bytes: int) -> None:
        self._failed.pop(segment.file, None)
        with self._database.writing() as session:
            if row := session.get(SegmentRow, segment.id):
                row.damaged_s, row.size_bytes = None, size_bytes
                session.execute(delete(GapRow).filter_by(reason="damaged", **_extent(row)))


def _extent(segment: SegmentRow) -> dict[str, Any]:
    return {"xapp": segment.xapp, "start_s": segment.start_s, "end_s": segment.end_s, "lost_reports": segment.rows}
