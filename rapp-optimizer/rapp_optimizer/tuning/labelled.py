"""Logs made ready for scoring, and whether their labels are enough for a search."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jamwatch.events.held_out import LabelledJams
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.logs.metrics import EventScorer
from rapp_optimizer.tuning.kernels.codes import CLEAN, JAMMED, NEAR_BURST
from rapp_optimizer.tuning.needs import needs_of
from rapp_optimizer.tuning.result import Coverage


@dataclass(frozen=True)
class LabelledLog:
    """A log in time order. `truth` has the tally's bits; `burst` numbers the burst of each jammed row."""

    name: str
    log: Log
    truth: NDArray[np.uint8]
    burst: NDArray[np.int32]
    burst_spans_s: NDArray[np.float64]
    clean_hours: float

    @property
    def bursts(self) -> int:
        return len(self.burst_spans_s)

    @property
    def jams(self) -> LabelledJams:
        cells = [self.log.cell_names[cell] for cell in np.flatnonzero(np.bincount(self.log.cell))]
        return LabelledJams(cells, self.burst_spans_s)


def labelled_logs(logs: Mapping[str, Log], cells: Collection[str] | None = None) -> list[LabelledLog]:
    """Keep the chosen cells that have labels, with their unlabelled rows: the detector learns from those too."""
    kept = []
    for name, log in logs.items():
        wanted = np.zeros(len(log.cell_names), bool)
        wanted[log.cell[log.label != UNKNOWN]] = True
        if cells is not None:
            wanted &= np.isin(log.cell_names, list(cells))
        if wanted.any():
            rows = wanted[log.cell]
            kept.append(_prepared(name, log if rows.all() else log.take(rows)))
    return kept


def coverage_of(logs: Collection[LabelledLog]) -> Coverage:
    jammed, clean = (_count(logs, label) for label in (1, 0))
    bursts = sum(each.bursts for each in logs)
    needs = needs_of(bursts, jammed, clean, [each.jams for each in logs if each.bursts])
    hours = sum(each.clean_hours for each in logs)
    return Coverage(jammed_reports=jammed, clean_reports=clean, bursts=bursts, clean_hours=hours, needs=needs)


def _count(logs: Iterable[LabelledLog], label: int) -> int:
    return sum(int(np.count_nonzero(each.log.label == label)) for each in logs)


def _prepared(name: str, log: Log) -> LabelledLog:
    log = log.take(log.time_order())
    events = EventScorer(log)
    truth = (JAMMED * (log.label == 1) + CLEAN * (log.label == 0)).astype(np.uint8)
    truth[events.order[events.near_burst]] |= NEAR_BURST
    burst = np.empty(len(log), np.int32)
    burst[events.order] = np.searchsorted(events.first, np.arange(len(log)), side="right") - 1
    spans_s = log.time_s[events.order[np.column_stack([events.first, events.last])]]
    return LabelledLog(name, log, truth, burst, spans_s, events.clean_cell_hours)
