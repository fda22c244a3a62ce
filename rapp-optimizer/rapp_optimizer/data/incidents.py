"""The incidents that the xApps have reported, each with the verdict that stands on it."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from pydantic import Field
from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from jamwatch.api.on_call import Acknowledgement, CellDetails
from jamwatch.api.views import IncidentView
from jamwatch.sem.results import Direction, Outcome
from rapp_optimizer.data.labels import (
    VERDICT_OF_LABEL,
    Label,
    VerdictValue,
    standing_labels,
)
from rapp_optimizer.errors import NotFoundError
from rapp_optimizer.fields import View
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.fleet import CellDetailsRow, IncidentRow
from rapp_optimizer.store.tables.labels import LabelRow


class JudgedIncident(View):
    id: str
    xapp: str
    cell: str
    onset_s: float
    opened_s: float
    closed_s: float | None
    outcome: Outcome | Literal["lost"] | None = Field(description="`lost`: the xApp forgot it without closing it.")
    affected_ues: int
    total_ues: int
    direction: Direction
    reason: str
    channels: list[str]
    details: CellDetails | None = Field(None, description="The cell's name and place, as they are now.")
    acknowledged_by: str | None = None
    acknowledged_s: float | None = None
    verdict: VerdictValue | None = None
    label: Label | None = Field(None, description="The label that holds the verdict, its bounds and its author.")
    verdict_is_open_ended: bool = Field(
        False, description="It was given while the incident was open, with no end, so its label stops short for now."
    )


class Incidents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def note(self, xapp: str, incidents: Iterable[IncidentView]) -> None:
        with self._database.writing() as session:
            for incident in incidents:
                known = session.get(IncidentRow, incident.id)
                if known and not incident.total_ues:
                    # An xApp that lost its state has rebuilt this from the alarm, and knows less of it than we do.
                    if known.outcome in (None, "lost"):
                        known.xapp, known.closed_s, known.outcome = xapp, incident.closed_s, incident.outcome
                    continue
                # The stream and the poll can overtake each other; old news must not reopen an incident.
                if known is None or known.outcome in (None, "lost") or incident.closed_s is not None:
                    session.merge(IncidentRow(xapp=xapp, **incident.model_dump(mode="json")))

    def note_acknowledged(self, incident_id: str, taken: Acknowledgement) -> None:
        first = update(IncidentRow).where(IncidentRow.id == incident_id, IncidentRow.acknowledged_s.is_(None))
        with self._database.writing() as session:
            session.execute(first.values(acknowledged_by=taken.author, acknowledged_s=taken.time_s))

    def note_unacknowledged(self, incident_ids: Collection[str]) -> None:
        """An incident that moves to a new page has to be taken again."""
        taken = update(IncidentRow).where(IncidentRow.id.in_(incident_ids), IncidentRow.acknowledged_s.is_not(None))
        with self._database.writing() as session:
            session.execute(taken.values(acknowledged_by=None, acknowledged_s=None))

    def open_ids(self, xapp: str) -> set[str]:
        with self._database.reading() as session:
            query = select(IncidentRow.id).where(IncidentRow.xapp == xapp, IncidentRow.closed_s.is_(None))
            return set(session.scalars(query))

    def open_ids_of_others(self, xapps: Collection[str]) -> set[str]:
        with self._database.reading() as session:
            query = select(IncidentRow.id).where(IncidentRow.xapp.not_in(xapps), IncidentRow.closed_s.is_(None))
            return set(session.scalars(query))

    def note_lost(self, incident_ids: Collection[str], now_s: float) -> None:
        with self._database.writing() as session:
            still_open = select(IncidentRow).where(IncidentRow.id.in_(incident_ids), IncidentRow.closed_s.is_(None))
            for row in session.scalars(still_open):
                row.closed_s, row.outcome = max(now_s, row.opened_s), "lost"

    def find(
        self, cell: str | None, start_s: float, end_s: float, is_open: bool | None, limit: int, offset: int = 0
    ) -> list[JudgedIncident]:
        """Those that overlap the time range, newest first."""
        ongoing = IncidentRow.closed_s.is_(None)
        query = select(IncidentRow).where(IncidentRow.onset_s < end_s, or_(ongoing, IncidentRow.closed_s >= start_s))
        if cell is not None:
            query = query.where(IncidentRow.cell == cell)
        if is_open is not None:
            query = query.where(ongoing if is_open else ~ongoing)
        query = query.order_by(IncidentRow.onset_s.desc(), IncidentRow.id).limit(limit).offset(offset)
        with self._database.reading() as session:
            return _judged(session, session.scalars(query).all())

    def get(self, incident_id: str) -> JudgedIncident:
        with self._database.reading() as session:
            if row := session.get(IncidentRow, incident_id):
                return _judged(session, [row])[0]
        raise NotFoundError(f"there is no incident {incident_id!r}")


def _judged(session: Session, rows: Sequence[IncidentRow]) -> list[JudgedIncident]:
    incidents = {row.id: JudgedIncident.model_validate(row) for row in rows}
    for label in session.scalars(standing_labels().where(LabelRow.incident_id.in_(incidents))):
        incident = incidents[str(label.incident_id)]
        incident.label, incident.verdict = Label.model_validate(label), VERDICT_OF_LABEL.get(label.label)
        # An earlier release did not note whether a verdict had an end of its own.
        was_open = incident.closed_s is None or label.created_s < incident.closed_s
        incident.verdict_is_open_ended = was_open if label.open_ended is None else label.open_ended
    named = session.scalars(select(CellDetailsRow).where(CellDetailsRow.cell.in_({row.cell for row in rows})))
    details = {row.cell: CellDetails.model_validate(row, from_attributes=True) for row in named}
    for incident in incidents.values():
        if incident.cell in details and not details[incident.cell].is_empty:
            incident.details = details[incident.cell]
    return list(incidents.values())
