"""The noise rise at cells that noticed nothing, once an event has told when its jammer was on.

A detector needs some 5 dB to be sure of a jammer. With the times known, a rise of 1 dB can be measured, and each such
cell narrows the region. Each minute's mean noise is fitted by least squares:

    ul_rsrp - ul_snr = the cell's usual noise + rise x the share of the minute for which the jammer was on

The residuals give the rise's standard error, so a cell whose noise swings by itself claims little.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from jamwatch.events.event import Event
from jamwatch.events.losses import Floats, Indices
from jamwatch.location.estimate import LEAST_SITES
from jamwatch.location.readings import LEAST_RISE_DB, Bound
from jamwatch.summaries import MINUTE_S, Summaries

# The minutes that are fitted begin this long before the event, and end at most this long after its start.
_LEAD_IN_S, _LONGEST_S = 600.0, 600.0
# A rise is measured if it is over this many standard errors. Otherwise it is at most that.
_STANDARD_ERRORS = 3.0
# A few minutes can fit well by chance, so their scatter is taken to be at least this.
_LEAST_SCATTER_DB = 0.1
_LEAST_MINUTES = 3
# A ramp that is within this of its top has reached it, but for fading.
_FADING_DB = 2.0


class NoiseMinutes:
    """Cells' mean uplink noise in each minute. Only cells that report their received power have any."""

    def __init__(self) -> None:
        self._cell_names: Sequence[str] = []
        # For each minute, parts with rows of a cell's number, its mean noise and the weight of that mean.
        self._parts: defaultdict[int, list[NDArray[np.float32]]] = defaultdict(list)

    def add(self, minutes: Summaries) -> None:
        """A cell keeps its number from call to call, and a minute may come in several parts."""
        self._cell_names = minutes.cell_names
        noise_db = minutes.mean("ul_rsrp") - minutes.mean("ul_snr")
        known = np.flatnonzero(np.isfinite(noise_db))
        known = known[np.argsort(minutes.minute[known], kind="stable")]
        rows = np.column_stack([minutes.cell, noise_db, minutes.reports])[known].astype(np.float32)
        numbers, starts = np.unique(minutes.minute[known], return_index=True)
        for minute, part in zip(numbers.tolist(), np.split(rows, starts[1:]), strict=False):
            self._parts[minute].append(part)

    def rises(self, event: Event) -> dict[str, tuple[float, Bound]]:
        """For each cell with enough minutes. A source that moves has no steady rise to find.

        Among hundreds of cells a few will rise by chance, which must not give a region to an event of too few cells.
        """
        first, last = (int(at_s // MINUTE_S) for at_s in fitted_span_s(event))
        parts = [(minute - first, part) for minute in range(first, last) for part in self._parts.get(minute, ())]
        if event.signature.is_moving or len(event.cells) < LEAST_SITES or not parts:
            return {}
        number, noise_db, weight = np.concatenate([part for _, part in parts]).astype(np.float64).T
        minute = np.concatenate([np.full(len(part), minute) for minute, part in parts])
        keys, merged = np.unique(number.astype(np.intp) * (last - first) + minute, return_inverse=True)
        noise_db = np.bincount(merged, noise_db * weight) / np.bincount(merged, weight)
        numbers, cell = np.unique(keys // (last - first), return_inverse=True)
        rises_db, limits_db = _fit(cell, _on_shares(event, first, last)[keys % (last - first)], noise_db)
        return {
            self._cell_names[number]: (rise_db, "measured") if rise_db > limit_db else (limit_db, "at_most")
            for number, rise_db, limit_db in zip(numbers.tolist(), rises_db.tolist(), limits_db.tolist(), strict=True)
            if limit_db < math.inf
        }


def fitted_span_s(event: Event) -> tuple[float, float]:
    """The minutes that are fitted. They end soon after the event, so that later reports do not change its region."""
    end_s = min(event.last_on_s + 2 * MINUTE_S, event.start_s + _LONGEST_S)
    return (event.start_s - _LEAD_IN_S) // MINUTE_S * MINUTE_S, end_s // MINUTE_S * MINUTE_S


def _fit(cell: Indices, on_share: Floats, noise_db: Floats) -> tuple[Floats, Floats]:
    """Each cell's rise, and the least that could be told from chance. With too few minutes, that is infinite."""
    count = np.bincount(cell)
    on_share, noise_db = (each - (np.bincount(cell, each) / count)[cell] for each in (on_share, noise_db))
    contrast = np.maximum(np.bincount(cell, on_share**2), 1e-9)
    rise_db = np.bincount(cell, on_share * noise_db) / contrast
    variance = np.bincount(cell, (noise_db - rise_db[cell] * on_share) ** 2) / np.maximum(count - 2, 1)
    error_db = np.sqrt(np.maximum(variance, _LEAST_SCATTER_DB**2) / contrast)
    return rise_db, np.where(count >= _LEAST_MINUTES, np.maximum(_STANDARD_ERRORS * error_db, LEAST_RISE_DB), np.inf)


def _on_shares(event: Event, first_minute: int, end_minute: int) -> Floats:
    """The share of each minute for which the jammer was on. In a ramp, a second counts by its share of the power."""
    second_s = np.arange(first_minute * MINUTE_S, end_minute * MINUTE_S) + 0.5
    weight = (np.searchsorted(np.ravel(event.signature.on_times_s), second_s) % 2).astype(np.float64)
    if event.signature.shape == "ramping" and (track := max((each.rise_track for each in event.members), key=len)):
        time_s, rise_db = np.transpose(track)
        plateau_db = np.percentile(rise_db, 75) - _FADING_DB
        weight *= np.minimum(10 ** ((np.interp(second_s, time_s, rise_db) - plateau_db) / 10), 1)
    shares: Floats = weight.reshape(-1, MINUTE_S).mean(axis=1)
    return shares
