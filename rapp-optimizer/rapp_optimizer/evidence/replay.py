"""Runs one cell's reports through the live kernel again, for the baselines and thresholds that nobody records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.logs.log import Log
from jamwatch.sem.live import sanitised
from jamwatch.sem.live.gauges import GAUGE_COUNT
from jamwatch.sem.live.offline import detector_for, trace_by_channel
from jamwatch.sem.parameters import Parameters
from jamwatch.sem.results import DECISION, Decisions, Trace


@dataclass(frozen=True)
class Replay:
    """A row of each array for each row of the log."""

    log: Log
    decisions: Decisions
    by_gauge: NDArray[np.float32]

    def take(self, rows: slice | NDArray[np.bool_]) -> "Replay":
        return Replay(self.log.take(rows), self.decisions[rows], self.by_gauge[rows])

    def trace(self) -> Trace:
        return trace_by_channel(self.log, self.by_gauge)


def replay(log: Log, parameters_from: Mapping[int, Parameters], accepted_s: Sequence[float] = ()) -> Replay:
    """`log` is one cell's, in time order. Parameters change at the given rows, and levels are accepted at the times."""
    detector = detector_for(log, Parameters())
    decisions = np.zeros(len(log), DECISION)
    by_gauge = np.empty((len(log), 2, GAUGE_COUNT), np.float32)
    accepted = dict(zip(np.searchsorted(log.time_s, accepted_s, "right").tolist(), accepted_s, strict=True))
    starts = sorted(row for row in {0, *parameters_from, *accepted} if row < len(log))
    for start, end in zip(starts, [*starts[1:], len(log)], strict=False):
        cell, rows = int(log.cell[0]), slice(start, end)
        if start in parameters_from:
            detector.set_parameters(cell, parameters_from[start])
        if start in accepted:
            detector.accept_level(cell, accepted[start])
        part = log.take(rows)
        decisions[rows] = detector.decide(
            detector.observe(part.time_s, part.cell, part.ue, part.values, by_gauge[rows])
        )
    return Replay(log, decisions, by_gauge)


@cache
def load_kernel() -> None:
    """So that the first timeline does not wait for it."""
    one = np.zeros(1)
    values = sanitised(np.zeros((1, CHANNEL_COUNT)))
    replay(Log(one, one.astype(np.int32), one.astype(np.int64), values, one.astype(np.int8), [""], [""]), {})
