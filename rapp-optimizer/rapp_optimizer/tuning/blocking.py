"""Finds a single label that makes every candidate miss a limit. Such a label is usually a mistake.

A search sees labelled rows, not labels, so a label here is a stretch of time with one value, in all the cells of a log.
The most promising candidates are tallied again stretch by stretch, and judged with each doubtful stretch left out.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.metrics import LONGEST_PERIOD_S
from jamwatch.sem.live import detect_log
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.tuning.evaluation import MAX_TALLIES, Evaluator, WorkCounter
from rapp_optimizer.tuning.folds import Folds, Rows
from rapp_optimizer.tuning.judge import Judge, Labels, Tallies
from rapp_optimizer.tuning.kernels import codes
from rapp_optimizer.tuning.labelled import LabelledLog
from rapp_optimizer.tuning.needs import quiet_times_s
from rapp_optimizer.tuning.result import BlockingLabel

_PROMISING_CANDIDATES = 12
_STRETCHES_TRIED = 20


def blocking_label(
    logs: list[LabelledLog],
    candidates: list[Parameters],
    tallies: Tallies,
    judge: Judge,
    work_counter: WorkCounter,
    workers: int | None,
) -> BlockingLabel | None:
    """The label without which some candidate would keep every limit, or a better one would, where now none does.

    The first of `candidates` is the current one.
    """
    keeps_limits = judge.grade(tallies) == 0
    if any(judge.is_better(each, judge.current) for each in tallies[keeps_limits]):
        return None
    shortlist = _most_promising(tallies, judge, keeps_limits)
    stretches = _stretches(logs)
    if not len(shortlist) or (len(shortlist) + 2) * stretches.count > MAX_TALLIES:
        return None
    tried = [*(candidates[index] for index in shortlist), Parameters(), candidates[0]]
    counts = Evaluator(logs, stretches, work_counter, workers).counts(tried)
    whole = np.concatenate([tallies[shortlist], [judge.cold, judge.current]])

    wrong = _wrong_reports(logs, stretches, counts[:-2])
    for stretch in np.argsort(-np.median(wrong, axis=0) - wrong.mean(axis=0), kind="stable")[:_STRETCHES_TRIED]:
        labels, rest = Labels.of(logs, stretches, without_fold=int(stretch)), whole.copy()
        if not wrong[:, stretch].any() or not labels.jammed.any():
            continue
        rest[:, stretches.log_of_part[stretch]] -= counts[:, stretch]
        without = replace(judge, labels=labels, cold=rest[-2], current=rest[-1])
        for index in np.flatnonzero((without.grade(rest[:-2]) == 0) & (wrong[:, stretch] > 0)):
            if not keeps_limits.any() or without.is_better(rest[index], without.current):
                return _described(logs, stretches, int(stretch), tried[index])
    return None


def _most_promising(tallies: Tallies, judge: Judge, keeps_limits: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Of those that miss a limit, the best by F1, and the best of those that miss the fewest."""
    merit, limits_missed = judge.merit(tallies), np.count_nonzero(judge.shortfalls(tallies).table(), axis=1)
    orders = np.argsort(-merit, kind="stable"), np.lexsort((-merit, limits_missed))
    return np.unique(np.concatenate([order[~keeps_limits[order]][:_PROMISING_CANDIDATES] for order in orders]))


def _stretches(logs: list[LabelledLog]) -> Folds:
    """Each stretch as a part and a fold of its own. A log's unlabelled rows are one more."""
    part_of_row = [_stretch_of_row(each) for each in logs]
    log_of_part = np.repeat(np.arange(len(logs)), [rows.max() + 1 for rows in part_of_row])
    return Folds("split_by_time", len(log_of_part), part_of_row, log_of_part, np.arange(len(log_of_part)))


def _stretch_of_row(labelled: LabelledLog) -> Rows:
    time_s, jammed, clean = labelled.log.time_s, labelled.log.label == 1, labelled.log.label == 0
    event = np.searchsorted(quiet_times_s(labelled.burst_spans_s), time_s[jammed])
    # Clean time is cut where jamming starts or ends, and where its labels or its reports pause.
    edges_passed = np.searchsorted(np.sort(labelled.burst_spans_s, axis=None), time_s[clean])
    pauses = np.cumsum(np.diff(time_s[clean], prepend=time_s[0]) > LONGEST_PERIOD_S)
    key = np.zeros(len(time_s), np.int64)
    key[jammed], key[clean] = -1 - event, 1 + edges_passed + pauses
    return np.unique(key, return_inverse=True)[1].astype(np.int32)


def _wrong_reports(logs: list[LabelledLog], stretches: Folds, counts: Tallies) -> Tallies:
    """Per candidate and stretch. Jamming that is mostly flagged counts for nothing: its label is not in doubt."""
    by_log = zip(logs, stretches.part_of_row, strict=True)
    jammed = np.concatenate([np.bincount(parts, each.log.label == 1) for each, parts in by_log]).astype(np.int64)
    missed = jammed - counts[..., codes.HITS]
    return np.asarray(np.where(2 * missed > jammed, missed, 0) + counts[..., codes.FALSE_ALARMS])


def _described(logs: list[LabelledLog], stretches: Folds, stretch: int, freed: Parameters) -> BlockingLabel:
    index = int(stretches.log_of_part[stretch])
    labelled, log = logs[index], logs[index].log
    rows = np.flatnonzero(stretches.part_of_row[index] == stretch - stretches.parts_of(index).start)
    decisions, is_jammed = detect_log(log, freed).decisions[rows], log.label[rows[0]] == 1
    flagged, in_incident = decisions["jammed"] != 0, ~np.isnan(decisions["incident_opened_s"])
    if is_jammed:
        disputed = rows[~flagged]
    else:
        settled = labelled.truth[rows] == codes.CLEAN
        disputed = rows[settled & (in_incident if (settled & in_incident).any() else flagged)]
    middle = disputed[len(disputed) // 2]
    return BlockingLabel(
        log=labelled.name,
        cell=log.cell_names[log.cell[middle]],
        start_s=log.time_s[rows[0]],
        end_s=log.time_s[rows[-1]],
        label="jammed" if is_jammed else "clean",
        disputed_s=log.time_s[middle],
    )
