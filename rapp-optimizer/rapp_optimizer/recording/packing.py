"""Lays reports out so that Parquet stores them in a few bytes each, and undoes that. Nothing is lost.

Two things make the files small. Each UE's reports lie together, since a UE's next report is much like its last. And a
column of numbers such as 21.5 is stored as decimals, which Parquet keeps as small integers: the bits of a binary
fraction look random to a compressor.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from rapp_optimizer.store.waiting_tables import WaitingTables

# A row group is the least that is read, so one cell of a thousand costs a single group of each file.
ROWS_PER_GROUP = 32_768
# The place of a report among those of its cell that have the same time. The detector must meet them in that order.
ORDER_COLUMN = "order"
_MOST_DECIMAL_PLACES = 6
_DIGITS_IN_32_BITS, _DIGITS_IN_A_FLOAT = 9, 15
_PROBED_VALUES = 256


@contextmanager
def packed_alike(tables: Iterable[pa.Table], folder: Path) -> Iterator[tuple[pa.Schema, Iterator[pa.Table]]]:
    """The tables of one file need one schema, which is known only after the last.

    Until then they wait in `folder`.
    """
    kinds: defaultdict[str, set[pa.DataType]] = defaultdict(set)
    with closing(WaitingTables(folder)) as waiting:
        for packed in (_pack(table) for table in tables if len(table)):
            waiting.add(packed)
            for field in packed.schema:
                kinds[field.name].add(field.type)
        schema = pa.schema([(name, _kind_that_holds(each)) for name, each in kinds.items()])
        yield schema, (_cast(packed.to_batches()[0], schema) for packed in waiting.read_back())


def write_packed(writer: pq.ParquetWriter, packed: pa.Table) -> None:
    writer.write_table(packed, row_group_size=ROWS_PER_GROUP)


def _pack(reports: pa.Table) -> pa.Table:
    """Rows by cell and time, and then within each row group by UE. Columns with no value are left out."""
    cell = _ranks(reports["cell"])
    time_s, ue = reports["time"].to_numpy(), reports["ue"].to_numpy()
    by_time = np.lexsort((time_s, cell))
    cell, time_s, place = cell[by_time], time_s[by_time], np.arange(len(reports))
    begins_a_time = np.r_[True, (cell[1:] != cell[:-1]) | (time_s[1:] != time_s[:-1])]
    order = place - np.maximum.accumulate(np.where(begins_a_time, place, 0))
    by_ue = np.lexsort((ue[by_time], cell, place // ROWS_PER_GROUP))
    rows = by_time[by_ue]

    columns = {}
    for name, column in zip(reports.column_names, reports.columns, strict=True):
        if not pa.types.is_floating(column.type):
            columns[name] = column.take(rows)
        elif column.null_count < len(column) and not np.isnan(values := column.to_numpy()).all():
            columns[name] = _as_decimals(values[rows])
    return pa.table({**columns, ORDER_COLUMN: order[by_ue].astype(np.int32)}).combine_chunks()


def parquet_options(schema: pa.Schema) -> dict[str, Any]:
    """Of Parquet's encodings, these gave the smallest files on real logs."""
    encodings = {name: "BYTE_STREAM_SPLIT" for name in schema.names if name != "cell"}
    if not pa.types.is_floating(schema.field("time").type):
        encodings["time"] = "DELTA_BINARY_PACKED"
    return {
        "write_statistics": ["time", "cell"],
        "use_dictionary": ["cell"],
        "column_encoding": encodings,
        "store_decimal_as_integer": True,
        "compression_level": 6,
        "write_page_checksum": True,
    }


def unpack_column(stored: pa.Array, kind: pa.DataType) -> pa.Array:
    """Arrow's own cast of a decimal can miss the nearest float, and a replay needs the very same number."""
    if not pa.types.is_decimal(stored.type):
        return stored.cast(kind)
    whole = stored.view(pa.int32() if stored.type.bit_width == 32 else pa.int64())
    values = whole.to_numpy(zero_copy_only=False) / 10.0**stored.type.scale
    return pa.array(values.astype(kind.to_pandas_dtype(), copy=False))


def _kind_that_holds(kinds: set[pa.DataType]) -> pa.DataType:
    if len(kinds) == 1:
        return next(iter(kinds))
    if floats := [kind for kind in kinds if not pa.types.is_decimal(kind)]:
        return floats[0]
    places = max(kind.scale for kind in kinds)
    digits = max(kind.precision - kind.scale for kind in kinds) + places
    if digits > _DIGITS_IN_A_FLOAT:
        return pa.float64()
    return _decimal(digits, places)


def _decimal(digits: int, places: int) -> pa.DataType:
    return (pa.decimal32 if digits <= _DIGITS_IN_32_BITS else pa.decimal64)(digits, places)


def _cast(packed: pa.RecordBatch, schema: pa.Schema) -> pa.Table:
    def column(field: pa.Field) -> pa.Array:
        if field.name not in packed.column_names:
            return pa.nulls(len(packed), field.type)
        stored = packed[field.name]
        return stored.cast(field.type) if pa.types.is_decimal(field.type) else unpack_column(stored, field.type)

    return pa.table([column(field) for field in schema], schema=schema)


def _ranks(names: pa.ChunkedArray) -> NDArray[np.int32]:
    """Numbers that sort as the names do, and far faster."""
    coded = names.combine_chunks().dictionary_encode()
    rank = np.argsort(np.argsort(np.array(coded.dictionary.to_pylist(), object))).astype(np.int32)
    return np.asarray(rank[coded.indices.to_numpy()])


def _as_decimals(values: NDArray[np.floating]) -> pa.Array:
    """With the fewest places that give every value back exactly. If none do, the values stay floats."""
    missing = np.isnan(values)
    known = np.where(missing, 0, values)
    for places in range(_MOST_DECIMAL_PLACES + 1):
        if _scaled(known[:_PROBED_VALUES], places) is not None and (whole := _scaled(known, places)) is not None:
            kind = _decimal(max(len(str(int(np.abs(whole).max()))), places), places)
            return pa.array(whole.astype(f"i{kind.byte_width}"), mask=missing if missing.any() else None).view(kind)
    return pa.array(values)


def _scaled(values: NDArray[np.floating], places: int) -> NDArray[np.float64] | None:
    if np.abs(values).max() >= 10.0 ** (_DIGITS_IN_A_FLOAT - places):
        return None
    whole = np.rint(np.multiply(values, 10.0**places, dtype=np.float64))
    return whole if np.array_equal((whole / 10.0**places).astype(values.dtype, copy=False), values) else None
