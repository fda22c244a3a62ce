"""Puts the spells of one jammer together, in four steps.

1. Spells that switch on and off together form a group.
2. A group that follows another on much the same cells is its next burst.
3. A group joins a larger one whose schedule explains it: a ramp heard late, a cell that a moving jammer passed, a link
   that was slow to come back, or a cell that hears two jammers.
4. Cells out of each other's reach are parted, and suspect spells that chance would explain are dropped.

A group only ever joins one other, so a spell that fits two jammers cannot make one event of them.
"""

from collections import defaultdict
from collections.abc import Iterable

from jamwatch.events.chance import without_chance
from jamwatch.events.groups import (
    MOVING_SWING_DB,
    Group,
    TimeIndex,
    clearest_first,
    link_of,
    links_can_agree,
    swing_db,
)
from jamwatch.events.measurements import Measurement
from jamwatch.events.nearness import Nearness, Positions
from jamwatch.events.timing import CLOCK_ERROR_S, Edge, edges_of

# After a longer pause, the same cells' next burst is a new event.
LONGEST_PAUSE_S = 300.0
_LEAST_MATCHED_SHARE = 0.75
_LEAST_LIKENESS = 0.5
# A soft edge, such as a weak cell's, may lie this far outside the jammer's time on.
_SOFT_EDGE_S = 5.0


def group(measurements: Iterable[Measurement], positions: Positions | None = None) -> list[list[Measurement]]:
    """The spells of each event, by their start. Every incident is in exactly one, and a suspect spell in at most one.

    The result does not depend on the order of the measurements.
    """
    nearness = Nearness(positions)
    groups = _explained_by_larger(_with_next_bursts(_switching_together(measurements)), nearness)
    parts = []
    for each in groups:
        districts = nearness.districts(each.strength_by_cell)
        parts += [Group(m for m in each.members if m.cell in cells) for cells in districts] if districts[1:] else [each]
    events = [sorted(members, key=lambda m: (m.on_s, m.spell.id)) for members in without_chance(parts, nearness)]
    return sorted(events, key=lambda members: (members[0].on_s, members[0].spell.id))


def _around(edges: Iterable[Edge]) -> list[tuple[float, float]]:
    return [(edge.early_s - CLOCK_ERROR_S, edge.late_s + CLOCK_ERROR_S) for edge in edges]


def _switching_together(measurements: Iterable[Measurement]) -> list[Group]:
    """Each spell is compared with a group's first and clearest one, so a group cannot drift from spell to spell."""
    groups, index = [], TimeIndex[Group](2.0)
    for each in sorted(measurements, key=clearest_first):
        edges = edges_of(each)
        fits = [(_fit(each, edges, other), other) for other in index.near(_around(e for e in edges if e.is_on))]
        fit, best = max(fits, key=lambda pair: pair[0], default=(0.0, None))
        if best is not None and fit > 0:
            best.add(each, shapes_schedule=False)
        else:
            groups.append(Group([each]))
            for edge in edges:
                if edge.is_on:
                    index.add(groups[-1], edge.early_s, edge.late_s)
    return groups


def _fit(measurement: Measurement, edges: list[Edge], other: Group) -> float:
    """Above 0 if they switch together, and higher the better."""
    agreement = other.schedule.agreement(edges)
    if not agreement.matched:
        return 0.0
    is_open = measurement.bursts[-1].off_step_db is None and other.members[0].bursts[-1].off_step_db is None
    is_open &= abs(measurement.off_s - other.members[0].off_s) <= _SOFT_EDGE_S or (
        measurement.spell.end_s is None and other.members[0].spell.end_s is None
    )
    theirs = other.schedule.between(measurement.on_s + agreement.shift_s, measurement.off_s + agreement.shift_s)
    share = len(agreement.matched) / max(len(edges), len(theirs))
    if share < _LEAST_MATCHED_SHARE or not (agreement.has_both_ends or is_open):
        return 0.0
    return len(agreement.matched) * share - abs(agreement.shift_s) / (2 * CLOCK_ERROR_S)


def _with_next_bursts(groups: list[Group]) -> list[Group]:
    trains: list[list[Group]] = []
    trains_by_cell: dict[str, dict[int, None]] = defaultdict(dict)
    for each in sorted(groups, key=lambda each: each.start_s):
        likeness: dict[int, float] = {}
        for cell in each.strength_by_cell:
            recent = [n for n in trains_by_cell[cell] if each.start_s - trains[n][-1].end_s <= LONGEST_PAUSE_S]
            trains_by_cell[cell] = dict.fromkeys(recent)
            likeness |= {n: _likeness(trains[n], each) for n in recent if n not in likeness}
        number = max(likeness, key=likeness.__getitem__, default=-1)
        if likeness.get(number, 0.0) < _LEAST_LIKENESS:
            number = len(trains)
            trains.append([])
        trains[number].append(each)
        for cell in each.strength_by_cell:
            trains_by_cell[cell][number] = None
    return [Group(m for each in train for m in each.members) if train[1:] else train[0] for train in trains]


def _likeness(train: list[Group], later: Group) -> float:
    """How much of their strength a group has in common with one of the last bursts of a train, from 0 to 1."""
    if later.start_s < train[-1].end_s - _SOFT_EDGE_S:
        return 0.0
    shares = [0.0]
    for earlier in train[-3:]:
        if links_can_agree(link_of(earlier.members), link_of(later.members)):
            first, second = earlier.strength_by_cell, later.strength_by_cell
            common = sum(min(first[cell], second[cell]) for cell in sorted(first.keys() & second.keys()))
            shares.append(2 * common / (sum(first.values()) + sum(second.values())))
    return max(shares)


def _explained_by_larger(groups: list[Group], nearness: Nearness) -> list[Group]:
    groups = sorted(groups, key=lambda each: (not each.has_incident, -sum(each.strength_by_cell.values())))
    for explains in (_has_the_cells, _has_the_schedule):
        kept, index = [], TimeIndex[Group](120.0)
        for each in groups:
            hosts = index.near([(each.start_s, each.end_s)])
            hosts = [h for h in hosts if any(nearness.is_near(c, h.strength_by_cell) for c in each.strength_by_cell)]
            fit, host = max(((explains(host, each), host) for host in hosts), key=lambda p: p[0], default=(0.0, None))
            if host is not None and fit > 0:
                for member in each.members:
                    host.add(member)
            else:
                host = each
                kept.append(each)
            if host.has_incident or len(host.strength_by_cell) > 1:
                index.add(host, each.start_s, each.end_s)
        groups = kept
    return groups


def _has_the_cells(host: Group, guest: Group) -> float:
    if guest.start_s > host.end_s or guest.end_s < host.start_s:
        return 0.0
    return float(guest.strength_by_cell.keys() <= host.strength_by_cell.keys())


def _has_the_schedule(host: Group, guest: Group) -> float:
    schedule = host.schedule
    agreement = schedule.agreement(guest.schedule.edges)
    spans_s = guest.schedule.on_spans_s
    on_s = sum(end_s - start_s for start_s, end_s in spans_s)
    inside = sum(schedule.on_time_s(a - 0, b + 0) for a, b in spans_s) / max(on_s, 1e-3)
    if (swing_db(host.members) or 0) >= MOVING_SWING_DB and (swing_db(guest.members) or 99) >= MOVING_SWING_DB - 1:
        return 0.1 + inside + len(agreement.matched)
    if any(edge.is_sharp for edge in agreement.unmatched if not _in_ramp(host, edge)):
        return 0.0
    if inside < 0.7 or not agreement.matched:
        return 0.0
    return inside + len(agreement.matched)


def _in_ramp(host: Group, edge: Edge) -> bool:
    return edge.is_on and any(
        b.climb_db >= 4 and b.on_s < edge.time_s < b.off_s for m in host.members for b in m.bursts
    )
