"""Keeps one store up to date with the tables and the detector's cells."""

import asyncio
from collections.abc import Sequence
from typing import Any

import structlog

from jamwatch.sem.live import LiveDetector
from xapp_sem.state.archive import Archive
from xapp_sem.state.cells import CellCopier, Snapshots
from xapp_sem.state.tables import Table

log = structlog.get_logger()


class Saver:
    """`unsaved` names, by group, the records that this store has yet to get. It gets none before it `is_restored`."""

    def __init__(self, archive: Archive, detector: LiveDetector, tables: Sequence[Table[Any]], is_copy: bool) -> None:
        self.archive, self.is_copy = archive, is_copy
        self.cells = CellCopier(detector)
        self.unsaved: dict[str, set[str]] = {table.kind.group: set() for table in tables}
        self.is_restored = False
        self.problem: str | None = None
        self.wake = asyncio.Event()
        self._tables = tables
        self._writing = False

    @property
    def is_up_to_date(self) -> bool:
        return not (self._writing or self.cells.urgent or any(self.unsaved.values()))

    def note_problem(self, problem: str | None) -> None:
        if problem and not self.problem:
            log.error("the state cannot be saved; detection goes on, and changes wait", cause=problem)
        elif self.problem and not problem:
            log.info("the state is being saved again")
        self.problem = problem

    async def write(self, cells: Snapshots, is_whole: bool) -> None:
        """`is_whole` says that memory holds all that earlier runs knew, so that this store may stand in for another."""
        self._writing = True
        taken: dict[str, set[str]] = {}
        try:
            await self.cells.add_urgent(cells)
            taken, self.unsaved = self.unsaved, {group: set() for group in self.unsaved}
            records = {
                (table.kind.group, name): table.get(name) for table in self._tables for name in taken[table.kind.group]
            }
            changed_ns = max(table.changed_ns for table in self._tables) if is_whole else 0
            if records or cells:
                await self.archive.write(records, cells, changed_ns)
        except BaseException:
            self.cells.urgent.update(cells)
            for group, names in taken.items():
                self.unsaved[group] |= names
            raise
        finally:
            self._writing = False
