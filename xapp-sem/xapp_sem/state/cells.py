"""Copies the detector's cells out one at a time, so that detection never waits for more than one."""

import asyncio
from collections import deque
from collections.abc import Container
from typing import Any

from numpy.typing import NDArray

from jamwatch.sem.live import LiveDetector

# A small RIC has every cell saved each round; a large one takes several rounds, at this cost to itself and to Redis.
ROUTINE_BYTES_PER_ROUND = 4 << 20

Snapshots = dict[str, dict[str, NDArray[Any]]]


class CellCopier:
    """`urgent` holds the cells whose incident has just opened or ended."""

    def __init__(self, detector: LiveDetector) -> None:
        self.urgent: set[str] = set()
        self._detector = detector
        self._turns: deque[str] = deque()

    async def routine(self, unchanging: Container[str]) -> Snapshots:
        """The next cells in turn."""
        if not self._turns:
            self._turns.extend(self._detector.cell_names)
        snapshots: Snapshots = {}
        size_bytes = 0
        while self._turns and size_bytes < ROUTINE_BYTES_PER_ROUND:
            cell = self._turns.popleft()
            if cell not in unchanging:
                await self._copy(cell, snapshots)
                size_bytes += sum(array.nbytes for array in snapshots[cell].values())
        return snapshots

    async def add_urgent(self, snapshots: Snapshots) -> None:
        """On return no cell is urgent, so the copies agree with the incident records until the caller next waits."""
        while self.urgent:
            await self._copy(self.urgent.pop(), snapshots)

    async def _copy(self, cell: str, snapshots: Snapshots) -> None:
        snapshots[cell] = self._detector.snapshot_cell(self._detector.cell_index(cell))
        await asyncio.sleep(0)
