"""Each cell's state as operators see it."""

from typing import TYPE_CHECKING

import numpy as np

from jamwatch.sem.live.status import CELL_STATES

if TYPE_CHECKING:
    from xapp_sem.service import Xapp


def cells_by_state(xapp: "Xapp") -> dict[str, int]:
    """A cell with an unverified incident counts as jammed, whatever its new baselines say."""
    detector, unverified = xapp.monitor.detector, xapp.notifier.unverified
    states = detector.summary().state.copy()
    if unverified:
        states[[name in unverified for name in detector.cell_names]] = CELL_STATES.index("jammed")
    return dict(zip(CELL_STATES, np.bincount(states, minlength=len(CELL_STATES)).tolist(), strict=True))
