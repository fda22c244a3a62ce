"""The encoding kernel: rows of values in, the UE reports of a format 3 message out."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import kernel
from jamwatch.oran.kpm.kernels.message import INTEGER_VALUE, NO_VALUE, REAL_VALUE
from jamwatch.oran.kpm.kernels.per import Cursor, align, portable, put, put_aligned, put_length, put_wide
from jamwatch.oran.kpm.kernels.real import put_real
from jamwatch.oran.kpm.kernels.ue_id import put_ue
from jamwatch.oran.kpm.kernels.workspace import CURSOR_FIELDS, MAX_SUBSCRIBED_NAMES

MOST_VALUE_BYTES, MOST_OTHER_BYTES = 12, 40
_MOST_REPORT_BYTES = MOST_OTHER_BYTES + MOST_VALUE_BYTES * MAX_SUBSCRIBED_NAMES
REPORT_CURSOR = np.dtype([*CURSOR_FIELDS, ("data", "u1", (_MOST_REPORT_BYTES,))], align=True)

# Bits that say how a column is written.
AS_INTEGER, NAN_AS_NO_VALUE = 1, 2


@portable
def put_data_start(at: Cursor, value_count: int) -> None:
    """One complete record."""
    put_aligned(at, 0, 16 + 2)
    put_length(at, value_count)


@portable
def put_value(at: Cursor, value: float, manner: int) -> None:
    if math.isnan(value) and manner:
        put(at, NO_VALUE, 3)
    elif manner & AS_INTEGER and 0 <= value < 1 << 32 and value == int(value):
        put(at, INTEGER_VALUE, 3)
        put_wide(at, int(value), 4)
    else:
        put(at, REAL_VALUE, 3)
        put_real(at, value)


@kernel
def encode_reports(
    cursor: NDArray[np.void],
    ue: NDArray[np.int64],
    values: NDArray[np.float64],
    manners: NDArray[np.int64],
    with_ran_ue_id: bool,
    presence: int,
    tail: NDArray[np.uint8],
    out: NDArray[np.uint8],
    ends: NDArray[np.int64],
) -> int:
    """Write each report with the common `tail`, which starts on a byte. Returns the rows written.

    That is fewer than all where a UE id cannot be written.
    """
    at: Any = cursor[0]
    size = 0
    for row in range(len(ue)):
        at.position, at.end = 0, 8 * _MOST_REPORT_BYTES
        if not _put_report_start(at, ue[row], with_ran_ue_id, presence, len(manners)):
            return row
        for column in range(len(manners)):
            put_value(at, values[row, column], manners[column])
        align(at)
        for index in range(at.position >> 3):
            out[size + index] = at.data[index]
        size += at.position >> 3
        rest = out[size:]
        for index in range(len(tail)):
            rest[index] = tail[index]
        size += len(tail)
        ends[row] = size
    return len(ue)


@portable
def _put_report_start(at: Cursor, ue: int, with_ran_ue_id: bool, presence: int, value_count: int) -> bool:
    put(at, 0, 1)
    try:
        put_ue(at, ue, with_ran_ue_id)
    except Exception:  # Compiled code can catch nothing narrower.
        return False
    put(at, presence, 3)
    put_data_start(at, value_count)
    return True
