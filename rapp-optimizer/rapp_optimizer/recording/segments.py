"""A recording's files. Each is a valid log, with the xApp's decisions in further columns."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from jamwatch.api.conversions import Batch
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_NAMES
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.sem.results import DECISION
from rapp_optimizer.store.folder import DataFolder, require_known_format
from rapp_optimizer.store.tables.recordings import SegmentRow

DECISION_COLUMNS = DECISION.names or ()
LOG_COLUMNS = ("time", "cell", "ue", *CHANNEL_NAMES)
SCHEMA = pa.schema(
    [("time", pa.float64()), ("cell", pa.string()), ("ue", pa.int64())]
    + [(name, pa.float64()) for name in CHANNEL_NAMES]
    + [(name, pa.from_numpy_dtype(DECISION[name])) for name in DECISION_COLUMNS]
    + [("policy_revision", pa.int64())]
)
# Rows are sorted by cell, so reading one cell of a thousand touches a single group of each file.
_ROWS_PER_GROUP = 16_384
# A column that a file lacks reads as null. That suits a channel, but in format 1 no cell was ever suspect.
_READ_AS = {name: pc.field(name) for name in SCHEMA.names} | {
    "suspect": pc.coalesce(pc.field("suspect"), pa.scalar(0, pa.uint8()))
}


def table_of(batches: Sequence[Batch]) -> pa.Table:
    """Channels that no row has are left out."""
    names = pa.array([name for batch in batches for name in batch.cell_names], pa.string())
    revisions = np.concatenate([batch.policy_revisions for batch in batches])
    offsets = np.cumsum([0, *(len(batch.cell_names) for batch in batches[:-1])])
    cell = np.concatenate([batch.cell + offset for batch, offset in zip(batches, offsets, strict=True)])
    values = np.concatenate([batch.values for batch in batches])
    present = np.flatnonzero(~np.isnan(values).all(axis=0))
    return pa.table(
        {
            "time": np.concatenate([batch.time_s for batch in batches]),
            "cell": names.take(cell),
            "ue": np.concatenate([batch.ue for batch in batches]),
            **{CHANNEL_NAMES[channel]: values[:, channel] for channel in present},
            **{name: np.concatenate([batch.decisions[name] for batch in batches]) for name in DECISION_COLUMNS},
            "policy_revision": revisions[cell],
        }
    )


def write_segment(folder: DataFolder, xapp: str, table: pa.Table, written_s: float) -> SegmentRow:
    """Write the file, and return the row that the caller must commit."""
    by_cell = table.sort_by("cell")  # The sort is stable, so each cell's reports keep their order.
    name = folder.write("recordings", by_cell, row_group_size=_ROWS_PER_GROUP, write_statistics=["time", "cell"])
    span = pc.min_max(table["time"]).as_py()
    size_bytes = (folder.root / name).stat().st_size
    return SegmentRow(
        xapp=xapp,
        file=name,
        written_s=written_s,
        start_s=span["min"],
        end_s=span["max"],
        rows=len(table),
        size_bytes=size_bytes,
    )


def scan(
    folder: DataFolder,
    segments: Sequence[SegmentRow],
    where: pc.Expression | None = None,
    columns: Sequence[str] = SCHEMA.names,
) -> Iterator[pa.RecordBatch]:
    files = ds.dataset([str(folder.root / segment.file) for segment in segments], schema=SCHEMA, format="parquet")
    try:
        for fragment in files.get_fragments():
            require_known_format(fragment.physical_schema, fragment.path)
        yield from files.to_batches(columns={name: _READ_AS[name] for name in columns}, filter=where)
    except pa.ArrowInvalid as error:
        raise OSError(f"a recording is damaged: {error}") from None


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
