"""Parquet, a batch of rows at a time, however large its row groups are."""

from collections.abc import Iterator
from contextlib import contextmanager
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

    def batches() -> Iterator[pa.RecordBatch]:
        # As dictionaries, a long string that many rows repeat is held once.
        with pq.ParquetFile(
            path, metadata=metadata, read_dictionary=flat, buffer_size=_BUFFER_BYTES, pre_buffer=False
        ) as file:
            yield from file.iter_batches(_BATCH_ROWS, columns=wanted, use_threads=False)

    def parts(limits: Limits) -> Iterator[Table]:
        rows_read = spelt_out_bytes = 0
        with _refusing_damage():
            for batch in batches():
                batch.validate(full=True)
                batch_bytes = sum(_spelt_out_bytes(batch[title]) for title in chosen.values())
                check_bytes(batch_bytes, Limits())  # A batch is held whole, even where its file is not.
                check_bytes(spelt_out_bytes := spelt_out_bytes + batch_bytes, limits)
                columns = {name: pa.chunked_array([batch[title]]) for name, title in chosen.items()}
                yield Table(columns, chosen, np.arange(len(batch)) + rows_read + 1, titles)
                check_rows(rows_read := rows_read + len(batch), limits)

    return TableFile(Table.without_rows(chosen, titles), parts, rows, size_bytes)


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
