"""The noise rise at cells that noticed nothing, once an event has told when its jammer was on.

A detector needs some 5 dB to be sure of a jammer. With the times known, a rise of 1 dB can be measured, and each such
cell narrows the region. Each minute's mean noise is fitted by least squares:

    ul_rsrp - ul_snr = the cell's usual noise + rise x the share of the minute for which the jammer was on

The residuals give the rise's standard error, so a cell whose noise swings by itself claims little.
"""

import math

import numpy as np

from jamwatch.events.event import Event
from jamwatch.events.losses import Floats, Indices
from jamwatch.events.minutes import CellMinutes, on_shares
from jamwatch.location.estimate import LEAST_SITES
from jamwatch.location.readings import LEAST_RISE_DB, Bound
from jamwatch.summaries import MINUTE_S

# The minutes that are fitted begin this long before the event, and end at most this long after its start.
_LEAD_IN_S, _LONGEST_S = 600.0, 600.0
# A rise is measured if it is over this many standard errors. Otherwise it is at most that.
_STANDARD_ERRORS = 3.0
# A few minutes can fit well by chance, so their scatter is taken to be at least this.
_LEAST_SCATTER_DB = 0.1
_LEAST_MINUTES = 3


def faint_rises(event: Event, minutes: CellMinutes) -> dict[str, tuple[float, Bound]]:
    """For each cell with enough minutes. A source that moves has no steady rise to find.

    Among hundreds of cells a few will rise by chance, which must not give a region to an event of too few cells.
    """
    if event.signature.is_moving or len(event.cells) < LEAST_SITES:
        return {}
    table = minutes.table(fitted := fitted_minutes(event))
    row, column = np.nonzero(~np.isnan(table.noise_db))
    rows, cell = np.unique(row, return_inverse=True)
    rises_db, limits_db = _fit(cell, on_shares(event, fitted)[column], table.noise_db[row, column])
    return {
        table.cells[each]: (rise_db, "measured") if rise_db > limit_db else (limit_db, "at_most")
        for each, rise_db, limit_db in zip(rows.tolist(), rises_db.tolist(), limits_db.tolist(), strict=True)
        if limit_db < math.inf
    }


def fitted_minutes(event: Event) -> range:
    """They end soon after the event, so that later reports do not change its region."""
    end_s = min(event.last_on_s + 2 * MINUTE_S, event.start_s + _LONGEST_S)
    return range(int((event.start_s - _LEAD_IN_S) // MINUTE_S), int(end_s // MINUTE_S))


def _fit(cell: Indices, on_share: Floats, noise_db: Floats) -> tuple[Floats, Floats]:
    """Each cell's rise, and the least that could be told from chance. With too few minutes, that is infinite."""
    count = np.bincount(cell)
    on_share, noise_db = (each - (np.bincount(cell, each) / count)[cell] for each in (on_share, noise_db))
    contrast = np.maximum(np.bincount(cell, on_share**2), 1e-9)
    rise_db = np.bincount(cell, on_share * noise_db) / contrast
    variance = np.bincount(cell, (noise_db - rise_db[cell] * on_share) ** 2) / np.maximum(count - 2, 1)
    error_db = np.sqrt(np.maximum(variance, _LEAST_SCATTER_DB**2) / contrast)
    return rise_db, np.where(count >= _LEAST_MINUTES, np.maximum(_STANDARD_ERRORS * error_db, LEAST_RISE_DB), np.inf)
