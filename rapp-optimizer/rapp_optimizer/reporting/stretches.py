"""Arithmetic on stretches of time. Each is (start, end), and a list of them is sorted and has no overlap."""

from collections.abc import Iterable

Stretch = tuple[float, float]


def outside(covered: Iterable[Stretch], start_s: float, end_s: float) -> list[Stretch]:
    """The time from start to end that nothing covers. `covered` may overlap, in any order."""
    gaps, reached_s = [], start_s
    for from_s, until_s in [*sorted(covered), (end_s, end_s)]:
        if reached_s < min(from_s, end_s):
            gaps.append((reached_s, min(from_s, end_s)))
        reached_s = max(reached_s, until_s)
    return gaps
