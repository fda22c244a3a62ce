"""The paper's supervised mode: one grid search of its method, for the best mean F1 over the labelled logs."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from statistics import fmean
from typing import Literal

import joblib
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from jamwatch.errors import InputError
from jamwatch.logs.log import Log
from jamwatch.logs.metrics import sample_metrics
from jamwatch.policy.paper import PaperValues
from jamwatch.sem.paper import PaperParameters
from jamwatch.sem.paper_sweep import DETECTOR_FIELDS, DetectorPass
from rapp_optimizer.tuning.evaluation import MAX_TALLIES, WorkCounter
from rapp_optimizer.tuning.labelled import labelled_logs
from rapp_optimizer.tuning.paper_grid import DEFAULT_GRID, Axes, paper_candidates
from rapp_optimizer.tuning.result import Change

COLD_START = PaperParameters()


class PaperScore(BaseModel):
    """The paper's five figures, per sample. The first three are null for a log with no jamming."""

    f1: float | None
    precision: float | None
    recall: float | None
    accuracy: float | None
    specificity: float | None


class PaperModes(BaseModel):
    cold_start: PaperScore
    supervised: PaperScore = Field(description="Scored on the logs that chose the parameters.")
    held_out: PaperScore | None = Field(description="With the best parameters for the other logs, if there are any.")


class PaperResult(BaseModel):
    format_version: Literal[1] = 1
    method: Literal["paper"] = "paper"
    parameters: PaperValues
    changes: list[Change]
    mean: PaperModes = Field(description="Over the logs with jamming.")
    logs: dict[str, PaperModes]
    distinct_candidates: int


def search_paper(
    logs: Mapping[str, Log],
    start: PaperParameters = COLD_START,
    grid: Axes = DEFAULT_GRID,
    *,
    cells: Collection[str] | None = None,
    progress: Callable[[float], None] | None = None,
    workers: int | None = None,
) -> PaperResult:
    """Among equals the candidate nearest `start` wins. Logs with no jamming are scored, but have no F1 to choose by."""
    labelled = labelled_logs(logs, cells)
    jamming = [each for each in labelled if each.bursts]
    if not jamming or not any((each.log.label == 0).any() for each in jamming):
        raise InputError("the paper's search needs a log with both jammed and clean labels; add some, or give --labels")
    candidates = paper_candidates(grid, start)
    f1 = _f1_table([each.log for each in jamming], candidates, WorkCounter(progress, None), workers)
    total = f1.sum(axis=1)
    chosen = _best(candidates, total)
    chosen_without = {each.name: _best(candidates, total - own) for each, own in zip(jamming, f1.T, strict=True)}

    by_log = {
        each.name: PaperModes(
            cold_start=_score(each.log, COLD_START),
            supervised=_score(each.log, chosen),
            held_out=_score(each.log, chosen_without.get(each.name, chosen)) if len(jamming) > 1 else None,
        )
        for each in labelled
    }
    means = {mode: _mean([getattr(by_log[each.name], mode) for each in jamming]) for mode in PaperModes.model_fields}
    pairs = zip(start._fields, start, chosen, strict=True)
    return PaperResult(
        parameters=PaperValues(**chosen._asdict()),
        changes=[Change(name=name, current=old, candidate=new) for name, old, new in pairs if old != new],
        mean=PaperModes.model_validate(means),
        logs=by_log,
        distinct_candidates=len(candidates),
    )


def _f1_table(
    logs: list[Log], candidates: list[PaperParameters], work_counter: WorkCounter, workers: int | None
) -> NDArray[np.float64]:
    """By candidate and log."""
    if len(candidates) * len(logs) > MAX_TALLIES:
        raise InputError(f"{len(candidates):,} candidates on {len(logs):,} logs is past the limit of {MAX_TALLIES:,}")
    f1, by_detectors = np.zeros((len(candidates), len(logs))), defaultdict(list)
    for index, candidate in enumerate(candidates):
        by_detectors[tuple(getattr(candidate, name) for name in DETECTOR_FIELDS)].append(index)

    def sweep(column: int, group: list[int]) -> None:
        detectors = DetectorPass(logs[column], candidates[group[0]])
        for index in group:
            f1[index, column] = sample_metrics(detectors.label, detectors.decide(candidates[index])).f1
            work_counter.advance(len(logs[column]))

    work_counter.expect(len(candidates) * sum(map(len, logs)))
    calls = (joblib.delayed(sweep)(column, group) for column in range(len(logs)) for group in by_detectors.values())
    joblib.Parallel(n_jobs=workers or -1, backend="threading")(calls)
    return f1


def _best(candidates: list[PaperParameters], total_f1: NDArray[np.float64]) -> PaperParameters:
    """The first of equals. Rounding keeps the order of a sum from telling them apart."""
    return candidates[int(np.argmax(total_f1.round(9)))]


def _score(log: Log, parameters: PaperParameters) -> PaperScore:
    detectors = DetectorPass(log, parameters)
    figures = sample_metrics(detectors.label, detectors.decide(parameters)).summary()
    # With no flag on a log that has jamming, precision is 0, or the mean would leave that log out.
    of_jamming = {name: figures[name] or 0.0 if (log.label == 1).any() else None for name in ("f1", "precision")}
    return PaperScore.model_validate(figures | of_jamming)


def _mean(scores: list[PaperScore | None]) -> PaperScore | None:
    if None in scores:
        return None
    known = {
        name: [value for each in scores if (value := getattr(each, name)) is not None]
        for name in PaperScore.model_fields
    }
    return PaperScore(**{name: fmean(values) if values else None for name, values in known.items()})
