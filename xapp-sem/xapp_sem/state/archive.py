"""Records in and out of a store. The waiting, packing and compressing happen on a thread of their own."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import structlog
from prometheus_client import Counter

from jamwatch.errors import InputError
from xapp_sem.state.cells import Snapshots
from xapp_sem.state.records import Baselines, Record
from xapp_sem.state.stores import Store

log = structlog.get_logger()

WRITER_GROUP = "writer"
CHANGED_GROUP = "changed"

Kind = TypeVar("Kind", bound=Record)
Result = TypeVar("Result")


class Archive:
    """Each coroutine may raise StoreError. A record that cannot be read is reported once, and costs only itself."""

    def __init__(self, store: Store, writer: str, unreadable: Counter) -> None:
        self._store, self._writer = store, writer
        self._written_ns = 0
        self._thread = ThreadPoolExecutor(1, "state")
        self._reported: set[tuple[str, str]] = set()
        self._unreadable = unreadable

    async def names(self, kind: type[Record]) -> list[str]:
        return sorted(await self._off_loop(lambda: self._store.names(kind.group)))

    async def read(self, kind: type[Kind], names: Sequence[str] | None = None) -> dict[str, Kind]:
        """The named records, or all of the kind."""

        def read() -> dict[str, Kind]:
            records = {}
            listed = self._store.names(kind.group) if names is None else names
            for name, stored in self._store.read(kind.group, listed).items():
                try:
                    records[name] = kind.decode(stored)
                except InputError as error:
                    self.report_unreadable(kind, name, error)
            return records

        return await self._off_loop(read)

    async def write(self, records: Mapping[tuple[str, str], Record | None], cells: Snapshots, changed_ns: int) -> None:
        """One transaction, so that an incident and the cell that holds it never disagree."""

        def write() -> None:
            now_ns = max(time.time_ns(), self._written_ns + 1)
            changes = {key: record.encode() if record else None for key, record in records.items()}
            for cell, arrays in cells.items():
                changes[Baselines.group, cell] = Baselines.of(cell, now_ns / 1e9, arrays).encode()
            changes[CHANGED_GROUP, self._writer] = self._stamp(changed_ns)
            self._store.write({**changes, (WRITER_GROUP, self._writer): self._stamp(now_ns)})
            self._written_ns = now_ns

        await self._off_loop(write)

    async def delete(self, kind: type[Record], names: Iterable[str]) -> None:
        await self._off_loop(lambda: self._store.write({(kind.group, name): None for name in names}))

    async def changed_ns(self) -> int:
        """When the last change that this store got from this shard was made, or 0."""
        stamps = await self._off_loop(lambda: self._store.read(CHANGED_GROUP, [self._writer]))
        stamp = stamps.get(self._writer, b"")
        return int(stamp) if stamp.isdigit() and len(stamp) == len(self._stamp(0)) else 0

    async def lost_writes(self) -> bool:
        """Whether the store has forgotten our last write, as the RIC's Redis does when it restarts or fails over."""
        stamps = await self._off_loop(lambda: self._store.read(WRITER_GROUP, [self._writer]))
        return self._written_ns > 0 and stamps.get(self._writer, b"") < self._stamp(self._written_ns)

    def report_unreadable(self, kind: type[Record], name: str, error: InputError) -> None:
        if (kind.group, name) not in self._reported:
            self._reported.add((kind.group, name))
            self._unreadable.inc()
            log.error("a saved record is left out; the rest is used", record=f"{kind.group}:{name}", cause=str(error))

    def close(self) -> None:
        self._thread.submit(self._store.close)
        self._thread.shutdown(wait=False)

    async def _off_loop(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    @staticmethod
    def _stamp(time_ns: int) -> bytes:
        """Text that sorts as the times do."""
        return b"%020d" % time_ns
