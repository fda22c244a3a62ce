"""Labels, their history, and how far they go."""

from typing import Annotated

from fastapi import APIRouter, Query

from rapp_optimizer.api.common import TheParts, TimeRange
from rapp_optimizer.data.coverage import LabelCoverage
from rapp_optimizer.data.label_checks import LabelCheck
from rapp_optimizer.data.labelling import StoredLabel, WithdrawnLabel
from rapp_optimizer.data.labels import Label, LabelDraft
from rapp_optimizer.data.library import Selection
from rapp_optimizer.fields import Id, Name, Signed

router = APIRouter(tags=["labels"])

LogId = Annotated[Id | None, Query(description="An upload. Leave out for the recordings.")]
Anyway = Annotated[bool, Query(description="Store it although it contradicts a verdict, or is a very long jam.")]


@router.post("/labels", status_code=201)
def add_label(parts: TheParts, draft: LabelDraft, anyway: Anyway = False) -> StoredLabel:
    """Label an interval. On the recordings, that also keeps it from being removed."""
    return parts.labelling.add(draft, anyway=anyway)


@router.post("/labels/check")
def check_label(parts: TheParts, draft: LabelDraft, replacing: Id | None = None) -> LabelCheck:
    """What adding this label, or `replacing` another with it, would do. Nothing is stored."""
    return parts.label_checker.check([draft], replacing)[0]


@router.get("/labels")
def list_labels(
    parts: TheParts,
    times: TimeRange,
    log_id: LogId = None,
    cell: Name | None = None,
    withdrawn: Annotated[bool, Query(description="List the withdrawn ones instead.")] = False,
) -> list[Label]:
    """The labels that stand on an upload or on the recordings. Where they overlap, the later in the list wins."""
    find = parts.labels.find_withdrawn if withdrawn else parts.labels.find
    return find(log_id, cell, times.start_s, times.end_s)


@router.put("/labels/{label_id}")
def correct_label(
    parts: TheParts,
    label_id: Id,
    draft: LabelDraft,
    anyway: Anyway = False,
    seen_version: Annotated[Id | None, Query(description="The version that you saw. Any other is kept.")] = None,
) -> StoredLabel:
    """Replace a label with a new version. This also brings a withdrawn label back."""
    return parts.labelling.correct(label_id, draft, anyway=anyway, seen_version=seen_version)


@router.delete("/labels/{label_id}")
def withdraw_label(
    parts: TheParts,
    label_id: Id,
    author: Name = "operator",
    was_clean: Annotated[bool, Query(description="Let the clean labels under a jam show again.")] = False,
) -> WithdrawnLabel:
    """Withdraw a label. Its history stays. A jam's time does not turn clean by that, but unknown."""
    return parts.labelling.withdraw(label_id, author, was_clean=was_clean)


@router.post("/labels/{label_id}/restore")
def restore_label(parts: TheParts, label_id: Id, request: Signed, anyway: Anyway = False) -> StoredLabel:
    """Undo a withdrawal."""
    return parts.labelling.restore(label_id, request.author, anyway=anyway)


@router.get("/labels/{label_id}/history")
def label_history(parts: TheParts, label_id: Id) -> list[Label]:
    """Every version of a label, oldest first."""
    return parts.labels.history(label_id)


@router.get("/coverage")
def label_coverage(parts: TheParts, selection: Annotated[Selection, Query()]) -> LabelCoverage:
    """How much is labelled, log by log, and what a search on it still needs."""
    return parts.coverage.count(selection)
