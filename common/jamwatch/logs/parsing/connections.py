"""Work along each UE's own rows: rates from running totals, and thinning reports that come too fast."""

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.log import Log

# FlexRIC's xApps ask for a report every 1 to 10 ms, in which most UEs are not scheduled at all.
SHORTEST_PERIOD_S = 0.09


def by_connection(log: Log, longest_gap_s: float = np.inf) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The rows by UE and then time, and for each whether it continues the connection of the one before."""
    order = np.lexsort((log.time_s, log.ue, log.cell))
    is_same_ue = (np.diff(log.cell[order]) == 0) & (np.diff(log.ue[order]) == 0)
    return order, np.concatenate([[False], is_same_ue & (np.diff(log.time_s[order]) <= longest_gap_s)])


def per_second(log: Log, totals: NDArray[np.float64]) -> NDArray[np.float64]:
    """NaN in a UE's first row, and where its total started again."""
    order, continues = by_connection(log)
    rates = np.empty(len(log))
    with np.errstate(all="ignore"):
        gain, elapsed_s = np.diff(totals[order], prepend=np.nan), np.diff(log.time_s[order], prepend=np.nan)
        rates[order] = np.where(continues & (gain >= 0) & (elapsed_s > 0), gain / elapsed_s, np.nan)
    return rates


def one_row_a_second(log: Log) -> NDArray[np.intp] | None:
    """Each UE's first row in each second, or None if the reports are far enough apart as they are."""
    order, continues = by_connection(log)
    steps_s = np.diff(log.time_s[order], prepend=np.nan)[continues]
    if not len(steps_s) or np.median(steps_s) >= SHORTEST_PERIOD_S:
        return None
    return np.sort(order[~continues | (np.diff(np.floor(log.time_s[order]), prepend=np.nan) != 0)])
