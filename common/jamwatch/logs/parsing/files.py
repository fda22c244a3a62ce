"""Tells a file's kind from its first bytes, and refuses one that is too large before reading it."""

import csv
import gzip
import re
import zlib
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jamwatch.errors import InputError
from jamwatch.logs.options import Limits
from jamwatch.logs.parsing.delimited import MAX_ROWS_ABOVE_HEADER, read_delimited
from jamwatch.logs.parsing.srsran import read_srsran
from jamwatch.logs.parsing.table import Choose, Table, check_bytes, check_rows

# Real logs shrink 5 to 30 times.
MAX_GZIP_RATIO = 200
_RATIO_APPLIES_FROM_BYTES = 64 * 2**20
_JSON_START = re.compile(r'^[ \t]*(\[\s*)?\{\s*"', re.MULTILINE)


def read_table(path: Path, choose: Choose, limits: Limits) -> Table:
    stored_bytes = path.stat().st_size
    if not path.is_file():
        raise InputError("not a regular file")
    check_bytes(stored_bytes, limits)
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return _read_parquet(path, choose, limits)
    compressed = magic.startswith(b"\x1f\x8b")
    try:
        text_bytes = _inflated_bytes(path, stored_bytes, limits) if compressed else stored_bytes
        # Bytes that are not UTF-8 matter only in the fields that we use, and are refused there.
        with (gzip.open if compressed else open)(path, "rt", encoding="utf-8-sig", errors="replace") as text:
            start = text.read(4096)
            text.seek(0)
            if "\0" in start:
                raise InputError("not UTF-8 text or Parquet; from a spreadsheet, save it as 'CSV UTF-8'")
            if json_start := _JSON_START.search(start):
                lines_skipped = text.read(json_start.start()).count("\n")  # Receivers print a greeting first.
                return read_srsran(text, choose, limits, lines_skipped)
            if start.count("\n") * text_bytes > len(start) * limits.max_rows / 2:
                _check_lines(text, limits)
            return read_delimited(text, choose, limits)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"the gzip data is damaged or cut short ({error})") from error
    except csv.Error as error:
        raise InputError(f"a quotation mark is not closed, or a field is too long ({error})") from error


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
        titles = metadata.schema.to_arrow_schema().names
        chosen = {name: titles[index] for name, index in choose(titles).items()}
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        check_rows(sum(group.num_rows for group in groups), limits)
        check_bytes(sum(group.total_byte_size for group in groups), limits)
        # As dictionaries, a long string that many rows repeat is held once.
        wanted = sorted(set(chosen.values()))
        table = pq.ParquetFile(path, metadata=metadata, read_dictionary=wanted).read(wanted)
        table.validate(full=True)
        columns = {name: table[title] for name, title in chosen.items()}
    except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
        raise InputError(f"the Parquet data is damaged, or a column is nested ({error})") from error
    check_bytes(sum(_spelt_out_bytes(chunk) for column in columns.values() for chunk in column.chunks), limits)
    return Table(columns, chosen, np.arange(1, table.num_rows + 1))


def _spelt_out_bytes(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type):
        return int(chunk.nbytes)
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
