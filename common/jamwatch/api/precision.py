"""How exactly reports and decisions are recorded."""

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.channels import CHANNELS, Role
from jamwatch.sem.results import Decisions

# By channel. Some gNBs compute a value to far more digits than they measure, and those would fill most of a recording.
DECIMAL_PLACES = tuple(5 if channel.role == Role.ERRORS else 3 for channel in CHANNELS)


def rounded_evidence(decisions: Decisions) -> dict[str, NDArray[np.float32]]:
    """The score is rounded upwards, so that one above 1, at which the detector fires, stays above 1."""
    score = decisions["score"]
    nearest = score.round(1)
    return {"vote": decisions["vote"].round(3), "score": np.where(nearest < score, nearest + 0.1, nearest).round(1)}
