"""Whether a model may take over from SEM. Only held-out logs count, and validation data picks the model."""

from collections.abc import Mapping
from statistics import fmean

import numpy as np

from jamwatch.logs.log import Log
from jamwatch.wording import some_of
from rapp_optimizer.learned.bootstrap import f1_difference_interval
from rapp_optimizer.learned.coverage import Profile, described, gaps_in_coverage
from rapp_optimizer.learned.folds import Fold, FoldScorer
from rapp_optimizer.learned.request import ComparisonRequest, Kind
from rapp_optimizer.learned.result import TITLES, Condition, Verdict

LEAST_HELD_OUT_LOGS = 3
# Closer validation scores are a tie, which goes to the first of the kinds.
VALIDATION_TIE = 0.005


def verdict_on(
    scorer: FoldScorer,
    folds: list[Fold],
    skipped: Mapping[str, str],
    profiles: Mapping[str, Profile],
    present: Mapping[str, Log] | None,
) -> Verdict:
    with_jamming = [fold for fold in folds if fold.result.scores["sem_tuned"].f1 is not None]
    held_out = _held_out_logs(len(with_jamming), skipped)
    if not with_jamming:
        return Verdict(recommended=False, model=None, message=_refusal([held_out]), conditions=[held_out])

    merits = {kind: fmean(fold.result.validation_f1[kind] for fold in folds) for kind in scorer.kinds}
    kind = next(kind for kind, merit in merits.items() if merit >= max(merits.values()) - VALIDATION_TIE)
    difference = fmean(_lead(fold, kind, "f1") for fold in with_jamming)
    pairs = [(fold.test, fold.flags[kind], fold.flags["sem_tuned"]) for fold in with_jamming]
    interval = f1_difference_interval(pairs, scorer.request.seed)
    conditions = [
        held_out,
        _matches_sem(kind, folds, difference, interval, scorer.request),
        _recall_floor(kind, with_jamming, scorer.request),
        _coverage(scorer, profiles, present),
    ]
    recommended = all(condition.met for condition in conditions)
    advice = f"{TITLES[kind]} meets every condition. Run it in shadow before it decides."
    return Verdict(
        recommended=recommended,
        model=kind,
        message=advice if recommended else _refusal(conditions),
        conditions=conditions,
        f1_difference=difference,
        f1_interval=interval,
    )


def _refusal(conditions: list[Condition]) -> str:
    return " ".join(["Keep SEM.", *(f"{each.finding} {each.data_needed}" for each in conditions if not each.met)])


def _lead(fold: Fold, kind: Kind, metric: str) -> float:
    model, sem = (getattr(fold.result.scores[method], metric) or 0.0 for method in (kind, "sem_tuned"))
    return float(model - sem)


def _held_out_logs(count: int, skipped: Mapping[str, str]) -> Condition:
    finding = f"Logs with jamming that could be held out: {count}, where {LEAST_HELD_OUT_LOGS} are needed."
    if skipped:
        finding += f" Not tested: {some_of([f'{name}, as {why}' for name, why in skipped.items()], separator='; ')}."
    met = count >= LEAST_HELD_OUT_LOGS and not skipped
    needed = "Add labelled logs with jamming, recorded at other times or in other cells."
    return Condition(name="held_out_logs", met=met, finding=finding, data_needed="" if met else needed)


def _matches_sem(
    kind: Kind, folds: list[Fold], difference: float, interval: tuple[float, float], request: ComparisonRequest
) -> Condition:
    """F1 is blind to logs with no jamming, so the share of clean reports left alone must match too."""
    with_clean = [fold for fold in folds if fold.result.scores[kind].specificity is not None]
    specificity = fmean([_lead(fold, kind, "specificity") for fold in with_clean] or [0.0])
    finding = (
        f"On held-out logs, {TITLES[kind]} less tuned SEM is {difference:+.3f} in F1 (95% interval {interval[0]:+.3f} "
        f"to {interval[1]:+.3f}) and {specificity:+.3f} in specificity; neither may be under {-request.margin:+.3f}."
    )
    needs = [
        f"Label more {what} in conditions like those of {_furthest_behind(kind, folds, metric)}."
        for what, metric, lead in (("jamming", "f1", difference), ("clean time", "specificity", specificity))
        if lead < -request.margin
    ]
    if interval[0] < -request.margin <= difference:
        needs.append("Label more logs and bursts: the mean F1 matches, but its interval is too wide to be sure.")
    return Condition(name="matches_sem", met=not needs, finding=finding, data_needed=" ".join(needs))


def _furthest_behind(kind: Kind, folds: list[Fold], metric: str) -> str:
    leads = sorted((_lead(fold, kind, metric), fold.result.log) for fold in folds)
    return some_of([log for lead, log in leads if lead < 0])


def _recall_floor(kind: Kind, folds: list[Fold], request: ComparisonRequest) -> Condition:
    recalls = sorted((fold.result.scores[kind].recall or 0.0, fold.result.log) for fold in folds)
    under = [log for recall, log in recalls if recall < request.recall_floor]
    finding = (
        f"The worst held-out recall of {TITLES[kind]} is {recalls[0][0]:.3f}, on {recalls[0][1]}; "
        f"the floor is {request.recall_floor:g}."
    )
    needed = f"Add logs with jamming like that in {some_of(under)}." if under else ""
    return Condition(name="recall_floor", met=not under, finding=finding, data_needed=needed)


def _coverage(scorer: FoldScorer, profiles: Mapping[str, Profile], present: Mapping[str, Log] | None) -> Condition:
    """With no present reports to check, each log stands in for them against the others."""
    gaps, cells, seen = [], scorer.request.cells, set()
    for name, log in (present or scorer.corpus.logs).items():
        others = {other: profile for other, profile in profiles.items() if present or other != name}
        in_scope = [index for index, cell in enumerate(log.cell_names) if cells is None or cell in cells]
        if len(log := log.take(np.isin(log.cell, in_scope))):
            seen |= {log.cell_names[index] for index in np.unique(log.cell)}
            found = gaps_in_coverage(described(others, scorer.corpus.channels), log)
            gaps += [f"cell {cell} in {name} ({why})" for cell, why in found.items()]
    gaps += [f"cell {cell} (it has no reports)" for cell in cells or () if cell not in seen]
    if not (seen or gaps):
        gaps = ["the present reports (there are none)"]

    lead = "The training logs" if present else "With no present reports given, each log stood in for them. The others"
    finding = (
        f"{lead} do not cover {some_of(gaps, separator='; ')}." if gaps else f"{lead} cover every cell's conditions."
    )
    needed = "Label clean and jammed time under those conditions." if gaps else ""
    return Condition(name="coverage", met=not gaps, finding=finding, data_needed=needed)
