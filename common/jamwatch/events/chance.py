"""Drops the suspect spells that chance would explain.

In a large fleet some cell is always turning suspect, so a few will do so just as a jammer switches. The suspect spells
that belong to no incident give the rate of that, and each cell that is only suspect has to fit better than they would.
"""

import math
import operator
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

from jamwatch.events.groups import Group, by_cell_of
from jamwatch.events.losses import LEAST_LOSS_DB
from jamwatch.events.measurements import Measurement
from jamwatch.events.nearness import Nearness
from jamwatch.events.timing import Schedule, blur_s, edges_of

# A cell is kept if chance would bring fewer than this many that fit as well. A busy fleet has more ways to fit.
MOST_BY_CHANCE, _MOST_WHERE_BUSY = 0.02, 0.01
# Likewise for an event with no incident, in the surroundings.
_MOST_EVENTS_BY_CHANCE = 0.002
# The rate of chance spells is taken from this much time on each side.
_SURROUNDINGS_S = 600.0
_SHORTEST_SURROUNDINGS_S = 120.0
# The lengths of chance spells are spread over about this much time.
_LENGTH_SPREAD_S = 30.0

# A cell that has been suspect by chance is this much likelier than most to be so again.
_AGAIN_FACTOR = 10.0
# With fewer chance spells than this in the surroundings, hardly any will fit an event.
_MANY = 8
_NEAR_INCIDENT_S = 10.0
# A jammer makes fewer than this many groups of suspect spells for each that has an incident.
_SUSPECTS_PER_INCIDENT = 3
# A spell that matches no edge has only its looks and its nearness to go by, and either can be good by chance.
_UNMATCHED_FACTOR = 5.0
_STEP_CLASSES_DB = (2.5, 3.5, 4.5, 6.0)
# It takes this many spells between incidents to learn from them alone what chance looks like.
_ENOUGH_TO_LEARN = 30
# Traits go together, so a mix of them is taken to be this much commoner than their shares multiplied.
_UNSEEN_FACTOR = 5.0

_Kind = tuple[bool, int, bool, bool]


def without_chance(groups: list[Group], background: "Background", nearness: Nearness) -> Iterator[list[Measurement]]:
    """The members of each group that is an event. With no incident, it takes two cells or more."""
    for each in groups:
        by_cell = by_cell_of(each.members)
        if len(by_cell) == 1 and not each.has_incident:
            continue
        first = each.members[0]
        sure = {member.cell for member in each.members if member.spell.is_incident} or {first.cell}
        if each.has_incident and not background.is_busy(first.on_s):
            yield each.members
            continue
        schedule = Schedule(m for m in each.members if m.cell in sure and m.spell.kind == first.spell.kind)
        centre = max(sorted(sure), key=each.strength_by_cell.__getitem__)
        expected = {
            cell: _expected(members, schedule, background) * nearness.share_as_near(cell, centre)
            for cell, members in by_cell.items()
            if cell not in sure
        }
        most = _MOST_WHERE_BUSY if background.is_busy(first.on_s) else MOST_BY_CHANCE
        kept = {cell for cell, count in expected.items() if count <= most}
        # Without an incident to mark the time, any of the spells around could have been the start of such a group.
        tries = background.rate(first) * 2 * _SURROUNDINGS_S if background.is_busy(first.on_s) else 0.0
        by_chance = tries * math.prod(expected[cell] for cell in sorted(kept))
        if each.has_incident or (kept and by_chance <= _MOST_EVENTS_BY_CHANCE):
            yield [member for member in each.members if member.cell in sure or member.cell in kept]


def _expected(members: list[Measurement], schedule: Schedule, background: "Background") -> float:
    """How many cells chance would bring whose spells match as many of the schedule's edges."""
    on_s = schedule.on_spans_s[-1][1] - schedule.on_spans_s[0][0]
    # Two spells of a cell can show the same burst, so they are counted by when they end.
    by_occasion: dict[float, float] = {}
    for member in members:
        agreement = schedule.agreement(edges_of(member))
        width_s = 4 * blur_s(member.report_period_s) + 2 * abs(agreement.shift_s)
        in_step_s = max(len(schedule.edges), 2) * width_s
        chances_s = in_step_s if agreement.matched else _UNMATCHED_FACTOR * (on_s + _LENGTH_SPREAD_S)
        # Cells lose a moving source at many different times, and the more edges there are, the easier one is to match.
        ends = len(schedule.between(member.off_s - _LENGTH_SPREAD_S, member.off_s + _LENGTH_SPREAD_S)) / 2
        further_matches = max(len(agreement.matched) - 1 - len(agreement.unmatched), 0)
        further = min(max(ends, 1) * width_s / _LENGTH_SPREAD_S, 1) ** further_matches
        occasion = member.off_s // _LENGTH_SPREAD_S
        by_occasion[occasion] = min(by_occasion.get(occasion, math.inf), background.rate(member) * chances_s * further)
    # Each further spell has to come back to the same cell.
    best, *others = sorted(by_occasion.values())
    return best * math.prod(min(_AGAIN_FACTOR * each / background.cells, 1.0) for each in others)


def _kind(measurement: Measurement) -> _Kind:
    """How much it looks like a jammer's, in four ways: a rise of the noise, large steps, every UE hit, and the uplink
    alone hit. A fade comes on slowly, is one UE's own, and costs both links the same.
    """
    steps_db = [db for each in measurement.bursts for db in (each.on_step_db, each.off_step_db) if db is not None]
    step_db = sum(steps_db) / len(steps_db) if steps_db else 0.0
    return (
        (measurement.uplink_rise_db or 0) >= LEAST_LOSS_DB,
        bisect_left(_STEP_CLASSES_DB, step_db),
        measurement.ues_hit_count == measurement.ues_seen_count > 1,
        measurement.link == "uplink",
    )


class Background:
    """When the groups that switched with no incident began. Each counts once, since a weak jammer may be behind it."""

    def __init__(self, groups: list[Group]) -> None:
        self._starts_s: dict[_Kind, list[float]] = defaultdict(list)
        for each in sorted(groups, key=lambda each: each.start_s):
            if not each.has_incident:
                self._starts_s[_kind(each.members[0])].append(each.start_s)
        self._incident_starts_s = sorted(each.start_s for each in groups if each.has_incident)
        self.cells = len({cell for each in groups for cell in each.strength_by_cell})
        self._first_s = min((each.start_s for each in groups), default=0.0)
        self._last_s = max((each.start_s for each in groups), default=0.0)
        # The weak cells of a jammer begin while its incidents last, so only the other starts show a busy fleet.
        incidents = Schedule()
        for each in groups:
            if each.has_incident:
                incidents.add_span(each.start_s - _NEAR_INCIDENT_S, each.end_s + _NEAR_INCIDENT_S)
        self._apart_s = {
            kind: [at_s for at_s in starts_s if not incidents.on_time_s(at_s, at_s + 1)]
            for kind, starts_s in self._starts_s.items()
        }

    def is_busy(self, at_s: float) -> bool:
        """Whether cells often turn suspect about that time: between incidents, or far more often than they open."""
        apart, suspect, incidents = (
            sum(_count_around(starts_s, at_s) for starts_s in lists_s)
            for lists_s in (self._apart_s.values(), self._starts_s.values(), [self._incident_starts_s])
        )
        return apart >= _MANY or suspect >= _SUSPECTS_PER_INCIDENT * (incidents + _MANY)

    def rate(self, like: Measurement) -> float:
        """Spells a second, about that time, that look at least as much like a jammer's."""
        every, apart = (
            {kind: _count_around(starts_s, like.on_s) for kind, starts_s in by_kind.items()}
            for by_kind in (self._starts_s, self._apart_s)
        )
        share = _share_as_alike(_kind(like), apart if sum(apart.values()) >= _ENOUGH_TO_LEARN else every)
        start_s = max(like.on_s - _SURROUNDINGS_S, self._first_s)
        end_s = min(like.on_s + _SURROUNDINGS_S, self._last_s)
        return share * (sum(every.values()) + 1) / max(end_s - start_s, _SHORTEST_SURROUNDINGS_S)


def _share_as_alike(kind: _Kind, counts: dict[_Kind, int]) -> float:
    """A kind that has not been seen is rare but not impossible. It is the rarer, the more of its traits are rare."""
    total = sum(counts.values()) + 1
    alike = sum(count for other, count in counts.items() if all(map(operator.ge, other, kind)))
    by_trait = [
        (sum(count for other, count in counts.items() if other[trait] >= level) + 1) / total
        for trait, level in enumerate(kind)
    ]
    return (alike + min(_UNSEEN_FACTOR * total * math.prod(by_trait), 1)) / total


def _count_around(starts_s: list[float], at_s: float) -> int:
    return bisect_right(starts_s, at_s + _SURROUNDINGS_S) - bisect_left(starts_s, at_s - _SURROUNDINGS_S)
