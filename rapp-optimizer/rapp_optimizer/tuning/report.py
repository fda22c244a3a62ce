"""Turns tallies into the figures and sentences of a result."""

from statistics import fmean

import numpy as np

from jamwatch.logs.metrics import SampleMetrics
from jamwatch.sem.parameters import Parameters
from jamwatch.wording import some_of
from rapp_optimizer.tuning.judge import Floats, Judge, Labels, Tallies
from rapp_optimizer.tuning.kernels import codes
from rapp_optimizer.tuning.labelled import LabelledLog
from rapp_optimizer.tuning.result import BlockingLabel, Change, Comparison, LogReport, Score, TradePoint
from rapp_optimizer.tuning.scorecard import Scorecard, utc, what_gets_worse

MAX_TRADE_POINTS = 40
# An alarm that is nearly always on has full recall and few incidents, so it is left out of the trade-off.
_STUCK_ALARM_SHARE = 0.1


def score(tallies: Tallies, labels: Labels, logs: slice = slice(None)) -> Score:
    """The figures of one candidate's tallies, shaped (log, column), over some of the logs."""
    samples = [
        SampleMetrics(int(row[codes.HITS]), int(row[codes.FALSE_FLAGS]), int(jammed - row[codes.HITS]))
        for row, jammed in zip(tallies[logs], labels.jammed[logs], strict=True)
        if jammed
    ]
    totals, hours = tallies[logs].sum(axis=0).tolist(), float(labels.clean_hours[logs].sum())
    recalls = [each.recall or 0.0 for each in samples]
    return Score(
        f1=fmean(each.f1 or 0.0 for each in samples) if samples else None,
        precision=fmean(each.precision or 0.0 for each in samples) if samples else None,
        recall=fmean(recalls) if samples else None,
        worst_recall=min(recalls, default=None),
        bursts_in_incident=totals[codes.BURSTS_CAUGHT],
        false_flags=totals[codes.FALSE_FLAGS],
        false_incidents=totals[codes.FALSE_INCIDENTS],
        false_incidents_per_hour=totals[codes.FALSE_INCIDENTS] / hours if hours else None,
    )


def comparison(judge: Judge, candidate: Tallies, unseen: Tallies, logs: slice = slice(None)) -> Comparison:
    sides = {"default": judge.cold, "current": judge.current, "candidate": candidate, "unseen": unseen}
    return Comparison(**{side: score(tallies, judge.labels, logs) for side, tallies in sides.items()})


def log_reports(logs: list[LabelledLog], judge: Judge, candidate: Tallies, unseen: Tallies) -> list[LogReport]:
    return [
        LogReport(
            name=each.name,
            jammed_reports=int(judge.labels.jammed[index]),
            clean_reports=int(judge.labels.clean[index]),
            bursts=each.bursts,
            clean_hours=each.clean_hours,
            **dict(comparison(judge, candidate, unseen, slice(index, index + 1))),
        )
        for index, each in enumerate(logs)
    ]


def trade(candidates: list[Parameters], tallies: Tallies, judge: Judge, distances: Floats) -> list[TradePoint]:
    """The trade-off curve: the candidates that no other beats on both recall and false incidents."""
    jamming = judge.labels.jammed > 0
    recall = np.mean(tallies[:, jamming, codes.HITS] / judge.labels.jammed[jamming], axis=1)
    order = np.lexsort((distances, -judge.merit(tallies), -recall, tallies[..., codes.FALSE_INCIDENTS].sum(axis=1)))
    order = order[judge.shortfalls(tallies).false_alarms[order] <= _STUCK_ALARM_SHARE]
    front = order[np.diff(np.maximum.accumulate(recall[order]), prepend=-1) > 0]
    shown = front[np.unique(np.linspace(0, len(front) - 1, min(len(front), MAX_TRADE_POINTS)).round().astype(int))]
    return [TradePoint(score=score(tallies[index], judge.labels), parameters=candidates[index]) for index in shown]


def changes(current: Parameters, candidate: Parameters) -> list[Change]:
    return [
        Change(name=name, current=value, candidate=getattr(candidate, name))
        for name, value in current
        if value != getattr(candidate, name)
    ]


def missed_limits(logs: list[LabelledLog], judge: Judge, tallies: Tallies) -> list[str]:
    short, request = judge.shortfalls(tallies[np.newaxis]), judge.request
    names = [logs[index].name for index in np.flatnonzero(short.recall)]
    where = some_of(names)
    limits = (
        (short.recall, f"recall is under {request.recall_floor:g} on {where}"),
        (short.false_incidents, f"false incidents exceed {request.false_incidents_per_hour:g} a cell-hour"),
        (short.false_alarms, "too many clean reports are flagged or in an incident"),
        (short.bursts_caught, "too few bursts open an incident"),
    )
    return [text for missed, text in limits if missed.any()]


def verdict(overall: Comparison, card: Scorecard | None, tried: int, missed: list[str]) -> str:
    """`card` is the candidate's, if there is one. Counts are its own: `unseen` mixes the choices of several folds."""
    now, candidate = overall.current, overall.candidate
    if card:
        text = (
            f"On these labels, F1 goes from {now.f1:.3f} to {candidate.f1:.3f} (expect {overall.unseen.f1:.3f} on data "
            f"that the search did not see), false incidents from {now.false_incidents} to {candidate.false_incidents}, "
            f"and bursts in an incident from {now.bursts_in_incident} to {candidate.bursts_in_incident} of "
            f"{card.bursts}. {what_gets_worse(card)}"
        )
    else:
        text = (
            f"No better than now: of {tried:,} candidates, none within the limits does clearly better, on data that "
            f"the search did not see, than the current parameters (F1 {now.f1:.3f})."
        )
    return f"{text} Limits not kept: {'; '.join(missed)}." if missed else text


def blocked_by(label: BlockingLabel) -> str:
    finding = "flags under half of it" if label.label == "jammed" else f"finds jamming at {utc(label.disputed_s)}"
    return (
        f"One label blocks every candidate: {label.label} {label}. Without it a candidate keeps every limit, "
        f"and that one {finding}. Check the label, and search again if it is wrong."
    )
