"""Uploaded logs: read once in whatever form they come, and kept as Parquet."""

import hashlib
import threading
import time
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX, CHANNEL_NAMES
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.logs.options import Limits, ReadOptions
from jamwatch.logs.reader import read_log, read_log_and_use
from jamwatch.logs.writer import log_table
from rapp_optimizer.data.labels import labels_on, withdraw
from rapp_optimizer.errors import NotFoundError
from rapp_optimizer.fields import View
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder, require_known_format
from rapp_optimizer.store.tables import UploadRow

_FORMAT_1_CHANNELS = (
    "rsrp_min", "rsrp_q1", "rsrp_median", "rsrp_q3", "rsrp_max", "rsrp_mean", "rssi", "rsrp_count", "ul_snr", "rsrq",
    "dl_sinr", "cqi", "dl_mcs", "ul_mcs", "dl_bler", "ul_bler", "dl_kbps", "ul_kbps", "dl_prbs", "ul_prbs",
)  # fmt: skip
_HASHED_ROWS = 65_536


class Upload(View):
    id: int
    name: str
    author: str
    created_s: float
    start_s: float
    end_s: float
    rows: int
    labelled_rows: int = Field(description="Rows that the file's own `label` column labels.")
    cells: list[str]
    channels: list[str]
    warnings: list[str] = Field(
        default=[], description="What was lost in reading. Only the answer to an upload has any."
    )


class Uploads:
    def __init__(self, database: Database, folder: DataFolder, limits: Limits) -> None:
        self._database = database
        self._folder = folder
        self._limits = limits
        self._one_in_memory = threading.Lock()

    def add(self, path: Path, options: ReadOptions, author: str) -> Upload:
        """The same reports sent again give the first upload back: a copy would leak into held-out scores."""
        with self._one_in_memory:
            # Labels can be added later, so odd ones cost only a warning, as in `jamwatch detect`.
            log, use = read_log_and_use(path, replace(options, limits=self._limits, needs_labels=False))
            if np.isnan(log.values).all():
                raise InputError(f"{options.name} has no measurements")
            file = self._folder.write("uploads", log_table(log))
            row = _describe(log, options.name or path.name, file, author)
        with self._database.writing() as session, self._folder.removed_on_failure(file):
            if earlier := session.scalar(select(UploadRow).where(UploadRow.sha256 == row.sha256)):
                self._folder.remove(file)
            else:
                session.add(row)
                session.flush()
            return Upload.model_validate(earlier or row).model_copy(update={"warnings": use.warnings})

    def all(self) -> list[Upload]:
        with self._database.reading() as session:
            return [Upload.model_validate(row) for row in session.scalars(select(UploadRow).order_by(UploadRow.id))]

    def get(self, log_id: int) -> Upload:
        with self._database.reading() as session:
            return Upload.model_validate(_row(session, log_id))

    def log(self, log_id: int) -> Log:
        """With the file's own labels only."""
        with self._database.reading() as session:
            path = self._folder.root / _row(session, log_id).file
        require_known_format(pq.read_schema(path), path)
        return read_log(path, ReadOptions(checks_scales=False))

    def report_keys(self, log_id: int) -> pa.Table:
        """The time, cell and UE of each report."""
        log = self.log(log_id)
        cell, ue = pa.array(log.cell_names).take(log.cell), pa.array(log.ue_names).take(log.ue)
        return pa.table({"time": log.time_s, "cell": cell, "ue": ue})

    def delete(self, log_id: int, author: str) -> None:
        """Its labels are withdrawn, and keep their history."""
        with self._database.writing() as session:
            row = _row(session, log_id)
            for label in labels_on(session, log_id):
                withdraw(session, label, author)
            session.delete(row)
        self._folder.remove(row.file)


def _row(session: Session, log_id: int) -> UploadRow:
    if row := session.get(UploadRow, log_id):
        return row
    raise NotFoundError(f"there is no log {log_id}")


def _sha256(log: Log, channels: list[str]) -> str:
    """Digests are stored, so a channel that a log does not have must not change its digest."""
    later = sorted(set(channels) - set(_FORMAT_1_CHANNELS))
    columns = [CHANNEL_INDEX[name] for name in (*_FORMAT_1_CHANNELS, *later)]
    digest = hashlib.sha256(repr((log.cell_names, log.ue_names, *later)).encode())
    values = (log.values[row : row + _HASHED_ROWS, columns] for row in range(0, len(log), _HASHED_ROWS))
    for part in chain((log.time_s, log.cell, log.ue), values, (log.label,)):
        digest.update(np.ascontiguousarray(part).data)
    return digest.hexdigest()


def _describe(log: Log, name: str, file: str, author: str) -> UploadRow:
    channels = [CHANNEL_NAMES[channel] for channel in np.flatnonzero(~np.isnan(log.values).all(axis=0))]
    return UploadRow(
        name=name,
        sha256=_sha256(log, channels),
        file=file,
        author=author,
        created_s=time.time(),
        start_s=float(log.time_s.min()),
        end_s=float(log.time_s.max()),
        rows=len(log),
        labelled_rows=int(np.count_nonzero(log.label != UNKNOWN)),
        cells=log.cell_names,
        channels=channels,
    )
