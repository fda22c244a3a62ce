"""The E2AP RIC indication, whatever its service model. KPM's are read by `kpm.kernels.envelope`, which is faster."""

import struct
from typing import NamedTuple

from jamwatch.errors import InputError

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


def indication_elements(pdu: bytes) -> dict[int, bytes]:
    """Each element's bytes by its id. The header and the message come without their own lengths."""
    if pdu[:2] != _START[:2]:
        raise InputError("it is not an E2AP RIC indication")
    content = _only_content(pdu[len(_START) :])
    elements, position = {}, 3
    for _ in range(int.from_bytes(content[1:3])):
        element = int.from_bytes(content[position : position + 2])
        value, position = _content_at(content, position + 3)
        elements[element] = _only_content(value) if element in (HEADER_ID, MESSAGE_ID) else value
    if MESSAGE_ID not in elements:
        raise InputError("the indication holds no message")
    return elements


def _only_content(data: bytes) -> bytes:
    content, end = _content_at(data, 0)
    if any(data[end:]):
        raise InputError("bytes are left over after the structure")
    return content


def _content_at(data: bytes, position: int) -> tuple[bytes, int]:
    """The reverse of `with_length`. It also returns where the content ends."""
    fragments = []
    while position < len(data):
        first = data[position]
        if first < 0x80:
            start, size = position + 1, first
        elif first < 0xC0:
            start, size = position + 2, int.from_bytes(data[position : position + 2]) & 0x3FFF
        elif 0xC1 <= first <= 0xC4:
            start, size = position + 1, (first & 7) * FRAGMENT_BYTES
        else:
            raise InputError("a length is out of its range")
        position = start + size
        fragments.append(data[start:position])
        if size < FRAGMENT_BYTES and position <= len(data):
            return b"".join(fragments), position
    raise InputError("the bytes end before the structure does")
