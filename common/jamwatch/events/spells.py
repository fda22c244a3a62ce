"""Incidents and suspect spells in one form, and the stretch of reports that it takes to measure one."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from jamwatch.sem.results import Direction, Incident, Suspicion, incident_id

# The levels before a spell are taken from this much time. It reaches back past a ramp that was noticed late.
LEAD_IN_S = 90.0
# However early the first evidence was, no report is read from longer than this before the spell was declared.
LOOK_BACK_S = 210.0
# A weak jam can outlast its spell, so the reports just after the spell are read too.
LEAD_OUT_S = 20.0
# A longer spell is measured on its first hour, so measuring an open one again has a bounded cost.
LONGEST_MEASURED_S = 3600.0
# The detector makes a cell suspect once it has been flagged for about this long.
_SUSPECT_DELAY_S = 10.0


@dataclass(frozen=True)
class Spell:
    """An incident or a suspect spell of one cell.

    `start_s` is about when the evidence began, and `declared_s` is when the detector opened the incident or marked the
    cell suspect. `end_s` is None while it is open.
    """

    cell: str
    kind: Literal["incident", "suspicion"]
    start_s: float
    declared_s: float
    end_s: float | None
    direction: Direction

    @property
    def id(self) -> str:
        """An incident keeps its own id."""
        return incident_id(self.cell, self.declared_s) + ("" if self.is_incident else "-suspect")

    @property
    def is_incident(self) -> bool:
        return self.kind == "incident"

    def covers(self, time_s: NDArray[np.float64]) -> NDArray[np.bool_]:
        return (time_s >= self.start_s) & (time_s <= (np.inf if self.end_s is None else self.end_s))

    @property
    def window_s(self) -> tuple[float, float]:
        """The first and last time of the reports to measure it from. Later reports cannot change the measurement."""
        last_s = self.declared_s + LONGEST_MEASURED_S
        first_s = max(self.start_s - LEAD_IN_S, self.declared_s - LOOK_BACK_S)
        return first_s, last_s if self.end_s is None else min(self.end_s + LEAD_OUT_S, last_s)


def spell_of(found: Incident | Suspicion) -> Spell:
    if isinstance(found, Incident):
        return Spell(found.cell, "incident", found.onset_s, found.opened_s, found.closed_s, found.direction)
    start_s = found.since_s - _SUSPECT_DELAY_S
    return Spell(found.cell, "suspicion", start_s, found.since_s, found.ended_s, found.direction)


def without_escalated(spells: Iterable[Spell]) -> list[Spell]:
    """A suspect spell that became an incident is part of that incident."""
    spells = list(spells)
    opened = {spell.id for spell in spells if spell.is_incident}
    return [
        spell
        for spell in spells
        if spell.is_incident or spell.end_s is None or incident_id(spell.cell, spell.end_s) not in opened
    ]
