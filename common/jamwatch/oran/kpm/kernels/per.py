"""Aligned PER (ITU-T X.691), as far as KPM needs it.

A `portable` function runs as it stands on a `Cursor`, for the rare definitions, and compiled on a NumPy record
with the same fields, for indications. So each piece of the layout is written once, and reading a definition
compiles nothing. Positions count bits.
"""

from dataclasses import dataclass

from jamwatch.compiled import helper
from jamwatch.oran.e2ap import FRAGMENT_BYTES
from jamwatch.oran.kpm.kernels.refusals import Refusal

portable = helper()


@dataclass
class Cursor:
    data: bytearray
    end: int
    position: int = 0
    refusal: int = 0
    ocudu_length: bool = False


class MalformedError(Exception):
    """Compiled code cannot read a caught exception, so the reason is left in the cursor."""


@portable
def require(at: Cursor, condition: bool, refusal: Refusal) -> None:
    if not condition:
        at.refusal = refusal.value
        raise MalformedError


@portable
def align(at: Cursor) -> None:
    at.position = (at.position + 7) & ~7


@portable
def skip(at: Cursor, bits: int) -> None:
    """The one bounds check: every read first moves the cursor through here."""
    require(at, at.position + bits <= at.end, Refusal.TRUNCATED)
    at.position += bits


@portable
def take(at: Cursor, bits: int) -> int:
    """The next 0 to 56 bits, as an unsigned number."""
    first = at.position >> 3
    skip(at, bits)
    value = 0
    for index in range(first, (at.position + 7) >> 3):
        value = value << 8 | at.data[index]
    return value >> (-at.position & 7) & ((1 << bits) - 1)


@portable
def take_aligned(at: Cursor, bits: int) -> int:
    align(at)
    return take(at, bits)


@portable
def take_bytes(at: Cursor, size: int) -> int:
    """Pass over aligned bytes, and return the index of the first."""
    align(at)
    skip(at, 8 * size)
    return (at.position >> 3) - size


@portable
def take_index(at: Cursor, bits: int, count: int) -> int:
    index = take(at, bits)
    require(at, index < count, Refusal.OUT_OF_RANGE)
    return index


@portable
def take_count(at: Cursor) -> int:
    """The size of a list of 1 to at most 65,535."""
    align(at)
    return take_index(at, 16, 65535) + 1


@portable
def take_wide(at: Cursor, most_bytes: int) -> int:
    """A number whose range is 4 or 5 bytes."""
    size = take_index(at, 2 if most_bytes == 4 else 3, most_bytes) + 1
    return take_aligned(at, 8 * size)


@portable
def take_length(at: Cursor) -> int:
    """A length that is not fragmented."""
    first = take_aligned(at, 8)
    if first < 0x80:
        return first
    require(at, first < 0xC0, Refusal.TOO_LARGE if 0xC1 <= first <= 0xC4 else Refusal.OUT_OF_RANGE)
    return (first & 0x3F) << 8 | take(at, 8)


@portable
def take_signed(at: Cursor, size: int) -> int:
    require(at, 1 <= size <= 7, Refusal.OUT_OF_RANGE)
    value = take(at, 8 * size)
    return value - (value >> (8 * size - 1) << 8 * size)


@portable
def take_integer(at: Cursor) -> int:
    return take_signed(at, take_length(at))


@portable
def take_small(at: Cursor) -> int:
    """A "normally small" number: the index of an extension."""
    return take_integer(at) & 0xFFFF if take(at, 1) else take(at, 6)


@portable
def take_enumerated(at: Cursor, bits: int, count: int) -> int:
    """An extensible enumeration, or the index of an extensible choice. Extensions count on from `count`."""
    return count + take_small(at) if take(at, 1) else take_index(at, bits, count)


@portable
def take_extensible(at: Cursor, bits: int, lowest: int) -> int:
    """A number whose range takes `bits` bits and has an extension marker."""
    if take(at, 1):
        return take_integer(at)
    return lowest + (take_aligned(at, bits) if bits >= 8 else take(at, bits))


@portable
def take_text(at: Cursor, shortest: int, longest: int) -> tuple[int, int]:
    """The first byte's index and the size of a text with an extensible size."""
    if take(at, 1):
        size = take_length(at)
    elif longest - shortest >= 256:
        size = shortest + take_aligned(at, 16)
    else:
        bits = 1
        while (longest - shortest) >> bits:
            bits += 1
        size = shortest + take_index(at, bits, longest - shortest + 1)
    return (take_bytes(at, size) if size else 0), size


@portable
def enter(at: Cursor) -> tuple[int, int]:
    """Confine the cursor to the bytes behind a length, joining fragments in place. `leave` takes the result."""
    align(at)
    start = joined = -1
    fragmented = True
    while fragmented:
        first = take(at, 8)
        fragmented = 0xC1 <= first <= 0xC4
        if fragmented:
            size = (first & 7) * FRAGMENT_BYTES
            if start < 0:
                # These stacks put the whole length here: the marker, then the remainder in two bytes.
                remainder = take(at, 16)
                at.ocudu_length |= at.position + 8 * (size + remainder) == at.end
                at.position -= 16
        else:
            at.position -= 8
            size = take_length(at)
        source = take_bytes(at, size)
        if start < 0:
            start = joined = source
        else:
            for offset in range(size):
                at.data[joined + offset] = at.data[source + offset]
        joined += size
    outside = at.position, at.end
    at.position, at.end = 8 * start, 8 * joined
    return outside


@portable
def leave(at: Cursor, outside: tuple[int, int]) -> None:
    at.position, at.end = outside


@portable
def skip_open(at: Cursor) -> None:
    leave(at, enter(at))


@portable
def skip_additions(at: Cursor, extended: int) -> None:
    """Pass over what later versions added to a record, given the record's extension bit."""
    if extended:
        present = 0
        for _ in range(take_length(at) if take(at, 1) else take(at, 6) + 1):
            present += take(at, 1)
        for _ in range(present):
            skip_open(at)


@portable
def finish(at: Cursor) -> None:
    """Only zero padding may follow: anything else means that the layout was not the one that we read."""
    align(at)
    while at.position < at.end:
        require(at, take(at, 8) == 0, Refusal.LEFT_OVER)


@portable
def put(at: Cursor, value: int, bits: int) -> None:
    position = at.position
    skip(at, bits)
    while bits:
        free = 8 - (position & 7)
        step = min(free, bits)
        bits -= step
        kept = at.data[position >> 3] if free < 8 else 0
        at.data[position >> 3] = kept | (value >> bits & ((1 << step) - 1)) << (free - step)
        position += step


@portable
def put_aligned(at: Cursor, value: int, bits: int) -> None:
    align(at)
    put(at, value, bits)


@portable
def put_length(at: Cursor, length: int) -> None:
    require(at, length < FRAGMENT_BYTES, Refusal.TOO_LARGE)
    put_aligned(at, length if length < 0x80 else 0x8000 | length, 8 if length < 0x80 else 16)


@portable
def byte_count(value: int) -> int:
    size = 1
    while value >> 8:
        value >>= 8
        size += 1
    return size


@portable
def put_wide(at: Cursor, value: int, most_bytes: int) -> None:
    require(at, 0 <= value < 1 << 8 * most_bytes, Refusal.OUT_OF_RANGE)
    size = byte_count(value)
    put(at, size - 1, 2 if most_bytes == 4 else 3)
    put_aligned(at, value, 8 * size)
