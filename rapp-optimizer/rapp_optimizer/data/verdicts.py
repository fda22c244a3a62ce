"""Operators' verdicts on incidents. A verdict is a label on the incident's cell, and outranks other labels."""

import time
from collections.abc import Callable

import pyarrow.compute as pc
from pydantic import Field
from sqlalchemy import select

from jamwatch.errors import InputError
from jamwatch.policy.documents import validated
from jamwatch.wording import utc_span
from rapp_optimizer.data.conflicts import Conflict, conflicts_of
from rapp_optimizer.data.incidents import Incidents, JudgedIncident
from rapp_optimizer.data.labels import (
    VERDICT_OF_LABEL,
    Label,
    LabelDraft,
    VerdictValue,
    draft_of,
    labels_on,
    new_version,
    next_label_id,
    standing_labels,
)
from rapp_optimizer.errors import ConflictError
from rapp_optimizer.fields import LAST_TIME_S, Note, Seconds, Signed
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.fleet import IncidentRow
from rapp_optimizer.store.tables.labels import LabelRow

# A label stops short of its end, and must include the last flagged report.
_JUST_AFTER_S = 0.001
# As much as the console shows around an incident, and less than a slip of the time zone.
MAX_BEYOND_INCIDENT_S = 1800
_FIRST_PIECE_S = 30
_ROWS_PER_PIECE = 100_000


class Verdict(Signed):
    verdict: VerdictValue
    start_s: Seconds | None = Field(None, description="By default the onset, or as the last verdict had it.")
    end_s: Seconds | None = Field(None, description="By default its last flagged report, or likewise.")
    note: Note | None = Field(None, description="Leave out to keep the last verdict's.")
    seen_version: int | None = Field(
        None, ge=0, description="The `label.version` that you saw, or 0 for no verdict. Any other is not replaced."
    )


class IncidentInFull(JudgedIncident):
    conflicts: list[Conflict] = Field(description="Labels that say something else than the verdict, which wins.")


class GivenVerdict(IncidentInFull):
    replaced: Label | None = Field(description="The verdict that stood before.")
    missing_reports: str | None = Field(description="Set if its reports are not all there, with the cause.")


class Verdicts:
    def __init__(
        self, database: Database, incidents: Incidents, archive: Archive, flush_recordings: Callable[[], None]
    ) -> None:
        self._database = database
        self._incidents = incidents
        self._archive = archive
        self._flush_recordings = flush_recordings
        self._seen_closed: set[str] = set()

    def incident(self, incident_id: str) -> IncidentInFull:
        incident = self._incidents.get(incident_id)
        label = incident.label
        conflicts = self._conflicts(draft_of(label, label.author), label.id) if label else []
        return IncidentInFull(**dict(incident), conflicts=conflicts)

    def give(self, incident_id: str, verdict: Verdict) -> Label | None:
        """A second verdict corrects the first, and returns it. What it leaves out stays as it was."""
        incident = self._incidents.get(incident_id)
        earlier = incident.label
        version = earlier.version if earlier else 0
        if verdict.seen_version not in (None, version):
            raise _changed_meanwhile(earlier)
        has_own_end = verdict.end_s is not None or (earlier is not None and not incident.verdict_is_open_ended)
        content = {
            "label": "jammed" if verdict.verdict == "confirmed" else "clean",
            "cell": incident.cell,
            "start_s": earlier.start_s if earlier else incident.onset_s,
            "end_s": earlier.end_s if earlier and has_own_end else self._usual_end_s(incident),
            "note": earlier.note if earlier else "",
        }
        given = verdict.model_dump(exclude={"verdict", "seen_version"}, exclude_none=True)
        draft = validated(LabelDraft, content | given)
        self.check(incident_id, draft, earlier.id if earlier else None)
        self._store(incident_id, draft, version, open_ended=incident.closed_s is None and not has_own_end)
        return earlier

    def check(self, incident_id: str, draft: LabelDraft, replacing: int | None) -> list[Conflict]:
        """Refuse what cannot be a verdict on this incident. Returns the labels that it would outrank."""
        incident = self._incidents.get(incident_id)
        if (draft.cell, draft.log_id) != (incident.cell, None):
            raise InputError(f"a verdict on this incident is for the recordings of its cell, {incident.cell!r}")
        onset_s, end_s = incident.onset_s, incident.closed_s or self._last_flag_s(incident) or time.time()
        spans = f"the verdict runs {utc_span(draft.start_s, draft.end_s)}, and the incident {utc_span(onset_s, end_s)}"
        if draft.end_s <= onset_s or draft.start_s > end_s:
            raise InputError(f"{spans}; they must overlap")
        if max(onset_s - draft.start_s, draft.end_s - end_s) > MAX_BEYOND_INCIDENT_S:
            raise InputError(f"{spans}; a verdict may reach {MAX_BEYOND_INCIDENT_S // 60} minutes beyond its incident")
        conflicts = self._conflicts(draft, replacing)
        if other := next((each for each in conflicts if each.label.incident_id), None):
            raise ConflictError(f"{other.message}; change the bounds of one of the two verdicts")
        return conflicts

    def follow_closed_incidents(self) -> None:
        """Bring each verdict that was given on an open incident, with no end of its own, to that incident's end."""
        due = standing_labels().join(IncidentRow, IncidentRow.id == LabelRow.incident_id)
        with self._database.reading() as session:
            rows = session.scalars(due.where(LabelRow.open_ended.is_(True), IncidentRow.closed_s.is_not(None)))
            closed = {str(row.incident_id) for row in rows}
        # Reports come on another stream than the news of the end, so they get one round to arrive.
        ready, self._seen_closed = closed & self._seen_closed, closed
        for incident in map(self._incidents.get, sorted(ready)):
            if (label := incident.label) and incident.verdict_is_open_ended:
                draft = draft_of(label, label.author)
                draft.end_s = max(label.end_s, self._usual_end_s(incident))
                self._store(incident.id, draft, label.version, open_ended=False)

    def _store(self, incident_id: str, draft: LabelDraft, seen_version: int, *, open_ended: bool) -> None:
        with self._database.writing() as session:
            previous = session.scalar(select(LabelRow).where(LabelRow.incident_id == incident_id, LabelRow.latest))
            standing = Label.model_validate(previous) if previous and not previous.withdrawn else None
            if (standing.version if standing else 0) != seen_version:
                raise _changed_meanwhile(standing)
            row = new_version(session, previous.id if previous else next_label_id(session), draft, previous)
            row.incident_id, row.open_ended = incident_id, open_ended
            session.add(row)

    def _conflicts(self, draft: LabelDraft, own_id: int | None) -> list[Conflict]:
        with self._database.reading() as session:
            standing = labels_on(session, None, draft.start_s, draft.end_s, [draft.cell] if draft.cell else None)
            others = [row for row in standing if row.id != own_id]
            return conflicts_of([draft], others)[0]

    def _usual_end_s(self, incident: JudgedIncident) -> float:
        """An incident closes only after some clean seconds, which a confirmation must not call jammed."""
        return (self._last_flag_s(incident) or incident.closed_s or incident.opened_s) + _JUST_AFTER_S

    def _last_flag_s(self, incident: JudgedIncident) -> float | None:
        self._flush_recordings()
        until_s = LAST_TIME_S if incident.closed_s is None else incident.closed_s + _JUST_AFTER_S
        # Backwards and in pieces, since an incident may last for days, and its last flag is usually near its end.
        segments = self._archive.segments(incident.onset_s, until_s)
        until_s = min(until_s, max((each.end_s for each in segments), default=0) + _JUST_AFTER_S)
        first_s = max(incident.onset_s, min((each.start_s for each in segments), default=until_s))
        piece_s = _FIRST_PIECE_S
        while until_s > first_s:
            from_s = max(first_s, until_s - piece_s)
            reports = self._archive.table(from_s, until_s, [incident.cell], ("time", "jammed"))
            last_s: float | None = pc.max(reports.filter(pc.field("jammed") == 1)["time"]).as_py()
            if last_s is not None:
                return last_s
            until_s, piece_s = from_s, piece_s * 2 if len(reports) < _ROWS_PER_PIECE else piece_s
        return None


def _changed_meanwhile(standing: Label | None) -> ConflictError:
    if standing is None:
        return ConflictError("the verdict that you saw has been withdrawn; look again before you give yours")
    verdict = VERDICT_OF_LABEL.get(standing.label, "relabelled")
    return ConflictError(f"meanwhile {standing.author} has {verdict} this incident; look again before you change that")
