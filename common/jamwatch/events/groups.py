"""Spells that are taken to have one source, and an index that finds such groups by time."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

from jamwatch.events.measurements import Measurement
from jamwatch.events.timing import Schedule
from jamwatch.sem.results import Direction

Item = TypeVar("Item")

# A ramp is under way for a while before any cell hears it.
_RAMP_LEAD_S = 30.0
_MEMBERS_FOR_LINK = 20
_MOST_SLOTS = 2000


def strength_db(measurement: Measurement) -> float:
    """For weighing cells against each other. Where nothing was measured, an incident outweighs a suspect spell."""
    measured_db = max(measurement.uplink_rise_db or 0.0, measurement.downlink_loss_db or 0.0)
    return measured_db if measured_db >= 2.0 else 6.0 if measurement.spell.is_incident else 2.0


def by_cell_of(measurements: Iterable[Measurement]) -> dict[str, list[Measurement]]:
    by_cell = defaultdict(list)
    for each in measurements:
        by_cell[each.cell].append(each)
    return by_cell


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


class Group:
    """Its first member is its clearest. The schedule is that of the members that it was made from."""

    def __init__(self, members: Iterable[Measurement]) -> None:
        members = sorted(members, key=clearest_first)
        self.schedule = Schedule(members)
        self.keep_only(members)

    def keep_only(self, members: list[Measurement]) -> None:
        self.members: list[Measurement] = []
        self.strength_by_cell: dict[str, float] = {}
        self.ramps_s: list[tuple[float, float]] = []
        self.has_incident = False
        self.start_s, self.end_s = math.inf, -math.inf
        self.take(sorted(members, key=clearest_first))

    def take(self, members: Iterable[Measurement]) -> None:
        """They do not shape the schedule, so a spell that came by chance cannot draw in others."""
        for each in members:
            self.members.append(each)
            self.strength_by_cell[each.cell] = max(self.strength_by_cell.get(each.cell, 0.0), strength_db(each))
            self.ramps_s += [(burst.on_s - _RAMP_LEAD_S, burst.off_s) for burst in each.bursts if burst.is_ramp]
            self.has_incident |= each.spell.is_incident
            self.start_s, self.end_s = min(self.start_s, each.on_s), max(self.end_s, each.off_s)

    def absorb(self, other: "Group") -> None:
        """For another stretch of the same source's time, which does extend the schedule."""
        if other.has_incident or not self.has_incident:
            self.schedule.extend(other.schedule.edges, other.schedule.on_spans_s)
        self.take(other.members)

    @property
    def link(self) -> Direction:
        return link_of(self.members[:_MEMBERS_FOR_LINK])

    @property
    def rank(self) -> tuple[bool, float, str]:
        """Groups with an incident sort first, and then the stronger."""
        return not self.has_incident, -sum(self.strength_by_cell.values()), self.members[0].spell.id


def clearest_first(measurement: Measurement) -> tuple[bool, bool, float, float, str]:
    spell, is_late = measurement.spell, any(burst.ends_broken for burst in measurement.bursts)
    return not spell.is_incident, is_late, -strength_db(measurement), spell.declared_s, spell.id


class TimeIndex(Generic[Item]):
    """Finds what was filed about a time, and perhaps more, in a repeatable order.

    An item is filed in each slot of time that it spans. One that spans too many is found by every search instead.
    """

    def __init__(self, slot_s: float) -> None:
        self._slot_s = slot_s
        self._slots: dict[int, dict[Item, None]] = defaultdict(dict)
        self._long: dict[Item, None] = {}

    def add(self, item: Item, start_s: float, end_s: float) -> None:
        if len(slots := self._slots_of(start_s, end_s)) > _MOST_SLOTS:
            self._long[item] = None
        else:
            for slot in slots:
                self._slots[slot][item] = None

    def near(self, spans_s: Iterable[tuple[float, float]]) -> list[Item]:
        slots = (slot for span_s in spans_s for slot in self._used(self._slots_of(*span_s)))
        return list(dict.fromkeys(item for slot in slots for item in self._slots[slot]) | self._long)

    def _used(self, slots: range) -> list[int]:
        shorter, longer = (slots, self._slots) if len(slots) <= len(self._slots) else (sorted(self._slots), slots)
        return [slot for slot in shorter if slot in longer]

    def _slots_of(self, start_s: float, end_s: float) -> range:
        return range(int(start_s // self._slot_s), int(end_s // self._slot_s) + 1)
