"""An event: the spells of one jammer, with an id and a signature."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from jamwatch.events.grouping import group
from jamwatch.events.measurements import Measurement
from jamwatch.events.nearness import Positions
from jamwatch.events.signature import Signature, signature_of


@dataclass(frozen=True)
class Event:
    """`members` are in the order of their start. An event is open while any of its spells is."""

    id: str
    members: tuple[Measurement, ...]
    signature: Signature

    @property
    def cells(self) -> list[str]:
        """The strongest comes first."""
        return [each.cell for each in self.signature.cells]

    @property
    def start_s(self) -> float:
        return min(each.on_s for each in self.members)

    @property
    def end_s(self) -> float | None:
        is_open = any(each.spell.end_s is None for each in self.members)
        return None if is_open else self.last_on_s

    @property
    def last_on_s(self) -> float:
        return max(each.off_s for each in self.members)

    @property
    def incident_ids(self) -> list[str]:
        return [each.spell.id for each in self.members if each.spell.is_incident]


def find_events(
    measurements: Iterable[Measurement],
    positions: Positions | None = None,
    earlier_ids: Mapping[str, str] | None = None,
) -> list[Event]:
    """The events, by their start.

    `earlier_ids` gives the event that each spell was in before, by the spell's id. An event then keeps its id as it
    grows. Of two that join, the one that was declared first keeps its id, as does the first part of one that divides.
    """
    groups, earlier_ids = group(measurements, positions), earlier_ids or {}
    ids: dict[int, str] = {}
    taken: set[str] = set()
    claims = [(_precedence(each), number) for number, members in enumerate(groups) for each in members]
    for (*_, spell_id), number in sorted(claims):
        if number not in ids and (earlier := earlier_ids.get(spell_id)) and earlier not in taken:
            ids[number] = earlier
            taken.add(earlier)
    taken |= set(earlier_ids.values())
    return [event_of(members, ids.get(number) or _new_id(members, taken)) for number, members in enumerate(groups)]


def event_of(members: Sequence[Measurement], event_id: str) -> Event:
    """For spells that are known to belong together."""
    members = sorted(members, key=lambda each: (each.on_s, each.spell.id))
    return Event(event_id, tuple(members), signature_of(members))


def _precedence(measurement: Measurement) -> tuple[bool, float, str]:
    return not measurement.spell.is_incident, measurement.spell.declared_s, measurement.spell.id


def _new_id(members: Sequence[Measurement], taken: Collection[str]) -> str:
    """From the first incident, so the same reports give the same id. It is safe in a URL and as a file's name."""
    first = min(members, key=_precedence).spell
    event_id = first.id
    while event_id == first.id or event_id in taken:
        digest = hashlib.sha256(event_id.encode(errors="replace")).hexdigest()
        event_id = f"event-{first.declared_s:.0f}-{digest[:8]}"
    return event_id
