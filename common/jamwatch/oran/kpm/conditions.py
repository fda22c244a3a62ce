"""Conditions that pick the UEs of styles 3 and 4."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from jamwatch.errors import InputError
from jamwatch.oran.kpm import fields
from jamwatch.oran.kpm.kernels import measurement
from jamwatch.oran.kpm.kernels.measurement import ABSENT, ROOT_TESTS
from jamwatch.oran.kpm.kernels.per import Cursor, put, require
from jamwatch.oran.kpm.kernels.real import put_real
from jamwatch.oran.kpm.kernels.refusals import Refusal

Test = Literal["gbr", "ambr", "stationary", "cat_m", "rsrp", "rsrq", "ul_rsrp", "cqi", "five_qi", "qci", "s_nssai"]
Comparison = Literal["equal", "greater", "less", "contains", "present"]
Value = int | float | bool | bytes | str | None
_TESTS, _COMPARISONS = get_args(Test), get_args(Comparison)


@dataclass(frozen=True)
class Condition:
    test: Test
    comparison: Comparison | None = None
    value: Value = None


def slice_condition(sst: int, sd: int | None = None) -> Condition:
    """The UEs of one slice: the only condition that OAI takes, and one that srsRAN takes too."""
    if not (0 <= sst < 1 << 8 and 0 <= (sd or 0) < 1 << 24):
        raise InputError(f"a slice has an SST of 0 to 255 and an SD of 0 to 16,777,215, not {sst} and {sd}")
    return Condition("s_nssai", "equal", sst.to_bytes(1) + (b"" if sd is None else sd.to_bytes(3)))


def as_condition(at: Cursor, found: tuple[int, int, int, float, int, int]) -> Condition:
    """What `measurement.take_test` found."""
    test, comparison, value_type, number, start, size = found
    known = test < len(_TESTS) and comparison < len(_COMPARISONS) and value_type <= measurement.REAL
    require(at, known, Refusal.UNKNOWN_FORMAT)
    value: Value = None
    match value_type:
        case measurement.INTEGER | measurement.ENUMERATED:
            value = int(number)
        case measurement.BOOLEAN:
            value = bool(number)
        case measurement.BITS | measurement.BYTES:
            value = bytes(at.data[start : start + size])
        case measurement.TEXT:
            value = fields.text_at(at.data, start, size)
        case measurement.REAL:
            value = number
    return Condition(_TESTS[test], None if comparison == ABSENT else _COMPARISONS[comparison], value)


def put_test(at: Cursor, condition: Condition) -> None:
    put(at, (condition.comparison is not None) << 1 | (condition.value is not None), 3)
    test = _TESTS.index(condition.test)
    if test < ROOT_TESTS:
        put(at, test << 1, 5)
    else:
        put(at, 0x80 | test - ROOT_TESTS, 8)
        fields.put_open(at, b"\0")
    if condition.comparison is not None:
        put(at, _COMPARISONS.index(condition.comparison), 4)
    match condition.value:
        case bool(flag):
            put(at, measurement.BOOLEAN << 1 | flag, 5)
        case int(number):
            put(at, measurement.INTEGER, 4)
            fields.put_integer(at, number)
        case bytes(content):
            put(at, measurement.BYTES, 4)
            fields.put_open(at, content)
        case str(text):
            put(at, measurement.TEXT, 4)
            fields.put_open(at, fields.ascii_text(text))
        case float(real):
            put(at, 0x80, 8)
            with fields.writing("condition") as inner:
                put_real(inner, real)
            fields.put_open(at, inner.data)


def put_conditions(at: Cursor, conditions: Sequence[Condition]) -> None:
    """The list that follows a measurement in a style 3 action and in its reports."""
    fields.put_count(at, len(conditions))
    for condition in conditions:
        put(at, 0b0001, 4)
        put_test(at, condition)
