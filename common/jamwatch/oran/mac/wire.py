"""The bytes of MAC_STATS_V0. They are C structs as they lie in the gNB's memory, with no ASN.1 and no version.

OAI runs on x86-64 and 64-bit Arm, which are both little-endian and lay the struct out alike.

>>> records = np.zeros(2, RECORD)
>>> records["rnti"] = 0x4601, 0x4602
>>> stamp_s, records = decode_message(encode_message(17.5, records))
>>> stamp_s, records["rnti"].tolist()
(17.5, [17921, 17922])
"""

import struct

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError

FUNCTION_ID, REVISION, OID, DEFINITION = 142, 1, "0.0.0.0.0.0.0.0.1.142.0", b"MAC_STATS_V0"
HEADER = bytes(4)
# The agent ignores the action's definition. But OSC's subscription manager merges requests of equal bytes without
# comparing their functions, so an empty one could be joined to another xApp's request for FlexRIC's RLC model.
ACTION = FUNCTION_ID.to_bytes(4, "little")
LAST_RNTI = 0xFFEF
LINKS = ("dl", "ul")

# Bytes, PRBs and HARQ rounds count from the start of the UE's connection. PRBs leave out retransmissions.
_FIELDS = {
    "dl_bytes": ("<u8", 0),
    "ul_bytes": ("<u8", 8),
    "pusch_snr_db": ("<f4", 64),
    "pucch_snr_db": ("<f4", 68),
    "dl_bler": ("<f4", 72),
    "ul_bler": ("<f4", 76),
    **{f"dl_round_{index + 1}": ("<u4", 80 + 4 * index) for index in range(4)},
    "dl_errors": ("<u4", 96),
    **{f"ul_round_{index + 1}": ("<u4", 100 + 4 * index) for index in range(4)},
    "ul_errors": ("<u4", 116),
    "rnti": ("<u4", 128),
    "dl_prbs": ("<u4", 132),
    "ul_prbs": ("<u4", 136),
    "dl_retransmitted_prbs": ("<u4", 148),
    "ul_retransmitted_prbs": ("<u4", 152),
    "cqi": ("u1", 164),
    "dl_mcs": ("u1", 165),
    "ul_mcs": ("u1", 166),
    "phr_db": ("i1", 169),
}
RECORD = np.dtype(
    {
        "names": list(_FIELDS),
        "formats": [kind for kind, _ in _FIELDS.values()],
        "offsets": [offset for _, offset in _FIELDS.values()],
        "itemsize": 176,
    }
)
Records = NDArray[np.void]

_COUNT = _PERIOD_MS = struct.Struct("<I")
_STAMP_US = struct.Struct("<q")


def encode_trigger(period_ms: int) -> bytes:
    return _PERIOD_MS.pack(period_ms)


def decode_trigger(trigger: bytes) -> int:
    """The period in ms."""
    if len(trigger) != _PERIOD_MS.size:
        raise InputError(f"a MAC trigger has {_PERIOD_MS.size} bytes, not {len(trigger)}")
    return int.from_bytes(trigger, "little")


def encode_message(stamp_s: float, records: Records) -> bytes:
    # Copying a struct leaves out the bytes between its fields, which would then hold whatever was in memory.
    padded = np.zeros(len(records), RECORD)
    for name in _FIELDS:
        padded[name] = records[name]
    return _COUNT.pack(len(records)) + padded.tobytes() + _STAMP_US.pack(round(stamp_s * 1e6))


def decode_message(message: bytes) -> tuple[float, Records]:
    """The gNB's Unix time, and a record for each UE. Only the length can show that a gNB has another struct."""
    record_bytes = len(message) - _COUNT.size - _STAMP_US.size
    if record_bytes < 0:
        raise InputError(f"{len(message)} bytes are too few for a MAC message")
    [count] = _COUNT.unpack_from(message)
    if record_bytes != count * RECORD.itemsize:
        if count and record_bytes and record_bytes % count == 0:
            raise InputError(f"its MAC records have {record_bytes // count} bytes, and only {RECORD.itemsize} is known")
        raise InputError(f"{record_bytes:,} bytes cannot be the MAC records of {count:,} UEs")
    [stamp_us] = _STAMP_US.unpack_from(message, _COUNT.size + record_bytes)
    return stamp_us / 1e6, np.frombuffer(message, RECORD, count, _COUNT.size)


def list_records(message: bytes) -> list[tuple[str, dict[str, float]]]:
    """Each UE's name, with its RNTI in hex as OAI prints it, and its fields as they were sent."""
    _, records = decode_message(message)
    return [
        (f"rnti:{record['rnti']:04x}", {name: float(str(record[name])) for name in _FIELDS if name != "rnti"})
        for record in records
    ]
