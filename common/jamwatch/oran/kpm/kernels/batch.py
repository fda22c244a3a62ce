"""The decoding kernel: a batch of messages in, rows of columns out."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import kernel
from jamwatch.oran.kpm.kernels.envelope import take_indication
from jamwatch.oran.kpm.kernels.message import take_message
from jamwatch.oran.kpm.kernels.per import portable
from jamwatch.oran.kpm.kernels.refusals import MAX_BATCH_ROWS, MAX_MESSAGE_BYTES, Refusal
from jamwatch.oran.kpm.kernels.workspace import MAX_SUBSCRIPTIONS, UNMAPPED, Workspace

ENVELOPE = np.dtype([("stamp_s", "f8"), ("instance", "i4"), ("sequence", "i4"), ("refusal", "u1")], align=True)


@kernel
def decode_batch(
    workspace: NDArray[np.void],
    buffer: NDArray[np.uint8],
    starts: NDArray[np.int64],
    ends: NDArray[np.int64],
    subscriptions: NDArray[np.int32],
    bare: bool,
    envelopes: NDArray[np.void],
    first_message: int,
    rows: int,
    ue: NDArray[np.int64],
    values: NDArray[np.float64],
    message_of_row: NDArray[np.int32],
    age_s: NDArray[np.float64],
) -> tuple[int, int, int]:
    """Decode until a message's rows do not fit. Returns its index, the rows so far, and the messages refused."""
    at: Workspace = workspace[0]
    refused = 0
    for message in range(first_message, len(starts)):
        start, size = starts[message], ends[message] - starts[message]
        at.stamp_s, at.instance, at.sequence = math.nan, -1, -1
        if start < 0 or ends[message] < start or ends[message] > len(buffer):
            refusal = Refusal.TRUNCATED.value
        elif size > MAX_MESSAGE_BYTES:
            refusal = Refusal.TOO_LARGE.value
        else:
            # Fragments are joined in place, so the kernel works on a copy.
            source, copy = buffer[start:], at.data
            for index in range(size):
                copy[index] = source[index]
            at.subscription = subscriptions[message] if 0 <= subscriptions[message] < MAX_SUBSCRIPTIONS else 0
            refusal = _decode(at, size, bare)
        if refusal == 0 and rows + at.row_count > MAX_BATCH_ROWS:
            refusal = Refusal.BATCH_FULL.value
        envelope = envelopes[message]
        envelope["stamp_s"], envelope["refusal"] = at.stamp_s, refusal
        envelope["instance"], envelope["sequence"] = at.instance, at.sequence
        if refusal:
            refused += 1
            continue
        if rows + at.row_count > len(ue):
            return message, rows, refused
        for row in range(at.row_count):
            ue[rows + row], age_s[rows + row], message_of_row[rows + row] = at.row_ue[row], at.row_age_s[row], message
            for column in range(values.shape[1]):
                values[rows + row, column] = math.nan
        for index in range(at.value_count):
            if at.value_column[index] != UNMAPPED:
                values[rows + at.value_row[index], at.value_column[index]] = at.value[index]
        rows += at.row_count
    return len(starts), rows, refused


@portable
def _decode(at: Workspace, size: int, bare: bool) -> int:
    at.position, at.end, at.refusal, at.ocudu_length = 0, 8 * size, 0, False
    at.row_count = at.value_count = 0
    try:
        if bare:
            take_message(at)
        else:
            take_indication(at)
    except Exception:  # Compiled code can catch nothing narrower.
        if at.refusal == 0:
            return Refusal.DECODER_FAULT.value
        return Refusal.OCUDU_LENGTH.value if at.ocudu_length else int(at.refusal)
    return 0
