"""Feeds a log to its cells' nodes, in time order and on time."""

import asyncio
import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.log import Log

FLAT_OUT = 0.0
# A player that never has to wait still lets the rest of the process run.
_REPORTS_BETWEEN_YIELDS = 256
# A cell that has no rows for longer than this is taken to be switched off.
_LONGEST_EMPTY_S = 3600.0


class Reporter(Protocol):
    """What sends a cell's reports: an E2 node, or a feed."""

    subscribed: asyncio.Event

    def ue_keys(self, ue_index: NDArray[np.int64]) -> NDArray[np.int64]: ...

    async def report(self, time_s: float, ue: NDArray[np.int64], values: NDArray[np.float64]) -> None: ...


def _empty_times_s(time_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """The times at which a cell with reports at these times was due to report, and had no UE."""
    steps_s = np.diff(time_s)
    period_s = np.median(steps_s) if len(steps_s) else math.inf
    gaps = np.flatnonzero((steps_s > 1.5 * period_s) & (steps_s <= _LONGEST_EMPTY_S))
    filled_s = (np.linspace(time_s[gap], time_s[gap + 1], round(steps_s[gap] / period_s) + 1)[1:-1] for gap in gaps)
    return np.concatenate([time_s[:0], *filled_s])


class Player:
    """`order` lists the log's rows as they are sent: by time, then cell, then place in the file.

    A report is stamped with its time in the log plus `offset_s`, and the length of any laps before it. With
    `reports_empty`, a cell goes on reporting between its rows, with no UE.
    """

    def __init__(self, log: Log, nodes: Sequence[Reporter], loop: bool = False, reports_empty: bool = False) -> None:
        self.order = np.lexsort((log.cell, log.time_s))
        self.ue_keys = nodes[0].ue_keys(log.ue[self.order])
        self.offset_s = 0.0
        self.played_s = 0.0
        self.rows_played = 0
        self._values, self._nodes, self._loop = log.values, nodes, loop
        self._reports_played = 0

        time_s, cell = log.time_s[self.order], log.cell[self.order]
        starts = np.flatnonzero((np.diff(time_s, prepend=np.nan) != 0) | (np.diff(cell, prepend=-1) != 0))
        self._time_s, self._cell, self._bounds = time_s[starts], cell[starts], np.append(starts, len(log))
        if reports_empty:
            self._add_empty_reports()
        self._first_s = float(time_s[0])
        periods_s = np.diff(self._time_s[self._cell == self._cell[0]])
        self._lap_s = float(time_s[-1] - time_s[0] + (np.median(periods_s) if len(periods_s) else 1))

    def _add_empty_reports(self) -> None:
        empty_s = [_empty_times_s(self._time_s[self._cell == cell]) for cell in range(len(self._nodes))]
        time_s = np.concatenate([self._time_s, *empty_s])
        cell = np.concatenate([self._cell, np.repeat(np.arange(len(empty_s)), list(map(len, empty_s)))])
        sizes = np.pad(np.diff(self._bounds), (0, len(time_s) - len(self._time_s)))
        order = np.lexsort((cell, time_s))
        self._time_s, self._cell, self._bounds = time_s[order], cell[order], np.append(0, sizes[order].cumsum())

    def start_at(self, start_s: float) -> None:
        """Move the stamps, so that the first is this."""
        self.offset_s = start_s - self._first_s

    async def play(self, speed: float, for_s: float = math.inf) -> None:
        """Play the next `for_s` of the log, at a multiple of real time.

        Flat out, each report waits for a subscriber, so that none is lost.
        """
        clock = asyncio.get_running_loop().time
        began_s, from_s = clock(), self.played_s
        while True:
            lap, index = divmod(self._reports_played, len(self._time_s))
            if lap and not self._loop:
                return
            time_s = self._time_s.item(index) + lap * self._lap_s
            ahead_s = time_s - self._first_s - from_s
            early_s = 0.0 if speed == FLAT_OUT else began_s + min(ahead_s, for_s) / speed - clock()
            if early_s > 0 or self._reports_played % _REPORTS_BETWEEN_YIELDS == 0:
                await asyncio.sleep(early_s)
            self.played_s = from_s + min(ahead_s, for_s)
            if ahead_s >= for_s:
                return

            node = self._nodes[self._cell.item(index)]
            if speed == FLAT_OUT:
                await node.subscribed.wait()
            rows = slice(self._bounds.item(index), self._bounds.item(index + 1))
            await node.report(time_s + self.offset_s, self.ue_keys[rows], self._values[self.order[rows]])
            self._reports_played += 1
            self.rows_played += rows.stop - rows.start
