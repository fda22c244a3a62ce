"""Previewing, importing and undoing a jammer's schedule."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request

from rapp_optimizer.api.common import FILE_BODY, Page, TheParts, received_file
from rapp_optimizer.api.labels import LogId
from rapp_optimizer.data.label_imports import LabelImport
from rapp_optimizer.data.labels import Label
from rapp_optimizer.data.schedules import MAX_SCHEDULE_BYTES, ImportRequest, Preview
from rapp_optimizer.fields import Id, Name

router = APIRouter(tags=["labels"])

Options = Annotated[ImportRequest, Query()]


@router.post("/labels/import/preview", openapi_extra=FILE_BODY)
async def preview_import(parts: TheParts, request: Request, options: Options) -> Preview:
    """What importing this file would do. Nothing is stored."""
    async with received_file(request, parts.folder, MAX_SCHEDULE_BYTES) as path:
        return await asyncio.to_thread(parts.label_imports.planner.preview, path, options)


@router.post("/labels/import", status_code=201, openapi_extra=FILE_BODY)
async def import_labels(parts: TheParts, request: Request, options: Options) -> list[Label]:
    """Add a file of intervals, such as a jammer's schedule, whole or not at all. Gives the labels that are new."""
    async with received_file(request, parts.folder, MAX_SCHEDULE_BYTES) as path:
        return await asyncio.to_thread(parts.label_imports.add, path, options)


@router.get("/label-imports")
def list_imports(parts: TheParts, page: Page, log_id: LogId = None) -> list[LabelImport]:
    """The imports onto an upload or onto the recordings, newest first."""
    return parts.label_imports.find(log_id, page.limit, page.offset)


@router.delete("/label-imports/{import_id}")
def undo_import(parts: TheParts, import_id: Id, author: Name = "operator") -> LabelImport:
    """Withdraw all the labels that an import added."""
    return parts.label_imports.undo(import_id, author)
