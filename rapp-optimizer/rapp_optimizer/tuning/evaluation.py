"""Runs candidates through the live kernel, on threads or on a Dask cluster."""

import itertools
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import joblib
import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.sem.live.sweep import Tier1Pass
from jamwatch.sem.parameters import TIER_1_FIELDS, Parameters
from rapp_optimizer.tuning.batches import Batch, batches_of
from rapp_optimizer.tuning.folds import Folds
from rapp_optimizer.tuning.kernels.codes import COLUMNS
from rapp_optimizer.tuning.kernels.tally import tally
from rapp_optimizer.tuning.labelled import LabelledLog

# At 20 bytes each, 400 MB.
MAX_TALLIES = 20_000_000
DASK_CONNECT_S = 10
_PROGRESS_STEP = 0.01

Counts = NDArray[np.int32]


class Cancelled(Exception):
    """The caller asked the search to stop."""


class WorkCounter:
    """Counts work done, from any thread. It reports progress at each 1%, and raises Cancelled when asked to stop."""

    def __init__(self, progress: Callable[[float], None] | None, cancelled: Callable[[], bool] | None) -> None:
        self._progress, self._cancelled = progress, cancelled
        self._lock = threading.Lock()
        self._total = self._done = 0
        self._told = 0.0

    def expect(self, rows: int) -> None:
        self._total += rows

    def advance(self, rows: int) -> None:
        if self._cancelled and self._cancelled():
            raise Cancelled
        with self._lock:
            self._done += rows
            share = self._done / max(self._total, 1)
            if self._progress and self._told + _PROGRESS_STEP <= share < 1:
                self._told = share
                self._progress(share)


class Evaluator:
    """`workers` is a number of threads; the kernels release the GIL, so threads share one copy of the logs."""

    def __init__(self, logs: list[LabelledLog], folds: Folds, work_counter: WorkCounter, workers: int | None) -> None:
        self.folds, self._work_counter, self._workers = folds, work_counter, workers
        self._batches = batches_of(logs, folds)
        self._rows = sum(len(each.log) for each in logs)

    def counts(self, candidates: list[Parameters], dask_address: str | None = None) -> Counts:
        """A tally for each candidate and part."""
        parts = len(self.folds.log_of_part)
        if len(candidates) * parts > MAX_TALLIES:
            raise InputError(
                f"{len(candidates):,} candidates on {parts:,} parts of logs is past the limit of {MAX_TALLIES:,} "
                "in all: give a smaller grid, or fewer logs"
            )
        self._work_counter.expect(len(candidates) * self._rows)
        counts = np.zeros((len(candidates), parts, COLUMNS), np.int32)
        with _on_dask(dask_address, self._batches) if dask_address else _on_threads(self._workers):
            tasks = self._tasks(candidates, joblib.effective_n_jobs(None))
            # Threads report as they go; a cluster's work is counted as it comes back.
            advance = None if dask_address else self._work_counter.advance
            calls = (joblib.delayed(_sweep)(batch, [candidates[i] for i in group], advance) for batch, group in tasks)
            results = joblib.Parallel(return_as="generator", batch_size=1)(calls)
            for (batch, group), result in zip(tasks, results, strict=True):
                counts[group, batch.parts] = result
                if dask_address:
                    self._work_counter.advance(len(group) * len(batch.log))
        return counts

    def _tasks(self, candidates: list[Parameters], workers: int) -> list[tuple[Batch, list[int]]]:
        """One task for each batch and Tier 1 setting, largest first; more only if workers would be idle."""
        by_setting = defaultdict(list)
        for index, candidate in enumerate(candidates):
            by_setting[tier_1_setting(candidate)].append(index)
        fair_share = len(candidates) * self._rows / workers
        tasks = []
        for batch, group in itertools.product(self._batches, by_setting.values()):
            pieces = min(math.ceil(len(group) * len(batch.log) / fair_share), len(group))
            tasks += [(batch, group[start::pieces]) for start in range(pieces)]
        return sorted(tasks, key=lambda task: -len(task[0].log) * len(task[1]))


def tier_1_setting(parameters: Parameters) -> tuple[float, ...]:
    return tuple(getattr(parameters, name) for name in TIER_1_FIELDS)


def _sweep(batch: Batch, group: list[Parameters], advance: Callable[[int], None] | None) -> Counts:
    """Tally candidates that share their Tier 1 setting."""
    log = batch.log
    counts = np.zeros((len(group), batch.parts.stop - batch.parts.start, COLUMNS), np.int32)
    labels = (log.cell, batch.truth, batch.burst, batch.part, len(log.cell_names), batch.bursts)
    tier_1 = Tier1Pass(log, group[0])
    for candidate, its_counts in zip(group, counts, strict=True):
        jammed, incident_opened_s = tier_1.decide(candidate)
        tally(jammed, incident_opened_s, *labels, its_counts)
        if advance:
            advance(len(log))
    return counts


@contextmanager
def _on_threads(workers: int | None) -> Iterator[None]:
    with joblib.parallel_config(backend="threading", n_jobs=workers or -1):
        yield


@contextmanager
def _on_dask(address: str, batches: list[Batch]) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('a Dask cluster needs the extra "dask": pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=DASK_CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():  # type: ignore[no-untyped-call]
            raise InputError(f"the Dask cluster at {address} has no workers")
        with joblib.parallel_config(backend="dask", client=client, scatter=batches, n_jobs=-1):
            yield
