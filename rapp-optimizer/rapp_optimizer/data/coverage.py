"""How much is labelled, and what a search still needs.

Each labelled log is counted once. A request counts a few small ones itself, and leaves the rest to the background.
"""

import math
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from pyarrow import ArrowInvalid
from pydantic import Field

from jamwatch.errors import InputError
from jamwatch.events.held_out import LabelledJams
from jamwatch.logs.metrics import LONGEST_PERIOD_S
from rapp_optimizer.abandonment import stop_if_abandoned
from rapp_optimizer.data.copies import LabelledOnce
from rapp_optimizer.data.label_counts import CountsFile, LabelCounts, LogCoverage
from rapp_optimizer.data.labelled_logs import LabelledLogs, name_of, why_unreadable
from rapp_optimizer.data.library import Library, Selection
from rapp_optimizer.data.log_versions import VersionedLog, versioned
from rapp_optimizer.data.stretches import LabelledStretch, without_overlaps
from rapp_optimizer.data.uploads import Upload
from rapp_optimizer.store.database import Database
from rapp_optimizer.tuning.needs import needs_of
from rapp_optimizer.tuning.result import Coverage

# What a request reads itself: about a tenth of a second's work.
_LOGS_AT_ONCE = 8
_ROWS_AT_ONCE = 100_000
_ROWS_PER_READ = 1_000_000
_WORK_PER_STEP_S = 1.0
_LOOK_FOR_CHANGES_S = 30.0
_EVERYTHING = Selection()


class LabelCoverage(Coverage):
    logs: list[LogCoverage] = Field(description="Those that are counted.")
    still_counting: int = Field(description="Logs that are not in the figures yet. Until it is 0, `needs` may shrink.")
    unreadable: dict[str, str] = Field(description="Logs that cannot be counted, and why.")


class CoverageCounter:
    def __init__(self, database: Database, library: Library, max_rows: int) -> None:
        self._database = database
        self._library = library
        self._logs = LabelledLogs(database, library)
        self._rows_per_read = min(max_rows, _ROWS_PER_READ)
        self._file = CountsFile(library.folder.root / "coverage.json")
        self._unreadable: dict[int, tuple[str, str]] = {}
        self._asked_for: Selection | None = None
        self._under_way: Iterator[bool] = iter(())
        self._looked_at_s = -math.inf

    def count(self, selection: Selection) -> LabelCoverage:
        logs = self._versioned(selection)
        if _is_quick(wanted := self._to_read(logs)):
            for _ in self._counting(wanted, selection):
                stop_if_abandoned()
        known, failed = self._file.counts, self._unreadable.copy()
        counted = [known[log.version] for log in logs if log.version in known]
        unreadable = [failed[log.version] for log in logs if log.version in failed and log.version not in known]
        if still_counting := len(logs) - len(counted) - len(unreadable):
            self._asked_for = selection
        totals = {
            name: sum(getattr(each, name) for each in counted)
            for name in ("jammed_reports", "clean_reports", "bursts", "clean_hours")
        }
        jams = [LabelledJams(each.cells, each.jams_s) for each in counted if each.jams_s]
        needs = needs_of(totals["bursts"], totals["jammed_reports"], totals["clean_reports"], jams)
        return LabelCoverage(
            logs=counted, needs=needs, still_counting=still_counting, unreadable=dict(unreadable), **totals
        )

    def count_some_more(self) -> None:
        """A step of the background work. It is short, so that the rApp can stop, and requests get the processor."""
        until_s = time.monotonic() + _WORK_PER_STEP_S
        while time.monotonic() < until_s:
            if next(self._under_way, False):
                continue
            selection, self._asked_for = self._asked_for, None
            if not selection and time.monotonic() - self._looked_at_s < _LOOK_FOR_CHANGES_S:
                return
            self._under_way = self._catching_up(selection)

    def _catching_up(self, asked_for: Selection | None) -> Iterator[bool]:
        logs = self._versioned(selection := asked_for or _EVERYTHING)
        if asked_for is None:
            self._looked_at_s, self._unreadable = time.monotonic(), {}
            self._file.keep_only([log.version for log in logs])
        saved_at_s = time.monotonic()
        for _ in self._counting(self._to_read(logs), selection):
            if time.monotonic() - saved_at_s > _LOOK_FOR_CHANGES_S:
                self._file.save()
                saved_at_s = time.monotonic()
            yield True
        self._file.save()

    def _versioned(self, selection: Selection) -> list[VersionedLog]:
        uploads, stretches = self._logs.uploads(selection), self._logs.stretches(selection)
        with self._database.reading() as session:
            return versioned(session, uploads, stretches, selection.cells)

    def _to_read(self, logs: Sequence[VersionedLog]) -> list[VersionedLog]:
        """Those that are not counted, and the uploads of their times, which may hold copies of their reports."""
        known, failed = self._file.counts, self._unreadable
        missing = {log.version: log for log in logs if log.version not in known and log.version not in failed}
        spans_s = without_overlaps((log.source.start_s, log.source.end_s) for log in missing.values())
        starts_s = [start_s for start_s, _ in spans_s]

        def is_of_their_time(upload: Upload) -> bool:
            begun = bisect_right(starts_s, upload.end_s)
            return begun > 0 and spans_s[begun - 1][1] >= upload.start_s

        return [
            log
            for log in logs
            if log.version in missing or (isinstance(log.source, Upload) and is_of_their_time(log.source))
        ]

    def _counting(self, logs: Sequence[VersionedLog], selection: Selection) -> Iterator[None]:
        """Yields after each read."""
        once = LabelledOnce()
        for log in logs:
            source = log.source
            if isinstance(source, Upload):
                counts = LabelCounts(name=name_of(source), log_id=source.id)
                reading = self._count_upload(counts, source, selection, once)
            else:
                counts = LabelCounts(name=source.name(source.cell), log_id=None)
                reading = self._count_stretch(counts, source, selection, once)
            try:
                yield from reading
                # One that was read only to find copies may lack the uploads that it copies itself.
                self._file.counts.setdefault(log.version, counts)
            except (InputError, OSError, ArrowInvalid) as error:
                self._unreadable[log.version] = counts.name, why_unreadable(error)

    def _count_upload(
        self, counts: LabelCounts, upload: Upload, selection: Selection, once: LabelledOnce
    ) -> Iterator[None]:
        once.unlabel_copies(log := self._library.load(upload.id, cells=selection.cells))
        counts.add(log, -math.inf)
        yield

    def _count_stretch(
        self, counts: LabelCounts, stretch: LabelledStretch, selection: Selection, once: LabelledOnce
    ) -> Iterator[None]:
        for portion in self._logs.portions_of(stretch, selection.cells, self._rows_per_read):
            # A clean report counts for the time since the one before it.
            log = self._logs.read(portion, stretch.start_s - LONGEST_PERIOD_S, stretch.end_s)
            once.unlabel_copies(log, remember=False)
            counts.add(log, stretch.start_s)
            yield
        # A count that lacks reports must not be kept, or it would outlast the file's repair.
        if self._library.archive.has_damage(stretch.start_s, stretch.end_s):
            raise OSError("a recording is missing or damaged")


def _is_quick(logs: Sequence[VersionedLog]) -> bool:
    return len(logs) <= _LOGS_AT_ONCE and sum(log.rows_to_read for log in logs) <= _ROWS_AT_ONCE
