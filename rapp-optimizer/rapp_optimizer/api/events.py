"""Events: what each jammer looked like, whom it hurt, and where to look for it."""

from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse, JSONResponse

from jamwatch.location import feature_collection
from rapp_optimizer.api.common import Page, TheParts, TimeRange, Zone
from rapp_optimizer.console.event_pages import drawings_of, evidence_pack
from rapp_optimizer.events.answers import AnsweredEvent, EventVerdict
from rapp_optimizer.events.extract import extract_of
from rapp_optimizer.events.models import EventInFull, EventSummary
from rapp_optimizer.fields import Id, IncidentId, Name, Signed

router = APIRouter(tags=["events"])

_UTC = ZoneInfo("UTC")


class GeoJsonResponse(JSONResponse):
    media_type = "application/geo+json"


@router.get("/events")
def list_events(
    parts: TheParts,
    times: TimeRange,
    page: Page,
    cell: Name | None = None,
    incident: Annotated[IncidentId | None, Query(description="Only the event of this incident.")] = None,
) -> list[EventSummary]:
    """The events that overlap a time range, newest first. An incident is in one within seconds of opening."""
    cell_id = cell and parts.directory.id_of(cell)
    return parts.events.find(cell_id, incident, times.start_s, times.end_s, page.limit, page.offset)


@router.get("/events/{event_id}")
def get_event(
    parts: TheParts,
    event_id: Id,
    zone: Zone,
    drawings: Annotated[bool, Query(description="Also draw the plan and the timeline.")] = False,
) -> EventInFull:
    """Its signature, its cells, where to look, and earlier events like it. A pattern is by the zone's clocks."""
    findings = parts.events.findings(event_id, zone or _UTC)
    findings.event.drawings = drawings_of(findings, zone or _UTC) if drawings else None
    return findings.event


@router.get("/events/{event_id}/geojson", response_class=GeoJsonResponse)
def get_event_geojson(parts: TheParts, event_id: Id) -> GeoJsonResponse:
    """The regions, the best guess and the cells that heard it. With too few cells, only those cells."""
    return GeoJsonResponse(feature_collection(parts.events.findings(event_id, _UTC).location))


@router.get("/events/{event_id}/pack", response_class=HTMLResponse)
def get_evidence_pack(parts: TheParts, event_id: Id, zone: Zone) -> HTMLResponse:
    """One HTML file for a regulator or a field team, with the reports inside it as CSV."""
    parts.flush_recordings()
    findings = parts.events.findings(event_id, zone or _UTC)
    extract = extract_of(findings.event, parts.library, parts.folder, zone or _UTC)
    headers = {"Content-Disposition": f'attachment; filename="jamwatch-event-{findings.event.id}.html"'}
    return HTMLResponse(evidence_pack(findings, extract, zone or _UTC), headers=headers)


@router.post("/events/{event_id}/acknowledge")
def acknowledge_event(parts: TheParts, event_id: Id, request: Signed) -> AnsweredEvent:
    """Take each of its open incidents that nobody has taken."""
    return parts.event_answers.acknowledge(event_id, request.author)


@router.put("/events/{event_id}/verdict")
def give_event_verdict(parts: TheParts, event_id: Id, verdict: EventVerdict) -> AnsweredEvent:
    """Confirm or reject each incident that it has now, and take the open ones. Others' verdicts stay by default."""
    return parts.event_answers.judge(event_id, verdict)
