"""What OAI reports of a link with no traffic: with nothing to adapt to, its MCS and BLER decay to 0."""

import numpy as np

from e2_sim.scenarios.randomness import Flags, Floats, held, last_step_where

# Measured on our OAI recordings.
MCS_DECAY_PER_S = {"dl": 1, "ul": 10}
MCS_CLIMB_PER_S = 10
BLER_KEPT_PER_S = {"dl": 0.9, "ul": 0.35}


def idle_mcs(mcs: Floats, busy: Flags, decay_per_s: int) -> Floats:
    """Let the MCS decay while the link is idle, and climb back once it is busy. A link that starts idle reads 0."""
    if (busy == busy[0]).all():
        return mcs * busy
    idle_s, busy_s = _seconds_since(busy), _seconds_since(~busy)
    # A spell starts from where the one before it ended, so each pass settles one more in a chain of short spells.
    reported = mcs * busy
    while True:
        decayed = np.maximum(held(reported * busy, busy) - decay_per_s * idle_s, 0)
        climbed = np.minimum(held(decayed, ~busy) + MCS_CLIMB_PER_S * busy_s, mcs)
        settled = np.where(busy, climbed, decayed)
        if np.array_equal(settled, reported, equal_nan=True):
            return settled
        reported = settled


def idle_bler(bler: Floats, busy: Flags, kept_per_s: float) -> Floats:
    """The gNB's BLER is a moving average, which takes in no errors while the link is idle."""
    if (busy == busy[0]).all():
        return bler * busy
    return held(bler, busy) * kept_per_s ** _seconds_since(busy)


def _seconds_since(flags: Flags) -> Floats:
    """The time since the flag was last set, which is infinite before the first."""
    last = last_step_where(flags)
    return np.where(last < 0, np.inf, np.arange(len(flags))[:, None] - last).astype(np.float32)
