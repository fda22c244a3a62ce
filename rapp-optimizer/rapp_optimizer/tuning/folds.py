"""Deals every row to a fold, so that each fold can be scored by a choice made on the others.

The detector learns nothing from labels, so it runs once over each whole log and only its counts are divided.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jamwatch.events.held_out import event_numbers
from rapp_optimizer.tuning.labelled import LabelledLog
from rapp_optimizer.tuning.needs import quiet_times_s
from rapp_optimizer.tuning.result import Method

MAX_FOLDS = 20
MAX_TIME_FOLDS = 5
# Each part of a log costs a tally for every candidate. More clean logs than this spread evenly without being cut.
MAX_CLEAN_LOGS_CUT = 100

Rows = NDArray[np.int32]


@dataclass(frozen=True)
class Folds:
    """A part is the rows of one log in one fold. Parts are listed by log; `part_of_row` counts within its log."""

    method: Method
    count: int
    part_of_row: list[Rows]
    log_of_part: NDArray[np.intp]
    fold_of_part: NDArray[np.intp]

    def parts_of(self, log_index: int) -> slice:
        return slice(*np.searchsorted(self.log_of_part, [log_index, log_index + 1]))


def assign_folds(logs: list[LabelledLog]) -> Folds:
    """Leave out one event at a time: the logs that hold the same jam. A lone event is cut between its bursts."""
    with_jamming, clean = [each for each in logs if each.bursts], [each for each in logs if not each.bursts]
    events = event_numbers([each.jams for each in with_jamming])
    method: Method = "leave_one_log_out" if max(events) else "split_by_time"
    if method == "leave_one_log_out":
        count = min(max(events) + 1, MAX_FOLDS)
        dealt = [_whole(each, event % count) for each, event in zip(with_jamming, events, strict=True)]
    else:
        quiet_s = quiet_times_s(np.concatenate([each.burst_spans_s for each in with_jamming]))
        count = min(len(quiet_s) + 1, MAX_TIME_FOLDS)
        cuts_s = quiet_s[np.arange(1, count) * (len(quiet_s) + 1) // count - 1]
        dealt = [np.searchsorted(cuts_s, each.log.time_s).astype(np.int32) for each in with_jamming]
    jammed_in_turn = iter(dealt)
    clean_in_turn = (
        _equal_stretches(each, count) if len(clean) <= MAX_CLEAN_LOGS_CUT else _whole(each, place % count)
        for place, each in enumerate(clean)
    )
    fold_of_row = [next(jammed_in_turn if each.bursts else clean_in_turn) for each in logs]

    # Rows of one recording on both sides would flatter the estimate. If all the jamming is from one, time must do.
    by_source = _with_sources_whole(logs, fold_of_row, count)
    jammed_folds = np.concatenate([fold[each.log.label == 1] for each, fold in zip(logs, by_source, strict=True)])
    if len(np.unique(jammed_folds)) > 1:
        fold_of_row = by_source

    parts = [np.unique(fold, return_inverse=True) for fold in fold_of_row]
    used, fold_of_part = np.unique(np.concatenate([folds for folds, _ in parts]), return_inverse=True)
    log_of_part = np.repeat(np.arange(len(logs)), [len(folds) for folds, _ in parts])
    return Folds(method, len(used), [rows.astype(np.int32) for _, rows in parts], log_of_part, fold_of_part)


def _whole(labelled: LabelledLog, fold: int) -> Rows:
    return np.full(len(labelled.log), fold, np.int32)


def _equal_stretches(labelled: LabelledLog, count: int) -> Rows:
    clean_so_far = np.cumsum(labelled.log.label == 0)
    return np.asarray(np.maximum(clean_so_far - 1, 0) * count // clean_so_far[-1], np.int32)


def _with_sources_whole(logs: list[LabelledLog], fold_of_row: list[Rows], count: int) -> list[Rows]:
    """Move each source to one of the folds that hold it: the one with the fewest rows so far."""
    rows_by_fold: dict[str, NDArray[np.int64]] = defaultdict(lambda: np.zeros(count, np.int64))
    for each, fold in zip(logs, fold_of_row, strict=True):
        if each.log.source is not None and (names := each.log.source_names):
            table = np.bincount(each.log.source * count + fold, minlength=len(names) * count).reshape(-1, count)
            for name, rows in zip(names, table, strict=True):
                if name and rows.any():
                    rows_by_fold[name] += rows

    home, load = {}, np.zeros(count)
    for name, rows in rows_by_fold.items():
        home[name] = int(np.argmin(np.where(rows > 0, load, np.inf)))
        load[home[name]] += rows.sum()

    moved = []
    for each, fold in zip(logs, fold_of_row, strict=True):
        if each.log.source is not None and (names := each.log.source_names):
            homes = np.array([home.get(name, -1) for name in names], np.int32)[each.log.source]
            fold = np.where(homes < 0, fold, homes)
        moved.append(fold)
    return moved
