"""Which labelled logs hold the same event, and so must be on the same side of a split."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from jamwatch.events.timing import CLOCK_ERROR_S

# Earlier times count from the start of a run, so they say nothing about any other run. This is in 2001.
_EARLIEST_DATE_S = 1e9
# Two bursts are one if they have this share of the longer in common. Labels are rough, and weak cells hear less.
_LEAST_OVERLAP = 0.5
_MOST_BY_CHANCE = 0.01
# Each burst is compared with this many logs that had a burst just before it.
_LOGS_COMPARED = 8

_Spans = NDArray[np.float64]


class LabelledJams(NamedTuple):
    """A log's cells, and the start and end of each of its bursts."""

    cells: Collection[str]
    bursts_s: ArrayLike


def event_numbers(logs: Sequence[LabelledJams]) -> list[int]:
    """A number for each log, counted from 0 in their order. Logs of different cells whose jams coincide share one.

    Logs that have a cell's name in common are separate runs, whatever their clocks say. The cells of one log are
    always together. A log with no burst has a number of its own.
    """
    spans = [_merged(each.bursts_s) for each in logs]
    cells = [frozenset(each.cells) for each in logs]
    leader = list(range(len(logs)))

    def leader_of(log: int) -> int:
        while leader[log] != log:
            leader[log] = leader[leader[log]]
            log = leader[log]
        return log

    compared: set[tuple[int, int]] = set()
    recent: list[tuple[float, int]] = []
    for start_s, end_s, log in sorted((*span_s, log) for log, each in enumerate(spans) for span_s in each.tolist()):
        recent = [(until_s, other) for until_s, other in recent if until_s >= start_s][-_LOGS_COMPARED:]
        for _, other in recent:
            if leader_of(log) != leader_of(other) and (pair := (min(log, other), max(log, other))) not in compared:
                compared.add(pair)
                if cells[log].isdisjoint(cells[other]) and _coincide(spans[log], spans[other]):
                    leader[leader_of(log)] = leader_of(other)
        recent.append((end_s, log))
    numbers: dict[int, int] = {}
    return [numbers.setdefault(leader_of(log), len(numbers)) for log in range(len(logs))]


def _merged(bursts_s: ArrayLike) -> _Spans:
    """The times at which any of the log's cells was jammed, widened by what clocks may differ by."""
    spans_s = np.asarray(bursts_s, np.float64).reshape(-1, 2)
    spans_s = spans_s[spans_s[:, 0] >= _EARLIEST_DATE_S]
    if not len(spans_s):
        return spans_s
    starts_s, ends_s = spans_s[np.argsort(spans_s[:, 0])].T
    ends_s = np.maximum.accumulate(ends_s)
    is_first = np.append(True, starts_s[1:] > ends_s[:-1])
    return np.column_stack([starts_s[is_first] - CLOCK_ERROR_S / 2, ends_s[np.roll(is_first, -1)] + CLOCK_ERROR_S / 2])


def _coincide(first: _Spans, second: _Spans) -> bool:
    """Whether all the bursts of one log are the other's too, or more of them than chance would make so."""
    few, many = sorted((first, second), key=len)
    nearest = many[np.minimum(np.searchsorted(many[:, 1], few.mean(axis=1)), len(many) - 1)]
    common_s = np.minimum(few[:, 1], nearest[:, 1]) - np.maximum(few[:, 0], nearest[:, 0])
    shared = int(
        np.count_nonzero(common_s >= _LEAST_OVERLAP * np.maximum(np.ptp(few, axis=1), np.ptp(nearest, axis=1)))
    )
    if shared in (0, len(few)):
        return shared > 0
    span_s = max(few[-1, 1], many[-1, 1]) - min(few[0, 0], many[0, 0])
    expected = len(few) * float(np.ptp(many, axis=1).sum()) / span_s
    fewer = sum(math.exp(count * math.log(expected) - expected - math.lgamma(count + 1)) for count in range(shared))
    return 1 - fewer <= _MOST_BY_CHANCE
