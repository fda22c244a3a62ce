"""RMR frames: bytes in, messages out, and back. The layout is a C struct of 64-bit little-endian Linux."""

import struct
from typing import NamedTuple

import numpy as np

from jamwatch.errors import InputError
from jamwatch.oran.rmr.indications import MEID, Indications
from jamwatch.oran.rmr.kernels import scan
from jamwatch.oran.rmr.kernels.scan import HEADER_BYTES, MAX_FRAME_BYTES, MIN_FRAME_BYTES, TRANSPORT_BYTES
from jamwatch.oran.rmr.message import Message, MessageType

# Length (little-endian), length, marker, type, payload length, version, xid, src, meid, flags (little-endian),
# the sizes of the header, trace, d1 and d2 areas, sub_id, srcip.
_HEADER = struct.Struct(">4sIc41xiii32s32x64s32s20xB3xiiiii64s")
_VERSION = 3
_CALL_FLAG = 4
_D1_BYTES = 4  # OSC's library writes to this area when it reuses a buffer, so it is always sent.
_FIRST_BUFFER_BYTES = 64 << 10
_LARGEST_BUFFER_BYTES = 4 * MAX_FRAME_BYTES

_FAULTS = {
    scan.TOO_SHORT: f"the frame's length is under the {MIN_FRAME_BYTES} bytes of its header",
    scan.TOO_LONG: f"the frame's length is over the limit of {MAX_FRAME_BYTES} bytes",
    scan.BAD_HEADER_SIZE: f"the frame states a header of under {HEADER_BYTES} bytes",
    scan.NEGATIVE_PART: "a part of the frame has a negative length",
    scan.PARTS_OVERRUN: "the frame's parts add up to more than its length",
}


def encode_frame(message: Message, trace_bytes: int = 0) -> bytes:
    size = MIN_FRAME_BYTES + trace_bytes + _D1_BYTES + len(message.payload)
    if size > MAX_FRAME_BYTES:
        raise InputError(_FAULTS[scan.TOO_LONG])
    header = _HEADER.pack(
        size.to_bytes(4, "little"),
        size,
        b"$",
        message.message_type,
        len(message.payload),
        _VERSION,
        message.xid,
        _field(message.src, 64),
        _field(message.meid, scan.MEID_BYTES),
        _CALL_FLAG * message.awaits_reply,
        HEADER_BYTES,
        trace_bytes,
        _D1_BYTES,
        0,
        message.sub_id,
        _field(message.src_ip, 64),
    )
    return b"".join((header, bytes(trace_bytes), message.call_id.to_bytes(_D1_BYTES, "little"), message.payload))


def decode_frame(frame: bytes) -> Message:
    """Decode exactly one frame."""
    used, fault, *_ = scan.scan(np.frombuffer(bytearray(frame), np.uint8))
    if fault:
        raise InputError(_FAULTS[fault])
    if not used:
        raise InputError("the frame is cut short")
    if int.from_bytes(frame[:4], "little") != len(frame):
        raise InputError("there are bytes after the frame")
    return _message_at(memoryview(frame), 0)


def load_kernels() -> None:
    """So that neither the first frame nor the first overload waits for the compiler."""
    message = decode_frame(encode_frame(Message(MessageType.RIC_INDICATION)))
    batch = Indications.of([message], 0.0)
    batch.select(batch.sub_id > 0)


class Received(NamedTuple):
    """After a `fault` the stream cannot be trusted; what came before it is still here."""

    indications: Indications
    messages: list[Message]
    fault: str | None


class FrameReader:
    """Reassembles one connection's frames. Read into `space()`, then call `advance`."""

    def __init__(self) -> None:
        self._buffer = np.empty(_FIRST_BUFFER_BYTES, np.uint8)
        self._filled = 0

    def space(self) -> memoryview:
        return self._buffer.data[self._filled :]

    def advance(self, read_bytes: int, arrival_s: float) -> Received:
        data = self._buffer[: self._filled + read_bytes]
        used, fault, payloads, bounds, sub_ids, meids, others = scan.scan(data)
        indications = Indications(payloads, bounds, sub_ids, meids.view(MEID)[:, 0], np.full(len(sub_ids), arrival_s))
        messages = [_message_at(data.data, at) for at in others.tolist()]
        # A full buffer means a large frame or a backlog, and either calls for larger reads.
        if len(data) == len(self._buffer) < _LARGEST_BUFFER_BYTES:
            self._buffer = np.empty(2 * len(data), np.uint8)
        self._filled = 0 if fault else len(data) - used
        self._buffer[: self._filled] = data[used : used + self._filled]
        return Received(indications, messages, _FAULTS.get(fault))


def _message_at(data: memoryview, at: int) -> Message:
    """Read a frame that `scan` has found sound."""
    fields = _HEADER.unpack_from(data, at)
    message_type, length, _, xid, src, meid, flags, header, trace, d1, d2, sub_id, src_ip = fields[3:]
    d1_at = at + TRANSPORT_BYTES + header + trace
    payload_at = d1_at + d1 + d2
    return Message(
        message_type,
        bytes(data[payload_at : payload_at + length]),
        sub_id,
        field_text(meid),
        xid,
        field_text(src),
        field_text(src_ip),
        data[d1_at] if d1 else 0,
        bool(flags & _CALL_FLAG),
    )


def field_text(field: bytes) -> str:
    """What follows the first NUL is uninitialised memory."""
    return field.partition(b"\0")[0].decode(errors="replace")


def _field(text: str, size: int) -> bytes:
    """Cut to leave room for the NUL, as OSC's library does."""
    return text.encode()[: size - 1]
