"""The two validations. No recording is on both sides of a split, not even through the window behind a feature."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from jamwatch.learned.kernels.statistics import WINDOW
from jamwatch.logs.log import UNKNOWN, Log
from rapp_optimizer.learned.corpus import NO_SOURCE, SEQUENCE_LENGTH, Corpus, Mask, Rows

TRAINING_SHARE, VALIDATION_SHARE = 0.70, 0.15
LEAST_OF_A_CLASS = 10
_LOOK_BACK = WINDOW + SEQUENCE_LENGTH - 2


class Unsplittable(Exception):
    """The rows cannot be divided so that a model can learn; the message says why."""


@dataclass(frozen=True)
class Split:
    """Labelled rows. `tuning` marks what SEM's search may read: the other side from the test, with unlabelled rows."""

    training: Rows
    validation: Rows
    test: Rows
    tuning: Mask


def single_environment(corpus: Corpus, log_index: int) -> Split:
    """70/15/15 in time order. The test part starts earlier where it would otherwise lack a class."""
    rows = np.arange(len(corpus.label))[corpus.rows_of(log_index)]
    log = list(corpus.logs.values())[log_index]
    test_from_s = _tail_from_s(log, 1 - TRAINING_SHARE - VALIDATION_SHARE)
    if test_from_s is None:
        raise Unsplittable(f"it has fewer than {LEAST_OF_A_CLASS} jammed or clean reports")
    test, rest = np.zeros((2, len(corpus.label)), bool)
    test[rows], rest[rows] = log.time_s >= test_from_s, log.time_s < test_from_s
    return _split(corpus, test, rest)


def leave_one_log_out(corpus: Corpus, log_index: int) -> Split:
    test = np.zeros(len(corpus.label), bool)
    test[corpus.rows_of(log_index)] = True
    if test.all():
        raise Unsplittable("there is no other log to train on")
    return _split(corpus, test, ~test)


def everything(corpus: Corpus) -> Split:
    """The split for the model that is rolled out. It has no test part."""
    test = np.zeros(len(corpus.label), bool)
    return _split(corpus, test, ~test)


def sampled(corpus: Corpus, rows: Rows, most: int, seed: int) -> Rows:
    """At most `most` rows, shared as evenly as they allow between the two classes, then between each class's logs."""
    rng, chosen = np.random.default_rng(seed), []
    for of_class, quota in _shared_out(rows, corpus.label[rows], most):
        for of_log, count in _shared_out(of_class, corpus.log_of(of_class), quota):
            chosen.append(rng.choice(of_log, count, replace=False))
    return np.sort(np.concatenate(chosen))


def _shared_out(rows: Rows, groups: np.ndarray, quota: int) -> Iterator[tuple[Rows, int]]:
    members = sorted((rows[groups == group] for group in np.unique(groups)), key=len)
    for index, each in enumerate(members):
        count = min(len(each), quota // (len(members) - index))
        quota -= count
        yield each, count


def _split(corpus: Corpus, test: Mask, rest: Mask) -> Split:
    """The last part of each log in `rest` validates. Where a recording is in two parts, the earlier part loses it."""
    labelled, in_test = corpus.label != UNKNOWN, _same_source(corpus, test)
    tuning = rest & ~in_test
    usable = tuning & labelled & ~_looks_back_on(corpus, in_test)
    late = np.zeros_like(usable)
    for index, log in enumerate(corpus.logs.values()):
        rows = corpus.rows_of(index)
        if len(times_s := log.time_s[usable[rows]]):
            cut = int(len(times_s) * TRAINING_SHARE / (TRAINING_SHARE + VALIDATION_SHARE))
            late[rows] = log.time_s >= times_s[cut]
    validation = usable & late
    training = usable & ~late & ~_looks_back_on(corpus, _same_source(corpus, validation))
    if np.bincount(corpus.label[training], minlength=2).min() < LEAST_OF_A_CLASS:
        repeats = (rest & labelled & ~late & ~training).any()
        why = ", once recordings that are also tested or validated on are set aside" if repeats else ""
        raise Unsplittable(f"fewer than {LEAST_OF_A_CLASS} jammed or clean reports are left to train on{why}")
    return Split(np.flatnonzero(training), np.flatnonzero(validation), np.flatnonzero(test & labelled), tuning)


def _tail_from_s(log: Log, share: float) -> float | None:
    """When the last `share` of the labelled reports begins, or the last few of either class if that is sooner."""
    known_s = log.time_s[log.label != UNKNOWN]
    by_class_s = [log.time_s[log.label == label] for label in (0, 1)]
    if min(map(len, by_class_s)) < LEAST_OF_A_CLASS:
        return None
    return float(min(known_s[int(len(known_s) * (1 - share))], *(each[-LEAST_OF_A_CLASS] for each in by_class_s)))


def _same_source(corpus: Corpus, rows: Mask) -> Mask:
    """The rows, the rest of their recordings, and their copies in other logs, as when an export is uploaded again."""
    named = np.isin(corpus.source, corpus.source[rows]) & (corpus.source != NO_SOURCE)
    return np.asarray(named | np.isin(corpus.digest, corpus.digest[rows]))


def _looks_back_on(corpus: Corpus, rows: Mask) -> Mask:
    """The rows, and those whose features read one of them."""
    for _ in range(_LOOK_BACK if rows.any() else 0):
        rows = rows | rows[corpus.previous]
    return rows
