"""The live detector with each cell's policy, and everyone who listens to it.

Every method runs on the event loop and never waits, so a policy always takes effect between two reports.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import structlog
from numpy.typing import NDArray

from jamwatch.policy import Policy, Scope, choose
from jamwatch.sem.live import LiveDetector
from jamwatch.sem.live.detector import COLD_START
from jamwatch.sem.results import Decisions, Incident, Suspicion
from xapp_sem.detection.shadow import Shadow
from xapp_sem.settings import XappSettings

log = structlog.get_logger()

Floats = NDArray[np.float64]
Cells = NDArray[np.int32]
Ues = NDArray[np.int64]
BatchListener = Callable[[Floats, Cells, Ues, Floats, Decisions], None]
Decider = Callable[[Floats, Cells, Ues, Floats], NDArray[np.int8] | None]
"""Sees each batch first, and gives each report's flag; -1, or None for all, leaves it to SEM."""


class Monitor:
    """`revisions` is replaced when a policy changes, never changed in place, so that a listener can keep it."""

    def __init__(self, settings: XappSettings) -> None:
        self.detector, beside = (
            LiveDetector(
                max_ues=settings.max_ues, max_ues_per_cell=settings.max_ues_per_node, max_cells=settings.max_nodes
            )
            for _ in range(2)
        )
        self.shadow = Shadow(self.detector, beside, settings.max_nodes)
        self.decider: Decider | None = None
        self.cell_names = self.detector.cell_names
        self.revisions = np.zeros(settings.max_nodes, np.int64)
        self.policy_ids: list[str | None] = []
        self.batch_listeners: list[BatchListener] = []
        self.incident_listeners: list[Callable[[Incident], None]] = []
        self.suspicion_listeners: list[Callable[[Suspicion], None]] = [_log_suspicion]
        self.telemetry_listeners: list[Callable[[str, bool], None]] = []
        self.reports = self.flagged_reports = self.incidents_opened = self.suspect_spells = 0
        self._detectors = self.detector, beside
        self._policies: Mapping[str, Policy] = {}
        self._has_telemetry: list[bool] = []

    def cell_index(self, name: str) -> int:
        """A new cell starts with its policy, and without telemetry. Raises InputError past the limit."""
        index = self.detector.cell_index(name)
        self._set_up_if_new(index)
        return index

    def restore_cell(self, name: str, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Take a cell's saved baselines and incident. They may come late, when the cell is already running."""
        self.detector.restore_cell(name, snapshot)
        self.cell_index(name)

    def decide(self, time_s: Floats, cell: Cells, ue: Ues, values: Floats) -> None:
        shadowed = self.shadow.step(time_s, cell, ue, values)
        override = self.decider(time_s, cell, ue, values) if self.decider else None
        decisions = self.detector.step(time_s, cell, ue, values, override)
        self.reports += len(decisions)
        self.flagged_reports += int(np.count_nonzero(decisions["jammed"]))
        if shadowed:
            rows, shadow_decisions = shadowed
            self.shadow.compare(cell[rows], decisions[rows], shadow_decisions)
        for listener in self.batch_listeners:
            listener(time_s, cell, ue, values, decisions)
        self._tell_changes()

    def tick(self, now_s: float | Floats, cells: NDArray[np.int_] | None = None) -> None:
        self.detector.tick(now_s, cells)
        self._tell_changes()

    def accept_level(self, cell: int, now_s: float) -> None:
        for detector in self._detectors:
            detector.accept_level(cell, now_s)
        log.info("new level accepted", cell=self.cell_names[cell])
        self._tell_changes()

    def set_telemetry(self, cell: int, available: bool) -> None:
        if self._has_telemetry[cell] != available:
            self._has_telemetry[cell] = available
            for detector in self._detectors:
                detector.set_telemetry(cell, available)
            for listener in self.telemetry_listeners:
                listener(self.cell_names[cell], available)

    def excuse_gap(self, cells: Iterable[int] | None = None) -> None:
        """Until their next report, a silence of these cells, or of all cells, is not evidence of jamming."""
        for cell in range(len(self.cell_names)) if cells is None else cells:
            for detector in self._detectors:
                detector.note_dropped(cell)

    def shift_time(self, delta_s: float, cells: NDArray[np.int_]) -> None:
        for detector in self._detectors:
            detector.shift_time(delta_s, cells)

    def enforce(self, policies: Mapping[str, Policy], changed: Sequence[Scope]) -> None:
        self._policies = policies
        self.revisions = self.revisions.copy()
        for index, name in enumerate(self.cell_names):
            if any(scope.covers(name) for scope in changed):
                self._choose_policy(index)

    def _set_up_if_new(self, cell: int) -> None:
        if cell == len(self._has_telemetry):
            self.policy_ids.append(None)
            self._choose_policy(cell)
            self._has_telemetry.append(True)
            self.set_telemetry(cell, False)

    def _choose_policy(self, cell: int) -> None:
        name = self.cell_names[cell]
        covering = {key: policy for key, policy in self._policies.items() if policy.scope.covers(name)}
        chosen = choose(covering.values(), name)
        self.detector.set_parameters(cell, chosen.parameters if chosen else COLD_START)
        self.revisions[cell] = chosen.revision if chosen else 0
        self.policy_ids[cell] = next((key.partition("/")[2] for key, each in covering.items() if each is chosen), None)
        self.shadow.set_policy(cell, choose(covering.values(), name, shadow=True))

    def _tell_changes(self) -> None:
        for incident in self.detector.take_incidents():
            self.incidents_opened += incident.closed_s is None
            for listener in self.incident_listeners:
                listener(incident)
        for spell in self.detector.take_suspicions():
            self.suspect_spells += spell.ended_s is None
            for spell_listener in self.suspicion_listeners:
                spell_listener(spell)


def _log_suspicion(spell: Suspicion) -> None:
    about = {"cell": spell.cell, "since_s": spell.since_s, "direction": spell.direction, "reason": spell.reason}
    if spell.ended_s is None:
        log.info("cell is suspect", **about)
    else:
        log.info("cell is no longer suspect", **about, ended_s=spell.ended_s)
