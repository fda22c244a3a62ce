"""The live detector over a log, whole or in pieces."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT, Role
from jamwatch.logs.log import Log
from jamwatch.sem.live.detector import COLD_START, MAX_CELLS, MAX_UES, MAX_UES_PER_CELL, LiveDetector
from jamwatch.sem.live.gauges import GAUGE_COUNT, GAUGES, LINKS, PRBS, SINR_DB_PER_RATE_DB
from jamwatch.sem.live.rule import RULE, Rule
from jamwatch.sem.parameters import Parameters
from jamwatch.sem.results import DECISION, Decisions, Detection, Incident, Suspicion, Trace

_BATCH_ROWS = 16_384


def detector_for(log: Log, parameters: Parameters | Callable[[str], Parameters], rule: Rule = RULE) -> LiveDetector:
    """A detector whose cell indices are the log's."""
    detector = _sized_for(len(log), len(log.cell_names), rule)
    _add_cells(detector, log, parameters)
    return detector


def _sized_for(rows: int, cells: int, rule: Rule) -> LiveDetector:
    return LiveDetector(max_ues=min(rows + 1, MAX_UES), max_cells=min(cells, MAX_CELLS), rule=rule)


def _add_cells(detector: LiveDetector, log: Log, parameters: Parameters | Callable[[str], Parameters]) -> None:
    for name in log.cell_names[len(detector.cell_names) :]:
        chosen = parameters if isinstance(parameters, Parameters) else parameters(name)
        detector.set_parameters(detector.cell_index(name), chosen)


def batches(log: Log) -> Iterator[slice | NDArray[np.intp]]:
    """The log's rows in time order, a cache-sized piece at a time."""
    order = log.time_order()
    for start in range(0, len(log), _BATCH_ROWS):
        piece = slice(start, start + _BATCH_ROWS)
        yield piece if isinstance(order, slice) else order[piece]


def latest_of(incidents: Iterable[Incident]) -> list[Incident]:
    """The last word on each incident, by opening time and then cell."""
    return sorted({each.id: each for each in incidents}.values(), key=lambda each: (each.opened_s, each.cell))


def latest_suspicions(suspicions: Iterable[Suspicion]) -> list[Suspicion]:
    """The last word on each suspect spell, by its start and then cell."""
    latest = {(each.since_s, each.cell): each for each in suspicions}
    return [latest[key] for key in sorted(latest)]


def trace_by_channel(log: Log, by_gauge: NDArray[np.float32]) -> Trace:
    """From each gauge's baseline and margin in dB to lines in its channel's unit."""
    trace = Trace(*np.full((2, len(log), CHANNEL_COUNT), np.nan, np.float32))
    for levels_db, lines in ((by_gauge[:, 0], trace.baseline), (by_gauge[:, 0] - by_gauge[:, 1], trace.threshold)):
        for level_db, gauge in zip(levels_db.T, GAUGES, strict=True):
            if gauge.role == Role.THROUGHPUT:
                # Bits per PRB are drawn as the throughput that this row's PRBs should carry.
                prbs = np.clip(log.values[:, PRBS[LINKS.index(gauge.link)]], 0, 1e9)
                lines[:, gauge.id] = prbs * 10 ** (level_db / SINR_DB_PER_RATE_DB / 10)
            else:
                lines[:, gauge.id] = level_db / gauge.db_per_unit
    return trace


class OfflineDetector:
    """Decides a log's pieces, each no earlier than the one before. It makes room for so many rows and cells at most."""

    def __init__(
        self, parameters: Parameters | Callable[[str], Parameters], rows: int, cells: int, rule: Rule = RULE
    ) -> None:
        self._parameters, self._detector, self._last_s = parameters, _sized_for(rows, cells, rule), -np.inf
        self._changes: list[Incident | Suspicion] = []
        self._changes_taken = 0

    def decide(
        self, piece: Log, by_gauge: NDArray[np.float32] | None = None, progress: Callable[[int], object] | None = None
    ) -> Decisions:
        """In the piece's own order, which may be any. `by_gauge` is filled with each row's baselines and margins."""
        detector, decisions = self._detector, np.zeros(len(piece), DECISION)
        _add_cells(detector, piece, self._parameters)
        for rows in batches(piece):
            batch = piece.take(rows)
            trace = np.empty((0 if by_gauge is None else len(batch), 2, GAUGE_COUNT), np.float32)
            decisions[rows] = detector.decide(detector.observe(batch.time_s, batch.cell, batch.ue, batch.values, trace))
            if by_gauge is not None:
                by_gauge[rows] = trace
            if detector.refused_reports:
                limits = f"{MAX_UES:,} UEs at once, or of {MAX_UES_PER_CELL:,} in one cell"
                raise InputError(f"more than the limit of {limits}")
            if progress:
                progress(len(batch))
            self._last_s = batch.time_s[-1]
        return decisions

    def take_changes(self) -> list[Incident | Suspicion]:
        """The incidents and suspect spells that began or ended since the last call."""
        taken, self._changes_taken = self._changes_taken, len(self._all_changes())
        return self._changes[taken:]

    def finish(self) -> Detection:
        """The result for the whole log, but for the decisions."""
        if np.isfinite(self._last_s):
            self._detector.tick(self._last_s)
        incidents = latest_of(each for each in self._all_changes() if isinstance(each, Incident))
        suspicions = latest_suspicions(each for each in self._all_changes() if isinstance(each, Suspicion))
        return Detection(np.zeros(0, DECISION), incidents, None, self._detector.cells_never_judged(), suspicions)

    def _all_changes(self) -> list[Incident | Suspicion]:
        self._changes += [*self._detector.take_incidents(), *self._detector.take_suspicions()]
        return self._changes


def detect_log(
    log: Log,
    parameters: Parameters | Callable[[str], Parameters] = COLD_START,
    *,
    trace: bool = False,
    progress: Callable[[int], object] | None = None,
    rule: Rule = RULE,
) -> Detection:
    """Decide the rows in time order. `progress` is told the number of rows in each batch that is done."""
    detector = OfflineDetector(parameters, len(log), len(log.cell_names), rule)
    by_gauge = np.empty((len(log), 2, GAUGE_COUNT), np.float32) if trace else None
    decisions = detector.decide(log, by_gauge, progress)
    lines = None if by_gauge is None else trace_by_channel(log, by_gauge)
    return replace(detector.finish(), decisions=decisions, trace=lines)
