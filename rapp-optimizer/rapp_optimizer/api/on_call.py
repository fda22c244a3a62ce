"""Cells' names and places, silences, and the places that pages go to."""

import asyncio
from collections.abc import Sequence

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from jamwatch.api.on_call import CellDetails, DestinationView, SilenceView
from rapp_optimizer.api.common import FILE_BODY, TheParts, received_file
from rapp_optimizer.fields import Name, Signed
from rapp_optimizer.fleet.directory import MAX_CELLS
from rapp_optimizer.fleet.directory_file import MAX_FILE_BYTES, details_csv, read_details
from rapp_optimizer.on_call.silences import SilenceRequest
from rapp_optimizer.parts import Parts

router = APIRouter(tags=["on call"])


class DetailsRequest(BaseModel, extra="forbid"):
    cells: list[CellDetails] = Field(min_length=1, max_length=MAX_CELLS)


class DetailsResult(BaseModel):
    changed: int
    unchanged: int
    unlisted: list[str] = Field(description="Those that no xApp has: they have yet to connect, or are misspelt.")
    unused_columns: list[str] = []


class TestPageRequest(Signed):
    sender: Name | None = Field(None, description="One sender, as `/destinations` names it. Leave out for all.")


@router.get("/cell-details")
def list_cell_details(parts: TheParts) -> Sequence[CellDetails]:
    """Every cell that has been named or placed, also if it has yet to connect."""
    return parts.directory.all()


@router.get("/cell-details/one")
def get_cell_details(parts: TheParts, cell: Name) -> CellDetails:
    """The details of a cell that is listed or described, by its id or its name. They may be empty."""
    (found,) = parts.directory.find([cell], parts.cells.names() | {details.cell for details in parts.directory.all()})
    return parts.directory.of(found) or CellDetails(cell=found)


@router.put("/cell-details")
def set_cell_details(parts: TheParts, request: DetailsRequest) -> DetailsResult:
    """Replace these cells' details, all or none. A neighbour is an id or a name. A bare `cell` empties them."""
    return _set(parts, request.cells)


@router.post("/cell-details/import", openapi_extra=FILE_BODY)
async def import_cell_details(parts: TheParts, request: Request) -> DetailsResult:
    """Take a CSV file: cell, and any of name, site, latitude, longitude and neighbours. What it lacks is kept."""
    async with received_file(request, parts.folder, MAX_FILE_BYTES) as path:

        def store() -> DetailsResult:
            held = {details.cell.casefold(): details for details in parts.directory.all()}
            cells, unused = read_details(path, lambda cell: parts.directory.of(cell) or held.get(cell.casefold()))
            return _set(parts, cells).model_copy(update={"unused_columns": unused})

        return await asyncio.to_thread(store)


@router.get("/cell-details/export", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def export_cell_details(parts: TheParts) -> Response:
    """A CSV file to fill in and import, with a row for every cell that is listed or described."""
    cells: dict[str, CellDetails] = {cell: CellDetails(cell=cell) for cell in parts.cells.names()}
    cells |= {details.cell: details for details in parts.directory.all()}
    # Without the mark at its start, a spreadsheet would misread names that are not ASCII.
    text = details_csv(cells[cell] for cell in sorted(cells)).encode("utf-8-sig")
    return Response(text, media_type="text/csv", headers={"Content-Disposition": 'attachment; filename="cells.csv"'})


@router.get("/silences")
def list_silences(parts: TheParts) -> list[SilenceView]:
    """Planned and running silences, and those that ended in the last week."""
    return parts.silences.all()


@router.post("/silences", status_code=201)
def add_silence(parts: TheParts, request: SilenceRequest) -> SilenceView:
    """Tell nobody about these cells for a time. Incidents are still recorded, and one that outlasts it is told."""
    return parts.silences.add(request)


@router.delete("/silences/{silence_id}")
def end_silence(parts: TheParts, silence_id: Name) -> SilenceView:
    """End a silence now, or cancel a planned one."""
    return parts.silences.end(silence_id)


@router.get("/destinations")
async def list_destinations(parts: TheParts) -> list[DestinationView]:
    """Where each xApp, and the rApp, sends notices, and how each place is doing."""
    return await parts.destinations.all()


@router.post("/test-page")
async def send_test_page(parts: TheParts, request: TestPageRequest) -> list[DestinationView]:
    """Send a test to each destination, past any silence. Those with no `problem` took it."""
    return await parts.destinations.send_test_page(request.author, request.sender)


def _set(parts: Parts, given: list[CellDetails]) -> DetailsResult:
    listed = parts.cells.names()
    cells, changed = parts.directory.set(given, listed)
    unlisted = [cell for cell in cells if cell not in listed and parts.directory.of(cell)]
    return DetailsResult(changed=changed, unchanged=len(cells) - changed, unlisted=unlisted)
