"""Holds an xApp's batches for a few seconds, and writes them as one segment."""

import threading
import time
from collections import deque
from contextlib import ExitStack

import structlog
from sqlalchemy.exc import DatabaseError

from jamwatch.api import xapp_pb2
from jamwatch.errors import InputError
from rapp_optimizer.recording.gaps import GapReason, follow, note_withheld
from rapp_optimizer.recording.segments import table_of, write_segment
from rapp_optimizer.recording.stream_contents import StreamContents
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.faults import explain
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.loose_files import new_file, swap_files
from rapp_optimizer.store.tables.recordings import StreamRow
from rapp_optimizer.summaries.store import SummaryStore

log = structlog.get_logger()

# About 40 seconds of 50,000 reports a second on nine channels. A small message costs more memory than its bytes.
MAX_WAITING_BYTES = 256 << 20
_MESSAGE_OVERHEAD_BYTES = 2048
_MAX_SEGMENT_BYTES = 48 << 20


class Recorder:
    """`add` never blocks. While writing fails, batches wait; past the limit the oldest go, and leave a gap."""

    def __init__(self, xapp: str, database: Database, folder: DataFolder) -> None:
        self.xapp = xapp
        self.recorded_reports = 0
        self.lost_reports = 0
        self.problem: str | None = None
        self._database = database
        self._folder = folder
        self._summaries = SummaryStore(database, folder)
        self._waiting: deque[tuple[xapp_pb2.ReportBatch, int]] = deque()
        self._waiting_bytes = 0
        self._overflowed = False
        self._queue_lock = threading.Lock()
        self._flush_lock = threading.Lock()

    def add(self, message: xapp_pb2.ReportBatch) -> None:
        size_bytes = message.ByteSize() + _MESSAGE_OVERHEAD_BYTES
        with self._queue_lock:
            self._waiting.append((message, size_bytes))
            self._waiting_bytes += size_bytes
            while self._waiting_bytes > MAX_WAITING_BYTES:
                self._waiting_bytes -= self._waiting.popleft()[1]
                self._overflowed = True

    def flush(self) -> None:
        """Write all that has arrived so far. A failure becomes `problem`."""
        with self._flush_lock:
            remaining = len(self._waiting)
            while remaining > 0 and (taken := self._take()):
                try:
                    self._folder.require_space(0)
                    self._write(taken)
                except (OSError, DatabaseError) as error:
                    self._put_back(taken)
                    if self.problem is None:
                        log.error("recording has stopped", xapp=self.xapp, cause=explain(error))
                    self.problem = explain(error)
                    return
                self.problem = None
                remaining -= len(taken)

    def _take(self) -> list[tuple[xapp_pb2.ReportBatch, int]]:
        taken, taken_bytes = [], 0
        with self._queue_lock:
            while self._waiting and taken_bytes < _MAX_SEGMENT_BYTES:
                taken.append(self._waiting.popleft())
                taken_bytes += taken[-1][1]
            self._waiting_bytes -= taken_bytes
        return taken

    def _put_back(self, taken: list[tuple[xapp_pb2.ReportBatch, int]]) -> None:
        with self._queue_lock:
            self._waiting.extendleft(reversed(taken))
            self._waiting_bytes += sum(size_bytes for _, size_bytes in taken)

    def _write(self, taken: list[tuple[xapp_pb2.ReportBatch, int]]) -> None:
        with self._database.reading() as session:
            stored = session.get(StreamRow, self.xapp)
        contents = self._decoded(taken)
        skip_reason: GapReason = "not_written" if self._overflowed else "not_received"
        stream, gaps = follow(self.xapp, stored, contents.advances, skip_reason)
        (reports, summaries), written_s = contents.joined(), time.time()
        with ExitStack() as stack:
            segments = []
            if reports:
                file = stack.enter_context(new_file(self._database, self._folder, "recordings"))
                segments.append(write_segment(self._folder, self.xapp, table_of(reports), written_s, file))
            with self._database.writing() as session:
                if stream:
                    session.merge(stream)
                swap_files(session, [], [segment.file for segment in segments])
                session.add_all([*segments, *gaps])
                note_withheld(session, self.xapp, contents.advances)
                self._summaries.add(session, summaries, written_s)
        self._overflowed &= not gaps
        self.recorded_reports += sum(segment.rows for segment in segments)
        self.lost_reports += sum(gap.lost_reports or 0 for gap in gaps)

    def _decoded(self, taken: list[tuple[xapp_pb2.ReportBatch, int]]) -> StreamContents:
        contents = StreamContents()
        for message, _ in taken:
            try:
                contents.add(message)
            except InputError as error:
                log.warning("a report batch cannot be recorded", xapp=self.xapp, cause=str(error))
        return contents
