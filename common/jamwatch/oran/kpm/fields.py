"""Fields of the definitions, as Python values: text, integers, periods and name lists."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from jamwatch.errors import InputError
from jamwatch.oran.e2ap import with_length
from jamwatch.oran.kpm.kernels import per
from jamwatch.oran.kpm.kernels.measurement import (
    LABEL_FIELD_COUNT,
    LONGEST_NAME,
    NAME_SIZE_BITS,
    NAME_SIZE_MASK,
    NO_LABEL,
    take_label_item,
    take_measurement,
)
from jamwatch.oran.kpm.kernels.per import Cursor
from jamwatch.oran.kpm.kernels.refusals import Refusal, explain

MAX_DEFINITION_BYTES = 1 << 17


@contextmanager
def reading(data: bytes, what: str) -> Iterator[Cursor]:
    """A cursor over all of `data`, which must be used up."""
    if len(data) > MAX_DEFINITION_BYTES:
        raise InputError(f"the KPM {what} is past the limit of {MAX_DEFINITION_BYTES:,} bytes")
    at = Cursor(bytearray(data), 8 * len(data))
    try:
        yield at
        per.finish(at)
    except per.MalformedError:
        raise InputError(f"cannot read the KPM {what}: {explain(at.refusal)}") from None


@contextmanager
def writing(what: str) -> Iterator[Cursor]:
    """A cursor whose `data` is, afterwards, what was written."""
    at = Cursor(bytearray(MAX_DEFINITION_BYTES), 8 * MAX_DEFINITION_BYTES)
    try:
        yield at
    except per.MalformedError:
        raise InputError(f"cannot write the KPM {what}: a number, size or UE id is out of its range") from None
    del at.data[(at.position + 7) >> 3 :]


def text_at(data: bytes | bytearray, start: int, size: int) -> str:
    # Real stacks send underscores, which the standard's string type forbids, so no character is refused.
    return data[start : start + size].decode("latin-1")


def name_at(data: bytes | bytearray, name: int) -> str:
    """The text of what `take_measurement` returned."""
    return f"#{-name}" if name < 0 else text_at(data, name >> NAME_SIZE_BITS, name & NAME_SIZE_MASK)


def measurement_number(name: str) -> int | None:
    return int(name[1:]) if re.fullmatch("#[0-9]{1,9}", name) else None


def ascii_text(text: str, longest: int = LONGEST_NAME) -> bytes:
    if not (text.isascii() and 1 <= len(text) <= longest):
        raise InputError(f"{text!r} cannot go in a KPM message: it takes 1 to {longest} ASCII characters")
    return text.encode()


def take_text(at: Cursor, longest: int = LONGEST_NAME) -> str:
    return text_at(at.data, *per.take_text(at, 1, longest))


def put_bytes(at: Cursor, content: bytes | bytearray) -> None:
    start = per.take_bytes(at, len(content))
    at.data[start : start + len(content)] = content


def put_open(at: Cursor, content: bytes | bytearray) -> None:
    put_bytes(at, with_length(bytes(content)))


def put_text(at: Cursor, text: str, longest: int = LONGEST_NAME) -> None:
    content = ascii_text(text, longest)
    per.put(at, 0, 1)
    if longest > 256:
        per.put_aligned(at, len(content) - 1, 16)
    else:
        per.put(at, len(content) - 1, 8)
    put_bytes(at, content)


def put_integer(at: Cursor, value: int) -> None:
    put_open(at, value.to_bytes(max(value, ~value).bit_length() // 8 + 1, signed=True))


def put_count(at: Cursor, count: int, least: int = 1) -> None:
    per.require(at, least <= count <= 65535, Refusal.OUT_OF_RANGE)
    per.put_aligned(at, count - least, 16)


def take_period_ms(at: Cursor) -> int:
    return per.take_wide(at, 4) + 1


def put_period_ms(at: Cursor, period_ms: int) -> None:
    if not 1 <= period_ms < 1 << 32:
        raise InputError(f"a KPM period is 1 to 4,294,967,295 ms, not {period_ms}")
    per.put_wide(at, period_ms - 1, 4)


def put_measurement(at: Cursor, name: str) -> None:
    number = measurement_number(name)
    if number is None:
        per.put(at, 0, 2)
        put_text(at, name)
    else:
        per.put(at, 0b010, 3)
        per.require(at, 1 <= number <= 65536, Refusal.OUT_OF_RANGE)
        per.put_aligned(at, number - 1, 16)


def take_names(at: Cursor) -> tuple[str, ...]:
    """One name for each value of a record, so a name with several labels repeats."""
    names = []
    for _ in range(per.take_count(at)):
        extended = per.take(at, 1)
        name = name_at(at.data, take_measurement(at))
        labels = per.take_length(at)
        per.require(at, labels > 0, Refusal.OUT_OF_RANGE)
        for _ in range(labels):
            take_label_item(at)
            names.append(name)
        per.skip_additions(at, extended)
    return tuple(names)


def put_names(at: Cursor, names: Sequence[str]) -> None:
    put_count(at, len(names))
    for name in names:
        per.put(at, 0, 1)
        put_measurement(at, name)
        per.put_length(at, 1)
        per.put(at, NO_LABEL << 1, 2 + LABEL_FIELD_COUNT + 1)
