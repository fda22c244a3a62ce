"""How much is labelled, and what a search still needs."""

import threading

from pydantic import Field
from sqlalchemy import select

from rapp_optimizer.data.episodes import labelled_episodes
from rapp_optimizer.data.labels import newest_sequence
from rapp_optimizer.data.library import Library, Selection, gather
from rapp_optimizer.fields import View
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.labels import UploadRow
from rapp_optimizer.tuning.result import Coverage


class LogCoverage(View):
    name: str
    log_id: int | None = Field(description="Null for an episode of the recordings.")
    reports: int = Field(description="0 for labels on a time or a cell that was not recorded.")
    jammed_reports: int
    clean_reports: int
    bursts: int
    clean_hours: float


class LabelCoverage(Coverage):
    logs: list[LogCoverage]


class CoverageCounter:
    """Counting reads every labelled report, so the last answer is kept for as long as it holds."""

    def __init__(self, database: Database, library: Library, max_rows: int) -> None:
        self._database = database
        self._library = library
        self._max_rows = max_rows
        self._last: tuple[object, LabelCoverage] | None = None
        self._one_in_memory = threading.Lock()

    def count(self, selection: Selection) -> LabelCoverage:
        with self._one_in_memory:
            state = (selection, self._state_of_the_data())
            if self._last is None or self._last[0] != state:
                self._last = state, self._count(selection)
            return self._last[1]

    def _count(self, selection: Selection) -> LabelCoverage:
        from rapp_optimizer.tuning.labelled import coverage  # Slow to load.

        items = gather(self._library.each_labelled(selection), self._max_rows)
        logs = [
            LogCoverage(name=item.name, log_id=item.log_id, reports=len(item.log), **vars(coverage({"": item.log})))
            for item in items
        ]
        return LabelCoverage(logs=logs, **vars(coverage({item.name: item.log for item in items})))

    def _state_of_the_data(self) -> object:
        with self._database.reading() as session:
            sequence, episodes = newest_sequence(session), labelled_episodes(session)
            uploads = set(session.scalars(select(UploadRow.file)))
        segments = (self._library.archive.segments(episode.start_s, episode.end_s) for episode in episodes)
        return sequence, uploads, [sum(segment.rows for segment in touched) for touched in segments]
