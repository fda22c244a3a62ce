"""Puts the spells of one jammer together.

1. A cell's spells at one strength are one track (`together`).
2. Tracks that switch on and off together form a group (`together`).
3. A group whose switches other groups explain is no source of its own, and its spells go to the source that fits each
   best: a ramp heard late, a link that was slow to come back, a cell that hears two jammers (`sources`).
4. A group that follows another on much the same cells is its next burst, and groups whose levels wander are one source
   that moves (`joining`).
5. Cells out of each other's reach are parted (`nearness`), and what chance would explain is dropped (`chance`).

No step joins two groups because a third fits both, so a shared cell or a chance spell cannot chain two jammers.
"""

from collections.abc import Iterable

from jamwatch.events.chance import Background, without_chance
from jamwatch.events.groups import Group
from jamwatch.events.joining import LONGEST_PAUSE_S, with_moves, with_next_bursts
from jamwatch.events.measurements import Measurement
from jamwatch.events.nearness import Nearness, Positions
from jamwatch.events.sources import sources_among
from jamwatch.events.together import switching_together, tracks_of

__all__ = ["LONGEST_PAUSE_S", "group"]


def group(measurements: Iterable[Measurement], positions: Positions | None = None) -> list[list[Measurement]]:
    """The spells of each event, by their start. Every incident is in exactly one, and a suspect spell in at most one.

    The result does not depend on the order of the measurements.
    """
    nearness = Nearness(positions)
    groups = switching_together(tracks_of(measurements, LONGEST_PAUSE_S))
    background = Background(groups)
    groups = with_next_bursts(sources_among(_parted(groups, nearness), nearness))
    groups = with_moves(groups, background, nearness)
    events = without_chance(_parted(groups, nearness), background, nearness)
    ordered = [sorted(members, key=lambda each: (each.on_s, each.spell.id)) for members in events]
    return sorted(ordered, key=lambda members: (members[0].on_s, members[0].spell.id))


def _parted(groups: list[Group], nearness: Nearness) -> list[Group]:
    parts = []
    for each in groups:
        districts = nearness.districts(each.strength_by_cell)
        if len(districts) == 1:
            parts.append(each)
        else:
            parts += [Group(member for member in each.members if member.cell in cells) for cells in districts]
    return parts
