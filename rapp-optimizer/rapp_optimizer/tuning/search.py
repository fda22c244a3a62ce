"""The search: try every candidate, check the winner on data that did not choose it, and change as little as will do."""

from collections.abc import Callable, Mapping

import numpy as np

from jamwatch.logs.log import Log
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.tuning import report
from rapp_optimizer.tuning.blocking import blocking_label
from rapp_optimizer.tuning.candidates import CHANGE_GROUPS, candidates_for, distance, with_values_of
from rapp_optimizer.tuning.evaluation import Cancelled, Counts, Evaluator, WorkCounter, tier_1_setting
from rapp_optimizer.tuning.folds import Folds, assign_folds
from rapp_optimizer.tuning.judge import Floats, Judge, Labels, Tallies
from rapp_optimizer.tuning.labelled import LabelledLog, coverage_of, labelled_logs
from rapp_optimizer.tuning.request import SearchRequest
from rapp_optimizer.tuning.result import SearchResult
from rapp_optimizer.tuning.scoring import scorecard

__all__ = ["Cancelled", "search"]

COLD_START = Parameters()
DEFAULT_REQUEST = SearchRequest()
# The tallies hold the current parameters, the other candidates, and last the cold start, for comparison only.
_CURRENT, _COLD = 0, -1


def search(
    logs: Mapping[str, Log],
    current: Parameters = COLD_START,
    request: SearchRequest = DEFAULT_REQUEST,
    *,
    progress: Callable[[float], None] | None = None,
    cancelled: Callable[[], bool] | None = None,
    workers: int | None = None,
    dask_address: str | None = None,
) -> SearchResult:
    """Tune on the labelled rows of `logs`, given by name. Blocks until done, or raises Cancelled.

    `progress` is told the share done, up to a hundred times. `cancelled` is asked after each candidate, so it must be
    quick. Both may be called from any thread.
    """
    labelled = labelled_logs(logs, request.cells)
    coverage = coverage_of(labelled)
    if coverage.needs:
        message = f"Not enough labels. The search still needs {', '.join(coverage.needs)}."
        return SearchResult(outcome="not_enough_labels", message=message, parameters=current, coverage=coverage)

    candidates = candidates_for(request.grid, current)
    distances = np.array([distance(candidate, current) for candidate in candidates])
    folds = assign_folds(labelled)
    evaluator = Evaluator(labelled, folds, WorkCounter(progress, cancelled), workers)
    counts = evaluator.counts([*candidates, COLD_START], dask_address)
    tallies = _by_log(counts, folds)
    judge = Judge(request, Labels.of(labelled, folds), tallies[_COLD], tallies[_CURRENT])

    # The current and cold-start parameters were not chosen on these logs, so their tallies count as held out.
    chosen, seen, unseen = current, judge.current, judge.current
    if request.grid is None and judge.is_better(judge.cold, unseen):
        chosen, seen, unseen = COLD_START, judge.cold, judge.cold
    best = judge.best(tallies[:_COLD], distances)
    held_out = _held_out(labelled, folds, request, counts, distances)
    if judge.is_better(tallies[best], seen) and judge.holds_up(held_out, unseen):
        chosen, seen, unseen = candidates[best], tallies[best], held_out
    if request.grid is None:
        chosen, seen = _with_fewest_changes(chosen, seen, current, evaluator, judge)

    improved = chosen != current
    overall, missed = report.comparison(judge, seen, unseen), report.missed_limits(labelled, judge, seen)
    card = scorecard(labelled, current, chosen) if improved else None
    message, blocking = report.verdict(overall, card, len(candidates), missed), None
    if missed or not improved:
        blocking = blocking_label(labelled, candidates, tallies[:_COLD], judge, WorkCounter(None, cancelled), workers)
    if progress:
        progress(1.0)
    return SearchResult(
        outcome="improved" if improved else "no_better",
        message=f"{message} {report.blocked_by(blocking)}" if blocking else message,
        parameters=chosen,
        changes=report.changes(current, chosen),
        coverage=coverage,
        missed_limits=missed,
        scorecard=card,
        blocking_label=blocking,
        method=folds.method,
        folds=folds.count,
        unseen_gain=(overall.unseen.f1 or 0.0) - (overall.current.f1 or 0.0),
        overall=overall,
        logs=report.log_reports(labelled, judge, seen, unseen),
        trade=report.trade(candidates, tallies[:_COLD], judge, distances),
        distinct_candidates=len(candidates),
        tier_1_settings=len({tier_1_setting(each) for each in candidates}),
    )


def _by_log(counts: Counts, folds: Folds) -> Tallies:
    first_parts = np.flatnonzero(np.diff(folds.log_of_part, prepend=-1))
    return np.asarray(np.add.reduceat(counts, first_parts, axis=1, dtype=np.int32))


def _held_out(
    logs: list[LabelledLog], folds: Folds, request: SearchRequest, counts: Counts, distances: Floats
) -> Tallies:
    """Tallies per log, in which each fold is scored by the candidate that is best on the other folds."""
    whole = _by_log(counts, folds)
    held_out = np.zeros(whole.shape[1:], np.int32)
    for fold in range(folds.count):
        parts = folds.fold_of_part == fold
        rest = whole.copy()
        rest[:, folds.log_of_part[parts]] -= counts[:, parts]
        judge = Judge(request, Labels.of(logs, folds, without_fold=fold), rest[_COLD], rest[_CURRENT])
        held_out[folds.log_of_part[parts]] += counts[judge.best(rest[:_COLD], distances), parts]
    return held_out


def _with_fewest_changes(
    chosen: Parameters, tallies: Tallies, current: Parameters, evaluator: Evaluator, judge: Judge
) -> tuple[Parameters, Tallies]:
    """Restore each parameter to its current value wherever the score is no worse for it."""
    for names in CHANGE_GROUPS:
        nearer = with_values_of(current, names, chosen)
        if nearer not in (chosen, current):
            (its_tallies,) = _by_log(evaluator.counts([nearer]), evaluator.folds)
            if judge.is_no_worse(its_tallies, tallies):
                chosen, tallies = nearer, its_tallies
    return chosen, tallies
