"""Arithmetic on stretches of time. Each is (start, end), and a list of them is sorted and has no overlap."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter

Stretch = tuple[float, float]


def outside(covered: Iterable[Stretch], start_s: float, end_s: float) -> list[Stretch]:
    """The time from start to end that nothing covers. `covered` may overlap, in any order."""
    gaps, reached_s = [], start_s
    for from_s, until_s in [*sorted(covered), (end_s, end_s)]:
        if reached_s < min(from_s, end_s):
            gaps.append((reached_s, min(from_s, end_s)))
        reached_s = max(reached_s, until_s)
    return gaps


def overlap_s(stretches: Sequence[Stretch], start_s: float, end_s: float) -> float:
    """How much of the time from start to end they cover."""
    first, last = bisect_right(stretches, start_s, key=itemgetter(1)), bisect_right(stretches, end_s, key=itemgetter(0))
    return sum(max(min(until_s, end_s) - max(from_s, start_s), 0) for from_s, until_s in stretches[first:last])
