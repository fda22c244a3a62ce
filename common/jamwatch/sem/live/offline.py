"""The live detector over a whole log."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.logs.log import Log
from jamwatch.sem.live import signals
from jamwatch.sem.live.detector import COLD_START, MAX_CELLS, MAX_UES, MAX_UES_PER_CELL, LiveDetector
from jamwatch.sem.parameters import Parameters
from jamwatch.sem.results import DECISION, Detection, Incident, Trace

_BATCH_ROWS = 16_384


def detector_for(log: Log, parameters: Parameters | Callable[[str], Parameters]) -> LiveDetector:
    """A detector whose cell indices are the log's."""
    detector = LiveDetector(max_ues=min(len(log) + 1, MAX_UES), max_cells=min(len(log.cell_names), MAX_CELLS))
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


def trace_by_channel(log: Log, by_signal: NDArray[np.float32]) -> Trace:
    level = by_signal[:, 0]
    threshold = level + signals.HARM.astype(np.float32) * by_signal[:, 1]
    trace = Trace(*np.full((2, len(log), CHANNEL_COUNT), np.nan, np.float32))
    for source, target in ((level, trace.baseline), (threshold, trace.threshold)):
        target[:, signals.CHANNEL_OF[: signals.DL_EFFICIENCY]] = source[:, : signals.DL_EFFICIENCY]
        # Bits per PRB are drawn on the throughput channel, as the throughput that this row's PRBs should carry.
        for efficiency, load in ((signals.DL_EFFICIENCY, signals.DL_LOAD), (signals.UL_EFFICIENCY, signals.UL_LOAD)):
            prbs = np.clip(log.values[:, signals.CHANNEL_OF[load]], 0, 1e9)
            target[:, signals.CHANNEL_OF[efficiency]] = prbs * 10 ** (source[:, efficiency] / 10)
    return trace


def detect_log(
    log: Log,
    parameters: Parameters | Callable[[str], Parameters] = COLD_START,
    *,
    trace: bool = False,
    progress: Callable[[int], object] | None = None,
) -> Detection:
    """Decide the rows in time order. `progress` is told the number of rows in each batch that is done."""
    detector = detector_for(log, parameters)
    decisions = np.zeros(len(log), DECISION)
    by_signal = np.empty((len(log) * trace, 2, signals.SIGNAL_COUNT), np.float32)
    for rows in batches(log):
        batch = log.take(rows)
        batch_trace = np.empty((len(batch) * trace, 2, signals.SIGNAL_COUNT), np.float32)
        decisions[rows] = detector.decide(
            detector.observe(batch.time_s, batch.cell, batch.ue, batch.values, batch_trace)
        )
        if trace:
            by_signal[rows] = batch_trace
        if detector.refused_reports:
            raise InputError(f"more than the limit of {MAX_UES:,} UEs at once, or of {MAX_UES_PER_CELL:,} in one cell")
        if progress:
            progress(len(batch))
    if len(log):
        detector.tick(log.time_s.max())
    return Detection(
        decisions,
        latest_of(detector.take_incidents()),
        trace_by_channel(log, by_signal) if trace else None,
        detector.cells_never_judged(),
    )
