"""Tells a file's kind from its first bytes, and refuses one that is too large before reading it."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

import numpy as np

from jamwatch.errors import InputError
from jamwatch.feeds.reports import Parser
from jamwatch.feeds.srsran_json import SrsranJson
from jamwatch.logs.options import Limits
from jamwatch.logs.parsing import influx
from jamwatch.logs.parsing.captures import console_parser, read_capture, why_unread
from jamwatch.logs.parsing.columns import MissingColumnsError
from jamwatch.logs.parsing.delimited import MAX_ROWS_ABOVE_HEADER, find_header, read_blocks
from jamwatch.logs.parsing.table import Choose, Table, TableFile, check_bytes, check_rows

# Real logs shrink 5 to 30 times.
MAX_GZIP_RATIO = 200
_RATIO_APPLIES_FROM_BYTES = 64 * 2**20
# Receivers print a greeting first, and a prompt or a time stamp before each message.
_JSON_START = re.compile(rb'^(\xef\xbb\xbf)?(\[?[\d\-:.+TZ]{10,}\]? [\d:. ]*)?[ \t<]*(\[\s*)?\{\s*"', re.MULTILINE)
_START_BYTES = 4096
# A text up to this size is parsed at once, so that it can still turn out to be no table.
_SHORT_TEXT_BYTES = 4 * 2**20
_PARQUET, _GZIP, _SQLITE, _ZIP = b"PAR1", b"\x1f\x8b", b"SQLite format 3\0", b"PK\x03\x04"
_GZIP_ERRORS = (EOFError, zlib.error, gzip.BadGzipFile)


def read_table(path: Path, choose: Choose, limits: Limits) -> Table:
    return open_table(path, choose, limits, limits).whole(limits)


def open_table(path: Path, choose: Choose, limits: Limits, limits_in_pieces: Limits) -> TableFile:
    """CSV and Parquet are read later, within `limits_in_pieces`. Other formats are read now, within `limits`."""
    stored_bytes = path.stat().st_size
    if not path.is_file():
        raise InputError("not a regular file")
    check_bytes(stored_bytes, limits_in_pieces)
    magic = _magic(path)
    if magic.startswith(_PARQUET):
        from jamwatch.logs.parsing.parquet import open_parquet

        return open_parquet(path, choose, limits_in_pieces)
    if magic == _SQLITE:
        from jamwatch.logs.parsing.sqlite import read_sqlite

        check_bytes(stored_bytes, limits)
        return TableFile.holding(read_sqlite(path, choose, limits))
    if magic.startswith(_ZIP):
        from jamwatch.logs.parsing.workbook import read_workbook

        check_bytes(stored_bytes, limits)
        return TableFile.holding(read_workbook(path, choose, limits))
    return _TextFile(path, choose, limits, limits_in_pieces).open()


class _TextFile:
    def __init__(self, path: Path, choose: Choose, limits: Limits, limits_in_pieces: Limits) -> None:
        self._path, self._choose, self._limits, self._limits_in_pieces = path, choose, limits, limits_in_pieces
        self._size_bytes, self._lines = _measure(path, limits_in_pieces)

    def open(self) -> TableFile:
        with _open(self._path) as stream:
            try:
                return self._open_json_or_table(stream)
            except InputError as error:
                # A console's text can start with anything, so it is looked for last.
                if parser := console_parser(stream):
                    return self._read_capture(stream, parser, 0)
                if isinstance(error, MissingColumnsError) and (cause := why_unread(stream)):
                    raise InputError(cause) from None
                raise

    def _open_json_or_table(self, stream: IO[bytes]) -> TableFile:
        start = stream.read(_START_BYTES)
        if start.startswith(_SQLITE):
            raise InputError("an SQLite database cannot be read while gzipped; unpack it")
        if b"\0" in start:
            raise InputError("not UTF-8 text, .xlsx, Parquet or SQLite; from a spreadsheet, save it as 'CSV UTF-8'")
        # A table can have its run's settings above it, or a column of JSON.
        if (json_start := _JSON_START.search(start)) and not _has_header(start, self._choose):
            parser = SrsranJson()
            parser.feed(b"\n" * start.count(b"\n", 0, json_start.start()))
            return self._read_capture(stream, parser, json_start.start())
        if influx.HEADER.search(start.decode(errors="replace").replace("\r", "\n")):
            with self._text(self._limits) as text:
                return TableFile.holding(influx.read_influx(text, self._choose, self._limits))
        with self._text(self._limits_in_pieces) as text:
            header = find_header(text, self._choose)
        file = TableFile(header.table(), self._blocks, self._lines - header.row_number, self._size_bytes)
        return TableFile.holding(file.whole(self._limits)) if self._size_bytes <= _SHORT_TEXT_BYTES else file

    def _read_capture(self, stream: IO[bytes], parser: Parser, offset: int) -> TableFile:
        check_bytes(self._size_bytes, self._limits)
        stream.seek(offset)
        return TableFile.holding(read_capture(stream, parser, self._choose, self._limits))

    def _blocks(self, limits: Limits) -> Iterator[Table]:
        with self._text(limits) as text:
            yield from read_blocks(text, find_header(text, self._choose), limits)

    @contextmanager
    def _text(self, limits: Limits) -> Iterator[IO[str]]:
        """A table that is too large is refused first, since reading up to the limit can take gigabytes."""
        check_bytes(self._size_bytes, limits)
        check_rows(self._lines - MAX_ROWS_ABOVE_HEADER - 1, limits)
        # Bytes that are not UTF-8 matter only in the fields that we use, and are refused there.
        with _open(self._path) as stream, io.TextIOWrapper(stream, "utf-8-sig", "replace") as text:
            try:
                yield text
            except csv.Error as error:
                raise InputError(f"a quotation mark is not closed, or a field is too long ({error})") from error


def holds_statistics(path: Path) -> bool:
    """Whether a file whose name promises nothing is a gNB's console text or FlexRIC's database, with a UE in it."""
    with suppress(OSError, InputError):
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


@contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
    try:
        with gzip.open(path) if _magic(path).startswith(_GZIP) else path.open("rb") as stream:
            yield cast(IO[bytes], stream)
    except _GZIP_ERRORS as error:
        raise InputError(f"the gzip data is damaged or cut short ({error})") from error


def _has_header(start: bytes, choose: Choose) -> bool:
    with suppress(InputError, csv.Error):
        find_header(io.StringIO(start.decode("utf-8-sig", "replace"), newline=None), choose)
        return True
    return False


def _measure(path: Path, limits: Limits) -> tuple[int, int]:
    """A text's bytes and lines. The size that gzip states wraps at 4 GiB and can lie, so count, keeping nothing."""
    most_bytes = max(_RATIO_APPLIES_FROM_BYTES, MAX_GZIP_RATIO * path.stat().st_size)
    line_ends, last_byte = dict.fromkeys(b"\n\r", 0), ord("\n")
    with _open(path) as stream:
        while block := stream.read(2**18):
            check_bytes(stream.tell(), limits)
            if stream.tell() > most_bytes:
                raise InputError(f"expands to more than the limit of {MAX_GZIP_RATIO} times its size")
            for end in filter(block.__contains__, line_ends):
                line_ends[end] += int(np.count_nonzero(np.frombuffer(block, np.uint8) == end))
            last_byte = block[-1]
        return stream.tell(), max(line_ends.values()) + (last_byte not in line_ends)
