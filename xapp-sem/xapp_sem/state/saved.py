"""Restores an xApp's state at start, and keeps its stores up to date in rounds.

The RIC's Redis keeps nothing on disk, so with Redis each shard also keeps a copy of its own part in a file.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, Protocol, Self

import structlog
from numpy.typing import NDArray
from prometheus_client import CollectorRegistry, Counter, Gauge

from jamwatch.errors import InputError
from jamwatch.sem.live import LiveDetector
from jamwatch.service.lifecycle import background
from xapp_sem.settings.state import StateSettings
from xapp_sem.state.archive import Archive
from xapp_sem.state.records import (
    KEEP_S,
    Baselines,
    Details,
    IncidentRecord,
    Lapse,
    Notice,
    Outage,
    PolicyRecord,
    Silence,
    Subscription,
)
from xapp_sem.state.restoring import Restorer
from xapp_sem.state.saver import Saver
from xapp_sem.state.stores import StoreError, open_stores
from xapp_sem.state.tables import CellTable, SharedTable, Table

log = structlog.get_logger()

ROUND_S = 1.0
COPY_ROUND_S = 5.0  # only baselines wait for it; records are copied at once
START_WAIT_S = 10.0
FLUSH_WAIT_S = 1.0
STOP_WAIT_S = 5.0


class CellRegistry(Protocol):
    """Where cells are added and restored. In an xApp it is the monitor, which gives each new cell its policy."""

    def cell_index(self, name: str) -> int: ...

    def restore_cell(self, name: str, snapshot: Mapping[str, NDArray[Any]]) -> None: ...


class SavedState:
    """An async context manager. `owns` picks this shard's cells; `on_policies` gets saved and shared policies.

    A failing store sets `problem` and nothing else: changes wait in memory until it is back. `loaded` is set once
    memory holds what the last run knew. `stores_restored` can still rise after that, when a store comes late.
    """

    def __init__(
        self,
        settings: StateSettings,
        detector: LiveDetector,
        *,
        cells: CellRegistry | None = None,
        owns: Callable[[str], bool] = lambda _: True,
        on_policies: Callable[[int, str, str | None], None] = lambda *_: None,
        registry: CollectorRegistry | None = None,
        shard_index: int = 0,
    ) -> None:
        self.detector, self.cells, self.owns = detector, cells or detector, owns
        self.loaded = asyncio.Event()
        self._started, self._round_ended, self._restoring = asyncio.Event(), asyncio.Condition(), asyncio.Lock()
        self.incidents = CellTable(IncidentRecord, self._changed)
        self.outages = CellTable(Outage, self._changed)
        self.lapses = CellTable(Lapse, self._changed)
        self.notices = CellTable(Notice, self._changed)
        self.subscriptions = CellTable(Subscription, self._changed)
        self.details = CellTable(Details, self._changed)
        self.silences = SharedTable(Silence, self._changed)
        self.policies = SharedTable(PolicyRecord, self._changed)
        self._cell_tables: list[Table[Any]] = [
            self.incidents,
            self.outages,
            self.lapses,
            self.notices,
            self.subscriptions,
            self.details,
        ]
        self._on_policies = on_policies
        self._restorer = Restorer(self)
        self.expired_cells = self._restorer.expired
        unreadable = Counter("jamwatch_xapp_state_unreadable", "Saved records left out.", registry=registry)
        tables = [*self._cell_tables, self.silences, self.policies]
        self._savers = [
            Saver(Archive(store, str(shard_index), unreadable), detector, tables, is_copy=position > 0)
            for position, store in enumerate(open_stores(settings, shard_index) if settings.save_state else ())
        ]
        self._exits = AsyncExitStack()
        saving = Gauge("jamwatch_xapp_state_saving", "0 while the state cannot be saved.", registry=registry)
        saving.set_function(lambda: self.problem is None)

    async def __aenter__(self) -> Self:
        if not self._savers:
            self.loaded.set()
            return self
        for saver in self._savers:
            self._exits.callback(saver.archive.close)
        await self._exits.enter_async_context(background(self._start(), *map(self._keep_saving, self._savers)))
        with suppress(TimeoutError):
            await asyncio.wait_for(self._started.wait(), START_WAIT_S)
        return self

    async def __aexit__(self, *_: object) -> None:
        # The incidents' records go first, in case there is no time left for every cell's latest baselines.
        if await self.flush(STOP_WAIT_S):
            for cell in {*self.detector.cell_names} - {*self.outages}:
                self.save_cell_now(cell)
            await self.flush(STOP_WAIT_S)
        await self._exits.aclose()

    @property
    def problem(self) -> str | None:
        return "; ".join(saver.problem for saver in self._savers if saver.problem) or None

    @property
    def stores_restored(self) -> int:
        return sum(saver.is_restored for saver in self._savers)

    def open_incidents(self) -> dict[str, str]:
        """Their ids, by cell."""
        return {record.cell: name for name, record in self.incidents.items() if record.incident.closed_s is None}

    async def known_cells(self) -> set[str]:
        """Those of this shard, and those that any shard has saved."""
        known = {*self.detector.cell_names, *self.outages}
        for saver in self._savers:
            with suppress(StoreError):
                known.update(await saver.archive.names(Baselines), await saver.archive.names(Outage))
        return known

    def put_policy(self, type_id: int, instance_id: str, payload: str | None) -> None:
        """Save and share a policy that this shard has applied. None means that it was deleted."""
        record = PolicyRecord(type_id=type_id, instance_id=instance_id, payload=payload)
        self.policies.put(f"{type_id}/{instance_id}", record)

    def save_cell_now(self, cell: str) -> None:
        for saver in self._savers:
            saver.cells.urgent.add(cell)
            saver.wake.set()

    async def flush(self, timeout_s: float = FLUSH_WAIT_S) -> bool:
        """Wait until every change is in every store, and say whether it is. A failing store is not waited for."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s), self._round_ended:
                await self._round_ended.wait_for(lambda: all(s.is_up_to_date or s.problem for s in self._savers))
        return all(saver.is_up_to_date for saver in self._savers)

    def _changed(self, group: str, name: str) -> None:
        for saver in self._savers:
            saver.unsaved[group].add(name)
            saver.wake.set()

    async def _start(self) -> None:
        changed_ns: dict[Saver, int] = {}
        for saver in self._savers:
            async with self._noting_problems(saver):
                changed_ns[saver] = await saver.archive.changed_ns()
        is_whole = False
        for saver in sorted(changed_ns, key=changed_ns.__getitem__, reverse=True):
            async with self._noting_problems(saver):
                is_whole |= await self._restore(saver)
        if is_whole:
            self.loaded.set()
        self._started.set()

    async def _restore(self, saver: Saver) -> bool:
        """Returns whether the store had all that the last run knew. A copy that was begun without Redis has not."""
        async with self._restoring:
            changed_ns = await saver.archive.changed_ns()
            is_whole = not saver.is_copy or changed_ns > 0
            await self._take_shared(saver)
            await self._restorer.restore(saver, [other for other in self._savers if other is not saver], is_whole)
            for table in self._cell_tables:
                table.changed_ns = max(table.changed_ns, changed_ns, 1)
            saver.is_restored = True
        return is_whole

    async def _keep_saving(self, saver: Saver) -> None:
        await self._started.wait()
        routine_due_s = 0.0
        while True:
            if saver.problem:
                await asyncio.sleep(ROUND_S)
            routine = time.monotonic() >= routine_due_s
            if routine:
                routine_due_s = time.monotonic() + (COPY_ROUND_S if saver.is_copy else ROUND_S)
            saver.wake.clear()
            async with self._noting_problems(saver):
                await self._round(saver, routine)
            if not saver.problem:
                with suppress(TimeoutError):
                    async with asyncio.timeout(routine_due_s - time.monotonic()):
                        await saver.wake.wait()

    @asynccontextmanager
    async def _noting_problems(self, saver: Saver) -> AsyncIterator[None]:
        try:
            yield
            saver.note_problem(None)
        except StoreError as error:
            saver.note_problem(str(error))
        except Exception as error:
            log.exception("saving the state failed")
            saver.note_problem(repr(error))
        async with self._round_ended:
            self._round_ended.notify_all()

    async def _round(self, saver: Saver, routine: bool) -> None:
        if not saver.is_restored:
            if await self._restore(saver):
                self.loaded.set()
        elif routine:
            await self._take_shared(saver)
        if await saver.archive.lost_writes():
            log.warning("the store has lost what was saved; saving it again")
            for table in self._cell_tables:
                saver.unsaved[table.kind.group].update(table)
            saver.cells.urgent |= {*self.open_incidents(), *self.outages} & {*self.detector.cell_names}
        await saver.write(await saver.cells.routine(self.outages) if routine else {}, self.loaded.is_set())

    async def _take_shared(self, saver: Saver) -> None:
        oldest_s = time.time() - KEEP_S
        await self._merge(saver, self.silences)
        self.silences.remove_where(lambda silence: silence.end_s < oldest_s)
        for name, policy in (await self._merge(saver, self.policies)).items():
            try:
                self._on_policies(policy.type_id, policy.instance_id, policy.payload)
            except InputError as error:
                saver.archive.report_unreadable(PolicyRecord, name, error)
        self.policies.remove_where(lambda policy: policy.payload is None and policy.changed_ns / 1e9 < oldest_s)

    async def _merge(self, saver: Saver, table: SharedTable[Any]) -> dict[str, Any]:
        """Returns the store's records that were newer than ours."""
        saved = await saver.archive.read(table.kind)
        newer = table.merge(saved)
        saver.unsaved[table.kind.group].update(table.lacking_in(saved))
        for other in self._savers:
            if newer and other is not saver:
                other.unsaved[table.kind.group].update(newer)
                other.wake.set()
        return newer
