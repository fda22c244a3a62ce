"""The E2AP RIC indication: its constants, and writing one. `kpm.kernels.envelope` reads it."""

import struct
from typing import NamedTuple

INDICATION = 5
FUNCTION_ID, ACTION_ID, HEADER_ID, MESSAGE_ID, SEQUENCE_ID, TYPE_ID, REQUEST_ID = 5, 15, 25, 26, 27, 28, 29
FRAGMENT_BYTES = 16384

_START = bytes([0, INDICATION, 0x40])
_IDS = struct.Struct(">xH HxBxHH HxBH HxBB")
_SEQUENCE = struct.Struct(">HxBH")
_REPORT_AND_HEADER = struct.pack(">HxBx Hx", TYPE_ID, 1, HEADER_ID)
_MESSAGE = struct.pack(">Hx", MESSAGE_ID)


class IndicationIds(NamedTuple):
    """The subscription that an indication answers."""

    requestor: int
    instance: int
    function: int
    action: int


def with_length(content: bytes) -> bytes:
    """Bytes behind their aligned-PER length, in fragments from 16,384 up."""
    size = len(content)
    if size < 0x80:
        return size.to_bytes(1) + content
    if size < FRAGMENT_BYTES:
        return (0x8000 | size).to_bytes(2) + content
    blocks = min(size // FRAGMENT_BYTES, 4)
    cut = blocks * FRAGMENT_BYTES
    return (0xC0 | blocks).to_bytes(1) + content[:cut] + with_length(content[cut:])


def encode_indication(ids: IndicationIds, header: bytes, message: bytes, sequence: int | None = None) -> bytes:
    count = 6 if sequence is None else 7
    elements = (
        _IDS.pack(
            count, REQUEST_ID, 5, ids.requestor, ids.instance, FUNCTION_ID, 2, ids.function, ACTION_ID, 1, ids.action
        ),
        b"" if sequence is None else _SEQUENCE.pack(SEQUENCE_ID, 2, sequence & 0xFFFF),
        _REPORT_AND_HEADER,
        with_length(with_length(header)),
        _MESSAGE,
        with_length(with_length(message)),
    )
    return _START + with_length(b"".join(elements))
