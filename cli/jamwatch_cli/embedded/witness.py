"""Keeps what an embedded xApp decides."""

import asyncio
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from jamwatch.sem.results import DECISION, Decisions, Incident, Suspicion
from xapp_sem.service import Xapp

# The wait for one more report, once it has been sent. Only a fault makes it run out.
_STALLED_S = 60


class Witness:
    """Has the first `capacity` reports that the xApp decides from now on, in the order of their arrival."""

    def __init__(self, xapp: Xapp, capacity: int, on_progress: Callable[[int], object] | None = None) -> None:
        self.rows = 0
        self.time_s, self.ue = np.empty(capacity), np.empty(capacity, np.int64)
        self.decisions: Decisions = np.zeros(capacity, DECISION)
        self.incidents: list[Incident] = []
        self.suspicions: list[Suspicion] = []
        self._on_progress, self._grew = on_progress, asyncio.Event()
        xapp.monitor.batch_listeners.append(self._keep)
        xapp.monitor.incident_listeners.append(self.incidents.append)
        xapp.monitor.suspicion_listeners.append(self.suspicions.append)

    async def reach(self, rows: int) -> None:
        """Wait until this many reports are decided."""
        while (before := self.rows) < rows:
            self._grew.clear()
            try:
                await asyncio.wait_for(self._grew.wait(), _STALLED_S)
            except TimeoutError:
                if self.rows == before:
                    raise ConnectionError(f"the xApp decided only {before:,} of {rows:,} reports") from None

    def _keep(
        self, time_s: NDArray[np.float64], cell: object, ue: NDArray[np.int64], values: object, decisions: Decisions
    ) -> None:
        for kept, new in (self.time_s, time_s), (self.ue, ue), (self.decisions, decisions):
            room = kept[self.rows : self.rows + len(new)]
            room[:] = new[: len(room)]
        self.rows += len(decisions)
        self._grew.set()
        if self._on_progress:
            self._on_progress(self.rows)
