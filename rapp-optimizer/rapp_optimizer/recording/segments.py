"""A recording's files. Each is a valid log, with the xApp's decisions in further columns."""

import errno
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from jamwatch.api.conversions import Batch
from jamwatch.api.precision import DECIMAL_PLACES, rounded_evidence
from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_NAMES
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.sem.results import DECISION
from rapp_optimizer.recording.packing import ORDER_COLUMN, packed_alike, parquet_options, unpack_column, write_packed
from rapp_optimizer.store.folder import DataFolder, new_file_name, require_known_format
from rapp_optimizer.store.footers import verify_checksum
from rapp_optimizer.store.tables.recordings import SegmentRow

DECISION_COLUMNS = DECISION.names or ()
LOG_COLUMNS = ("time", "cell", "ue", *CHANNEL_NAMES)
SCHEMA = pa.schema(
    [("time", pa.float64()), ("cell", pa.string()), ("ue", pa.int64())]
    + [(name, pa.float64()) for name in CHANNEL_NAMES]
    + [(name, pa.from_numpy_dtype(DECISION[name])) for name in DECISION_COLUMNS]
    + [("policy_revision", pa.int64())]
)


class DamagedSegmentError(OSError):
    """A file that is there, but cannot be read."""


def table_of(batch: Batch) -> pa.Table:
    """Channels that no row has are left out."""
    present = np.flatnonzero(~np.isnan(batch.values).all(axis=0))
    decisions = {name: batch.decisions[name] for name in DECISION_COLUMNS}
    return pa.table(
        {
            "time": batch.time_s,
            "cell": pa.array(batch.cell_names, pa.string()).take(batch.cell),
            "ue": batch.ue,
            **{CHANNEL_NAMES[channel]: batch.values[:, channel].round(DECIMAL_PLACES[channel]) for channel in present},
            **(decisions | rounded_evidence(batch.decisions)),
            "policy_revision": np.array(batch.policy_revisions, np.int64)[batch.cell],
        }
    )


def write_segment(
    folder: DataFolder, xapp: str, reports: pa.Table | Iterable[pa.Table], written_s: float, file: str | None = None
) -> SegmentRow:
    """Write the file, and return the row that the caller must commit. There must be at least one report.

    A large file is given as several tables, of which only one is in memory at a time. One cell is read most cheaply if
    each table holds whole cells.
    """
    name = file or new_file_name("recordings")
    rows, start_s, end_s = 0, math.inf, -math.inf
    with (
        packed_alike([reports] if isinstance(reports, pa.Table) else reports, folder.root) as (schema, tables),
        folder.writing(name, schema, **parquet_options(schema)) as writer,
    ):
        for table in tables:
            write_packed(writer, table)
            time_s = unpack_column(table["time"].combine_chunks(), pa.float64()).to_numpy()
            rows, start_s, end_s = rows + len(table), min(start_s, float(time_s.min())), max(end_s, float(time_s.max()))
    size_bytes = (folder.root / name).stat().st_size
    return SegmentRow(
        xapp=xapp, file=name, written_s=written_s, start_s=start_s, end_s=end_s, rows=rows, size_bytes=size_bytes
    )


def scan(
    folder: DataFolder,
    segments: Sequence[SegmentRow],
    columns: Sequence[str] = SCHEMA.names,
    start_s: float = -math.inf,
    end_s: float = math.inf,
    cells: Sequence[str] | None = None,
) -> Iterator[pa.RecordBatch]:
    """The reports with start <= time < end, a row group at a time. Each cell's come in the order they were decided.

    A missing file raises FileNotFoundError, and a damaged one DamagedSegmentError.
    """
    wanted = _Wanted(start_s, end_s, None if cells is None else sorted(cells))
    for segment in segments:
        path = folder.root / segment.file
        try:
            has_checksum = verify_checksum(path)
            with pq.ParquetFile(
                path, read_dictionary=["cell"], pre_buffer=False, page_checksum_verification=True
            ) as file:
                require_known_format(file.schema_arrow, path)
                for group in (_groups_by_statistics if has_checksum else _groups_by_cells)(file, wanted):
                    if len(batch := _read_row_group(file, group, columns, wanted)):
                        yield batch
        except (FileNotFoundError, PermissionError, InputError, MemoryError):
            raise
        except (OSError, LookupError, ValueError, AttributeError, pa.ArrowException) as error:
            if isinstance(error, OSError) and error.errno not in (None, errno.EIO):
                raise  # Too many open files, for example, which is no fault of this one.
            raise DamagedSegmentError(f"the recording {segment.file} is damaged: {error}") from None


@dataclass(frozen=True)
class _Wanted:
    start_s: float
    end_s: float
    sorted_cells: list[str] | None

    def has_a_cell_between(self, first: str, last: str) -> bool:
        cells = self.sorted_cells
        return cells is None or bisect_left(cells, first) < bisect_right(cells, last)


def _groups_by_cells(file: pq.ParquetFile, wanted: _Wanted) -> Iterator[int]:
    """The row groups that have a wanted cell. Statistics are not safe to read from a footer that has no checksum."""
    for group in range(file.num_row_groups):
        cells = file.read_row_group(group, ["cell"], use_threads=False)["cell"].combine_chunks().dictionary.to_pylist()
        if wanted.has_a_cell_between(min(cells), max(cells)):
            yield group


def _groups_by_statistics(file: pq.ParquetFile, wanted: _Wanted) -> Iterator[int]:
    """The row groups that may hold a wanted report."""
    places = [file.schema.names.index(name) for name in ("time", "cell")]
    for group in range(file.num_row_groups):
        times, cells = (file.metadata.row_group(group).column(place).statistics for place in places)
        if cells.has_min_max and not wanted.has_a_cell_between(cells.min, cells.max):
            continue
        if float(times.max) >= wanted.start_s and float(times.min) < wanted.end_s:
            yield group


def _read_row_group(file: pq.ParquetFile, group: int, columns: Sequence[str], wanted: _Wanted) -> pa.RecordBatch:
    present = [name for name in file.schema.names if name in {*columns, "time", "cell", ORDER_COLUMN}]
    table = file.read_row_group(group, present, use_threads=False)
    stored = {name: table[name].combine_chunks() for name in present}
    time_s, cell = unpack_column(stored["time"], pa.float64()).to_numpy(), stored["cell"].indices.to_numpy()
    is_wanted = (time_s >= wanted.start_s) & (time_s < wanted.end_s)
    if wanted.sorted_cells is not None:
        is_wanted &= np.array([wanted.has_a_cell_between(n, n) for n in stored["cell"].dictionary.to_pylist()])[cell]
    rows = np.flatnonzero(is_wanted)
    if ORDER_COLUMN in stored:  # Before format 3, the rows were stored in their order.
        rows = rows[np.lexsort((stored[ORDER_COLUMN].to_numpy()[rows], time_s[rows], cell[rows]))]

    def column(field: pa.Field) -> pa.Array:
        if field.name in stored:
            return unpack_column(stored[field.name].take(rows), field.type)
        # In format 1, no cell was ever suspect.
        return pa.array(np.zeros(len(rows), np.uint8)) if field.name == "suspect" else pa.nulls(len(rows), field.type)

    schema = schema_of(columns)
    return pa.record_batch([column(field) for field in schema], schema)


def schema_of(columns: Sequence[str]) -> pa.Schema:
    return pa.schema([SCHEMA.field(name) for name in columns])


def log_of(table: pa.Table) -> Log:
    """An unlabelled log, in which a UE's name is its number."""
    cell, ue = (table[name].combine_chunks().dictionary_encode() for name in ("cell", "ue"))
    values = np.empty((len(table), CHANNEL_COUNT))
    for channel, name in enumerate(CHANNEL_NAMES):
        values[:, channel] = table[name].to_numpy()
    return Log(
        time_s=table["time"].to_numpy().copy(),
        cell=cell.indices.to_numpy().copy(),
        ue=ue.indices.to_numpy().astype(np.int64),
        values=values,
        label=np.full(len(table), UNKNOWN, np.int8),
        cell_names=cell.dictionary.to_pylist(),
        ue_names=ue.dictionary.cast(pa.string()).to_pylist(),
    )
