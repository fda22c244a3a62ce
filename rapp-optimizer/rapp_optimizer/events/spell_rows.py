"""Finds stored spells, and turns them into the types that events are worked out with."""

from dataclasses import replace
from typing import cast

from pydantic import TypeAdapter
from sqlalchemy import Select, select
from sqlalchemy.orm import InstrumentedAttribute

from jamwatch.events.measurements import Measurement, unmeasured
from jamwatch.events.spells import Spell
from jamwatch.sem.results import Direction
from rapp_optimizer.store.tables.events import SpellRow

STORED_MEASUREMENT = TypeAdapter(Measurement)
_LONGEST_SOUGHT_S = 86_400
# Adding 0 hides the column's index. The database would otherwise walk all of it, and not a far more selective one.
_UNINDEXED_START_S = SpellRow.start_s + 0


def spells_about(start_s: float, end_s: float) -> Select[SpellRow]:
    """Those that overlap a time. To keep the search short, one that began over a day before counts only if open."""
    begun = select(SpellRow.id).where(SpellRow.start_s.between(start_s - _LONGEST_SOUGHT_S, end_s))
    still_open = select(SpellRow.id).filter_by(is_open=True).where(end_s >= _UNINDEXED_START_S)
    return select(SpellRow).where(SpellRow.id.in_(begun.where(SpellRow.last_s >= start_s).union(still_open)))


def latest_with(changes: InstrumentedAttribute[int], count: int) -> Select[SpellRow]:
    """The latest spells whose count of `changes` is not 0."""
    latest = select(SpellRow.id).where(changes > 0).order_by(_UNINDEXED_START_S.desc()).limit(count)
    return select(SpellRow).where(SpellRow.id.in_(latest)).order_by(_UNINDEXED_START_S.desc())


def spell_in(row: SpellRow) -> Spell:
    return Spell(
        row.cell,
        "suspicion" if row.incident_id is None else "incident",
        row.start_s,
        row.declared_s,
        None if row.is_open else row.last_s,
        cast(Direction, row.direction),
    )


def measurement_in(row: SpellRow) -> Measurement:
    """Without reports, it has only the detector's times and link. Past its reports, it ends when the detector says."""
    by_the_detector = unmeasured(spell := spell_in(row), row.last_s)
    if row.measurement is None:
        return by_the_detector
    measured = replace(STORED_MEASUREMENT.validate_python(row.measurement), spell=spell)
    awaits_reports = (row.is_open or row.unmeasured_changes) and row.last_s <= spell.window_s[1]
    if awaits_reports or by_the_detector.off_s <= max(row.measured_until_s or 0, measured.off_s):
        return measured
    (whole,), last = by_the_detector.bursts, measured.bursts[-1]
    return replace(
        measured, bursts=(*measured.bursts[:-1], replace(last, off_s=whole.off_s, off_step_db=whole.off_step_db))
    )
