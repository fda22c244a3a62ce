"""All the memory that decoding one indication takes, as one NumPy record.

Compiled functions pass it by address, with none of the reference counting that separate arrays would cost.
Pages that no message has reached are never resident.
"""

from typing import Any

import numpy as np

from jamwatch.oran.kpm.kernels.measurement import LONGEST_NAME
from jamwatch.oran.kpm.kernels.refusals import (
    MAX_FORMAT_2_UES,
    MAX_MESSAGE_BYTES,
    MAX_RECORD_VALUES,
    MAX_ROWS,
    MAX_VALUES,
)

MAX_MAPPED_NAMES = 256
MAX_SUBSCRIPTIONS = 1024
MAX_SUBSCRIBED_NAMES = 256
REMEMBERED_LIST_BYTES = 4096
UNMAPPED = -1

# A record of the dtype below, which a type checker cannot see into.
Workspace = Any

CURSOR_FIELDS = [("position", "i8"), ("end", "i8"), ("refusal", "i8"), ("ocudu_length", "?")]
WORKSPACE = np.dtype(
    [
        *CURSOR_FIELDS,
        # The caller's map, best names first. A size below zero is a measurement's number, negated.
        ("mapped_count", "i8"),
        ("mapped_size", "i8", (MAX_MAPPED_NAMES,)),
        ("mapped_column", "i2", (MAX_MAPPED_NAMES,)),
        ("mapped_text", "u1", (MAX_MAPPED_NAMES * LONGEST_NAME,)),
        # What stands in for a name list that a report leaves out. With `by_position`, nothing needs to.
        ("by_position", "?"),
        ("subscription", "i8"),
        ("subscribed_count", "i8", (MAX_SUBSCRIPTIONS,)),
        ("subscribed_column", "i2", (MAX_SUBSCRIPTIONS * MAX_SUBSCRIBED_NAMES,)),
        ("prefers_ntp", "u1", (MAX_SUBSCRIPTIONS,)),
        # The name list in force, with a slot for each value of a record, and the bits that it was read from.
        ("slot_count", "i8"),
        ("slot_name", "i8", (MAX_RECORD_VALUES,)),
        ("slot_narrowed", "u1", (MAX_RECORD_VALUES,)),
        ("slot_column", "i2", (MAX_RECORD_VALUES,)),
        ("slot_ue", "i4", (MAX_RECORD_VALUES,)),
        ("list_bits", "i8"),
        ("list_bytes", "u1", (REMEMBERED_LIST_BYTES,)),
        ("best_slot", "i4", (MAX_MAPPED_NAMES,)),
        ("best_rank", "i4", (MAX_MAPPED_NAMES,)),
        ("matched_ue", "i8", (MAX_FORMAT_2_UES,)),
        # The message: its envelope, its rows, and each value with its place.
        ("stamp_s", "f8"),
        ("instance", "i8"),
        ("sequence", "i8"),
        ("row_count", "i8"),
        ("row_ue", "i8", (MAX_ROWS,)),
        ("row_age_s", "f8", (MAX_ROWS,)),
        ("value_count", "i8"),
        ("value", "f8", (MAX_VALUES,)),
        ("value_row", "i4", (MAX_VALUES,)),
        ("value_column", "i2", (MAX_VALUES,)),
        ("value_name", "i8", (MAX_VALUES,)),
        ("value_narrowed", "u1", (MAX_VALUES,)),
        ("data", "u1", (MAX_MESSAGE_BYTES,)),
    ],
    align=True,
)
