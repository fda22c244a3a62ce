"""Find and check the frames in received bytes, and lift the indications out into columns."""

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import compiled, kernel

Bytes = NDArray[np.uint8]

TRANSPORT_BYTES = 50
HEADER_BYTES = 280
MIN_FRAME_BYTES = TRANSPORT_BYTES + HEADER_BYTES
MAX_FRAME_BYTES = 1 << 20
MEID_BYTES = 32

SOUND, TOO_SHORT, TOO_LONG, BAD_HEADER_SIZE, NEGATIVE_PART, PARTS_OVERRUN = range(6)

_INDICATION = 12050
_TYPE_AT, _PAYLOAD_LENGTH_AT, _MEID_AT, _AREA_LENGTHS_AT, _SUB_ID_AT = 50, 54, 190, 246, 262


@compiled
def _int32(data: Bytes, at: int, step: int) -> int:
    """Read four bytes, the most significant at `at`."""
    value = np.int64(0)
    for index in range(4):
        value = (value << 8) | np.int64(data[at + index * step])
    return int((value ^ 0x80000000) - 0x80000000)


@compiled
def _locate_payload(frame: Bytes) -> tuple[int, int, int]:
    """Return a fault, and the payload's start and length."""
    start = TRANSPORT_BYTES
    if _int32(frame, _AREA_LENGTHS_AT, 1) < HEADER_BYTES:
        return BAD_HEADER_SIZE, 0, 0
    for area in range(4):
        size = _int32(frame, _AREA_LENGTHS_AT + 4 * area, 1)
        if size < 0:
            return NEGATIVE_PART, 0, 0
        start += size
    length = _int32(frame, _PAYLOAD_LENGTH_AT, 1)
    if length < 0:
        return NEGATIVE_PART, 0, 0
    return (PARTS_OVERRUN if start + length > len(frame) else SOUND), start, length


@kernel
def scan(data: Bytes) -> tuple[int, int, Bytes, NDArray[np.int64], NDArray[np.int32], Bytes, NDArray[np.int64]]:
    """Return bytes used, a fault, the indications (payloads, bounds, sub_ids, meids) and where other frames start.

    Stops at the first frame that is incomplete or faulty. Nothing returned refers to `data`.
    """
    most = len(data) // MIN_FRAME_BYTES
    sources = np.empty(most, np.int64)
    bounds = np.zeros(most + 1, np.int64)
    sub_ids = np.empty(most, np.int32)
    meids = np.zeros((most, MEID_BYTES), np.uint8)
    others = np.empty(most, np.int64)
    at, fault, count, other_count = 0, SOUND, 0, 0
    while len(data) - at >= 4:
        # The length comes twice; like OSC's library, trust the first, little-endian, copy.
        size = _int32(data, at + 3, -1) & 0xFFFFFFFF
        if size < MIN_FRAME_BYTES or size > MAX_FRAME_BYTES:
            fault = TOO_SHORT if size < MIN_FRAME_BYTES else TOO_LONG
            break
        if size > len(data) - at:
            break
        frame = data[at : at + size]
        fault, start, length = _locate_payload(frame)
        if fault != SOUND:
            break
        if _int32(frame, _TYPE_AT, 1) == _INDICATION:
            sources[count] = at + start
            bounds[count + 1] = bounds[count] + length
            sub_ids[count] = _int32(frame, _SUB_ID_AT, 1)
            for index in range(MEID_BYTES):
                if frame[_MEID_AT + index] == 0:
                    break
                meids[count, index] = frame[_MEID_AT + index]
            count += 1
        else:
            others[other_count] = at
            other_count += 1
        at += size
    payloads = _gather(data, sources, bounds[: count + 1])
    return (
        at,
        fault,
        payloads,
        bounds[: count + 1].copy(),
        sub_ids[:count].copy(),
        meids[:count].copy(),
        others[:other_count],
    )


@compiled
def _gather(data: Bytes, sources: NDArray[np.int64], bounds: NDArray[np.int64]) -> Bytes:
    packed = np.empty(bounds[-1], np.uint8)
    for piece in range(len(bounds) - 1):
        target = packed[bounds[piece] : bounds[piece + 1]]
        source = data[sources[piece] :]
        for index in range(len(target)):
            target[index] = source[index]
    return packed


@kernel
def gather(data: Bytes, sources: NDArray[np.int64], bounds: NDArray[np.int64]) -> Bytes:
    """Pack the pieces of `data` that start at `sources`, so that piece i fills `bounds[i]:bounds[i + 1]`."""
    return _gather(data, sources, bounds)
