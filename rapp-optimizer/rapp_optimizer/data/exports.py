"""A time range of an upload or of the recordings as a file, made and sent in pieces that each fit in little memory."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import tzinfo
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from jamwatch.logs.channels import CHANNEL_NAMES
from jamwatch.logs.log import Log
from jamwatch.logs.writer import append_csv, csv_table, has_text_to_quote, log_table
from rapp_optimizer.abandonment import stop_if_abandoned
from rapp_optimizer.data.library import Library, within
from rapp_optimizer.recording.segments import LOG_COLUMNS, log_of, schema_of
from rapp_optimizer.store.waiting_tables import WaitingTables

FileFormat = Literal["csv", "parquet"]

_COLUMN_ORDER = (*LOG_COLUMNS, "source", "label")


def labelled_pieces(
    library: Library, log_id: int | None, start_s: float, end_s: float, cells: Sequence[str] | None
) -> Iterator[Log]:
    """The same reports as `Library.load` gives, in the same order."""
    if log_id is None:
        pieces: Iterable[Log] = map(log_of, library.archive.batches(start_s, end_s, cells, LOG_COLUMNS))
    else:
        pieces = (within(piece, start_s, end_s, cells) for piece in library.uploads.pieces(log_id))
    for piece in pieces:
        stop_if_abandoned()
        if len(piece):
            yield library.with_labels(piece, log_id, piece.time_s.min(), np.nextafter(piece.time_s.max(), np.inf))


def exported(library: Library, pieces: Iterable[Log], file_format: FileFormat, zone: tzinfo | None) -> Iterator[bytes]:
    """Reads everything when it is called, so that any refusal comes before the first byte.

    Only then is it known which channels have values, and so which columns the file has. Meanwhile the pieces wait in a
    scratch file. That has no name, so nothing is left behind if the caller goes away.
    """

    def table_of(log: Log) -> pa.Table:
        return csv_table(log, zone) if file_format == "csv" else log_table(log)

    nothing = table_of(log_of(schema_of(LOG_COLUMNS).empty_table()))
    fields: dict[str, pa.Field] = {}
    with ExitStack() as on_failure:
        waiting = on_failure.enter_context(closing(WaitingTables(library.folder.scratch)))
        for table in map(table_of, pieces):
            used = table.drop_columns([name for name in CHANNEL_NAMES if _is_blank(table, name)])
            fields |= {field.name: field for field in used.schema}
            library.folder.require_space(used.nbytes)
            waiting.add(used)
        on_failure.pop_all()
    if fields.keys().isdisjoint(CHANNEL_NAMES):
        fields = {field.name: field for field in nothing.schema} | fields
    schema = pa.schema([fields[name] for name in _COLUMN_ORDER if name in fields])
    tables = _read_back(waiting, schema)
    return _as_csv(tables, schema) if file_format == "csv" else _as_parquet(tables, schema)


def _is_blank(table: pa.Table, name: str) -> bool:
    return name in table.column_names and table[name].null_count == len(table)


def _read_back(waiting: WaitingTables, schema: pa.Schema) -> Iterator[pa.Table]:
    with closing(waiting):
        for table in waiting.read_back():
            stop_if_abandoned()
            names = table.column_names
            yield pa.table(
                [table[each.name] if each.name in names else pa.nulls(len(table), each.type) for each in schema],
                schema=schema,
            )


class _Outbox(io.BytesIO):
    """A file whose content is taken away as it is written. It still tells how much was."""

    _taken_bytes = 0

    def tell(self) -> int:
        return self._taken_bytes + super().tell()

    def take(self) -> bytes:
        content = self.getvalue()
        self._taken_bytes += len(content)
        self.seek(0)
        self.truncate()
        return content


def _as_csv(tables: Iterable[pa.Table], schema: pa.Schema) -> Iterator[bytes]:
    outbox = _Outbox()
    append_csv(schema.empty_table(), outbox, is_quoted=False)
    yield outbox.take()
    for table in tables:
        append_csv(table, outbox, has_text_to_quote(table))
        yield outbox.take()


def _as_parquet(tables: Iterable[pa.Table], schema: pa.Schema) -> Iterator[bytes]:
    outbox = _Outbox()
    with pq.ParquetWriter(outbox, schema, compression="zstd", store_schema=False) as writer:
        for table in tables:
            writer.write_table(table)
            yield outbox.take()
    yield outbox.take()
