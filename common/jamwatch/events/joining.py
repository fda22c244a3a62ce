"""Joins groups that are one jammer at different times: its next burst, or the next cells that it passes."""

from collections import defaultdict

from jamwatch.events.chance import Background
from jamwatch.events.groups import Group, TimeIndex, links_can_agree
from jamwatch.events.motion import motion_of
from jamwatch.events.nearness import Nearness

# After a longer pause, the same cells' next burst is a new event.
LONGEST_PAUSE_S = 300.0
_LEAST_LIKENESS = 0.5
# A jammer's bursts are on at once for no more than this share of their time.
_MOST_OVERLAP = 0.1
# A source that moves may go unheard for this long.
_LONGEST_UNHEARD_S = 100.0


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


def with_moves(groups: list[Group], background: Background, nearness: Nearness) -> list[Group]:
    """Where cells are often suspect by chance, only incidents extend a path, so that chance cannot bridge two."""
    is_busy = {each: background.is_busy(each.start_s) for each in groups}
    paths = [_Path(each, is_busy[each]) for each in groups if each.has_incident or not is_busy[each]]
    while len(fewer := _joined(paths, nearness)) < len(paths):
        paths = fewer
    index, left = TimeIndex[_Path](_LONGEST_UNHEARD_S), []
    for path in paths:
        index.add(path, path.start_s, path.end_s)
    for each in groups:
        if is_busy[each] and not each.has_incident:
            if host := _host_of(_Path(each, is_busy=True), index, nearness):
                host.group.absorb(each)
            else:
                left.append(each)
    return [path.group for path in paths] + left


class _Path:
    """A group, with the span and the motion of the spells that can be trusted."""

    def __init__(self, group: Group, is_busy: bool) -> None:
        sure = [each for each in group.members if each.spell.is_incident or not is_busy] or group.members
        self.group, self.motion = group, motion_of(sure)
        self.start_s, self.end_s = min(each.on_s for each in sure), max(each.off_s for each in sure)

    def gap_s(self, other: "_Path") -> float:
        return max(self.start_s - other.end_s, other.start_s - self.end_s)

    def absorb(self, other: "_Path") -> None:
        self.group.absorb(other.group)
        self.motion += other.motion
        self.start_s, self.end_s = min(self.start_s, other.start_s), max(self.end_s, other.end_s)


def _joined(paths: list[_Path], nearness: Nearness) -> list[_Path]:
    kept, index = [], TimeIndex[_Path](_LONGEST_UNHEARD_S)
    for path in sorted(paths, key=lambda path: path.group.rank):
        if host := _host_of(path, index, nearness):
            host.absorb(path)
        else:
            kept.append(path)
        index.add(host or path, path.start_s, path.end_s)
    return kept


def _host_of(guest: _Path, index: TimeIndex[_Path], nearness: Nearness) -> _Path | None:
    hosts = index.near([(guest.start_s - _LONGEST_UNHEARD_S, guest.end_s + _LONGEST_UNHEARD_S)])
    return min((host for host in hosts if _moved(host, guest, nearness)), key=guest.gap_s, default=None)


def _moved(host: _Path, guest: _Path, nearness: Nearness) -> bool:
    """A level that is steady for long belongs to a source that stays where it is."""
    ours, theirs, motion = guest.group.strength_by_cell, host.group.strength_by_cell, host.motion + guest.motion
    if host.motion.is_steady or not motion.drifts or host.gap_s(guest) > _LONGEST_UNHEARD_S:
        return False
    if 2 * len(ours.keys() & theirs.keys()) >= len(ours) and host.motion.drifts:
        return True
    return motion.is_moving and not guest.motion.is_steady and nearness.is_near(guest.group.members[0].cell, theirs)
