"""Which source is heard for each cell. Two that cover one cell would count each UE twice, so only one is heard."""

from collections import defaultdict

import numpy as np

from xapp_sem.detection.monitor import Monitor
from xapp_sem.detection.source import Rank


class Coverage:
    """`active_sources` has a rank by cell. `shared` holds the cells that several sources have offered to cover."""

    def __init__(self, monitor: Monitor, max_cells: int) -> None:
        self.active_sources = np.full(max_cells, Rank.RIC, np.int8)
        self.shared: set[int] = set()
        self._monitor = monitor
        self._offers: defaultdict[int, dict[Rank, bool]] = defaultdict(dict)

    def has_telemetry(self, source: Rank, cell: int) -> bool:
        return self._offers[cell].get(source, False)

    def set_telemetry(self, source: Rank, cell: int, available: bool) -> None:
        offers = self._offers[cell]
        if not offers:
            self.active_sources[cell] = source
        offers[source] = available
        if len(offers) > 1:
            self.shared.add(cell)
            self._choose_source(cell)
            available = offers[Rank(int(self.active_sources[cell]))]
        self._monitor.set_telemetry(cell, available)

    def _choose_source(self, cell: int) -> None:
        """Never switch during an incident: a new source has other UE ids, and would learn the jammer as normal."""
        best = max((source for source, available in self._offers[cell].items() if available), default=None)
        if best is not None and best != self.active_sources[cell] and not self._monitor.detector.open_incident(cell):
            self.active_sources[cell] = best
            self._monitor.excuse_gap([cell])
