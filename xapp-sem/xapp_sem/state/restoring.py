"""Reads what an earlier run saved. With Redis there are two stores, and the one with the later change comes first.

A cell's records all come from one store, or a notice that was sent and deleted would come back from the other.
"""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import structlog

from jamwatch.errors import InputError
from xapp_sem.state.records import KEEP_S, Baselines, CellRecord, IncidentRecord
from xapp_sem.state.saver import Saver
from xapp_sem.state.tables import CellTable

if TYPE_CHECKING:
    from xapp_sem.state.saved import SavedState

log = structlog.get_logger()

CELLS_PER_READ = 16


class Restorer:
    """`expired` holds the cells whose baselines were too old to use."""

    def __init__(self, state: "SavedState") -> None:
        self.expired: set[str] = set()
        self._state = state
        self._with_records: set[str] = set()
        self._with_baselines: set[str] = set()
        self._ages: list[tuple[CellTable[Any], Callable[[Any], float]]] = [
            (state.incidents, lambda record: record.incident.opened_s),
            (state.outages, lambda outage: outage.since_s),
            (state.lapses, lambda lapse: lapse.since_s),
            (state.notices, lambda notice: notice.queued_ns),
            (state.subscriptions, lambda _: 0.0),
            (state.details, lambda _: 0.0),
        ]

    async def restore(self, saver: Saver, others: list[Saver], is_trusted: bool) -> None:
        """Take in the store's cells, and note what each store lacks. What a trusted store gave, no later one undoes."""
        state = self._state
        saved = {table.kind.group: await saver.archive.read(table.kind) for table, _ in self._ages}
        names = await saver.archive.names(Baselines)
        behind: dict[Saver, set[str]] = {each: set() for each in (saver, *others)}
        self._take_endings(saved[IncidentRecord.group])
        for table, age in self._ages:
            group = table.kind.group
            # What this run has changed is newer, and stays.
            new = {
                name: record
                for name, record in saved[group].items()
                if state.owns(record.cell)
                and record.cell not in self._with_records
                and name not in saver.unsaved[group]
                and name not in table
            }
            table.load(new, age)
            for each in behind:
                lacking = self._differences(table, saved[group], saver.is_copy) if each is saver else new
                if each is saver or each.is_restored:
                    each.unsaved[group].update(lacking)
                    behind[each].update(record.cell for record in lacking.values())
        cells = [cell for cell in names if state.owns(cell)]
        restored = await self._restore_cells(saver, [cell for cell in cells if cell not in self._with_baselines])
        if saver.is_copy and (moved := {*names} - {*cells}):
            await saver.archive.delete(Baselines, moved)
        # A store that is behind on a cell's records is behind on its baselines, which hold the open incident.
        for each, cells_behind in behind.items():
            each.cells.urgent |= cells_behind & {*state.detector.cell_names}
            each.wake.set()
        if is_trusted:
            self._with_baselines |= restored
            self._with_records.update(cells, (record.cell for group in saved.values() for record in group.values()))
        log.info("state restored", cells=len(restored), open_incidents=len(state.open_incidents()))

    def _take_endings(self, saved: Mapping[str, IncidentRecord]) -> None:
        """If any store says that an incident has ended, treat it as ended."""
        incidents = self._state.incidents
        for name, record in saved.items():
            if record.incident.closed_s is not None and name in incidents and incidents[name].incident.closed_s is None:
                incidents.put(name, record)

    def _differences(
        self, table: CellTable[Any], saved: Mapping[str, CellRecord], is_copy: bool
    ) -> dict[str, CellRecord]:
        """Redis also holds the other shards' records. A copy must not, as they would be stale if a cell came back."""
        ours = {name: record for name, record in saved.items() if is_copy or self._state.owns(record.cell)}
        return {name: record for name, record in {**ours, **table}.items() if ours.get(name) != table.get(name)}

    async def _restore_cells(self, saver: Saver, cells: list[str]) -> set[str]:
        archive, in_incidents, restored = saver.archive, self._state.open_incidents(), set()
        cells.sort(key=lambda cell: cell not in in_incidents)
        for first in range(0, len(cells), CELLS_PER_READ):
            for cell, saved in (await archive.read(Baselines, cells[first : first + CELLS_PER_READ])).items():
                try:
                    if saved.saved_s < time.time() - KEEP_S:
                        self.expired.add(cell)
                        await archive.delete(Baselines, [cell])
                    elif self._is_better_than_live(cell, cell in in_incidents):
                        self._state.cells.restore_cell(cell, saved.arrays())
                        restored.add(cell)
                except InputError as error:
                    archive.report_unreadable(Baselines, cell, error)
                await asyncio.sleep(0)
        return restored

    def _is_better_than_live(self, cell: str, in_incident: bool) -> bool:
        """If the store came late the cell may be running already. In mid-jam it has then learnt the jammer."""
        detector = self._state.detector
        if cell not in detector.cell_names:
            return True
        return in_incident and detector.open_incident(detector.cell_index(cell)) is None
