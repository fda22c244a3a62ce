"""A cell's losses on an even grid of time, which takes the same memory however many UEs the cell has."""

from dataclasses import dataclass

import numpy as np

from jamwatch.events.losses import Floats, Indices, Loss, means, sums_by

_TIME = len(Loss)
_KBPS = slice(_TIME + 1, _TIME + 3)
# Faster reports are averaged, since the detector's flags and the cells' clocks are no finer than this.
SHORTEST_ROUND_S = 1.0


@dataclass(frozen=True)
class Rounds:
    """A row for each round, from the first report to the last. A round with no report has NaN for its losses.

    `time_s` is when a round's reports were made, and `kbit` is what the uplink and the downlink carried in it.
    """

    round_s: float
    time_s: Floats
    losses: Floats
    kbit: Floats


class RoundSums:
    """Takes reports in time order, a piece at a time."""

    def __init__(self, first_s: float, report_period_s: float) -> None:
        self._report_period_s = report_period_s
        self._round_s = max(report_period_s, SHORTEST_ROUND_S)
        # Reports fall in the middle of their rounds, so that jitter does not move them into the next.
        self._origin_s = first_s - report_period_s / 2
        self._sums, self._counts = np.zeros((2, 0, _KBPS.stop), np.float32)

    def add(self, time_s: Floats, losses: Floats, kbps: Floats) -> None:
        since_s = time_s - self._origin_s
        index: Indices = np.maximum(since_s // self._round_s, 0).astype(np.intp)
        size = max(int(index.max()) + 1, len(self._sums))
        sums, counts = sums_by(index, np.column_stack([losses, since_s, kbps]), size)
        sums[: len(self._sums)] += self._sums
        counts[: len(self._counts)] += self._counts
        self._sums, self._counts = sums.astype(np.float32), counts.astype(np.float32)

    def rounds(self) -> Rounds:
        sums = self._sums.astype(np.float64)
        averages = means(sums, self._counts.astype(np.float64))
        due_s = np.arange(len(sums)) * self._round_s + self._report_period_s / 2
        time_s = self._origin_s + np.where(np.isnan(averages[:, _TIME]), due_s, averages[:, _TIME])
        return Rounds(self._round_s, time_s, averages[:, :_TIME], sums[:, _KBPS] * self._report_period_s)
