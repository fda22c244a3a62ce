"""A checksum for a Parquet file's footer, since Parquet has them only for its pages.

The footer gives each column's name and scale, and each row group's cells and times. One changed bit there would give
wrong values or hide reports, and Arrow ends the whole process on some damage to a column's statistics.
"""

import os
import zlib
from pathlib import Path
from typing import IO

_KEY, _BLANK = b"jamwatch.footer_crc32", b"00000000"
BLANK_CHECKSUM = {_KEY: _BLANK}
# In the footer, a key is followed by a byte for the type of its value, and one for the value's length.
_BEFORE_CHECKSUM = _KEY + b"\x18" + bytes([len(_BLANK)])
# After the footer come its length and Parquet's mark.
_LENGTH_BYTES, _TAIL_BYTES = 4, 8


def fill_in_checksum(path: Path) -> None:
    """For a file that was written with `BLANK_CHECKSUM` among its metadata."""
    with path.open("r+b") as file:
        before, _, after = _footer(file).rpartition(_BEFORE_CHECKSUM + _BLANK)
        file.seek(-_TAIL_BYTES - len(after) - len(_BLANK), os.SEEK_END)
        file.write(_checksum(before, after))


def verify_checksum(path: Path) -> bool:
    """Returns False if the file has none, as before format 3. Raises ValueError if its footer is damaged."""
    with path.open("rb") as file:
        before, found, rest = _footer(file).rpartition(_BEFORE_CHECKSUM)
    if found and rest[: len(_BLANK)] != _checksum(before, rest[len(_BLANK) :]):
        raise ValueError("its footer does not match its checksum")
    return bool(found)


def _checksum(before: bytes, after: bytes) -> bytes:
    return b"%08x" % zlib.crc32(after, zlib.crc32(before))


def _footer(file: IO[bytes]) -> bytes:
    end = file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    if (size_bytes := int.from_bytes(file.read(_LENGTH_BYTES), "little")) > end:
        raise ValueError("it has no footer")
    file.seek(end - size_bytes)
    return file.read(size_bytes)
