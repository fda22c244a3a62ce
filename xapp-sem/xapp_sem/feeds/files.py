"""OAI's MAC statistics, from the gNB's log as it grows, or from nrMAC_stats.log each time that it is written.

What a file held before we started is not read, since a jam that is long over must not page.
"""

import asyncio
import os
import stat
import time
from abc import abstractmethod
from contextlib import suppress

from jamwatch.feeds.address import FeedAddress
from jamwatch.feeds.oai_statistics import OaiStatistics
from xapp_sem.feeds.cells import FeedCells
from xapp_sem.feeds.feed import Feed

POLL_S = 0.05
MAX_SNAPSHOT_BYTES = 4 << 20
_PIECE_BYTES = 1 << 16
# The gNB writes a snapshot in several parts, which follow each other well within this time.
_WRITTEN_WITHIN_S = 0.01
# A log that appears, and was last written longer ago than this, was moved or mounted here.
_OLD_AFTER_S = 10.0
_COMPARED_BYTES = 1024
_SWITCHED_OFF = "the gNB has more UEs than its stats_max_ue, and has stopped logging their statistics"


class _FileFeed(Feed):
    """Files are read in a thread, since one on a network can hang."""

    def __init__(self, address: FeedAddress, shared: FeedCells) -> None:
        super().__init__(address, shared)
        self._parser = OaiStatistics()
        self._has_changed = False

    def why_unheard(self) -> str:
        return "the file is written to, but with no MAC statistics" if self._has_changed else "the file does not change"

    async def read(self) -> None:
        while True:
            try:
                has_more = await self._poll()
                self.failure = _SWITCHED_OFF if self._parser.is_switched_off else None
            except OSError as error:
                has_more, self.failure = False, f"cannot read the file: {error.strerror}"
            await asyncio.sleep(0 if has_more else POLL_S)

    @abstractmethod
    async def _poll(self) -> bool:
        """Take what is new, and say whether more may be waiting."""


class LogFeed(_FileFeed):
    """It follows the name through rotation and truncation, and also reads a pipe."""

    def __init__(self, address: FeedAddress, shared: FeedCells) -> None:
        super().__init__(address, shared)
        self._descriptor: int | None = None
        self._may_hold_the_past = True
        self._read_to, self._last_bytes = 0, b""
        with suppress(OSError):
            self._descriptor = self._open()

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)

    async def _poll(self) -> bool:
        piece = await asyncio.to_thread(self._next_piece)
        if piece:
            self._has_changed = True
            self._parser.feed(piece, time.time())
            self._take(self._parser)
        return bool(piece)

    def _open(self) -> int:
        try:
            descriptor = os.open(self.address.path, os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            # A file that we cannot open may be growing all the while.
            self._may_hold_the_past = not isinstance(error, FileNotFoundError)
            raise
        # A pipe has no past, and no place to seek to.
        with suppress(OSError):
            self._read_to = os.lseek(descriptor, self._start_of_news(descriptor), os.SEEK_SET)
            self._last_bytes = _bytes_before(descriptor, self._read_to)
        self._may_hold_the_past = False
        return descriptor

    def _start_of_news(self, descriptor: int) -> int:
        held = os.fstat(descriptor)
        # rsync puts a longer copy of the log in its place.
        if self._last_bytes and _bytes_before(descriptor, self._read_to) == self._last_bytes:
            return self._read_to
        return held.st_size if self._may_hold_the_past or held.st_mtime < time.time() - _OLD_AFTER_S else 0

    def _next_piece(self) -> bytes:
        if self._descriptor is None:
            self._descriptor = self._open()
        # The name is looked up first, so that the last lines of a file that was just renamed are still read.
        named = os.stat(self.address.path) if os.path.exists(self.address.path) else None
        with suppress(BlockingIOError):
            if piece := os.read(self._descriptor, _PIECE_BYTES):
                self._read_to += len(piece)
                self._last_bytes = (self._last_bytes + piece)[-_COMPARED_BYTES:]
                return piece
        held = os.fstat(self._descriptor)
        is_cut = stat.S_ISREG(held.st_mode) and held.st_size < self._read_to
        if is_cut or (named and not os.path.samestat(named, held)):
            self.close()
        return b""


def _bytes_before(descriptor: int, offset: int) -> bytes:
    count = min(offset, _COMPARED_BYTES)
    return os.pread(descriptor, count, offset - count)


class SnapshotFeed(_FileFeed):
    """A snapshot holds no time, so it is timed by the file's."""

    def __init__(self, address: FeedAddress, shared: FeedCells) -> None:
        super().__init__(address, shared)
        self._written_ns: int | None = None
        with suppress(OSError):
            self._written_ns = os.stat(address.path).st_mtime_ns

    async def _poll(self) -> bool:
        if snapshot := await asyncio.to_thread(self._new_snapshot):
            text, self._written_ns = snapshot
            self._has_changed = True
            if len(text) > MAX_SNAPSHOT_BYTES:
                self._parser.faults.add(f"the file is longer than the limit of {MAX_SNAPSHOT_BYTES:,} bytes")
            else:
                self._parser.snapshot(text, self._written_ns / 1e9, time.time())
            self._take(self._parser)
        return False

    def _new_snapshot(self) -> tuple[bytes, int] | None:
        path = self.address.path
        written_ns = os.stat(path).st_mtime_ns
        if written_ns == self._written_ns:
            return None
        time.sleep(_WRITTEN_WITHIN_S)
        with open(path, "rb") as file:
            text = file.read(MAX_SNAPSHOT_BYTES + 1)
        # Newer versions empty the file before they write it.
        return (text, written_ns) if text and os.stat(path).st_mtime_ns == written_ns else None
