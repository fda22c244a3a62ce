"""TCP connections that carry RMR frames, both ways, whichever side opened them."""

import asyncio
import time
from collections.abc import Callable
from typing import cast

import structlog

from jamwatch.errors import InputError
from jamwatch.oran.rmr.frames import FrameReader, Received

MAX_CONNECTIONS = 256
CONNECT_TIMEOUT_S = 3.0
_REDIAL_AFTER_S = 0.2
_WRITE_BUFFER_BYTES = 4 << 20
_COALESCED_BYTES = 128 << 10

Resolve = Callable[[str], tuple[str, int]]

log = structlog.get_logger()


class Connection(asyncio.BufferedProtocol):
    """Frames written within one turn of the event loop leave in one system call."""

    transport: asyncio.Transport

    def __init__(self, owner: "Connections") -> None:
        self.peer_src: str | None = None
        self.brought_indications = False
        self.active_s = time.time()
        self._owner = owner
        self._reader = FrameReader()
        self._unsent = bytearray()
        self._writable = asyncio.Event()
        self._writable.set()

    @property
    def is_open(self) -> bool:
        return not self.transport.is_closing()

    def write(self, frame: bytes) -> bool:
        """False if the peer has gone or is not keeping up."""
        if not (self._writable.is_set() and self.is_open):
            return False
        if not self._unsent:
            asyncio.get_running_loop().call_soon(self._flush)
        self._unsent += frame
        if len(self._unsent) >= _COALESCED_BYTES:
            self._flush()
        return True

    async def write_patiently(self, frame: bytes) -> bool:
        """False only if the peer has gone."""
        while not self.write(frame):
            if not self.is_open:
                return False
            await self._writable.wait()
        return True

    async def drain(self) -> None:
        """Wait until the kernel has everything written so far."""
        self._flush()
        if self.is_open:
            self.transport.set_write_buffer_limits(0)
            try:
                await self._writable.wait()
            finally:
                if self.is_open:
                    self.transport.set_write_buffer_limits(_WRITE_BUFFER_BYTES)

    def close(self) -> None:
        self._flush()
        self.transport.abort()

    def _flush(self) -> None:
        if self._unsent and self.is_open:
            self.transport.write(self._unsent)
            self.active_s = time.time()
        self._unsent = bytearray()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.set_write_buffer_limits(_WRITE_BUFFER_BYTES)
        self._owner.admit(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._writable.set()
        self._owner.forget(self)

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._reader.space()

    def buffer_updated(self, nbytes: int) -> None:
        self.active_s = time.time()
        self._owner.deliver(self, self._reader.advance(nbytes, self.active_s))


class Connections:
    """Every connection of one endpoint. It keeps one to each address that it sends to, made on first use."""

    def __init__(self, deliver: Callable[[Connection, Received], None], resolve: Resolve) -> None:
        self.deliver = deliver
        self.lost_senders = 0
        self._resolve = resolve
        self._servers: list[asyncio.Server] = []
        self._open: set[Connection] = set()
        self._dialled: dict[str, Connection] = {}
        self._dialling: dict[str, asyncio.Task[Connection | None]] = {}
        self._closed = False

    async def listen(self, host: str, port: int) -> int:
        try:
            server = await asyncio.get_running_loop().create_server(lambda: Connection(self), host, port)
        except OSError as error:
            raise InputError(f"cannot listen for RMR on {host}:{port}: {error.strerror}") from error
        self._servers.append(server)
        return int(server.sockets[0].getsockname()[1])

    async def to(self, address: str) -> Connection | None:
        connection = self._dialled.get(address)
        if connection and connection.is_open:
            return connection
        if address not in self._dialling:
            if self._closed or len(self._dialling) >= MAX_CONNECTIONS:
                return None
            self._dialling[address] = asyncio.create_task(self._dial(address))
        dialling = self._dialling[address]
        if not dialling.done():
            await asyncio.wait([dialling])
        return None if dialling.cancelled() else dialling.result()

    def opened_by(self, src: str) -> Connection | None:
        """A connection on which that sender's messages came."""
        return next((each for each in self._open if each.peer_src == src and each.is_open), None)

    async def drain(self) -> None:
        for connection in list(self._open):
            await connection.drain()

    async def close(self) -> None:
        self._closed = True
        for server in self._servers:
            server.close()
        for dialling in self._dialling.values():
            dialling.cancel()
        for connection in list(self._open):
            connection.close()
        await asyncio.sleep(0)  # Transports release their sockets on the loop's next turn.

    def admit(self, connection: Connection) -> None:
        if self._closed:
            connection.close()
        elif len(self._open) >= MAX_CONNECTIONS:
            # Peers that vanished without closing must not lock out the living, who reconnect on their next send.
            idlest = min(self._open, key=lambda each: each.active_s)
            log.warning("too many RMR connections; closing the idlest", limit=MAX_CONNECTIONS)
            self._open.remove(idlest)
            idlest.close()
        self._open.add(connection)

    def forget(self, connection: Connection) -> None:
        self._open.discard(connection)
        self.lost_senders += connection.brought_indications
        self._dialled = {address: each for address, each in self._dialled.items() if each is not connection}

    async def _dial(self, address: str) -> Connection | None:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT_S):
                _, connection = await loop.create_connection(lambda: Connection(self), *self._resolve(address))
        except (OSError, ValueError) as error:
            log.debug("no RMR connection", address=address, reason=str(error))
            # The failure stands for a moment, so that a stream of messages to a dead peer does not dial for each.
            loop.call_later(_REDIAL_AFTER_S, self._dialling.pop, address)
            return None
        del self._dialling[address]
        self._dialled[address] = connection
        return connection
