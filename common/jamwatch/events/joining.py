"""Joins groups that are one jammer at different times: its next burst, or the next cells that it passes."""

from collections import defaultdict

from jamwatch.events.groups import Group, TimeIndex, links_can_agree
from jamwatch.events.motion import Motion, motion_of
from jamwatch.events.nearness import Nearness

# After a longer pause, the same cells' next burst is a new event.
LONGEST_PAUSE_S = 300.0
_LEAST_LIKENESS = 0.5
# A jammer's bursts are on at once for no more than this share of their time.
_MOST_OVERLAP = 0.1
# A source that moves may go unheard for this long.
_LONGEST_UNHEARD_S = 100.0
# With no coordinates, sources are told apart by time alone. That fails where more than this many start in an hour.
_MOST_SOURCES_AN_HOUR = 4
_HOUR_S = 3600.0


def with_next_bursts(groups: list[Group]) -> list[Group]:
    kept: list[Group] = []
    by_cell: dict[str, TimeIndex[Group]] = defaultdict(lambda: TimeIndex(LONGEST_PAUSE_S))
    # In the order of time, so that a train of any length grows at its end.
    for each in sorted(groups, key=lambda each: (each.start_s, each.rank)):
        span_s = each.start_s - LONGEST_PAUSE_S, each.end_s
        hosts = dict.fromkeys(host for cell in each.strength_by_cell for host in by_cell[cell].near([span_s]))
        fits = {host: _likeness(host, each) for host in hosts}
        if max(fits.values(), default=0.0) >= _LEAST_LIKENESS:
            host = max(fits, key=fits.__getitem__)
            host.absorb(each)
        else:
            host = each
            kept.append(each)
        for cell in each.strength_by_cell:
            by_cell[cell].add(host, each.start_s, each.end_s)
    return kept


def _likeness(earlier: Group, later: Group) -> float:
    """How much of their strength at the cells they have in common, from 0 to 1."""
    if later.start_s - earlier.end_s > LONGEST_PAUSE_S or not links_can_agree(earlier.link, later.link):
        return 0.0
    first, second = earlier.strength_by_cell, later.strength_by_cell
    if first.keys() == second.keys() and len(first) == 1:
        return 1.0
    if earlier.schedule.share_covered(later.schedule) > _MOST_OVERLAP:
        # On at once, they are one only if they switch together for as long as both last.
        edges = later.schedule.between(later.start_s, earlier.end_s + 1)
        agreement = earlier.schedule.agreement(edges)
        if not agreement.has_both_ends or len(agreement.matched) < 0.75 * len(edges):
            return 0.0
    common_db = sum(min(level_db, first.get(cell, 0.0)) for cell, level_db in second.items())
    return 2 * common_db / (sum(first.values()) + sum(second.values()))


def _is_one_that_moves(host: Group, guest: Group, motion: Motion) -> bool:
    shared = guest.strength_by_cell.keys() & host.strength_by_cell.keys()
    return motion.is_moving or (motion.drifts and 2 * len(shared) >= len(guest.strength_by_cell))


def with_moves(groups: list[Group], nearness: Nearness) -> list[Group]:
    """A group whose level is steady for long is never joined to another here."""
    motions = {each: motion_of(each.members) for each in groups}
    kept = [each for each in groups if motions[each].is_steady]
    by_start = TimeIndex[Group](_LONGEST_UNHEARD_S)
    suspect_starts_s = sorted(each.start_s for each in groups if not each.has_incident)
    for each in sorted((each for each in groups if not motions[each].is_steady), key=lambda each: each.rank):
        hosts = by_start.near([(each.start_s - _LONGEST_UNHEARD_S, each.end_s + _LONGEST_UNHEARD_S)])
        gaps_s = {host: max(host.start_s - each.end_s, each.start_s - host.end_s) for host in hosts}
        fitting = [
            host
            for host, gap_s in gaps_s.items()
            if gap_s <= _LONGEST_UNHEARD_S
            and _is_one_that_moves(host, each, motions[host] + motions[each])
            and nearness.is_near(each.members[0].cell, host.strength_by_cell)
        ]
        host = min(fitting, key=gaps_s.__getitem__, default=each)
        if host is each:
            kept.append(each)
        else:
            host.absorb(each)
            motions[host] += motions[each]
        if host.has_incident or len(suspect_starts_s) < 20:
            by_start.add(host, each.start_s, each.end_s)
    return kept if len(kept) == len(groups) else with_moves(kept, nearness)
