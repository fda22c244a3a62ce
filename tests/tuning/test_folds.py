from dataclasses import replace

import numpy as np

from rapp_optimizer.tuning.folds import MAX_FOLDS, assign_folds
from rapp_optimizer.tuning.labelled import coverage_of, labelled_logs
from tests.support.bursts import CYCLE_S, burst_log


def dealt(*logs):
    folds = assign_folds(labelled_logs({str(index): log for index, log in enumerate(logs)}))
    return folds, [folds.fold_of_part[folds.parts_of(index)][part] for index, part in enumerate(folds.part_of_row)]


def from_sources(names):
    log = burst_log(bursts=len(names) - 1)
    return replace(log, source=np.arange(len(log), dtype=np.int32) // CYCLE_S, source_names=list(names))


def test_each_log_with_jamming_is_a_fold_and_a_clean_log_is_shared_out():
    folds, (first, clean, second) = dealt(burst_log(), burst_log(drop_db=0), burst_log())
    assert (folds.method, set(first), set(second)) == ("leave_one_log_out", {0}, {1})
    assert np.bincount(clean).tolist() == [len(clean) // 2] * 2


def test_many_logs_share_a_bounded_number_of_folds():
    assert dealt(*[burst_log(bursts=1)] * 45)[0].count == MAX_FOLDS


def test_a_lone_log_is_cut_between_its_bursts():
    log = burst_log(bursts=10)
    folds, (fold,) = dealt(log)
    assert (folds.method, folds.count) == ("split_by_time", 5)
    assert len(set(np.bincount(fold[log.label == 1]))) == 1
    assert np.all(np.diff(fold) >= 0) and not log.label[np.flatnonzero(np.diff(fold))].any()


def test_a_source_in_two_logs_is_in_one_fold():
    logs = from_sources("abcde"), from_sources("cdfgh")
    folds, fold_of_row = dealt(*logs)
    pairs = {
        (log.source_names[source], fold)
        for log, its_folds in zip(logs, fold_of_row, strict=True)
        for source, fold in zip(log.source, its_folds, strict=True)
    }
    assert (len(pairs), folds.count) == (8, 2)


def test_a_log_from_a_single_source_is_still_split():
    log = burst_log()
    assert dealt(replace(log, source=np.zeros(len(log), np.int32), source_names=["only"]))[0].count == 4


def heard_in(cells, bursts, at_s):
    log = burst_log(bursts=bursts)
    return [replace(log, time_s=log.time_s - log.time_s[0] + 1.75e9 + at_s, cell_names=[cell]) for cell in cells]


def test_a_jam_that_is_heard_in_three_cells_is_in_one_fold():
    folds, fold_of_row = dealt(*heard_in("abc", 1, 0), *heard_in("abd", 1, 5000))
    assert folds.count == 2 and [set(each) for each in fold_of_row] == [{0}] * 3 + [{1}] * 3


def test_a_lone_event_is_cut_at_the_same_times_in_all_its_cells_and_one_burst_is_not_enough():
    folds, (first, second) = dealt(*heard_in("ab", 3, 0))
    assert (folds.method, folds.count) == ("split_by_time", 3) and np.array_equal(first, second)
    once = labelled_logs(dict(zip("abc", heard_in("abc", 1, 0), strict=True)))
    assert coverage_of(once).needs == ["1 more burst of jamming, at another time"]


def test_many_clean_logs_are_shared_out_whole():
    folds, fold_of_row = dealt(burst_log(), burst_log(), *[burst_log(drop_db=0)] * 102)
    assert len(folds.log_of_part) == 104 and np.bincount([each[0] for each in fold_of_row]).tolist() == [52, 52]
