"""Makes an event from its stored spells, and keeps its row true to them."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from jamwatch.events.event import Event, event_of
from jamwatch.events.signature import Signature
from rapp_optimizer.events.spell_rows import measurement_in
from rapp_optimizer.store.tables.events import EventRow, SpellRow

# A jammer that pulses for days makes an event of any number of spells. Its signature is from the latest so many.
MOST_SPELLS_READ = 2000
STORED_SIGNATURE = TypeAdapter(Signature)
_CELLS_COMPARED = 30
_CELLS_LISTED = 3


def in_event(event_id: int) -> ColumnElement[bool]:
    return (SpellRow.event_id == event_id) & ~SpellRow.absorbed


def latest_spells(session: Session, event_id: int) -> Sequence[SpellRow]:
    latest = select(SpellRow.id).where(in_event(event_id)).order_by(SpellRow.is_open.desc(), SpellRow.start_s.desc())
    return session.scalars(select(SpellRow).where(SpellRow.id.in_(latest.limit(MOST_SPELLS_READ)))).all()


def event_from(event_id: int, spells: Sequence[SpellRow]) -> Event:
    return event_of([measurement_in(row) for row in spells], str(event_id))


def store_event(session: Session, event_id: int) -> None:
    """An event that has no spell left is removed."""
    session.execute(delete(EventRow).filter_by(id=event_id))
    if not (spells := latest_spells(session, event_id)):
        return
    totals = select(func.min(SpellRow.start_s), func.count(SpellRow.cell.distinct()), func.count(SpellRow.incident_id))
    first_s, cell_count, incident_count = session.execute(totals.where(in_event(event_id))).one()
    event = event_from(event_id, spells)
    signature = event.signature
    compared = replace(signature, cells=tuple(replace(each, ues_hit=()) for each in signature.cells[:_CELLS_COMPARED]))
    row = EventRow(
        id=event_id,
        start_s=event.start_s if len(spells) < MOST_SPELLS_READ else first_s,
        last_s=event.last_on_s,
        is_open=event.end_s is None,
        cell_count=cell_count,
        incident_count=incident_count,
        strongest_cells=event.cells[:_CELLS_LISTED],
        summary=signature.words,
        period_s=signature.period_s if signature.is_regular else None,
        signature=STORED_SIGNATURE.dump_python(compared, mode="json"),
    )
    session.add(row)
