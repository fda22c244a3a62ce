"""Reduces sorted reports to a screen's columns, so that nothing short is lost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapp_optimizer.evidence.models import Series, Spans

_DECIMALS = 3


class Columns:
    """The columns that have reports. Averaging would hide a two-second burst in a day; their extremes keep it."""

    def __init__(self, time_s: NDArray[np.float64], start_s: float, column_s: float) -> None:
        self._first_rows = np.flatnonzero(np.diff((time_s - start_s) // column_s, prepend=-1))
        self.time_s: list[float] = time_s[self._first_rows].tolist()

    def lowest(self, values: NDArray[Any], rows: NDArray[np.bool_] | bool = True) -> Series:
        return _series(np.fmin.reduceat(np.where(rows, values, np.nan), self._first_rows))

    def highest(self, values: NDArray[Any], rows: NDArray[np.bool_] | bool = True) -> Series:
        return _series(np.fmax.reduceat(np.where(rows, values, np.nan), self._first_rows))

    def mean(self, values: NDArray[np.float32]) -> Series:
        present = np.isfinite(values)
        total = np.add.reduceat(np.where(present, values, 0), self._first_rows, dtype=np.float64)
        with np.errstate(invalid="ignore"):
            return _series(total / np.add.reduceat(present, self._first_rows, dtype=np.intp))


def spans(time_s: NDArray[np.float64], period_s: float, column_s: float) -> Spans:
    """The stretches that these sorted reports cover, each report lasting for a period."""
    if not len(time_s):
        return []
    breaks = np.flatnonzero(np.diff(time_s) > period_s + max(column_s, period_s / 2))
    starts_s, ends_s = time_s[np.append(0, breaks + 1)], time_s[np.append(breaks, -1)] + period_s
    return list(zip(starts_s.tolist(), ends_s.tolist(), strict=True))


def usual_period_s(time_s: NDArray[np.float64], ue: NDArray[np.int64]) -> float:
    by_ue = np.argsort(ue, kind="stable")
    steps_s = np.diff(time_s[by_ue])[np.diff(ue[by_ue]) == 0]
    return float(np.median(steps_s[steps_s > 0])) if np.any(steps_s > 0) else 1.0


def _series(values: NDArray[np.float64]) -> Series:
    return [None if value != value else value for value in values.astype(np.float64).round(_DECIMALS).tolist()]
