"""A simulated year of a fleet: when its incidents were, which were judged, and what was recorded."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

DAY_S = 86_400
YEAR_S = 365 * DAY_S
CELLS = [f"cell-{index:04}" for index in range(1000)]
INCIDENTS, VERDICTS = 100_000, 10_000
INCIDENT_S, SUSPECT_S = 40, 10
# Days at the full rate would be billions of reports, so each cell reports once in this many seconds.
RECORDED_DAYS, SPARSE_PERIOD_S = 3, 30
# The end of the recording has the full 50,000 reports a second, and just fits the limit of an export.
UES_PER_CELL, DENSE_S = 50, 200


@dataclass(frozen=True)
class History:
    """Incidents are evenly spread over the year, which ends when the dense recording begins."""

    end_s: float

    @property
    def dense_start_s(self) -> float:
        return self.end_s - DENSE_S

    @property
    def sparse_start_s(self) -> float:
        return self.dense_start_s - RECORDED_DAYS * DAY_S

    def incidents(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Each one's cell and onset."""
        onset_s = np.linspace(self.end_s - YEAR_S + 600, self.dense_start_s - 600, INCIDENTS).round()
        return np.random.default_rng(0).integers(0, len(CELLS), INCIDENTS), onset_s

    def judged(self) -> NDArray[np.intp]:
        """The incidents that have a verdict. They are all older than the recorded days."""
        older = np.count_nonzero(self.incidents()[1] < self.sparse_start_s - 600)
        return np.linspace(0, older - 1, VERDICTS).astype(np.intp)
