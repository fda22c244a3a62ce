"""Keeps the groups that only a source of their own can explain, and gives each other spell to the one that it fits."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from jamwatch.events.groups import Group, TimeIndex, by_cell_of, strength_db
from jamwatch.events.measurements import Measurement
from jamwatch.events.nearness import Nearness
from jamwatch.events.timing import CLOCK_ERROR_S, RECOVERY_S, Edge, Schedule, around, edges_of

# What an edge says for a source of its own, if no other group has it. A soft one may be noise or a fade.
_SHARP_WEIGHT, _SOFT_WEIGHT = 1.0, 0.4
# A group is a source if such edges have this weight, and this share of the weight of all its edges.
_LEAST_WEIGHT, _LEAST_SHARE = 1.0, 0.2
_LEAST_COVERED_SHARE = 0.7
_SLACK_S = 1.0
# Edges further than this outside a group's time say nothing of its clock.
_AROUND_S = 300.0
# A spell's level is compared with a schedule from this long before it to this long after.
_MARGIN_S = 15.0
_MOST_SAMPLES = 500
# How much the mean fit of all a cell's spells counts beside that of the one.
_CELL_WEIGHT = 3
# A spell leaves the group that it switched with only for one that fits this much better.
_BETTER_BY = 0.05
# How much a spell's edges, and the way that it began, count beside its level.
_EDGES_WEIGHT, _ONSET_WEIGHT = 0.4, 0.3
# A soft end says more than a soft start, since every cell loses a ramp at the same time.
_SOFT_END_WEIGHT = 0.7
# A source that began with a step of this size is no ramp, even if a second jammer makes some of its cells climb.
_NO_RAMP_STEP_DB = 8.0
# This many suspect cells that switch together can explain an incident.
_CELLS_TO_EXPLAIN = 3


def sources_among(groups: list[Group], nearness: Nearness) -> list[Group]:
    by_edge = TimeIndex[Group](2.0)
    by_cell: dict[str, TimeIndex[Group]] = {}
    by_span = TimeIndex[Group](120.0)
    for each in groups:
        if each.has_incident:
            by_span.add(each, each.start_s, each.end_s)
        if each.has_incident or len(each.strength_by_cell) > 1 or len(each.members) > 2:
            for edge in each.schedule.edges:
                by_edge.add(each, edge.early_s, edge.late_s)
            for cell in each.strength_by_cell:
                by_cell.setdefault(cell, TimeIndex(600.0)).add(each, each.start_s, each.end_s)

    def neighbours(group: Group) -> list[Group]:
        """The groups that switched at about the same time, or hit the same cell. Fades can be at any time."""
        found = by_edge.near(around(group.schedule.edges))
        for cell in group.strength_by_cell.keys() & by_cell.keys():
            found += by_cell[cell].near([(group.start_s, group.end_s)])
        if not any(edge.is_sharp for edge in group.schedule.edges):
            found += by_span.near([(group.start_s, group.end_s)])
        others = sorted(set(found) - {group}, key=order.__getitem__)
        return [other for other in others if nearness.is_near(group.members[0].cell, other.strength_by_cell)]

    order = {each: number for number, each in enumerate(sorted(groups, key=lambda each: each.rank))}
    near = {each: neighbours(each) for each in order}
    explained_by: dict[Group, list[Group]] = {}
    # A group that explains another away takes over those of its edges that it has, and must then account for them.
    edges = {each: [edge for member in each.members for edge in edges_of(member)] for each in order}
    # Cells that hear two jammers go first. Otherwise their schedule would explain both jammers away.
    for needs_two in (True, False):
        for each in reversed(order):
            others = [other for other in near[each] if other not in explained_by]
            others = [other for other in others if _can_explain(other, each)]
            if each in explained_by or len(others) <= needs_two or (needs_two and not _overrides_two(each, others)):
                continue
            if _is_explained(each, edges[each], others) and not (
                needs_two and any(_is_explained(each, edges[each], [other]) for other in others)
            ):
                explained_by[each] = others
                for edge in (
                    edges[each] if each.has_incident or len(edges[each]) > 2 else filter(_is_sharp, edges[each])
                ):
                    if heir := next((other for other in others if other.schedule.find(edge, 0.0, _SLACK_S)), None):
                        edges[heir].append(edge)

    def sources_of(group: Group) -> Iterable[Group]:
        seen, left = {group}, [group]
        while left:
            new = [other for other in explained_by.get(left.pop(), ()) if other not in seen]
            seen.update(new)
            left += new
        return sorted((each for each in seen if each not in explained_by), key=order.__getitem__)

    members: dict[Group, list[Measurement]] = {each: [] for each in order if each not in explained_by}
    for each in order:
        is_source = each in members
        rivals = [other for other in near[each] if other in members and other.has_incident]
        hosts = [each, *rivals] if is_source else list(sources_of(each))
        for cell, spells in by_cell_of(each.members).items():
            may_move = len(hosts) > 1 and not (is_source and cell == each.members[0].cell)
            for spell, host in zip(spells, _best_hosts(spells, hosts if may_move else hosts[:1], each), strict=True):
                members[host].append(spell)
    for source, its_members in members.items():
        source.keep_only(its_members)
    return list(members)


def _is_sharp(edge: Edge) -> bool:
    return edge.is_sharp


def _can_explain(other: Group, group: Group) -> bool:
    return other.has_incident or not group.has_incident or len(other.strength_by_cell) >= _CELLS_TO_EXPLAIN


def _is_explained(group: Group, edges: list[Edge], others: list[Group]) -> bool:
    """Whether the others were on while it was, and have nearly all of its edges."""
    shifts_s = [_shift_s(group, other) for other in others]
    together = Schedule()
    for other, shift_s in zip(others, shifts_s, strict=True):
        for on_s, off_s in other.schedule.spans_between(group.start_s - RECOVERY_S, group.end_s + RECOVERY_S):
            together.add_span(on_s - shift_s - _SLACK_S, off_s - shift_s + _SLACK_S)
    if together.share_covered(group.schedule) < _LEAST_COVERED_SHARE:
        return False
    own = total = 0.0
    for edge, count in Counter(edges).items():
        weight = count * (_SHARP_WEIGHT if edge.is_sharp else _SOFT_WEIGHT)
        total += weight
        if not any(_has_edge(other, edge, shift_s) for other, shift_s in zip(others, shifts_s, strict=True)):
            own += weight
    return own < max(_LEAST_WEIGHT, _LEAST_SHARE * total)


def _shift_s(group: Group, other: Group) -> float:
    agreement = other.schedule.agreement(group.schedule.between(other.start_s - _AROUND_S, other.end_s + _AROUND_S))
    return agreement.shift_s if agreement.has_both_ends or not any(map(_is_sharp, agreement.unmatched)) else 0.0


def _has_edge(group: Group, edge: Edge, shift_s: float) -> bool:
    """Each cell hears a ramp from another time on, so a ramp has every start that is not sharp."""
    if group.schedule.find(edge, shift_s, _SLACK_S):
        return True
    return edge.is_on and not edge.is_sharp and any(on_s <= edge.time_s <= off_s for on_s, off_s in group.ramps_s)


def _overrides_two(group: Group, others: list[Group]) -> bool:
    """Whether it stayed on through clear switches of two others."""
    overridden = 0
    for other in others:
        missed = other.schedule.missed_by(group.schedule)
        overridden += any(edge.is_sharp for edge in missed) or len(missed) * len(other.strength_by_cell) > 1
    return overridden > 1


def _best_hosts(spells: list[Measurement], hosts: list[Group], own: Group) -> list[Group]:
    """For one cell's spells. Where two sources fit a spell about as well, the cell's other spells decide."""
    if len(hosts) == 1:
        return hosts * len(spells)
    starts_s, ends_s = np.transpose([(host.start_s - _MARGIN_S, host.end_s + _MARGIN_S) for host in hosts])
    fits: list[dict[Group, float]] = []
    cell_fit: dict[Group, float] = defaultdict(float)
    for spell in spells:
        at_once = [hosts[n] for n in np.flatnonzero((starts_s <= spell.off_s) & (ends_s >= spell.on_s))] or hosts[:1]
        fits.append({host: _fit(spell, host) + _BETTER_BY * (host is own) for host in at_once})
        for host, fit in fits[-1].items():
            cell_fit[host] += _CELL_WEIGHT * fit / len(spells)
    return [max(each.items(), key=lambda pair: pair[1] + cell_fit[pair[0]])[0] for each in fits]


def _fit(member: Measurement, source: Group) -> float:
    """Two jammers that are on for much the same time fit a level alike, so the edges and the onset count too."""
    edges_fit, onset_fit = _edges_fit(member, source.schedule), _onset_fit(member, source)
    return _level_fit(member, source.schedule) + _EDGES_WEIGHT * edges_fit + _ONSET_WEIGHT * onset_fit


def _edges_fit(member: Measurement, schedule: Schedule) -> float:
    """From 0 to 1. An edge counts fully at the source's own time, and not at all once no clock error explains it."""
    edges, total = edges_of(member), 0.0
    for edge in edges:
        if other := schedule.find(edge, 0.0, CLOCK_ERROR_S):
            blurs_s = edge.late_s - edge.time_s + other.late_s - other.time_s
            apart_s = max(other.early_s - edge.late_s, edge.early_s - other.late_s, -blurs_s) + blurs_s
            weight = _SHARP_WEIGHT if edge.is_sharp else _SOFT_WEIGHT if edge.is_on else _SOFT_END_WEIGHT
            total += weight * (1 - apart_s / (CLOCK_ERROR_S + blurs_s))
    return total / max(len(edges), 1)


def _onset_fit(member: Measurement, source: Group) -> float:
    """From 0 to 1. A switch brings a cell's whole loss in one step, and a ramp brings hardly any of it so."""
    if (step_db := member.bursts[0].on_step_db) is None:
        return 0.0
    stepped_share = min(max(step_db / strength_db(member), 0.0), 1.0)
    began_softly = (source.members[0].bursts[0].on_step_db or 0.0) < _NO_RAMP_STEP_DB
    is_ramping = began_softly and any(on_s <= member.on_s <= off_s for on_s, off_s in source.ramps_s)
    return 1 - stepped_share if is_ramping else stepped_share


def _level_fit(member: Measurement, schedule: Schedule) -> float:
    """The correlation between a cell's level and a source's being on."""
    start_s, end_s = member.on_s - _MARGIN_S, member.off_s + _MARGIN_S * (member.bursts[-1].off_step_db is not None)
    time_s = np.linspace(start_s, end_s, min(int(end_s - start_s) + 2, _MOST_SAMPLES))
    level_db = np.interp(time_s, *np.transpose(member.rise_track)) if member.rise_track else strength_db(member)
    level_db = np.maximum(level_db, 1) * _is_within([(burst.on_s, burst.off_s) for burst in member.bursts], time_s)
    is_on = _is_within(schedule.spans_between(start_s, end_s), time_s)
    spread = level_db.std() * is_on.std()
    return float(np.mean((level_db - level_db.mean()) * is_on) / spread) if spread else float(is_on.mean() - 1)


def _is_within(spans_s: list[tuple[float, float]], time_s: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray(np.searchsorted(np.ravel(spans_s), time_s) % 2 == 1)
