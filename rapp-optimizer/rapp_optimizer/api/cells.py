"""Cells and their incidents."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from jamwatch.sem.results import CellState
from rapp_optimizer.api.common import Page, TheParts, TimeRange
from rapp_optimizer.data.incidents import JudgedIncident
from rapp_optimizer.data.verdicts import GivenVerdict, IncidentInFull, Verdict
from rapp_optimizer.errors import ConflictError, NotFoundError, PeerError
from rapp_optimizer.fields import IncidentId, Name, Signed
from rapp_optimizer.fleet.cells import Cell, CellSpan

router = APIRouter(tags=["cells"])


class CellRequest(Signed):
    cell: Name = Field(description="Its id or its name.")


@router.get("/cells")
def list_cells(parts: TheParts) -> list[Cell]:
    """The cells of every xApp shard as they are now, trouble first."""
    return parts.cells.all()


@router.get("/cells/history")
def cell_history(
    parts: TheParts, times: TimeRange, page: Page, cell: Name | None = None, state: CellState | None = None
) -> list[CellSpan]:
    """The times that cells spent in each state, oldest first. Time with no span was not watched."""
    return parts.cells.history(
        cell and parts.directory.id_of(cell), times.start_s, times.end_s, page.limit, page.offset, state
    )


@router.post("/cells/accept-level")
def accept_level(parts: TheParts, request: CellRequest) -> Cell:
    """Take the cell's present level as its new normal. Its open incident ends as accepted."""
    return parts.cells.accept_level(request.cell, request.author)


@router.post("/cells/retire", status_code=204)
def retire_cell(parts: TheParts, request: CellRequest) -> None:
    """Say that a silent cell is gone for good. Its alarm clears, and it is not listed unless its node returns."""
    parts.cells.retire(request.cell, request.author)


@router.get("/incidents")
def list_incidents(
    parts: TheParts,
    times: TimeRange,
    page: Page,
    cell: Name | None = None,
    is_open: Annotated[bool | None, Query(alias="open")] = None,
) -> list[JudgedIncident]:
    """The incidents that overlap a time range, newest first, with their verdicts."""
    return parts.incidents.find(
        cell and parts.directory.id_of(cell), times.start_s, times.end_s, is_open, page.limit, page.offset
    )


@router.put("/incidents/{incident_id:path}/verdict")
def give_verdict(parts: TheParts, incident_id: IncidentId, verdict: Verdict) -> GivenVerdict:
    """Confirm or reject an incident, which labels its time in its cell. Another verdict corrects that label.

    Whoever judges an open incident has taken it, so it is acknowledged too.
    """
    replaced = parts.verdicts.give(incident_id, verdict)
    with suppress(ConflictError, NotFoundError, PeerError):  # The verdict stands without it.
        parts.cells.acknowledge(parts.incidents.get(incident_id), verdict.author)
    incident = parts.verdicts.incident(incident_id)
    missing = parts.labelling.missing_reports(incident.label)
    return GivenVerdict(**dict(incident), replaced=replaced, missing_reports=missing)


@router.post("/incidents/{incident_id:path}/acknowledge")
def acknowledge_incident(parts: TheParts, incident_id: IncidentId, request: Signed) -> JudgedIncident:
    """Take an open incident, which stops its reminders. The first to take it keeps it."""
    parts.cells.acknowledge(parts.incidents.get(incident_id), request.author)
    return parts.incidents.get(incident_id)


@router.get("/incidents/{incident_id:path}")
def get_incident(parts: TheParts, incident_id: IncidentId) -> IncidentInFull:
    """One incident, with its verdict and the labels that disagree with that."""
    return parts.verdicts.incident(incident_id)
