"""Runs shadow policies on a second detector, and counts how they compare. Nothing here reaches a person."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from jamwatch.api.views import ShadowView
from jamwatch.errors import InputError
from jamwatch.policy import Policy
from jamwatch.sem.live import LiveDetector
from jamwatch.sem.results import Decisions

# The columns of a tally: twice the deciding flag, plus the shadow's.
_NEITHER, _ONLY_SHADOW, _ONLY_DECIDING, _BOTH = range(4)


class Shadow:
    """Cells have the same index here as in the deciding detector."""

    def __init__(self, deciding: LiveDetector, detector: LiveDetector, max_cells: int) -> None:
        self.detector = detector
        self.agreed = self.disagreed = 0
        self._deciding = deciding
        self._policies: dict[int, Policy] = {}
        self._runs = np.zeros(max_cells, bool)
        self._needs_copy = np.zeros(max_cells, bool)
        self._tallies = np.zeros((max_cells, 4), np.int64)
        self._incidents = np.zeros(max_cells, np.int64)

    def set_policy(self, cell: int, policy: Policy | None) -> None:
        for name in self._deciding.cell_names[len(self.detector.cell_names) :]:
            self.detector.cell_index(name)
        if policy == self._policies.get(cell):
            return
        self._runs[cell] = self._needs_copy[cell] = policy is not None
        self._tallies[cell] = self._incidents[cell] = 0
        if policy is None:
            del self._policies[cell]
        else:
            self._policies[cell] = policy
            self.detector.set_parameters(cell, policy.parameters)

    def step(
        self, time_s: NDArray[np.float64], cell: NDArray[np.int32], ue: NDArray[np.int64], values: NDArray[np.float64]
    ) -> tuple[NDArray[np.intp], Decisions] | None:
        """Decide the rows that have a shadow policy. Call it before the deciding detector has seen them."""
        if not self._policies:
            return None
        rows = np.flatnonzero(self._runs[cell])
        # A shadow starts from the cell's present baselines, as the policy would if it were deciding.
        for index in np.unique(cell[self._needs_copy[cell]]).tolist():
            with suppress(InputError):  # At the limit of UEs it learns its own, and the decision goes ahead.
                self.detector.restore_cell(self._deciding.cell_names[index], self._deciding.snapshot_cell(index))
            self._needs_copy[index] = False
        decisions = self.detector.step(time_s[rows], cell[rows], ue[rows], values[rows])
        for incident in self.detector.take_incidents():
            self._incidents[self.detector.cell_index(incident.cell)] += incident.closed_s is None
        self.detector.take_suspicions()  # Nobody is told of these, and they must not pile up.
        return rows, decisions

    def compare(self, cell: NDArray[np.int32], deciding: Decisions, shadow: Decisions) -> None:
        np.add.at(self._tallies, (cell, 2 * deciding["sem_jammed"] + shadow["jammed"]), 1)
        agreed = int(np.count_nonzero(deciding["sem_jammed"] == shadow["jammed"]))
        self.agreed += agreed
        self.disagreed += len(cell) - agreed

    def view(self, cell: int) -> ShadowView | None:
        if cell not in self._policies:
            return None
        tally = self._tallies[cell].tolist()
        return ShadowView(
            revision=self._policies[cell].revision,
            reports=sum(tally),
            agreed=tally[_NEITHER] + tally[_BOTH],
            only_shadow_flagged=tally[_ONLY_SHADOW],
            only_deciding_flagged=tally[_ONLY_DECIDING],
            incidents=int(self._incidents[cell]),
        )
