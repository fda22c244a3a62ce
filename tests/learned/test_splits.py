from dataclasses import replace

import numpy as np
import pytest

from jamwatch.logs.finding import find_logs
from jamwatch.logs.reader import read_log
from rapp_optimizer.learned import splits
from rapp_optimizer.learned.corpus import corpus_of, usable_logs
from rapp_optimizer.learned.folds import tuning_logs
from rapp_optimizer.learned.request import ComparisonRequest
from rapp_optimizer.learned.training import Trainer
from tests.support.bursts import CYCLE_S, burst_log

BOTH = pytest.mark.parametrize("split_of", [splits.single_environment, splits.leave_one_log_out])
# The logs of other groups share their clean recordings, which leaves the splitter nothing to train on.
PULSED_TRANSMITTER = (
    "uplink-strong", "uplink-weak", "downlink-strong", "downlink-weak", "shifted", "sustained", "unspliced",
)  # fmt: skip


def spliced(seed):
    """Twenty runs, some of them twice, out of sixty that all the logs draw on. Each log numbers them its own way."""
    log, rng = burst_log(seed, bursts=19), np.random.default_rng(seed)
    runs, source = np.unique(rng.integers(60, size=20), return_inverse=True)
    return replace(log, source=np.repeat(source, CYCLE_S).astype(np.int32), source_names=[f"run{run}" for run in runs])


def source_names(logs):
    return np.concatenate([np.array(log.source_names)[log.source] for log in logs.values()])


def assert_no_source_on_two_sides(corpus, split):
    names = source_names(corpus.logs)
    training, validation, test = (set(names[rows]) for rows in (split.training, split.validation, split.test))
    tuning = set(source_names(tuning_logs(corpus, split)))
    assert training and validation and test and tuning
    assert not (training & validation or training & test or validation & test or tuning & test)


@BOTH
def test_no_source_is_on_two_sides_for_the_models_or_for_tuning(split_of):
    corpus = corpus_of({str(seed): spliced(seed) for seed in range(4)})
    for index in range(4):
        assert_no_source_on_two_sides(corpus, split_of(corpus, index))


@BOTH
def test_no_source_is_on_two_sides_in_the_real_logs(split_of, shared):
    groups = [shared / "data" / "interference" / name for name in PULSED_TRANSMITTER]
    logs = {str(stem): read_log(path) for path, stem in find_logs(groups)}
    corpus = corpus_of(usable_logs(logs, None))
    for index in range(len(logs)):
        assert_no_source_on_two_sides(corpus, split_of(corpus, index))


@BOTH
def test_changing_the_tested_recordings_changes_nothing_that_a_model_learns_from(split_of):
    logs = {str(seed): spliced(seed) for seed in range(4)}
    corpus = corpus_of(logs)
    split = split_of(corpus, 1)
    tested = source_names(logs)[split.test]
    changed = corpus_of(
        {
            name: replace(log, values=log.values + 5 * np.isin(source_names({name: log}), tested)[:, None])
            for name, log in logs.items()
        }
    )
    before, after = (Trainer(each, split, ComparisonRequest()) for each in (corpus, changed))
    assert not np.array_equal(before.examples(split.test).vectors, after.examples(split.test).vectors)
    np.testing.assert_array_equal(before.scaling.mean, after.scaling.mean)
    np.testing.assert_array_equal(before.training.vectors, after.training.vectors)
    np.testing.assert_array_equal(before.validation.vectors, after.validation.vectors)


def test_a_copy_of_the_tested_log_is_not_trained_on(logs):
    corpus = corpus_of({"first": logs["day0"], "copy": logs["day0"], "other": logs["day1"]})
    split = splits.leave_one_log_out(corpus, 0)
    assert set(corpus.log_of(split.training)) == set(corpus.log_of(split.validation)) == {2}
    assert list(tuning_logs(corpus, split)) == ["other"]


def test_one_log_is_cut_70_15_15_in_time_order():
    split = splits.single_environment(corpus_of({"log": burst_log(bursts=24)}), 0)
    assert np.array_equal(np.concatenate([split.training, split.validation, split.test]), np.arange(2000))
    assert [len(split.training), len(split.validation), len(split.test)] == pytest.approx([1400, 300, 300], abs=1)


def test_the_test_part_starts_earlier_to_take_in_some_jamming():
    corpus = corpus_of({"log": burst_log(bursts=4)})
    split = splits.single_environment(corpus, 0)
    assert np.bincount(corpus.label[split.test]).tolist() == [CYCLE_S, splits.LEAST_OF_A_CLASS]
    assert split.training.max() < split.validation.min() <= split.validation.max() < split.test.min()


def test_a_log_with_one_burst_cannot_be_both_learnt_and_tested():
    with pytest.raises(splits.Unsplittable, match="left to train on"):
        splits.single_environment(corpus_of({"log": burst_log(bursts=1)}), 0)


def test_a_sample_gives_the_rare_class_and_the_short_log_their_share():
    corpus = corpus_of({"long": burst_log(0, bursts=40), "short": burst_log(1, bursts=1)})
    rows = splits.sampled(corpus, np.arange(len(corpus.label)), 200, seed=0)
    assert len(set(rows)) == 200
    assert np.bincount(2 * corpus.log_of(rows) + corpus.label[rows]).tolist() == [50, 75, 50, 25]
