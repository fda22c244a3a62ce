"""The little that locating a source needs to know of every cell, minute by minute."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jamwatch.events.event import Event
from jamwatch.events.losses import Floats, means
from jamwatch.summaries import MINUTE_S, SUMMARY_CHANNELS, Summaries

# A ramp that is within this of its top has reached it, but for fading.
_FADING_DB = 2.0


class MinuteTable(NamedTuple):
    """Each array has a row for each of the `cells` and a column for each minute.

    `noise_db` is NaN unless the cell reported its received power. It was `in_trouble` if it was suspect or jammed.
    """

    cells: Sequence[str]
    noise_db: Floats
    snr_reports: Floats
    in_trouble: NDArray[np.bool_]


class CellMinutes:
    def __init__(self) -> None:
        self._cell_names: Sequence[str] = []
        # For each minute, parts whose rows hold a cell's number and then the four sums that `table` unpacks.
        self._parts: defaultdict[int, list[NDArray[np.float32]]] = defaultdict(list)

    def add(self, summaries: Summaries) -> None:
        """A cell keeps its number from call to call, and a minute may come in several parts."""
        self._cell_names = summaries.cell_names
        noise_db = summaries.mean("ul_rsrp") - summaries.mean("ul_snr")
        weight = summaries.reports * np.isfinite(noise_db)
        snr_reports = summaries.samples[SUMMARY_CHANNELS.index("ul_snr")]
        reports_in_trouble = summaries.suspect + summaries.in_incident
        columns = summaries.cell, np.nan_to_num(noise_db) * weight, weight, snr_reports, reports_in_trouble
        order = np.argsort(summaries.minute, kind="stable")
        minutes, starts = np.unique(summaries.minute[order], return_index=True)
        rows = np.column_stack(columns)[order].astype(np.float32)
        for minute, part in zip(minutes.tolist(), np.split(rows, starts[1:]), strict=False):
            self._parts[minute].append(part)

    def table(self, minutes: range) -> MinuteTable:
        sums = np.zeros((len(self._cell_names), len(minutes), 4))
        for column, minute in enumerate(minutes):
            for part in self._parts.get(minute, ()):
                np.add.at(sums[:, column], part[:, 0].astype(np.intp), part[:, 1:])
        weighted_noise_db, weight, snr_reports, reports_in_trouble = np.moveaxis(sums, -1, 0)
        return MinuteTable(self._cell_names, means(weighted_noise_db, weight), snr_reports, reports_in_trouble > 0)


def on_shares(event: Event, minutes: range) -> Floats:
    """The share of each minute for which the jammer was on. In a ramp, a second counts by its share of the power."""
    second_s = np.arange(minutes.start * MINUTE_S, minutes.stop * MINUTE_S) + 0.5
    weight = (np.searchsorted(np.ravel(event.signature.on_times_s), second_s) % 2).astype(np.float64)
    if event.signature.shape == "ramping" and (track := max((each.rise_track for each in event.members), key=len)):
        time_s, rise_db = np.transpose(track)
        plateau_db = np.percentile(rise_db, 75) - _FADING_DB
        weight *= np.minimum(10 ** ((np.interp(second_s, time_s, rise_db) - plateau_db) / 10), 1)
    shares: Floats = weight.reshape(-1, MINUTE_S).mean(axis=1)
    return shares
