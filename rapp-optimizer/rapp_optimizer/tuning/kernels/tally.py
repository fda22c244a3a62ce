"""Counts what one candidate got right and wrong, per part of a log, as `logs.metrics` would for the whole."""

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import kernel
from rapp_optimizer.tuning.kernels.codes import (
    BURSTS_CAUGHT,
    CLEAN,
    FALSE_ALARMS,
    FALSE_FLAGS,
    FALSE_INCIDENTS,
    HITS,
    JAMMED,
    NEAR_BURST,
)

# An incident's standing, until it is charged to a part as false.
_UNJUDGED, _REAL = -1, -2


@kernel
def tally(
    jammed: NDArray[np.uint8],
    incident_opened_s: NDArray[np.float64],
    cell: NDArray[np.int32],
    truth: NDArray[np.uint8],
    burst: NDArray[np.int32],
    part: NDArray[np.int32],
    cell_count: int,
    burst_count: int,
    counts: NDArray[np.int32],
) -> None:
    """Add to `counts[part, column]`. Rows are in time order."""
    incident = np.full(cell_count, np.nan)
    charged_to = np.full(cell_count, _UNJUDGED, np.int32)
    caught = np.zeros(burst_count, np.bool_)
    for row in range(len(jammed)):
        flagged, opened_s = jammed[row] != 0, incident_opened_s[row]
        if not flagged and np.isnan(opened_s):
            continue
        known, here = truth[row], part[row]
        counts[here, HITS] += flagged and known & JAMMED != 0
        counts[here, FALSE_FLAGS] += flagged and known & CLEAN != 0
        counts[here, FALSE_ALARMS] += known == CLEAN
        if np.isnan(opened_s):
            continue

        own = cell[row]
        if incident[own] != opened_s:
            incident[own], charged_to[own] = opened_s, _UNJUDGED
        if known & NEAR_BURST:
            if charged_to[own] >= 0:
                counts[charged_to[own], FALSE_INCIDENTS] -= 1
            charged_to[own] = _REAL
        elif known == CLEAN and charged_to[own] == _UNJUDGED:
            charged_to[own] = here
            counts[here, FALSE_INCIDENTS] += 1
        if known & JAMMED and not caught[burst[row]]:
            caught[burst[row]] = True
            counts[here, BURSTS_CAUGHT] += 1
