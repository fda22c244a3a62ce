"""Labels, their history, and how far they go."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request

from jamwatch.logs.options import DateOrder
from rapp_optimizer.api.common import FILE_BODY, TheParts, TimeRange, received_file
from rapp_optimizer.data.coverage import LabelCoverage
from rapp_optimizer.data.labels import Label, LabelDraft
from rapp_optimizer.data.library import Selection
from rapp_optimizer.data.schedules import MAX_SCHEDULE_BYTES, read_schedule
from rapp_optimizer.fields import Id, Name

router = APIRouter(tags=["labels"])

LogId = Annotated[Id | None, Query(description="An upload. Leave out for the recordings.")]


@router.post("/labels", status_code=201)
def add_label(parts: TheParts, draft: LabelDraft) -> Label:
    """Label an interval. On the recordings, that also keeps it from being removed."""
    return parts.labels.add([draft])[0]


@router.post("/labels/import", status_code=201, openapi_extra=FILE_BODY)
async def import_labels(
    parts: TheParts,
    request: Request,
    log_id: LogId = None,
    author: Name = "operator",
    clean_between: Annotated[bool, Query(description="Label the time between the intervals clean.")] = False,
    date_order: DateOrder | None = None,
) -> list[Label]:
    """Add a file of intervals, such as a jammer's schedule: start, end, and if wanted cell, ue and label."""
    async with received_file(request, parts.folder, MAX_SCHEDULE_BYTES) as path:

        def store() -> list[Label]:
            upload = None if log_id is None else parts.library.uploads.get(log_id)
            drafts = read_schedule(path, upload, author, clean_between=clean_between, date_order=date_order)
            return parts.labels.add(drafts)

        return await asyncio.to_thread(store)


@router.get("/labels")
def list_labels(parts: TheParts, times: TimeRange, log_id: LogId = None, cell: Name | None = None) -> list[Label]:
    """The labels that stand on an upload or on the recordings. Where they overlap, the later in the list wins."""
    return parts.labels.find(log_id, cell, times.start_s, times.end_s)


@router.put("/labels/{label_id}")
def correct_label(parts: TheParts, label_id: Id, draft: LabelDraft) -> Label:
    """Replace a label with a new version. This also brings a withdrawn label back."""
    return parts.labels.correct(label_id, draft)


@router.delete("/labels/{label_id}")
def withdraw_label(parts: TheParts, label_id: Id, author: Name = "operator") -> Label:
    """Withdraw a label. Its history stays."""
    return parts.labels.withdraw(label_id, author)


@router.get("/labels/{label_id}/history")
def label_history(parts: TheParts, label_id: Id) -> list[Label]:
    """Every version of a label, oldest first."""
    return parts.labels.history(label_id)


@router.get("/coverage")
def label_coverage(parts: TheParts, selection: Annotated[Selection, Query()]) -> LabelCoverage:
    """How much is labelled, log by log, and what a search on it still needs."""
    parts.flush_recordings()
    return parts.coverage.count(selection)
