"""Lays out an event's timeline: a lane for each cell, with the times at which the interference was on."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo

from rapp_optimizer.events.models import EventCell

WIDTH = 1000
MOST_LANES = 200
_MARGIN_SHARE = 0.04
_LEAST_MARGIN_S = 5.0
_NARROWEST_BAR = 2
_MOST_TICKS = 7
_DAY_S = 86_400
_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, _DAY_S)


class Switching:
    """Positions run from 0 to `WIDTH`."""

    def __init__(self, cells: Sequence[EventCell], zone: tzinfo) -> None:
        first_s, last_s = min(cell.on_s[0][0] for cell in cells), max(cell.on_s[-1][1] for cell in cells)
        margin_s = max(_MARGIN_SHARE * (last_s - first_s), _LEAST_MARGIN_S)
        self._start_s, self._length_s = first_s - margin_s, last_s - first_s + 2 * margin_s
        self.lanes = [(cell, self._path(cell.on_s)) for cell in cells[:MOST_LANES]]
        self.left_out = len(cells) - len(self.lanes)
        self.ticks = self._ticks(zone)

    def _x(self, time_s: float) -> float:
        return round((time_s - self._start_s) / self._length_s * WIDTH, 1)

    def _path(self, on_s: Sequence[tuple[float, float]]) -> str:
        """Bars that would touch are joined, so a path is short however many bursts there were."""
        bars: list[list[float]] = []
        for start_s, end_s in on_s:
            left = self._x(start_s)
            right = max(self._x(end_s), round(left + _NARROWEST_BAR, 1))
            if bars and left <= bars[-1][1]:
                bars[-1][1] = max(bars[-1][1], right)
            else:
                bars.append([left, right])
        return "".join(f"M{left},0H{right}V1H{left}Z" for left, right in bars)

    def _ticks(self, zone: tzinfo) -> list[tuple[float, str]]:
        """Round times on the zone's clocks."""
        least_s = self._length_s / _MOST_TICKS
        step_s = next((step for step in _STEPS_S if step >= least_s), math.ceil(least_s / _DAY_S) * _DAY_S)
        offset_s = (datetime.fromtimestamp(self._start_s, zone).utcoffset() or timedelta()).total_seconds()
        first_s = math.ceil((self._start_s + offset_s) / step_s) * step_s - offset_s
        form = "%H:%M:%S" if step_s < 60 else "%H:%M" if self._length_s < _DAY_S else "%d %b %H:%M"
        times_s = (first_s + index * step_s for index in range(_MOST_TICKS + 1))
        return [
            (self._x(time_s), datetime.fromtimestamp(time_s, zone).strftime(form))
            for time_s in times_s
            if _MARGIN_SHARE * WIDTH < self._x(time_s) < (1 - _MARGIN_SHARE) * WIDTH
        ]
