"""Which model is assigned to each cell in one mode, and how its flags compare with SEM's."""

import numpy as np
from numpy.typing import NDArray

from jamwatch.policy import ModelPolicy
from xapp_sem.detection.monitor import Cells, Floats

# A tally's columns: twice one more than the model's flag, which may be SEM_DECIDES, plus SEM's flag.
_COLUMNS = {"left_to_sem": (0, 1), "agreed": (2, 5), "only_sem_flagged": (3,), "only_model_flagged": (4,)}
# The two differ at a burst's edges and on stray reports, which come to far less than this.
_STRETCH_S, _OVERRULED_SHARE, _LEAST_OVERRULED_REPORTS = 10.0, 0.25, 5
# Long enough for a scrape, and for a person to look.
_OVERRULING_SHOWN_S = 300.0


class ModelAssignments:
    def __init__(self, max_cells: int) -> None:
        self.policies: dict[int, ModelPolicy] = {}
        self.cells_of: dict[str, NDArray[np.bool_]] = {}  # by hash
        self._has_model = np.zeros(max_cells, np.bool_)
        self._tallies = np.zeros((max_cells, 6), np.int64)
        self._totals = np.zeros(6, np.int64)
        self._stretch_from_s, self._overruled_s = np.full((2, max_cells), -np.inf)
        self._tallies_before_stretch = np.zeros_like(self._tallies)

    def assign(self, cell: int, policy: ModelPolicy | None) -> None:
        """A cell's tally lasts as long as its policy."""
        if (old := self.policies.get(cell)) is policy:
            return
        self._tallies[cell], self._has_model[cell] = 0, policy is not None
        self._tallies_before_stretch[cell], self._overruled_s[cell] = 0, -np.inf
        if old:
            del self.policies[cell]
            self.cells_of[old.sha256][cell] = False
            if not self.cells_of[old.sha256].any():
                del self.cells_of[old.sha256]
        if policy:
            self.policies[cell] = policy
            self.cells_of.setdefault(policy.sha256, np.zeros_like(self._has_model))[cell] = True

    def count(self, time_s: Floats, cell: Cells, flags: NDArray[np.int8], sem_flags: NDArray[np.uint8]) -> None:
        rows = self._has_model[cell]
        column = (2 * (flags + 1) + sem_flags)[rows]
        np.add.at(self._tallies, (cell[rows], column), 1)
        self._totals += np.bincount(column, minlength=len(self._totals))
        if (ended := rows & (np.abs(time_s - self._stretch_from_s[cell]) >= _STRETCH_S)).any():
            self._end_stretches(time_s[ended], cell[ended])

    def has_overruled_sem(self, cell: int) -> bool:
        """Whether the model has lately called a stretch clean in which SEM flagged much."""
        overruled_s = self._overruled_s[cell]
        return bool(np.isfinite(overruled_s) and abs(self._stretch_from_s[cell] - overruled_s) < _OVERRULING_SHOWN_S)

    def tally(self, cell: int | None = None) -> dict[str, int]:
        """Of one cell under its present policy, or of every cell since the start."""
        counts = (self._totals if cell is None else self._tallies[cell]).tolist()
        return {name: sum(counts[column] for column in columns) for name, columns in _COLUMNS.items()}

    def _end_stretches(self, time_s: Floats, cell: Cells) -> None:
        counts = self._tallies[cell] - self._tallies_before_stretch[cell]
        only_sem = counts[:, _COLUMNS["only_sem_flagged"]].sum(axis=1)
        overruled = only_sem >= np.maximum(_OVERRULED_SHARE * counts.sum(axis=1), _LEAST_OVERRULED_REPORTS)
        self._overruled_s[cell[overruled]] = time_s[overruled]
        self._tallies_before_stretch[cell], self._stretch_from_s[cell] = self._tallies[cell], time_s
