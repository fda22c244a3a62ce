"""Uploads, recordings, and a time range of either as a file."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response, StreamingResponse

from jamwatch.errors import InputError
from jamwatch.logs.options import DateOrder, ReadOptions
from rapp_optimizer.api.common import FILE_BODY, TheParts, TimeRange, Zone, received_file
from rapp_optimizer.data.exports import FileFormat, exported, labelled_pieces
from rapp_optimizer.data.uploads import Upload
from rapp_optimizer.fields import Id, Name
from rapp_optimizer.recording.archive import Recordings

router = APIRouter(tags=["logs"])

_MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


@router.post("/logs", status_code=201, openapi_extra=FILE_BODY)
async def upload_log(
    parts: TheParts,
    request: Request,
    name: Name = "upload",
    author: Name = "operator",
    column: Annotated[list[Name] | None, Query(description="OURS=YOURS, as in `ul_snr=SINR`.", max_length=50)] = None,
    date_order: DateOrder | None = None,
) -> Upload:
    """Store a log in any format that `jamwatch detect` reads. The same reports again give the same upload."""
    pairs = [pair.partition("=") for pair in column or ()]
    if not all(ours and yours for ours, _, yours in pairs):
        raise InputError("a column is renamed as OURS=YOURS, as in ul_snr=SINR")
    options = ReadOptions({ours: yours for ours, _, yours in pairs}, date_order, name=name)
    max_bytes = parts.settings.max_upload_mib << 20
    parts.folder.require_space(min(int(request.headers.get("content-length", 0)), max_bytes))
    async with received_file(request, parts.folder, max_bytes) as path:
        return await asyncio.to_thread(parts.library.uploads.add, path, options, author)


@router.get("/logs")
def list_logs(parts: TheParts) -> list[Upload]:
    """Every upload, oldest first."""
    return parts.library.uploads.all()


@router.get("/logs/{log_id}")
def get_log(parts: TheParts, log_id: Id) -> Upload:
    """One upload."""
    return parts.library.uploads.get(log_id)


@router.delete("/logs/{log_id}", status_code=204, response_class=Response)
def delete_log(parts: TheParts, log_id: Id, author: Name = "operator") -> None:
    """Remove an upload, and withdraw its labels."""
    parts.library.uploads.delete(log_id, author)


@router.get("/recordings")
def list_recordings(parts: TheParts, times: TimeRange) -> Recordings:
    """What is recorded of each xApp, and what is missing. A gap appears once reports come again."""
    return parts.library.archive.overview(times.start_s, times.end_s)


@router.get(
    "/reports",
    response_class=StreamingResponse,
    responses={200: {"description": "A log file.", "content": {media: {} for media in _MEDIA_TYPES.values()}}},
)
def export_reports(
    parts: TheParts,
    times: TimeRange,
    zone: Zone,
    log_id: Annotated[Id | None, Query(description="An upload. Leave out for the recordings.")] = None,
    cell: Annotated[list[Name] | None, Query(description="Leave out for every cell.")] = None,
    file_format: Annotated[FileFormat, Query(alias="format")] = "csv",
) -> StreamingResponse:
    """A time range of an upload or of the recordings, as a log with its labels applied.

    With a zone, CSV has dates in place of Unix seconds.
    """
    parts.flush_recordings()
    pieces = labelled_pieces(parts.library, log_id, times.start_s, times.end_s, cell)
    content = exported(parts.library, pieces, file_format, zone)
    headers = {"Content-Disposition": f'attachment; filename="reports.{file_format}"'}
    return StreamingResponse(content, media_type=_MEDIA_TYPES[file_format], headers=headers)
