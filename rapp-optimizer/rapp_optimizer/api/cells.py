"""Cells and their incidents."""

from typing import Annotated

from fastapi import APIRouter, Query

from jamwatch.sem.results import CellState
from rapp_optimizer.api.common import Page, TheParts, TimeRange
from rapp_optimizer.data.incidents import JudgedIncident, Verdict
from rapp_optimizer.fields import IncidentId, Name, Signed
from rapp_optimizer.fleet.cells import Cell, CellSpan

router = APIRouter(tags=["cells"])


class Acceptance(Signed):
    cell: Name


@router.get("/cells")
def list_cells(parts: TheParts) -> list[Cell]:
    """The cells of every xApp shard as they are now, trouble first."""
    return parts.cells.all()


@router.get("/cells/history")
def cell_history(
    parts: TheParts, times: TimeRange, page: Page, cell: Name | None = None, state: CellState | None = None
) -> list[CellSpan]:
    """The times that cells spent in each state, oldest first. Time with no span was not watched."""
    return parts.cells.history(cell, times.start_s, times.end_s, page.limit, page.offset, state)


@router.post("/cells/accept-level")
def accept_level(parts: TheParts, acceptance: Acceptance) -> Cell:
    """Take the cell's present level as its new normal. Its open incident ends as accepted."""
    return parts.cells.accept_level(acceptance.cell, acceptance.author)


@router.get("/incidents")
def list_incidents(
    parts: TheParts,
    times: TimeRange,
    page: Page,
    cell: Name | None = None,
    is_open: Annotated[bool | None, Query(alias="open")] = None,
) -> list[JudgedIncident]:
    """The incidents that overlap a time range, newest first, with their verdicts."""
    return parts.incidents.find(cell, times.start_s, times.end_s, is_open, page.limit, page.offset)


@router.put("/incidents/{incident_id:path}/verdict")
def give_verdict(parts: TheParts, incident_id: IncidentId, verdict: Verdict) -> JudgedIncident:
    """Confirm or reject an incident, which labels its time in its cell. Another verdict corrects that label."""
    parts.flush_recordings()
    return parts.incidents.judge(incident_id, verdict)


@router.get("/incidents/{incident_id:path}")
def get_incident(parts: TheParts, incident_id: IncidentId) -> JudgedIncident:
    """One incident, with its verdict."""
    return parts.incidents.get(incident_id)
