"""Writes E2AP PDUs as a packet capture that Wireshark opens.

The packets are made up around the PDUs: each node is an address in 127.1.0.0/16 with an SCTP association to
127.0.0.1, on the port that Wireshark takes for E2AP. The SCTP checksum is left zero, as with checksum offload.
"""

import struct
import time
from pathlib import Path
from typing import Protocol, Self

E2AP_PAYLOAD_ID = 70
E2AP_PORT = 37464

_RAW_IP, _SCTP = 101, 132
_RIC_ADDRESS, _FIRST_NODE_ADDRESS = 0x7F000001, 0x7F010001
_MOST_CHUNK_BYTES = 65_000
_FIRST_FRAGMENT, _LAST_FRAGMENT = 2, 1


class Capture(Protocol):
    def __call__(self, pdu: bytes, sent: bool = True) -> None:
        """Record a PDU that the node sent, or received."""


class PcapWriter:
    def __init__(self, path: Path) -> None:
        # Unbuffered, so that a capture is whole however the simulator ends.
        self._file = path.open("wb", buffering=0)
        self._file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, _RAW_IP))
        self._nodes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def association(self) -> Capture:
        """The capture of one more node."""
        node_address = _FIRST_NODE_ADDRESS + self._nodes
        self._nodes += 1
        chunks, pdus = [0, 0], [0, 0]

        def capture(pdu: bytes, sent: bool = True) -> None:
            source, target = (node_address, _RIC_ADDRESS) if sent else (_RIC_ADDRESS, node_address)
            for start in range(0, len(pdu), _MOST_CHUNK_BYTES):
                part = pdu[start : start + _MOST_CHUNK_BYTES]
                flags = _FIRST_FRAGMENT * (start == 0) | _LAST_FRAGMENT * (start + len(part) == len(pdu))
                numbers = chunks[sent] & 0xFFFFFFFF, pdus[sent] & 0xFFFF
                ports_and_tag = struct.pack(">HHI4x", E2AP_PORT, E2AP_PORT, 2 * node_address + sent)
                chunk = struct.pack(">xBHIxxHI", flags, 16 + len(part), *numbers, E2AP_PAYLOAD_ID)
                self._write_packet(source, target, ports_and_tag + chunk + part + bytes(-len(part) % 4))
                chunks[sent] += 1
            pdus[sent] += 1

        return capture

    def _write_packet(self, source: int, target: int, payload: bytes) -> None:
        size = 20 + len(payload)
        ip = bytearray(struct.pack(">BxH4xBBxxII", 0x45, size, 64, _SCTP, source, target))
        ip[10:12] = (-int.from_bytes(ip) % 0xFFFF).to_bytes(2)
        seconds, microseconds = divmod(time.time_ns() // 1000, 1_000_000)
        self._file.write(struct.pack("<IIII", seconds, microseconds, size, size) + ip + payload)
