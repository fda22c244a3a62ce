"""Which model sits on each cell in one mode, and how its flags compare with SEM's."""

import numpy as np
from numpy.typing import NDArray

from jamwatch.policy import ModelPolicy
from xapp_sem.detection.monitor import Cells

# A tally's columns: twice one more than the model's flag, which may be SEM_DECIDES, plus SEM's flag.
_COLUMNS = {"left_to_sem": (0, 1), "agreed": (2, 5), "only_sem_flagged": (3,), "only_model_flagged": (4,)}


class Seats:
    def __init__(self, max_cells: int) -> None:
        self.policies: dict[int, ModelPolicy] = {}
        self.cells_of: dict[str, NDArray[np.bool_]] = {}  # by hash
        self._taken = np.zeros(max_cells, np.bool_)
        self._tallies = np.zeros((max_cells, 6), np.int64)
        self._totals = np.zeros(6, np.int64)

    def seat(self, cell: int, policy: ModelPolicy | None) -> None:
        """A cell's tally lasts as long as its policy."""
        if (old := self.policies.get(cell)) is policy:
            return
        self._tallies[cell], self._taken[cell] = 0, policy is not None
        if old:
            del self.policies[cell]
            self.cells_of[old.sha256][cell] = False
            if not self.cells_of[old.sha256].any():
                del self.cells_of[old.sha256]
        if policy:
            self.policies[cell] = policy
            self.cells_of.setdefault(policy.sha256, np.zeros_like(self._taken))[cell] = True

    def count(self, cell: Cells, flags: NDArray[np.int8], sem_flags: NDArray[np.uint8]) -> None:
        rows = self._taken[cell]
        column = (2 * (flags + 1) + sem_flags)[rows]
        np.add.at(self._tallies, (cell[rows], column), 1)
        self._totals += np.bincount(column, minlength=len(self._totals))

    def tally(self, cell: int | None = None) -> dict[str, int]:
        """Of one cell under its present policy, or of every cell since the start."""
        counts = (self._totals if cell is None else self._tallies[cell]).tolist()
        return {name: sum(counts[column] for column in columns) for name, columns in _COLUMNS.items()}
