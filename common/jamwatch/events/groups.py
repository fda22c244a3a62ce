"""Spells that are taken to have one source, and an index that finds such groups by time."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median
from typing import Generic, TypeVar

from jamwatch.events.measurements import Measurement
from jamwatch.events.timing import Schedule
from jamwatch.sem.results import Direction

Item = TypeVar("Item")

# The level of a jammer that stays in one place swings by less than this, and shadowing swings a moving one's by more.
MOVING_SWING_DB = 2.6
_LONG_BURST_S = 12.0


def strength_db(measurement: Measurement) -> float:
    """For weighing cells against each other. Where nothing was measured, an incident outweighs a suspect spell."""
    least_db = 6.0 if measurement.spell.is_incident else 2.0
    return max(measurement.uplink_rise_db or 0.0, measurement.downlink_loss_db or 0.0, least_db)


def links_can_agree(first: Direction, second: Direction) -> bool:
    return {first, second} != {"uplink", "downlink"}


def link_of(measurements: Iterable[Measurement]) -> Direction:
    """A link counts if it was hit in spells that have a third of the strength of all."""
    weights: dict[Direction, float] = defaultdict(float)
    for each in measurements:
        weights[each.link] += strength_db(each) * (each.link != "unknown")
    least = sum(weights.values()) / 3
    uplink, downlink = (weights[link] + weights["both"] > least for link in ("uplink", "downlink"))
    return "both" if uplink and downlink else "uplink" if uplink else "downlink" if downlink else "unknown"


def swing_db(measurements: Iterable[Measurement]) -> float | None:
    """How much the level typically swings in the bursts that are long enough to tell."""
    bursts = [burst for each in measurements for burst in each.bursts if burst.off_s - burst.on_s >= _LONG_BURST_S]
    swings_db = [burst.swing_db for burst in bursts if burst.swing_db]
    return median(swings_db) if swings_db else None


def is_moving(measurements: Iterable[Measurement]) -> bool:
    measurements = list(measurements)
    return len({each.cell for each in measurements}) > 1 and (swing_db(measurements) or 0) >= MOVING_SWING_DB


class Group:
    """Once it has an incident, only incidents shape its schedule: a chance suspect spell must not draw in others."""

    def __init__(self, members: Iterable[Measurement]) -> None:
        self.members: list[Measurement] = []
        self.schedule = Schedule()
        self.strength_by_cell: dict[str, float] = {}
        self.has_incident = False
        self.start_s, self.end_s = float("inf"), -float("inf")
        for each in sorted(members, key=clearest_first):
            self.add(each)

    def add(self, member: Measurement, shift_s: float = 0.0, *, shapes_schedule: bool = True) -> None:
        self.members.append(member)
        self.strength_by_cell[member.cell] = max(self.strength_by_cell.get(member.cell, 0.0), strength_db(member))
        self.has_incident |= member.spell.is_incident
        self.start_s, self.end_s = min(self.start_s, member.on_s), max(self.end_s, member.off_s)
        if shapes_schedule and (member.spell.is_incident or not self.has_incident):
            self.schedule.add(member, shift_s)


def clearest_first(measurement: Measurement) -> tuple[bool, bool, float, float, str]:
    spell, is_late = measurement.spell, any(burst.ends_broken for burst in measurement.bursts)
    return not spell.is_incident, is_late, -strength_db(measurement), spell.declared_s, spell.id


class TimeIndex(Generic[Item]):
    """Finds what was filed about a time, in the order of filing."""

    def __init__(self, slot_s: float) -> None:
        self._slot_s = slot_s
        self._slots: dict[int, dict[Item, None]] = defaultdict(dict)

    def add(self, item: Item, start_s: float, end_s: float) -> None:
        for slot in self._slots_of(start_s, end_s):
            self._slots[slot][item] = None

    def near(self, spans_s: Iterable[tuple[float, float]]) -> list[Item]:
        slots = (slot for span_s in spans_s for slot in self._slots_of(*span_s))
        return list(dict.fromkeys(item for slot in slots for item in self._slots.get(slot, ())))

    def _slots_of(self, start_s: float, end_s: float) -> range:
        return range(int(start_s // self._slot_s), int(end_s // self._slot_s) + 1)
