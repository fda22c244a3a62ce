"""The ways in which a gNB gives its metrics out. Each is a context in which reports can be sent."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from websockets.asyncio.server import ServerConnection, broadcast, serve
from websockets.exceptions import ConnectionClosed

from e2_sim.feeds import oai, srsran
from e2_sim.feeds.rows import Row

Send = Callable[[float, int, list[tuple[int, Row]]], Awaitable[None]]
"""Takes a report's time, its cell's PCI, and each UE's RNTI and row."""


@asynccontextmanager
async def udp(host: str, port: int) -> AsyncIterator[Send]:
    """Like srsRAN, it sends whether or not anyone listens."""
    loop = asyncio.get_running_loop()
    found = await loop.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
    # A name such as localhost has an address of each family, and listeners usually take the IPv4 one.
    family, kind, _, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    with socket.socket(family, kind) as sender:
        sender.setblocking(False)

        async def send(time_s: float, pci: int, ues: list[tuple[int, Row]]) -> None:
            for datagram in srsran.datagrams(time_s, pci, ues):
                await loop.sock_sendto(sender, datagram, address)

        yield send


@asynccontextmanager
async def websocket(host: str, port: int, subscribed: asyncio.Event, lossless: bool) -> AsyncIterator[Send]:
    """`subscribed` is set while any client is. If it is `lossless`, a slow client holds the reports back."""
    subscribers: set[ServerConnection] = set()

    def note(client: ServerConnection, is_subscribed: bool) -> None:
        (subscribers.add if is_subscribed else subscribers.discard)(client)
        (subscribed.set if subscribers else subscribed.clear)()

    async def obey(client: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            async for request in client:
                command, reply = srsran.answer(request)
                await client.send(reply)
                if command:
                    note(client, command == srsran.SUBSCRIBE)
        note(client, False)

    async def send(time_s: float, pci: int, ues: list[tuple[int, Row]]) -> None:
        message = srsran.message(time_s, pci, ues)
        if not lossless:
            broadcast(subscribers, message)
            return
        for client in list(subscribers):
            with suppress(ConnectionClosed):
                await client.send(message)

    async with serve(obey, host, port, compression=None):
        yield send


@asynccontextmanager
async def oai_file(path: Path, is_snapshot: bool) -> AsyncIterator[Send]:
    """The log grows at its end. A snapshot is written over the last without truncating, so stale lines can trail."""
    statistics = oai.Statistics()
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | (os.O_TRUNC if is_snapshot else os.O_APPEND), 0o666)

    async def send(time_s: float, pci: int, ues: list[tuple[int, Row]]) -> None:
        if is_snapshot:
            os.pwrite(descriptor, statistics.snapshot(time_s, ues).encode(), 0)
        else:
            os.write(descriptor, statistics.log_entry(time_s, ues).encode())

    try:
        yield send
    finally:
        os.close(descriptor)
