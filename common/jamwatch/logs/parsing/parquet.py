"""Parquet, a batch of rows at a time, however large its row groups are."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from jamwatch.errors import InputError
from jamwatch.logs.options import Limits
from jamwatch.logs.parsing.table import Choose, Table, TableFile, check_bytes, check_rows

_BATCH_ROWS = 65_536
_BUFFER_BYTES = 2**20
_SHORT_TEXT_BYTES = 1000


def open_parquet(path: Path, choose: Choose, limits: Limits) -> TableFile:
    with _refusing_damage():
        metadata = pq.read_metadata(path)
        schema = metadata.schema.to_arrow_schema()
        titles = schema.names
        chosen = {name: titles[index] for name, index in choose(titles).items()}
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        rows, size_bytes = sum(group.num_rows for group in groups), sum(group.total_byte_size for group in groups)
        check_rows(rows, limits)
        check_bytes(size_bytes, limits)
        wanted = sorted(set(chosen.values()))
        flat = [title for title in wanted if not pa.types.is_nested(schema.field(title).type)]
        has_long_groups = any(group.num_rows > _BATCH_ROWS for group in groups)
        spelt_out = _spelt_out_types(path, metadata, flat) if has_long_groups else {}
        # As dictionaries, a long string that many rows repeat is held once.
        as_dictionaries = [title for title in flat if title not in spelt_out]

    def parts(limits: Limits) -> Iterator[Table]:
        rows_read = spelt_out_bytes = 0
        with _refusing_damage(), _open(path, metadata, as_dictionaries) as file:
            for batch in file.iter_batches(_BATCH_ROWS, columns=wanted, use_threads=False):
                batch.validate(full=True)
                batch_bytes = sum(_spelt_out_bytes(batch[title]) for title in chosen.values())
                check_bytes(batch_bytes, Limits())  # A batch is held whole, even where its file is not.
                check_bytes(spelt_out_bytes := spelt_out_bytes + batch_bytes, limits)
                arrays = {title: batch[title].cast(spelt_out.get(title, batch[title].type)) for title in wanted}
                columns = {name: pa.chunked_array([arrays[title]]) for name, title in chosen.items()}
                yield Table(columns, chosen, np.arange(len(batch)) + rows_read + 1, titles)
                check_rows(rows_read := rows_read + len(batch), limits)

    return TableFile(Table.without_rows(chosen, titles), parts, rows, size_bytes)


def _open(path: Path, metadata: pq.FileMetaData, as_dictionaries: list[str]) -> pq.ParquetFile:
    return pq.ParquetFile(
        path, metadata=metadata, read_dictionary=as_dictionaries, buffer_size=_BUFFER_BYTES, pre_buffer=False
    )


def _spelt_out_types(path: Path, metadata: pq.FileMetaData, titles: list[str]) -> dict[str, pa.DataType]:
    """The columns of short text, which are better read in full.

    As a dictionary, each batch of a column of dates would carry all the dates of its row group so far. The columns'
    own metadata is not asked, since Arrow ends the process if that is damaged.
    """
    with _open(path, metadata, titles) as file:
        types = {title: _type_if_short(file, title) for title in titles}
    return {title: kind for title, kind in types.items() if kind is not None}


def _type_if_short(file: pq.ParquetFile, title: str) -> pa.DataType | None:
    """Whether no repeated value is long shows in each row group's first row, which comes with the stored dictionary."""
    kind = None
    for group in range(file.num_row_groups):
        for batch in islice(file.iter_batches(1, [group], [title], use_threads=False), 1):
            if not pa.types.is_dictionary(batch[title].type):
                return None
            values = batch[title].dictionary
            if (pc.max(pc.binary_length(values)).as_py() or 0) > _SHORT_TEXT_BYTES:
                return None
            kind = values.type
    return kind


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
        raise InputError(f"the Parquet data is damaged ({error})") from error


def _spelt_out_bytes(array: pa.Array) -> int:
    if not pa.types.is_dictionary(array.type):
        return int(array.nbytes)
    return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
