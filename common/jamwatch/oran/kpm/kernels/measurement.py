"""What says which measurement a value is: its name or number, its labels, and conditions on UEs."""

from jamwatch.oran.kpm.kernels.per import (
    Cursor,
    enter,
    leave,
    portable,
    require,
    skip,
    skip_additions,
    skip_open,
    take,
    take_aligned,
    take_bytes,
    take_enumerated,
    take_extensible,
    take_integer,
    take_length,
    take_text,
)
from jamwatch.oran.kpm.kernels.real import take_real
from jamwatch.oran.kpm.kernels.refusals import Refusal

NAME_SIZE_BITS = 14
NAME_SIZE_MASK = (1 << NAME_SIZE_BITS) - 1
LONGEST_NAME = 150

# How each of a label's optional fields is written, in their order.
_FLAG, _PLMN, _SLICE, _BYTE, _START_OR_END = -1, -2, -3, -4, -5
_LABEL_FIELDS = (
    *(_FLAG, _PLMN, _SLICE, 8, 6, _BYTE, _BYTE, _BYTE, 4, 4, 16, 16),
    *(_FLAG, 16, 16, 16, _FLAG, _START_OR_END, _FLAG, _FLAG, _FLAG),
)  # A positive entry is an extensible number of that many bits.
LABEL_FIELD_COUNT = len(_LABEL_FIELDS)
NO_LABEL = 1 << (LABEL_FIELD_COUNT - 1)

ROOT_TESTS, COMPARISON_COUNT = 6, 5
ABSENT, INTEGER, ENUMERATED, BOOLEAN, BITS, BYTES, TEXT, REAL = range(-1, 7)


@portable
def take_measurement(at: Cursor) -> int:
    """A name as its start above its size, or a measurement's number negated."""
    choice = take_enumerated(at, 1, 2)
    require(at, choice < 2, Refusal.UNKNOWN_FORMAT)
    if choice == 1:
        number = take_extensible(at, 16, 1)
        require(at, number > 0, Refusal.OUT_OF_RANGE)
        return -number
    start, size = take_text(at, 1, LONGEST_NAME)
    require(at, size > 0, Refusal.OUT_OF_RANGE)
    return start << NAME_SIZE_BITS | size


@portable
def take_label(at: Cursor) -> bool:
    """Pass over a label. True if it narrows the measurement, as to a slice or a bin."""
    extended = take(at, 1)
    present = take(at, LABEL_FIELD_COUNT)
    for index in range(LABEL_FIELD_COUNT):
        if not present & (NO_LABEL >> index):
            continue
        field = _LABEL_FIELDS[index]
        if field == _FLAG:
            take_enumerated(at, 0, 1)
        elif field == _PLMN:
            take_bytes(at, 3)
        elif field == _SLICE:
            slice_extended, has_differentiator = take(at, 1), take(at, 1)
            skip(at, 8)
            if has_differentiator:
                take_bytes(at, 3)
            skip_additions(at, slice_extended)
        elif field == _BYTE:
            take_bytes(at, 1)
        elif field == _START_OR_END:
            take_enumerated(at, 1, 2)
        else:
            take_extensible(at, field, 0)
    skip_additions(at, extended)
    return present & ~NO_LABEL != 0 or extended != 0


@portable
def take_label_item(at: Cursor) -> bool:
    extended = take(at, 1)
    narrowed = take_label(at)
    skip_additions(at, extended)
    return narrowed


@portable
def take_test(at: Cursor) -> tuple[int, int, int, float, int, int]:
    """The test, the comparison, the value's type, and the value: a number, or the start and size of its bytes."""
    extended, has_comparison, has_value = take(at, 1), take(at, 1), take(at, 1)
    test = take_enumerated(at, 3, ROOT_TESTS)
    if test < ROOT_TESTS:
        take_enumerated(at, 0, 1)
    else:
        skip_open(at)
    comparison = take_enumerated(at, 3, COMPARISON_COUNT) if has_comparison else ABSENT
    value_type = take_enumerated(at, 3, REAL) if has_value else ABSENT
    number, start, size = 0.0, 0, 0
    if value_type in (INTEGER, ENUMERATED):
        number = float(take_integer(at))
    elif value_type == BOOLEAN:
        number = float(take(at, 1))
    elif value_type == BITS:
        bits = take_length(at)
        start, size = at.position >> 3, (bits + 7) >> 3
        skip(at, bits)
    elif value_type in (BYTES, TEXT):
        size = take_length(at)
        start = take_bytes(at, size)
    elif value_type >= REAL:
        outside = enter(at)
        if value_type == REAL:
            number = take_real(at)
        leave(at, outside)
    skip_additions(at, extended)
    return test, comparison, value_type, number, start, size


@portable
def take_condition_count(at: Cursor) -> int:
    count = take_aligned(at, 16) + 1
    require(at, count <= 32768, Refusal.OUT_OF_RANGE)
    return count


@portable
def take_condition(at: Cursor) -> tuple[int, int, int, float, int, int]:
    """A condition of style 3, as `take_test` gives it. The test is ABSENT where the condition is a label."""
    extended, has_or_flag = take(at, 1), take(at, 1)
    choice = take_enumerated(at, 1, 2)
    found = (ABSENT, ABSENT, ABSENT, 0.0, 0, 0)
    if choice == 0:
        take_label(at)
    elif choice == 1:
        found = take_test(at)
    else:
        skip_open(at)
    if has_or_flag:
        take_enumerated(at, 0, 1)
    skip_additions(at, extended)
    return found
