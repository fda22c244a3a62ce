"""Follows how many of a cell's recent reports are outside a model's training data."""

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import kernel

REMEMBERED_REPORTS = 50
_LEAST_REPORTS = 5
_FALL_BACK_SHARE, _RESUME_SHARE = 0.5, 0.25


@kernel
def follow(
    cell: NDArray[np.int32],
    counted: NDArray[np.bool_],
    faults: NDArray[np.bool_],
    reports: NDArray[np.int64],
    shares: NDArray[np.float64],
    fallen_back: NDArray[np.bool_],
    row_fallen_back: NDArray[np.bool_],
) -> None:
    """`shares` has a column for each kind of fault, and a last one for any."""
    kinds = faults.shape[1]
    for row, index in enumerate(cell):
        if counted[row]:
            reports[index] = min(reports[index] + 1, REMEMBERED_REPORTS)
            any_fault = False
            for kind in range(kinds):
                shares[index, kind] += (faults[row, kind] - shares[index, kind]) / reports[index]
                any_fault |= faults[row, kind]
            shares[index, kinds] += (any_fault - shares[index, kinds]) / reports[index]
            limit = _RESUME_SHARE if fallen_back[index] else _FALL_BACK_SHARE
            fallen_back[index] = reports[index] >= _LEAST_REPORTS and shares[index, kinds] > limit
        row_fallen_back[row] = fallen_back[index]
