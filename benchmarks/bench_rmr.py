"""The RMR endpoint alone: frames as the E2 termination sends them, from a loopback socket into batches."""

import asyncio
import socket
import time

from benchmarks.figures import Figure
from jamwatch.oran.rmr import Message, MessageType, RmrEndpoint, RmrSettings
from jamwatch.oran.rmr.frames import encode_frame

NODES = 1000
ROUNDS = 500


def _send(port: int, payload_bytes: int) -> None:
    messages = [Message(MessageType.RIC_INDICATION, bytes(payload_bytes), node, f"gnb_{node}") for node in range(NODES)]
    one_of_each = b"".join(encode_frame(message, trace_bytes=200) for message in messages)
    with socket.create_connection(("127.0.0.1", port)) as connection:
        for _ in range(ROUNDS):
            connection.sendall(one_of_each)


async def _rate(payload_bytes: int, *, taken: bool) -> float:
    """Indications per CPU second of the receiving thread. If nobody takes them, nearly all are shed."""
    async with RmrEndpoint(0, RmrSettings(rtg_svc="-1"), lossless=taken) as rmr:
        sending = asyncio.create_task(asyncio.to_thread(_send, rmr.port, payload_bytes))
        start_s, received = time.thread_time(), 0
        while taken and received < NODES * ROUNDS:
            received += len(await rmr.receive_indications())
        await sending
        return (received + rmr.backlog + rmr.dropped.total()) / (time.thread_time() - start_s)


def measure() -> list[Figure]:
    cases = [("200-byte indications", 200, True), ("3,000-byte indications", 3000, True), ("shedding", 200, False)]
    return [
        Figure(f"RMR endpoint, {work}", asyncio.run(_rate(size, taken=taken)), "indications a CPU second", True)
        for work, size, taken in cases
    ]
