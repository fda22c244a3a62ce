"""Tells a file's kind from its first bytes, and refuses one that is too large before reading it."""

import csv
import gzip
import io
import re
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jamwatch.errors import InputError
from jamwatch.feeds.srsran_json import SrsranJson
from jamwatch.logs.options import Limits
from jamwatch.logs.parsing import influx
from jamwatch.logs.parsing.captures import console_parser, read_capture, why_unread
from jamwatch.logs.parsing.columns import MissingColumnsError
from jamwatch.logs.parsing.delimited import MAX_ROWS_ABOVE_HEADER, find_header, read_delimited
from jamwatch.logs.parsing.table import Choose, Table, check_bytes, check_rows

# Real logs shrink 5 to 30 times.
MAX_GZIP_RATIO = 200
_RATIO_APPLIES_FROM_BYTES = 64 * 2**20
# Receivers print a greeting first, and a prompt or a time stamp before each message.
_JSON_START = re.compile(rb'^(\xef\xbb\xbf)?(\[?[\d\-:.+TZ]{10,}\]? [\d:. ]*)?[ \t<]*(\[\s*)?\{\s*"', re.MULTILINE)
_START_BYTES = 4096
_PARQUET, _GZIP, _SQLITE, _ZIP = b"PAR1", b"\x1f\x8b", b"SQLite format 3\0", b"PK\x03\x04"
_GZIP_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)


def read_table(path: Path, choose: Choose, limits: Limits) -> Table:
    stored_bytes = path.stat().st_size
    if not path.is_file():
        raise InputError("not a regular file")
    check_bytes(stored_bytes, limits)
    magic = _magic(path)
    if magic.startswith(_PARQUET):
        return _read_parquet(path, choose, limits)
    if magic == _SQLITE:
        from jamwatch.logs.parsing.sqlite import read_sqlite

        return read_sqlite(path, choose, limits)
    if magic.startswith(_ZIP):
        from jamwatch.logs.parsing.workbook import read_workbook

        return read_workbook(path, choose, limits)
    try:
        text_bytes = _inflated_bytes(path, stored_bytes, limits) if magic.startswith(_GZIP) else stored_bytes
        # Bytes that are not UTF-8 matter only in the fields that we use, and are refused there.
        with _open(path) as stream, io.TextIOWrapper(stream, "utf-8-sig", "replace") as text:
            try:
                return _read_text(text, stream, text_bytes, choose, limits)
            except InputError as error:
                # A console's text can start with anything, so it is looked for last.
                if parser := console_parser(stream):
                    stream.seek(0)
                    return read_capture(stream, parser, choose, limits)
                if isinstance(error, MissingColumnsError) and (cause := why_unread(stream)):
                    raise InputError(cause) from None
                raise
    except _GZIP_ERRORS as error:
        raise InputError(f"the gzip data is damaged or cut short ({error})") from error


def holds_statistics(path: Path) -> bool:
    """Whether a file whose name promises nothing is a gNB's console text or FlexRIC's database, with a UE in it."""
    with suppress(OSError, *_GZIP_ERRORS):
        if path.is_file() and _magic(path) == _SQLITE:
            from jamwatch.logs.parsing.sqlite import has_flexric_rows

            return has_flexric_rows(path)
        if path.is_file():
            with _open(path) as stream:
                return console_parser(stream) is not None
    return False


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_SQLITE))


def _open(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if _magic(path).startswith(_GZIP) else path.open("rb")


def _read_text(text: IO[str], stream: IO[bytes], text_bytes: int, choose: Choose, limits: Limits) -> Table:
    start = stream.read(_START_BYTES)
    text.seek(0)
    if start.startswith(_SQLITE):
        raise InputError("an SQLite database cannot be read while gzipped; unpack it")
    if b"\0" in start:
        raise InputError("not UTF-8 text, .xlsx, Parquet or SQLite; from a spreadsheet, save it as 'CSV UTF-8'")
    # A table can have its run's settings above it, or a column of JSON.
    if (json_start := _JSON_START.search(start)) and not _has_header(start, choose):
        parser = SrsranJson()
        parser.feed(b"\n" * stream.read(json_start.start()).count(b"\n"))
        return read_capture(stream, parser, choose, limits)
    if max(start.count(b"\n"), start.count(b"\r")) * text_bytes > len(start) * limits.max_rows / 2:
        _check_lines(text, limits)
    try:
        if influx.HEADER.search(start.decode(errors="replace").replace("\r", "\n")):
            return influx.read_influx(text, choose, limits)
        return read_delimited(text, choose, limits)
    except csv.Error as error:
        raise InputError(f"a quotation mark is not closed, or a field is too long ({error})") from error


def _has_header(start: bytes, choose: Choose) -> bool:
    with suppress(InputError, csv.Error):
        find_header(io.StringIO(start.decode("utf-8-sig", "replace"), newline=None), choose)
        return True
    return False


def _inflated_bytes(path: Path, stored_bytes: int, limits: Limits) -> int:
    """The size that gzip states wraps at 4 GiB and can lie, so count, keeping nothing."""
    with gzip.open(path) as stream:
        while stream.read(2**20):
            check_bytes(stream.tell(), limits)
            if stream.tell() > max(_RATIO_APPLIES_FROM_BYTES, MAX_GZIP_RATIO * stored_bytes):
                raise InputError(f"expands to more than the limit of {MAX_GZIP_RATIO} times its size")
        return stream.tell()


def _check_lines(text: IO[str], limits: Limits) -> None:
    """Where a file's start suggests too many rows, count first: reading up to the limit can take gigabytes."""
    rows = -MAX_ROWS_ABOVE_HEADER - 1
    while block := text.read(2**20):
        rows += block.count("\n")
        check_rows(rows, limits)
    text.seek(0)


def _read_parquet(path: Path, choose: Choose, limits: Limits) -> Table:
    import pyarrow.parquet as pq

    try:
        metadata = pq.read_metadata(path)
        schema = metadata.schema.to_arrow_schema()
        titles = schema.names
        chosen = {name: titles[index] for name, index in choose(titles).items()}
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        check_rows(sum(group.num_rows for group in groups), limits)
        check_bytes(sum(group.total_byte_size for group in groups), limits)
        # As dictionaries, a long string that many rows repeat is held once.
        wanted = sorted(set(chosen.values()))
        flat = [title for title in wanted if not pa.types.is_nested(schema.field(title).type)]
        table = pq.ParquetFile(path, metadata=metadata, read_dictionary=flat).read(wanted)
        table.validate(full=True)
        columns = {name: table[title] for name, title in chosen.items()}
    except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
        raise InputError(f"the Parquet data is damaged ({error})") from error
    check_bytes(sum(_spelt_out_bytes(chunk) for column in columns.values() for chunk in column.chunks), limits)
    return Table(columns, chosen, np.arange(1, table.num_rows + 1), titles)


def _spelt_out_bytes(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type):
        return int(chunk.nbytes)
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
