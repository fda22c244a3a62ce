"""The live detector over a whole log."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT, Role
from jamwatch.logs.log import Log
from jamwatch.sem.live.detector import COLD_START, MAX_CELLS, MAX_UES, MAX_UES_PER_CELL, LiveDetector
from jamwatch.sem.live.gauges import GAUGE_COUNT, GAUGES, LINKS, PRBS, SINR_DB_PER_RATE_DB
from jamwatch.sem.live.rule import RULE, Rule
from jamwatch.sem.parameters import Parameters
from jamwatch.sem.results import DECISION, Detection, Incident, Suspicion, Trace

_BATCH_ROWS = 16_384


def detector_for(log: Log, parameters: Parameters | Callable[[str], Parameters], rule: Rule = RULE) -> LiveDetector:
    """A detector whose cell indices are the log's."""
    detector = LiveDetector(
        max_ues=min(len(log) + 1, MAX_UES), max_cells=min(len(log.cell_names), MAX_CELLS), rule=rule
    )
    for name in log.cell_names:
        chosen = parameters if isinstance(parameters, Parameters) else parameters(name)
        detector.set_parameters(detector.cell_index(name), chosen)
    return detector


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


def detect_log(
    log: Log,
    parameters: Parameters | Callable[[str], Parameters] = COLD_START,
    *,
    trace: bool = False,
    progress: Callable[[int], object] | None = None,
    rule: Rule = RULE,
) -> Detection:
    """Decide the rows in time order. `progress` is told the number of rows in each batch that is done."""
    detector = detector_for(log, parameters, rule)
    decisions = np.zeros(len(log), DECISION)
    by_gauge = np.empty((len(log) * trace, 2, GAUGE_COUNT), np.float32)
    for rows in batches(log):
        batch = log.take(rows)
        batch_trace = np.empty((len(batch) * trace, 2, GAUGE_COUNT), np.float32)
        decisions[rows] = detector.decide(
            detector.observe(batch.time_s, batch.cell, batch.ue, batch.values, batch_trace)
        )
        if trace:
            by_gauge[rows] = batch_trace
        if detector.refused_reports:
            raise InputError(f"more than the limit of {MAX_UES:,} UEs at once, or of {MAX_UES_PER_CELL:,} in one cell")
        if progress:
            progress(len(batch))
    if len(log):
        detector.tick(log.time_s.max())
    return Detection(
        decisions,
        latest_of(detector.take_incidents()),
        trace_by_channel(log, by_gauge) if trace else None,
        detector.cells_never_judged(),
        latest_suspicions(detector.take_suspicions()),
    )
