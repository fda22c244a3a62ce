"""Uploaded logs: read once in whatever form they come, and kept as Parquet."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from jamwatch.errors import InputError
from jamwatch.logs.arrow import to_numbers
from jamwatch.logs.channels import CHANNEL_NAMES
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.logs.options import Limits, ReadOptions
from jamwatch.logs.reader import read_log, read_log_and_use
from jamwatch.logs.writer import log_table
from jamwatch.wording import utc_date
from rapp_optimizer.data.copies import DIGEST_PREFIX, digest_of, labels_in_order_of
from rapp_optimizer.data.labels import withdraw
from rapp_optimizer.errors import ConflictError, NotFoundError
from rapp_optimizer.fields import View
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder, require_known_format
from rapp_optimizer.store.loose_files import new_file, remove_loose_files, swap_files
from rapp_optimizer.store.tables.labels import LabelRow, UploadRow

_ROWS_PER_PIECE = 50_000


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
        default=[],
        description="What was lost in reading, or added to an earlier upload. Only an upload's answer has any.",
    )


class Uploads:
    def __init__(self, database: Database, folder: DataFolder, limits: Limits) -> None:
        self._database = database
        self._folder = folder
        self._limits = limits
        self._one_in_memory = threading.Lock()

    def add(self, path: Path, options: ReadOptions, author: str) -> Upload:
        """The same reports, in any order, give the first upload back. It gains the labels that it lacked."""
        with self._one_in_memory:
            # Labels can be added later, so odd ones cost only a warning, as in `jamwatch detect`.
            log, use = read_log_and_use(path, replace(options, limits=self._limits, needs_labels=False))
            if np.isnan(log.values).all():
                raise InputError(f"{options.name} has no measurements")
            row = _describe(log, options.name or path.name, author)
            warnings = list(use.warnings)
            if (log_id := self._with_same_reports(row)) is None:
                with self._storing(log) as (session, row.file):
                    session.add(row)
                log_id = row.id
            elif row.labelled_rows and (gained := self._take_labels(log_id, log, row.name)):
                warnings.append(f"log {log_id} has the same reports, and takes this file's labels for {gained:,} more")
            return self.get(log_id).model_copy(update={"warnings": warnings})

    def all(self) -> list[Upload]:
        with self._database.reading() as session:
            return [Upload.model_validate(row) for row in session.scalars(select(UploadRow).order_by(UploadRow.id))]

    def get(self, log_id: int) -> Upload:
        with self._database.reading() as session:
            return Upload.model_validate(_row(session, log_id))

    def log(self, log_id: int) -> Log:
        """With the file's own labels only."""
        return read_log(self._path(log_id), ReadOptions(checks_scales=False))

    def pieces(self, log_id: int) -> Iterator[Log]:
        """The same, a few rows at a time."""
        with pq.ParquetFile(self._path(log_id), pre_buffer=False, buffer_size=1 << 20) as file:
            for batch in file.iter_batches(_ROWS_PER_PIECE, use_threads=False):
                yield _log_of(batch)

    def report_keys(self, log_id: int) -> pa.Table:
        """The time, cell and UE of each report."""
        table = pq.read_table(self._path(log_id), columns=["time", "cell", "ue"])
        return table.cast(pa.schema({"time": pa.float64(), "cell": pa.string(), "ue": pa.string()}))

    def delete(self, log_id: int, author: str) -> None:
        """Its labels are withdrawn, and keep their history."""
        with self._database.writing() as session:
            row = _row(session, log_id)
            withdraw(session, LabelRow.log_id == log_id, author)
            session.delete(row)
            swap_files(session, [row.file], [])
        remove_loose_files(self._database, self._folder)

    @contextmanager
    def _storing(self, log: Log) -> Iterator[tuple[Session, str]]:
        """Writes the log's file, and yields its name with the transaction that must put it to use."""
        table = log_table(log)
        with new_file(self._database, self._folder, "uploads") as file:
            with self._folder.writing(file, table.schema) as writer:
                writer.write_table(table)
            with self._database.writing() as session:
                swap_files(session, [], [file])
                yield session, file

    def _path(self, log_id: int) -> Path:
        with self._database.reading() as session:
            path = self._folder.root / _row(session, log_id).file
        require_known_format(pq.read_schema(path), path)
        return path

    def _with_same_reports(self, new: UploadRow) -> int | None:
        alike = select(UploadRow).filter_by(rows=new.rows, start_s=new.start_s, end_s=new.end_s)
        with self._database.reading() as session:
            rows = session.scalars(alike.order_by(UploadRow.id)).all()
        for row in rows:
            if new.sha256 == (row.sha256 if row.sha256.startswith(DIGEST_PREFIX) else digest_of(self.log(row.id))):
                return row.id
        return None

    def _take_labels(self, log_id: int, copy: Log, name: str) -> int:
        """Returns how many reports gained a label. A file's labels have no history, so none is overwritten."""
        stored = self.log(log_id)
        given = labels_in_order_of(stored, copy)
        is_new = (given != UNKNOWN) & (given != stored.label)
        if len(differing_s := stored.time_s[is_new & (stored.label != UNKNOWN)]):
            raise ConflictError(
                f"{name} has the same reports as log {log_id}, but labels {len(differing_s):,} of them otherwise, the "
                f"first at {utc_date(differing_s.min())}; delete log {log_id} first, or label that time in it"
            )
        if gained := int(np.count_nonzero(is_new)):
            with self._storing(replace(stored, label=np.where(is_new, given, stored.label))) as (session, file):
                row = _row(session, log_id)
                swap_files(session, [row.file], [])
                row.file, row.labelled_rows = file, row.labelled_rows + gained
            remove_loose_files(self._database, self._folder)
        return gained


def _row(session: Session, log_id: int) -> UploadRow:
    if row := session.get(UploadRow, log_id):
        return row
    raise NotFoundError(f"there is no log {log_id}")


def _log_of(batch: pa.RecordBatch) -> Log:
    """Undoes `log_table`."""
    values = np.full((len(batch), len(CHANNEL_NAMES)), np.nan)
    for channel, name in enumerate(CHANNEL_NAMES):
        if name in batch.column_names:
            values[:, channel] = to_numbers(batch[name])
    cell, ue = batch["cell"].dictionary_encode(), batch["ue"].dictionary_encode()
    source = batch["source"].dictionary_encode() if "source" in batch.column_names else None
    return Log(
        time_s=to_numbers(batch["time"]),
        cell=to_numbers(cell.indices),
        ue=to_numbers(ue.indices).astype(np.int64),
        values=values,
        label=to_numbers(batch["label"], UNKNOWN).astype(np.int8),
        cell_names=cell.dictionary.to_pylist(),
        ue_names=ue.dictionary.to_pylist(),
        source=None if source is None else to_numbers(source.indices),
        source_names=None if source is None else source.dictionary.to_pylist(),
    )


def _describe(log: Log, name: str, author: str) -> UploadRow:
    """Its file is yet to be written."""
    channels = [CHANNEL_NAMES[channel] for channel in np.flatnonzero(~np.isnan(log.values).all(axis=0))]
    return UploadRow(
        name=name,
        sha256=digest_of(log),
        file="",
        author=author,
        created_s=time.time(),
        start_s=float(log.time_s.min()),
        end_s=float(log.time_s.max()),
        rows=len(log),
        labelled_rows=int(np.count_nonzero(log.label != UNKNOWN)),
        cells=log.cell_names,
        channels=channels,
    )
