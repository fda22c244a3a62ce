"""A time range of an upload or of the recordings, as a log with its labels applied."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from jamwatch.logs.intervals import apply_intervals
from jamwatch.logs.log import Log
from jamwatch.logs.options import Limits
from rapp_optimizer.data.labels import interval_of, labels_on
from rapp_optimizer.data.uploads import Uploads
from rapp_optimizer.fields import LAST_TIME_S, Cells, Id
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder

DECOMPRESSION_RATIO = 4
_MOST_CELLS_IN_A_QUERY = 10_000


class Selection(BaseModel):
    """Which labelled data to use."""

    cells: Cells | None = Field(None, description="Use these cells' reports only. Leave out for every cell.")
    log_ids: list[Id] | None = Field(None, max_length=10_000, description="These uploads only. Leave out for all.")
    recordings: bool = Field(True, description="Whether to use the labelled parts of the recordings.")


class Library:
    def __init__(self, settings: RappSettings, database: Database, folder: DataFolder) -> None:
        limits = Limits(DECOMPRESSION_RATIO * settings.max_upload_mib << 20, settings.max_rows)
        self.uploads = Uploads(database, folder, limits)
        self.archive = Archive(database, folder, settings.max_rows)
        self.folder = folder
        self.max_rows = settings.max_rows
        self._database = database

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
            log = within(self.uploads.log(log_id), start_s, end_s, cells)
        return self.with_labels(log, log_id, start_s, end_s)

    def with_labels(self, log: Log, log_id: int | None, start_s: float, end_s: float) -> Log:
        cells = log.cell_names if len(log.cell_names) <= _MOST_CELLS_IN_A_QUERY else None
        with self._database.reading() as session:
            intervals = [interval_of(row) for row in labels_on(session, log_id, start_s, end_s, cells)]
        return apply_intervals(log, intervals)


def within(log: Log, start_s: float, end_s: float, cells: Sequence[str] | None) -> Log:
    wanted = (log.time_s >= start_s) & (log.time_s < end_s)
    if cells is not None:
        wanted &= np.isin(log.cell_names, cells)[log.cell]
    return log if wanted.all() else log.take(wanted)
