"""Uploads and recordings as logs with their labels applied: a time range to look at, or all there is to learn from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from pydantic import BaseModel, Field

from jamwatch.errors import InputError
from jamwatch.logs.intervals import apply_intervals
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.logs.options import Limits
from rapp_optimizer.data.copies import LabelledOnce
from rapp_optimizer.data.episodes import Episode, clean_start_s, labelled_episodes
from rapp_optimizer.data.labels import interval_of, labels_on
from rapp_optimizer.data.uploads import Uploads
from rapp_optimizer.fields import LAST_TIME_S, Cells, Id
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder

DECOMPRESSION_RATIO = 4


class Selection(BaseModel):
    """Which labelled data to use."""

    cells: Cells | None = Field(None, description="Use these cells' reports only. Leave out for every cell.")
    log_ids: list[Id] | None = Field(None, max_length=10_000, description="These uploads only. Leave out for all.")
    recordings: bool = Field(True, description="Whether to use the labelled parts of the recordings.")


@dataclass(frozen=True)
class LabelledLog:
    """An upload, or with no `log_id` an episode of the recordings. `log` may turn out to have no labelled row."""

    name: str
    log_id: int | None
    log: Log


class Library:
    def __init__(self, settings: RappSettings, database: Database, folder: DataFolder) -> None:
        limits = Limits(DECOMPRESSION_RATIO * settings.max_upload_mib << 20, settings.max_rows)
        self.uploads = Uploads(database, folder, limits)
        self.archive = Archive(database, folder, settings.max_rows)
        self._database = database
        self._max_rows = settings.max_rows

    def load(
        self,
        log_id: int | None,
        start_s: float = -LAST_TIME_S,
        end_s: float = LAST_TIME_S,
        cells: Sequence[str] | None = None,
    ) -> Log:
        """The reports of an upload, or with None of the recordings, with start <= time < end."""
        if log_id is None:
            log = self.archive.log(start_s, end_s, cells)
        else:
            log = self.uploads.log(log_id)
            wanted = (log.time_s >= start_s) & (log.time_s < end_s)
            if cells is not None:
                wanted &= np.isin(log.cell_names, cells)[log.cell]
            log = log if wanted.all() else log.take(wanted)
        return self.with_labels(log, log_id, start_s, end_s)

    def with_labels(self, log: Log, log_id: int | None, start_s: float, end_s: float) -> Log:
        with self._database.reading() as session:
            intervals = [interval_of(row) for row in labels_on(session, log_id, start_s, end_s)]
        present = set(log.cell_names)
        return apply_intervals(log, [item for item in intervals if item.cell is None or item.cell in present])

    def labelled_logs(self, selection: Selection) -> dict[str, Log]:
        """What a search learns from, by name."""
        items = gather(self.each_labelled(selection), self._max_rows)
        return {item.name: item.log for item in items if np.any(item.log.label != UNKNOWN)}

    def each_labelled(self, selection: Selection) -> Iterator[LabelledLog]:
        """One at a time. No labelled row comes twice."""
        once = LabelledOnce()
        for item in self._each_with_labels(selection):
            once.unlabel_copies(item.log)
            yield item

    def _each_with_labels(self, selection: Selection) -> Iterator[LabelledLog]:
        chosen = selection.log_ids
        for upload in self.uploads.all() if chosen is None else map(self.uploads.get, dict.fromkeys(chosen)):
            with self._database.reading() as session:
                has_labels = upload.labelled_rows or labels_on(session, upload.id)
            if has_labels and (selection.cells is None or set(selection.cells) & set(upload.cells)):
                yield LabelledLog(
                    f"{upload.name} (log {upload.id})", upload.id, self.load(upload.id, cells=selection.cells)
                )
        if selection.recordings:
            yield from self._each_episode(selection.cells)

    def _each_episode(self, cells: Sequence[str] | None) -> Iterator[LabelledLog]:
        with self._database.reading() as session:
            episodes = labelled_episodes(session)
        of_every_cell = [episode for episode in episodes if episode.cell is None]
        for episode in episodes:
            if episode.cell is None:
                yield LabelledLog(_name(episode), None, self.load(None, episode.start_s, episode.end_s, cells))
            elif cells is None or episode.cell in cells:
                if any(wide.start_s <= episode.start_s and episode.end_s <= wide.end_s for wide in of_every_cell):
                    continue
                with self._database.reading() as session:
                    start_s = clean_start_s(session, episode)
                log = self.load(None, start_s, episode.end_s, [episode.cell])
                for wide in of_every_cell:
                    log.label[wide.holds(log.time_s)] = UNKNOWN
                yield LabelledLog(_name(episode), None, log)


def gather(items: Iterable[LabelledLog], max_rows: int) -> list[LabelledLog]:
    gathered, rows = [], 0
    for item in items:
        gathered.append(item)
        if (rows := rows + len(item.log)) > max_rows:
            raise InputError(f"the labelled data is over the limit of {max_rows:,} reports; choose cells or logs")
    return gathered


def _name(episode: Episode) -> str:
    return f"{episode.cell or 'every cell'} from {datetime.fromtimestamp(episode.start_s, UTC):%Y-%m-%d %H:%M:%S} UTC"
