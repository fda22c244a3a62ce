"""The incidents that the xApps have reported, and operators' verdicts on them. A verdict is a label."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

import pyarrow.compute as pc
from pydantic import Field
from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from jamwatch.api.on_call import Acknowledgement, CellDetails
from jamwatch.api.views import IncidentView
from jamwatch.policy.documents import validated
from jamwatch.sem.results import Direction, Outcome
from rapp_optimizer.data.labels import (
    VERDICT_OF_LABEL,
    Label,
    LabelDraft,
    VerdictValue,
    new_version,
    next_label_id,
    standing_labels,
)
from rapp_optimizer.errors import NotFoundError
from rapp_optimizer.fields import LAST_TIME_S, Note, Seconds, Signed, View
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables import CellDetailsRow, IncidentRow, LabelRow

# A label stops short of its end, and must include the last flagged report.
_JUST_AFTER_S = 0.001


class Verdict(Signed):
    verdict: VerdictValue
    start_s: Seconds | None = Field(None, description="By default the onset, or as the last verdict had it.")
    end_s: Seconds | None = Field(None, description="By default its last flagged report, or likewise.")
    note: Note = ""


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


class Incidents:
    def __init__(self, database: Database, archive: Archive) -> None:
        self._database = database
        self._archive = archive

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

    def judge(self, incident_id: str, verdict: Verdict) -> JudgedIncident:
        """A second verdict corrects the first. On an open incident it reaches up to now; give it again later."""
        incident = self.get(incident_id)
        earlier = incident.label
        start_s = earlier.start_s if earlier else incident.onset_s
        given_after_the_end = earlier and incident.closed_s is not None and earlier.created_s >= incident.closed_s
        end_s = earlier.end_s if earlier and given_after_the_end else self._last_flag_s(incident) + _JUST_AFTER_S
        label = "jammed" if verdict.verdict == "confirmed" else "clean"
        content = {"start_s": start_s, "end_s": end_s, "label": label, "cell": incident.cell}
        draft = validated(LabelDraft, content | verdict.model_dump(exclude={"verdict"}, exclude_none=True))
        with self._database.writing() as session:
            previous = session.scalar(select(LabelRow).where(LabelRow.incident_id == incident_id, LabelRow.latest))
            row = new_version(session, previous.id if previous else next_label_id(session), draft, previous)
            row.incident_id = incident_id
            session.add(row)
        return self.get(incident_id)

    def _last_flag_s(self, incident: JudgedIncident) -> float:
        """An incident closes only after some clean seconds, which a confirmation must not call jammed."""
        until_s = LAST_TIME_S if incident.closed_s is None else incident.closed_s + _JUST_AFTER_S
        reports = self._archive.table(incident.onset_s, until_s, [incident.cell], ("time", "jammed"))
        last_s: float | None = pc.max(reports.filter(pc.field("jammed") == 1)["time"]).as_py()
        return (incident.closed_s or incident.opened_s) if last_s is None else last_s


def _judged(session: Session, rows: Sequence[IncidentRow]) -> list[JudgedIncident]:
    incidents = {row.id: JudgedIncident.model_validate(row) for row in rows}
    for label in session.scalars(standing_labels().where(LabelRow.incident_id.in_(incidents))):
        incident = incidents[str(label.incident_id)]
        incident.label, incident.verdict = Label.model_validate(label), VERDICT_OF_LABEL.get(label.label)
    named = session.scalars(select(CellDetailsRow).where(CellDetailsRow.cell.in_({row.cell for row in rows})))
    details = {row.cell: CellDetails.model_validate(row, from_attributes=True) for row in named}
    for incident in incidents.values():
        if incident.cell in details and not details[incident.cell].is_empty:
            incident.details = details[incident.cell]
    return list(incidents.values())
