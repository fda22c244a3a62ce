"""The background work that keeps events current. It has two steps, so that reading reports never delays grouping."""

import threading
import time
from collections.abc import Callable

from jamwatch.api.on_call import positions_of
from rapp_optimizer.events.collector import SpellCollector
from rapp_optimizer.events.grouper import SpellGrouper
from rapp_optimizer.events.measurer import SpellMeasurer
from rapp_optimizer.fleet.directory import CellDirectory
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.store.database import Database

# However much there is to do, grouping and measuring each take a quarter of a core at most.
_REST_PER_CPU_S = 3


class EventTracker:
    def __init__(self, database: Database, archive: Archive, directory: CellDirectory) -> None:
        self._collector = SpellCollector(database, archive)
        self._grouper = SpellGrouper(database, lambda: positions_of(directory.all()))
        self._measurer = SpellMeasurer(database, archive)
        self._forming, self._measuring = threading.Lock(), threading.Lock()
        self._rest_until_s: dict[Callable[[], object], float] = {}

    def form(self) -> None:
        with self._forming:
            self._collector.collect()
            self._unless_resting(self._grouper.group_changed)

    def measure(self) -> None:
        with self._measuring:
            self._unless_resting(self._measurer.measure_due)

    def catch_up(self) -> None:
        """Do all that there is to do, without rest."""
        with self._forming, self._measuring:
            while self._collector.collect() + self._measurer.measure_due(waiting=False) + self._grouper.group_changed():
                pass

    def _unless_resting(self, work: Callable[[], object]) -> None:
        if time.monotonic() >= self._rest_until_s.get(work, 0):
            began_s = time.thread_time()
            try:
                work()
            finally:
                self._rest_until_s[work] = time.monotonic() + _REST_PER_CPU_S * (time.thread_time() - began_s)
