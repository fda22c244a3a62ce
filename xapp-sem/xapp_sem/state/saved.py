"""Restores an xApp's state at start, and keeps the store up to date in rounds."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Any, Self

import structlog
from prometheus_client import CollectorRegistry, Gauge

from jamwatch.errors import InputError
from jamwatch.sem.live import LiveDetector
from jamwatch.service.lifecycle import background
from xapp_sem.state.archive import Archive
from xapp_sem.state.cells import CellCopier, Snapshots
from xapp_sem.state.records import Baselines, IncidentRecord, Notice, Outage, PolicyRecord, Silence, Subscription
from xapp_sem.state.settings import StateSettings
from xapp_sem.state.stores import StoreError, open_store
from xapp_sem.state.tables import CellTable, SharedTable, Table

log = structlog.get_logger()

ROUND_S = 1.0
START_WAIT_S = 10.0
FLUSH_WAIT_S = 1.0
STOP_WAIT_S = 5.0
KEEP_S = 7 * 86_400  # for deleted policies, ended silences, and cells that are gone
CELLS_PER_READ = 16


class SavedState:
    """An async context manager. `owns` picks this shard's cells; `on_policies` gets saved and shared policies.

    A failing store sets `problem` and nothing else: changes wait in memory until it is back.
    """

    def __init__(
        self,
        settings: StateSettings,
        detector: LiveDetector,
        *,
        owns: Callable[[str], bool] = lambda _: True,
        on_policies: Callable[[int, str, str | None], None] = lambda *_: None,
        registry: CollectorRegistry | None = None,
        shard_index: int = 0,
    ) -> None:
        self.detector, self.owns = detector, owns
        self.problem: str | None = None
        self.loaded = asyncio.Event()
        self._wake, self._round_ended = asyncio.Event(), asyncio.Condition()
        self.incidents = CellTable(IncidentRecord, self._wake.set)
        self.outages = CellTable(Outage, self._wake.set)
        self.notices = CellTable(Notice, self._wake.set)
        self.subscriptions = CellTable(Subscription, self._wake.set)
        self.silences = SharedTable(Silence, self._wake.set)
        self.policies = SharedTable(PolicyRecord, self._wake.set)
        self._cell_tables: list[Table[Any]] = [self.incidents, self.outages, self.notices, self.subscriptions]
        self._tables: list[Table[Any]] = [*self._cell_tables, self.silences, self.policies]
        self._on_policies = on_policies
        self._archive = Archive(open_store(settings), str(shard_index), registry) if settings.save_state else None
        self._cells = CellCopier(detector)
        self._writing = False
        self._exits = AsyncExitStack()
        saving = Gauge("jamwatch_xapp_state_saving", "0 while the state cannot be saved.", registry=registry)
        saving.set_function(lambda: self.problem is None)

    async def __aenter__(self) -> Self:
        if self._archive is None:
            self.loaded.set()
        else:
            self._exits.callback(self._archive.close)
            await self._exits.enter_async_context(background(self._keep_saving(self._archive)))
            await self._wait_for(self.loaded.is_set, START_WAIT_S)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.flush(STOP_WAIT_S)
        await self._exits.aclose()

    def put_policy(self, type_id: int, instance_id: str, payload: str | None) -> None:
        """Save and share a policy that this shard has applied. None means that it was deleted."""
        record = PolicyRecord(type_id=type_id, instance_id=instance_id, payload=payload)
        self.policies.put(f"{type_id}/{instance_id}", record)

    def save_cell_now(self, cell: str) -> None:
        self._cells.urgent.add(cell)
        self._wake.set()

    async def flush(self, timeout_s: float = FLUSH_WAIT_S) -> bool:
        """Wait until every change is in the store, and say whether it is. A failing store is not waited for."""

        def saved() -> bool:
            return not (self._writing or self._cells.urgent or any(table.unsaved for table in self._tables))

        if self._archive is None:
            for table in self._tables:
                table.unsaved.clear()
            return True
        await self._wait_for(saved, timeout_s)
        return saved()

    async def _wait_for(self, condition: Callable[[], bool], timeout_s: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout_s), self._round_ended:
                await self._round_ended.wait_for(lambda: condition() or self.problem is not None)

    async def _keep_saving(self, archive: Archive) -> None:
        routine_due_s = 0.0
        while True:
            routine = time.monotonic() >= routine_due_s
            if routine:
                routine_due_s = time.monotonic() + ROUND_S
            self._wake.clear()
            try:
                await self._round(archive, routine)
                self._note_problem(None)
            except StoreError as error:
                self._note_problem(str(error))
            except Exception as error:
                log.exception("saving the state failed")
                self._note_problem(repr(error))
            async with self._round_ended:
                self._round_ended.notify_all()
            with suppress(TimeoutError):
                async with asyncio.timeout(ROUND_S if self.problem else routine_due_s - time.monotonic()):
                    await (asyncio.Event() if self.problem else self._wake).wait()

    def _note_problem(self, problem: str | None) -> None:
        if problem and not self.problem:
            log.error("the state cannot be saved; detection goes on, and changes wait in memory", cause=problem)
        elif self.problem and not problem:
            log.info("the state is being saved again")
        self.problem = problem

    async def _round(self, archive: Archive, routine: bool) -> None:
        if routine:
            await self._take_shared(archive)
        if not self.loaded.is_set():
            await self._load(archive)
            self.loaded.set()
        if await archive.lost_writes():
            log.warning("the store has lost what was saved; saving it again")
            for table in self._cell_tables:
                table.unsaved.update(table)
            self._cells.urgent.update(self._cells_in_incidents(), {*self.outages} & {*self.detector.cell_names})
        await self._write(archive, await self._cells.routine(self.outages) if routine else {})

    async def _write(self, archive: Archive, cells: Snapshots) -> None:
        self._writing = True
        taken = []
        try:
            await self._cells.add_urgent(cells)
            for table in self._tables:
                taken.append((table, table.unsaved))
                table.unsaved = set()
            records = {(table.kind.group, name): table.get(name) for table, names in taken for name in names}
            if records or cells:
                await archive.write(records, cells)
        except BaseException:
            self._cells.urgent.update(cells)
            for table, names in taken:
                table.unsaved |= names
            raise
        finally:
            self._writing = False

    async def _take_shared(self, archive: Archive) -> None:
        oldest_s = time.time() - KEEP_S
        self.silences.merge(await archive.read(Silence))
        self.silences.remove_where(lambda silence: silence.end_s < oldest_s)
        for name, policy in self.policies.merge(await archive.read(PolicyRecord)).items():
            try:
                self._on_policies(policy.type_id, policy.instance_id, policy.payload)
            except InputError as error:
                archive.report_unreadable(PolicyRecord, name, error)
        self.policies.remove_where(lambda policy: policy.payload is None and policy.changed_ns / 1e9 < oldest_s)

    async def _load(self, archive: Archive) -> None:
        self.incidents.load(await archive.read(IncidentRecord), self.owns, lambda record: record.incident.opened_s)
        self.outages.load(await archive.read(Outage), self.owns, lambda outage: outage.since_s)
        self.notices.load(await archive.read(Notice), self.owns, lambda notice: notice.queued_ns)
        self.subscriptions.load(await archive.read(Subscription), self.owns, lambda _: 0.0)
        in_incidents = self._cells_in_incidents()
        cells = [cell for cell in await archive.names(Baselines) if self.owns(cell)]
        cells.sort(key=lambda cell: cell not in in_incidents)
        for first in range(0, len(cells), CELLS_PER_READ):
            for cell, saved in (await archive.read(Baselines, cells[first : first + CELLS_PER_READ])).items():
                try:
                    if saved.saved_s < time.time() - KEEP_S:
                        await archive.write({(Baselines.group, cell): None}, {})
                    elif self._is_better_than_live(cell, cell in in_incidents):
                        self.detector.restore_cell(cell, saved.arrays())
                except InputError as error:
                    archive.report_unreadable(Baselines, cell, error)
                await asyncio.sleep(0)
        log.info("state restored", cells=len(cells), open_incidents=len(in_incidents))

    def _is_better_than_live(self, cell: str, in_incident: bool) -> bool:
        """If the store came late the cell may be running already. In mid-jam it has then learnt the jammer."""
        if cell not in self.detector.cell_names:
            return True
        return in_incident and self.detector.open_incident(self.detector.cell_index(cell)) is None

    def _cells_in_incidents(self) -> set[str]:
        return {record.cell for record in self.incidents.values() if record.incident.closed_s is None}
