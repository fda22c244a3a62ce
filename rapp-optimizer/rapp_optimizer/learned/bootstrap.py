"""A confidence interval for one method's lead over another, from reports that are not independent."""

import numpy as np

from jamwatch.logs.log import Log
from rapp_optimizer.learned.corpus import Mask

# Long enough to keep a burst with its edges, and every UE that it hit.
BLOCK_S = 120.0
DRAWS = 2000


def f1_difference_interval(logs: list[tuple[Log, Mask, Mask]], seed: int) -> tuple[float, float]:
    """95% bounds on the mean over logs of the first flags' F1 less the second's.

    Logs are drawn with replacement, and then blocks of time within each. Both methods get the same draws.
    """
    rng = np.random.default_rng(seed)
    by_log = np.array([_differences(*each, rng) for each in logs])
    drawn = by_log[rng.integers(len(logs), size=(DRAWS, len(logs))), rng.integers(DRAWS, size=(DRAWS, len(logs)))]
    low, high = np.quantile(drawn.mean(axis=1), [0.025, 0.975])
    return float(low), float(high)


def _differences(log: Log, first: Mask, second: Mask, rng: np.random.Generator) -> np.ndarray:
    _, block = np.unique((log.time_s - log.time_s.min()) // BLOCK_S, return_inverse=True)
    jammed = log.label == 1
    counts = np.column_stack(
        [np.bincount(block, rows) for flags in (first, second) for rows in (flags & jammed, flags != jammed)]
    )
    totals = np.array([counts[rng.integers(len(counts), size=len(counts))].sum(axis=0) for _ in range(DRAWS)])
    hits, errors = totals[:, 0::2], totals[:, 1::2]
    f1 = 2 * hits / np.maximum(2 * hits + errors, 1)
    return np.asarray(f1[:, 0] - f1[:, 1])
