"""An event: the spells of one jammer, with an id and a signature."""

import hashlib
from collections.abc import Iterable, Sequence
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


def find_events(measurements: Iterable[Measurement], positions: Positions | None = None) -> list[Event]:
    """The events, by their start."""
    return [event_of(members, _id_of(members)) for members in group(measurements, positions)]


def event_of(members: Sequence[Measurement], event_id: str) -> Event:
    """For spells that are known to belong together."""
    members = sorted(members, key=lambda each: (each.on_s, each.spell.id))
    return Event(event_id, tuple(members), signature_of(members))


def _id_of(members: Sequence[Measurement]) -> str:
    """From the first incident, so the same reports give the same id. It is safe in a URL and as a file's name."""
    first = min((each.spell for each in members), key=lambda spell: (not spell.is_incident, spell.declared_s, spell.id))
    digest = hashlib.sha256(first.id.encode(errors="replace")).hexdigest()
    return f"event-{first.declared_s:.0f}-{digest[:8]}"
