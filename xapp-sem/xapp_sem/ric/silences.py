"""Finds silences that the E2 termination causes, although the platform lists the node as connected."""

import numpy as np
from numpy.typing import NDArray

from jamwatch.api.views import SilenceCause
from jamwatch.sem.live.rounds import OVERDUE_PERIODS

# Under a limit of 8 KiB, this leaves room for four more UEs with the names that are asked for by default.
NEAR_LIMIT_SHARE = 0.8

EXPLANATIONS: dict[SilenceCause, str] = {
    "indication_size": "it fell silent with reports near the E2 termination's size limit, which probably drops them",
    "all_nodes": "every node fell silent at once, so the E2 termination has probably stalled",
    "termination": "its E2 termination has stopped answering health checks",
}


def is_near_limit(indication_bytes: int, limit_bytes: int) -> bool:
    """An indication above the limit shows that this termination has another."""
    return NEAR_LIMIT_SHARE * limit_bytes <= indication_bytes <= limit_bytes


def silence_causes(
    silent: list[int],
    heard_s: NDArray[np.float64],
    period_s: NDArray[np.float64],
    indication_bytes: NDArray[np.int64],
    limit_bytes: int,
) -> dict[int, SilenceCause]:
    """Which of the silent cells have lost their telemetry, and why.

    The arrays are by cell. `indication_bytes` is the size of the last one, or 0 if the present subscription gave none.
    """
    has_reported = indication_bytes > 0
    # Nodes report out of step, so those that stop together were last heard up to a period apart.
    stopped_last = has_reported & (heard_s >= heard_s[has_reported].max(initial=-np.inf) - OVERDUE_PERIODS * period_s)
    is_shared = np.count_nonzero(stopped_last) > 1
    causes: dict[int, SilenceCause] = {}
    for cell in silent:
        if is_shared and stopped_last[cell]:
            causes[cell] = "all_nodes"
        elif is_near_limit(int(indication_bytes[cell]), limit_bytes):
            causes[cell] = "indication_size"
    return causes
