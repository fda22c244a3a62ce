"""What every source takes for a silence, and for a step of a node's clock."""

from typing import TypeVar, cast

import numpy as np

from jamwatch.sem.live.rounds import LEAST_SILENCE_S, SILENT_PERIODS
from xapp_sem.detection.monitor import Floats

_STEP_BACK_S, _STEP_AHEAD_S = 2.0, 5.0

Seconds = TypeVar("Seconds", float, Floats)


def silence_s(period_s: Seconds) -> Seconds:
    """The time without reports after which the detector takes a cell for silent."""
    return cast(Seconds, np.maximum(LEAST_SILENCE_S, SILENT_PERIODS * period_s))


def is_clock_step(advance_s: float, most_expected_s: float) -> bool:
    """Whether a time stamp is too far behind the one before it, or further ahead than the wait for it explains."""
    return not -_STEP_BACK_S <= advance_s <= most_expected_s + _STEP_AHEAD_S
