"""Finds the cells that switch on and off together."""

from collections import defaultdict
from collections.abc import Iterable

from jamwatch.events.groups import Group, TimeIndex, clearest_first, links_can_agree, strength_db
from jamwatch.events.measurements import Measurement
from jamwatch.events.timing import CLOCK_ERROR_S, around

# A jammer that stays in one place is heard at a cell within this much of its last burst.
_SAME_STRENGTH_DB = 3.0
_LEAST_MATCHED_SHARE = 0.75
# For each edge that matches, this many sharp ones may be out of step.
_MISMATCHES_PER_MATCH = 0.1
# Two spells that are still on are in step if their reports end within this time.
_STILL_ON_S = 5.0


def tracks_of(measurements: Iterable[Measurement], longest_pause_s: float) -> list[Group]:
    """Each cell's spells in runs of one strength. A run has more edges to be compared by than a spell has."""
    tracks: list[list[Measurement]] = []
    recent_by_cell: dict[str, list[list[Measurement]]] = defaultdict(list)
    for each in sorted(measurements, key=lambda each: (each.on_s, each.spell.id)):
        recent = [track for track in recent_by_cell[each.cell] if each.on_s - track[-1].off_s <= longest_pause_s]
        apart_db = {
            number: abs(strength_db(track[-1]) - strength_db(each))
            for number, track in enumerate(recent)
            if links_can_agree(track[-1].link, each.link)
        }
        if min(apart_db.values(), default=float("inf")) <= _SAME_STRENGTH_DB:
            recent[min(apart_db, key=apart_db.__getitem__)].append(each)
        else:
            tracks.append([each])
            recent.append(tracks[-1])
        recent_by_cell[each.cell] = recent
    return [Group(track) for track in tracks]


def switching_together(tracks: list[Group]) -> list[Group]:
    """Each track is compared with a group's first and clearest one, so a group cannot drift from track to track."""
    groups, index = [], TimeIndex[Group](2.0)
    for track in sorted(tracks, key=lambda track: clearest_first(track.members[0])):
        switches_on = [edge for edge in track.schedule.edges if edge.is_on]
        fits = {other: _fit(track, other) for other in index.near(around(switches_on))}
        if max(fits.values(), default=0.0) > 0:
            max(fits, key=fits.__getitem__).take(track.members)
        else:
            groups.append(track)
            for edge in switches_on:
                index.add(track, edge.early_s, edge.late_s)
    return groups


def _fit(track: Group, other: Group) -> float:
    """Above 0 if they switch together, and the higher the better."""
    ours, theirs = track.schedule, other.schedule
    if len(theirs.edges) < _LEAST_MATCHED_SHARE * len(ours.edges):
        return 0.0
    agreement = theirs.agreement(ours.edges)
    matches = len(agreement.matched)
    if matches < _LEAST_MATCHED_SHARE * len(ours.edges):
        return 0.0
    is_still_on = ours.edges[-1].is_on and theirs.edges[-1].is_on and abs(track.end_s - other.end_s) <= _STILL_ON_S
    mismatches = sum(edge.is_sharp for edge in (*agreement.unmatched, *theirs.missed_by(ours, agreement.shift_s)))
    if mismatches > _MISMATCHES_PER_MATCH * matches or not (agreement.has_both_ends or is_still_on):
        return 0.0
    return matches - len(agreement.unmatched) / 2 - abs(agreement.shift_s) / (2 * CLOCK_ERROR_S)
