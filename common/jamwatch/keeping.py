"""Which reports are worth keeping when not all of them fit. The xApp and the rApp follow the same rule.

Trouble is kept with a lead-in and a lead-out. Quiet time is cut into stretches, and each stretch of each cell has a
fixed rank from 0 to 1. The sample of a given share is the stretches that rank below that share, so a smaller sample is
always part of a larger one.

>>> time_s = np.arange(1000) * STRETCH_S
>>> int(in_sample(["north"], np.zeros(1000, int), time_s, share=0.1).sum())
100
"""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# The detector needs reports from before a jam to learn its baselines, and from after it to close the incident.
LEAD_IN_S = 300.0
LEAD_OUT_S = 60.0
# A lead-in, and then a quarter of an hour to tune on. Stretches begin at multiples of this in Unix time.
STRETCH_S = 1200.0
# Multiples of the golden ratio spread most evenly, so no cell goes unsampled for long and no hour is favoured.
_RANK_STEP = (5**0.5 - 1) / 2


def in_sample(
    cell_names: Sequence[str], cell: NDArray[np.integer], time_s: NDArray[np.float64], share: float
) -> NDArray[np.bool_]:
    """For each report, whether the sample of this share holds it. `cell` indexes `cell_names`."""
    first_ranks = np.array([_first_rank(name) for name in cell_names], np.float64)
    ranks = first_ranks[cell] + np.floor(time_s / STRETCH_S) * _RANK_STEP
    sampled: NDArray[np.bool_] = ranks - np.floor(ranks) < share
    return sampled


def _first_rank(cell_name: str) -> float:
    """Python's own `hash` differs from one process to the next."""
    return int.from_bytes(hashlib.blake2b(cell_name.encode(), digest_size=4).digest()) / 2**32
