"""Drops the suspect spells that chance would explain.

In a large fleet some cell is always turning suspect, so a few will do so just as a jammer switches. The suspect spells
that belong to no incident give the rate of that, and each cell that is only suspect has to fit better than they would.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from jamwatch.events.groups import Group
from jamwatch.events.measurements import Measurement
from jamwatch.events.nearness import Nearness
from jamwatch.events.switching import LEAST_LOSS_DB
from jamwatch.events.timing import Schedule, blur_s, edges_of

# A cell is kept if chance would bring fewer than this many that fit as well.
MOST_BY_CHANCE = 0.02
# The rate of chance spells is taken from this much time on each side.
_SURROUNDINGS_S = 600.0
_SHORTEST_SURROUNDINGS_S = 120.0
# The lengths of chance spells are spread over about this much time.
_LENGTH_SPREAD_S = 30.0

_Kind = tuple[bool, bool]


def without_chance(groups: list[Group], nearness: Nearness) -> Iterator[list[Measurement]]:
    """The members of each group that is an event. With no incident, it takes two cells or more."""
    background = _Background(groups)
    for each in groups:
        by_cell = defaultdict(list)
        for member in each.members:
            by_cell[member.cell].append(member)
        if len(by_cell) == 1 and not each.has_incident:
            continue
        centre = max(by_cell, key=each.strength_by_cell.__getitem__)
        sure = {member.cell for member in each.members if member.spell.is_incident} or {centre}
        schedule = each.schedule if each.has_incident else Schedule(by_cell[centre])
        expected = {
            cell: _expected(members, schedule, background, each) * nearness.share_as_near(cell, centre)
            for cell, members in by_cell.items()
            if cell not in sure
        }
        # Without an incident to mark the time, any of the spells around could have been the start of such a group.
        tries = 1.0 if each.has_incident else 1 + background.rate(by_cell[centre][0], each) * 2 * _SURROUNDINGS_S
        kept = sure | _beyond_chance(expected, tries)
        if each.has_incident or len(kept) > 1:
            yield [member for member in each.members if member.cell in kept]


def _beyond_chance(expected: dict[str, float], tries: float) -> set[str]:
    """Where many more cells fit than chance would bring, each of them is more likely to be real."""
    ranked = sorted(expected, key=expected.__getitem__)
    count = max((n for n, cell in enumerate(ranked, 1) if expected[cell] <= MOST_BY_CHANCE * math.sqrt(n)), default=0)
    return (
        set(ranked[:count]) if tries * math.prod(expected[cell] for cell in ranked[:count]) <= MOST_BY_CHANCE else set()
    )


def _expected(members: list[Measurement], schedule: Schedule, background: "_Background", own: Group) -> float:
    """How many cells chance would bring that match as many of the schedule's edges."""
    on_s = schedule.on_spans_s[-1][1] - schedule.on_spans_s[0][0]
    expected = math.inf
    for member in members:
        agreement = schedule.agreement(edges_of(member))
        width_s = 4 * blur_s(member.report_period_s) + 2 * abs(agreement.shift_s)
        chances = min(len(schedule.on_spans_s) * width_s, on_s) if agreement.matched else on_s
        further = min(width_s / _LENGTH_SPREAD_S, 1) ** max(len(agreement.matched) - 1 - len(agreement.unmatched), 0)
        expected = min(expected, background.rate(member, own) * chances * further)
    # A chance spell seldom comes back to the same cell, in step again.
    in_step = sum(bool(schedule.agreement(edges_of(member)).matched) for member in members)
    return expected * 0.05 ** max(in_step - 1, 0)


def _kind(measurement: Measurement) -> _Kind:
    """Whether the uplink noise rose, and whether the spell has a sharp edge. Most chance spells show neither."""
    return (measurement.uplink_rise_db or 0) >= LEAST_LOSS_DB, any(edge.is_sharp for edge in edges_of(measurement))


class _Background:
    """The starts of the groups that have no incident. Each counts once, since a weak jammer may be behind it."""

    def __init__(self, groups: list[Group]) -> None:
        self._starts_s: dict[_Kind, list[float]] = defaultdict(list)
        for each in groups:
            if not each.has_incident:
                for start_s, kind in self._entries(each):
                    self._starts_s[kind].append(start_s)
        for starts_s in self._starts_s.values():
            starts_s.sort()
        self._first_s = min((each.start_s for each in groups), default=0.0)
        self._last_s = max((each.end_s for each in groups), default=0.0)

    @staticmethod
    def _entries(group: Group) -> list[tuple[float, _Kind]]:
        return [(group.start_s, _kind(group.members[0]))]

    def rate(self, like: Measurement, own: Group) -> float:
        """Spells a second about that time that look at least as much like a jammer's, other than the group's own."""
        start_s, end_s = like.on_s - _SURROUNDINGS_S, like.on_s + _SURROUNDINGS_S
        has_rise, is_sharp = _kind(like)
        kinds = [kind for kind in self._starts_s if kind[0] >= has_rise and kind[1] >= is_sharp]
        count = sum(bisect_left(self._starts_s[k], end_s) - bisect_left(self._starts_s[k], start_s) for k in kinds)
        if not own.has_incident:
            count -= sum(start_s <= at_s < end_s and kind in kinds for at_s, kind in self._entries(own))
        return count / max(min(end_s, self._last_s) - max(start_s, self._first_s), _SHORTEST_SURROUNDINGS_S)
