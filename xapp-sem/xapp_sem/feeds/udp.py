"""srsRAN's JSON metrics up to release 25.04, which each gNB pushes to us in datagrams."""

import asyncio
import socket
import sys
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace

from jamwatch.errors import InputError
from jamwatch.feeds.address import FeedAddress
from jamwatch.feeds.srsran_json import SrsranJson
from xapp_sem.feeds.cells import FeedCells
from xapp_sem.feeds.feed import Feed

MAX_WAITING_BYTES = 32 << 20
_OVERHEAD_BYTES = 1024
_LARGEST_DATAGRAM_BYTES = 65_535
# gNBs report on the same second, so the buffer has to hold a report from each. The system may grant less.
_BUFFER_BYTES = 32 << 20
_DATAGRAMS_PER_TURN = 16
# Linux then says with each datagram how many it has dropped so far. Python has no name for the option.
_SO_RXQ_OVFL = 40


class UdpFeed(Feed):
    """Each sending host is a gNB, unless the feed has a name: then they are all that one, whose address may change."""

    def __init__(self, address: FeedAddress, shared: FeedCells) -> None:
        self._socket = _listener(address)
        super().__init__(replace(address, port=self._socket.getsockname()[1]), shared)
        self._parsers: dict[str, SrsranJson] = {}
        self._waiting: deque[tuple[bytes, str, float]] = deque()  # each with its host and its arrival
        self._waiting_bytes = 0

    def close(self) -> None:
        self._socket.close()

    def why_unheard(self) -> str:
        return "datagrams come, but none holds the scheduler's metrics" if self._parsers else "no datagram has come"

    async def read(self) -> None:
        loop, is_readable = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._socket, is_readable.set)
        try:
            while True:
                await is_readable.wait()
                for _ in range(_DATAGRAMS_PER_TURN):
                    self._empty_the_socket()
                    if not self._waiting:
                        is_readable.clear()
                        break
                    self._parse_next()
                await asyncio.sleep(0)
        finally:
            loop.remove_reader(self._socket)

    def _empty_the_socket(self) -> None:
        """Its buffer holds only a few dozen reports by default, and reading one is far quicker than parsing it."""
        with suppress(BlockingIOError):
            while self._waiting_bytes < MAX_WAITING_BYTES:
                data, notes, _, (host, *_) = self._socket.recvmsg(_LARGEST_DATAGRAM_BYTES, socket.CMSG_SPACE(4))
                self._waiting.append((data, host, time.time()))
                self._waiting_bytes += len(data) + _OVERHEAD_BYTES
                for _, _, count in notes:
                    self._note_shed((int.from_bytes(count, sys.byteorder) - self.shed) % 2**32)

    def _parse_next(self) -> None:
        data, host, arrival_s = self._waiting.popleft()
        self._waiting_bytes -= len(data) + _OVERHEAD_BYTES
        sender = "" if self.address.name else host
        if sender not in self._parsers:
            if len(self._parsers) >= self._shared.max_cells:
                return self._shared.note_past_limit()
            self._parsers[sender] = SrsranJson()
        self._parsers[sender].message(data, arrival_s)
        self._take(self._parsers[sender], sender)

    def _note_shed(self, messages: int) -> None:
        if messages:
            self.shed += messages
            self._shared.batch.note_shed(messages)


def _listener(address: FeedAddress) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in address.host else socket.AF_INET, socket.SOCK_DGRAM)
    try:
        listener.bind((address.host, address.port))
    except OSError as error:
        listener.close()
        remedy = "the gNB sends to us, so give this machine's address and a free port"
        raise InputError(f"cannot listen on {address}: {error.strerror}; {remedy}") from error
    listener.setblocking(False)
    with suppress(OSError):
        if sys.platform == "linux":
            listener.setsockopt(socket.SOL_SOCKET, _SO_RXQ_OVFL, 1)
    with suppress(OSError):
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
    return listener
