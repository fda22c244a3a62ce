"""Keeps the recordings within their age and size, merges small files, and looks after the summaries."""

import math
import threading
import time
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from operator import attrgetter

import structlog
from sqlalchemy import select
from sqlalchemy.exc import DatabaseError

from rapp_optimizer.recording.damage import FileChecker, UnreadableError, note_damage
from rapp_optimizer.recording.labelled_time import LabelledTimeCache
from rapp_optimizer.recording.rewriting import Rewriter
from rapp_optimizer.recording.runs import Run, runs_to_merge, runs_to_thin
from rapp_optimizer.recording.summarising import summarise_old_segments, unsummarised
from rapp_optimizer.recording.thinning import Level
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.faults import explain
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.loose_files import remove_loose_files
from rapp_optimizer.store.tables.recordings import HorizonRow, SegmentRow
from rapp_optimizer.summaries.store import SummaryStore
from rapp_optimizer.summaries.upkeep import SummaryUpkeep

log = structlog.get_logger()

HOUR_S = 3600
# Until then a report may yet turn out to be the lead-in of an incident.
SETTLED_AFTER_S = 600
# When the recordings are too large, each step is taken on all that are older than its age, before the next is.
_STEPS = (
    (Level.SAMPLE, HOUR_S),
    (Level.SMALL_SAMPLE, HOUR_S),
    (Level.SHORT_LEAD_INS, HOUR_S),
    (Level.SHORT_LEAD_INS, SETTLED_AFTER_S),
    (Level.INCIDENTS_ONLY, SETTLED_AFTER_S),
    (Level.LABELLED_ONLY, SETTLED_AFTER_S),
)
_SUMMARIES_SHARE = 0.25
# Work that can wait gets this long in each run, so that it never keeps the size limit waiting or takes a whole core.
_SPARE_WORK_S = 20.0
_CLOCK_STEP_S = 60


@dataclass(frozen=True)
class _Clock:
    now_s: float
    steady_s: float

    def age_s(self, segment: SegmentRow) -> float:
        """Age counts from when a report was recorded, as a replayed log's own times may be years old."""
        return (self.steady_s if segment.written_s <= self.steady_s else self.now_s) - segment.written_s

    def is_older(self, segment: SegmentRow, age_s: float) -> bool:
        """For making room. A file from before the clock was set back counts too, or evidence would go in its place."""
        return abs(self.age_s(segment)) > age_s


class Housekeeping:
    """One thread runs it. Others may read `problems`, and call `stop`."""

    def __init__(
        self,
        database: Database,
        folder: DataFolder,
        max_age_s: float,
        max_bytes: float,
        summaries: SummaryStore | None = None,
    ) -> None:
        self.problems: dict[str, str] = {}  # by task, why it failed in the last run
        self.max_age_s = max_age_s
        self.labels = LabelledTimeCache()
        self.summaries = summaries or SummaryStore(database, folder)
        self._database = database
        self._folder = folder
        self._max_bytes = max_bytes
        self._rewriter = Rewriter(database, folder, self.labels)
        self._checker = FileChecker(database, folder)
        self._segments: dict[int, SegmentRow] = {}  # by id; loaded for each task, and kept up to date through it
        self._unsummarised: set[int] = set()
        self._stopping = threading.Event()
        self._first_lead_s = self._lead_s = time.time() - time.monotonic()

    def run(self) -> None:
        now_s, monotonic_s = time.time(), time.monotonic()
        if abs(step_s := now_s - monotonic_s - self._lead_s) > _CLOCK_STEP_S:
            log.warning("the system clock stepped; recordings are kept for their full time", seconds=round(step_s))
        self._lead_s = now_s - monotonic_s
        steady_s = self.steady_s()
        with self._task("summarising the recordings"):
            deadline_s = time.monotonic() + _SPARE_WORK_S
            while not summarise_old_segments(self.summaries, for_s=1) and self._has_time(deadline_s):
                pass
            SummaryUpkeep(self.summaries).run(steady_s, _SUMMARIES_SHARE * self._max_bytes)
        with self._task("removing old recordings"):
            self.expire(now_s, steady_s)
        with self._task("merging recordings"):
            self.merge_small_segments()

    def stop(self) -> None:
        """End the run after the files in hand."""
        self._stopping.set()

    def steady_s(self) -> float:
        """What the time would be had the clock never stepped forward."""
        return min(time.time(), time.monotonic() + self._first_lead_s)

    def expire(self, now_s: float, steady_s: float = math.inf) -> None:
        """A step of the clock, from `steady_s` to `now_s`, makes nothing older."""
        clock = _Clock(now_s, min(now_s, steady_s))
        remove_loose_files(self._database, self._folder)
        self._load()
        self._note_beginning()
        if self._checker.check(self._segments.values()):
            self._load()
        self._remove_aged(clock)
        self._make_room(clock)
        self._follow_labels(clock)

    def merge_small_segments(self) -> None:
        """A quiet site writes a tiny file every few seconds; a day of them would take many seconds to read."""
        self._load()
        deadline_s = time.monotonic() + _SPARE_WORK_S
        steady_s = self.steady_s()
        clock = _Clock(time.time(), steady_s)
        runs = runs_to_merge(self._usable(), clock.now_s)
        for run in sorted(runs, key=lambda run: sum(each.rows for each in run) / len(run)):
            if not self._has_time(deadline_s):
                return
            if self._folder.free_bytes() - sum(each.size_bytes for each in run) > self._folder.reserve_bytes:
                self._rewrite(run, Level(run[0].thinning), clock, merge=True)

    def _remove_aged(self, clock: _Clock) -> None:
        damaged = [each for each in self._segments.values() if each.damaged_s is not None]
        for segment in damaged:
            if clock.age_s(segment) > self.max_age_s and self._checksums([segment], clock) == [0]:
                self._rewrite([segment], Level.LABELLED_ONLY, clock)
        aged = (each for each in self._usable() if clock.age_s(each) > self.max_age_s)
        for run in runs_to_thin(each for each in aged if each.thinning < Level.LABELLED_ONLY):
            self._rewrite(run, Level.LABELLED_ONLY, clock)

    def _make_room(self, clock: _Clock) -> None:
        over_limit_bytes = (
            _counted_bytes(self._segments.values()) + self.summaries.holdings().size_bytes - self._max_bytes
        )

        def excess_bytes(oldest: SegmentRow) -> float:
            """A nearly full disk counts as an excess too, but takes nothing from the last hour."""
            short_bytes = 2 * self._folder.reserve_bytes - self._folder.free_bytes()
            return max(over_limit_bytes, short_bytes) if clock.is_older(oldest, HOUR_S) else over_limit_bytes

        # Files that still await their summaries will be thinned soon, and no evidence must go in their place.
        for level, least_age_s in _STEPS[:1] if self._unsummarised else _STEPS:
            due = [each for each in self._usable() if each.thinning < level and clock.is_older(each, least_age_s)]
            if due and excess_bytes(due[0]) <= 0:
                return
            for run in runs_to_thin(due):
                while run and (wanted_bytes := excess_bytes(run[0])) > 0:
                    enough = bisect_left(list(accumulate(each.size_bytes for each in run)), wanted_bytes) + 1
                    oldest, run = run[:enough], run[enough:]
                    thinned = self._rewrite(oldest, level, clock)
                    over_limit_bytes -= _counted_bytes(oldest) - _counted_bytes(thinned)

    def _follow_labels(self, clock: _Clock) -> None:
        """Remove what only a withdrawn label kept, and count again what labels keep."""
        deadline_s = time.monotonic() + _SPARE_WORK_S
        counted = [each for each in self._usable() if each.thinning != Level.WHOLE or each.pinned_rows]
        checksums = zip(counted, self._checksums(counted, clock), strict=True)
        for run in runs_to_thin(each for each, checksum in checksums if checksum != each.labels_checksum):
            if self._has_time(deadline_s):
                self._rewrite(run, Level(run[0].thinning), clock)

    def _rewrite(self, run: Run, level: Level, clock: _Clock, *, merge: bool = False) -> Run:
        """Returns the segments that replace the run. It tries again if a label changes, or without a damaged file."""
        while run and not self._stopping.is_set():
            is_aged = min(map(clock.age_s, run)) > self.max_age_s
            try:
                new = self._rewriter.rewrite(run, level, clock.steady_s, merge=merge, is_aged=is_aged)
            except UnreadableError as error:
                note_damage(self._database, error.segment, error)
                del self._segments[error.segment.id]
                run = [each for each in run if each is not error.segment]
                continue
            if new is not None:
                for segment in run:
                    del self._segments[segment.id]
                self._segments |= {segment.id: segment for segment in new}
                return new
        return run

    def _load(self) -> None:
        with self._database.reading() as session:
            self._segments = {segment.id: segment for segment in session.scalars(select(SegmentRow))}
            self._unsummarised = unsummarised(session)

    def _usable(self) -> list[SegmentRow]:
        """The segments that may be rewritten, in the order of their recording."""
        sound = (each for each in self._segments.values() if each.damaged_s is None)
        return sorted((each for each in sound if each.id not in self._unsummarised), key=attrgetter("written_s", "id"))

    def _checksums(self, segments: Sequence[SegmentRow], clock: _Clock) -> list[int]:
        with self._database.reading() as session:
            labels = self.labels.get(session, clock.steady_s)
        return list(labels.checksums([each.start_s for each in segments], [each.end_s for each in segments]).tolist())

    def _note_beginning(self) -> None:
        with self._database.reading() as session:
            if session.get(HorizonRow, int(Level.WHOLE)):
                return
        if whole := [each.written_s for each in self._segments.values() if each.thinning == Level.WHOLE]:
            with self._database.writing() as session:
                session.merge(HorizonRow(thinning=int(Level.WHOLE), written_s=min(whole)))

    def _has_time(self, deadline_s: float) -> bool:
        return time.monotonic() < deadline_s and not self._stopping.is_set()

    @contextmanager
    def _task(self, name: str) -> Iterator[None]:
        """A failure shows in the status, and does not keep the other tasks from running."""
        try:
            yield
        except Exception as error:
            cause = explain(error) if isinstance(error, OSError | DatabaseError) else repr(error)
            if self.problems.get(name) != cause:
                log.exception("housekeeping failed, and will be tried again", task=name)
            self.problems[name] = cause
        else:
            self.problems.pop(name, None)


def _counted_bytes(segments: Iterable[SegmentRow]) -> float:
    """Labelled time has a limit of its own. Damaged files cannot be thinned, and sound ones must not pay for that."""
    return sum(each.size_bytes * (1 - each.pinned_rows / each.rows) for each in segments if each.damaged_s is None)
