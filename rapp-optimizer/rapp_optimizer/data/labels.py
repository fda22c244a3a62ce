"""Labels: intervals on an upload or on the recordings. A correction or a withdrawal adds a version."""

import time
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from jamwatch.errors import InputError
from jamwatch.logs.intervals import Interval
from jamwatch.logs.log import UNKNOWN
from rapp_optimizer.errors import ConflictError, NotFoundError
from rapp_optimizer.fields import Id, Name, Note, Seconds, Signed, View
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables import CellSpanRow, LabelRow, UploadRow

LabelValue = Literal["jammed", "clean", "unknown"]
LABEL_CODES: dict[str, int] = {"jammed": 1, "clean": 0, "unknown": UNKNOWN}
VerdictValue = Literal["confirmed", "rejected"]
VERDICT_OF_LABEL: dict[str, VerdictValue] = {"jammed": "confirmed", "clean": "rejected"}


class LabelDraft(Signed):
    """Covers start <= time < end. Where labels overlap, the one that was changed last wins."""

    start_s: Seconds
    end_s: Seconds
    label: LabelValue = Field(description="`unknown` takes time out of an earlier label, or of an upload's own.")
    cell: Name | None = Field(None, description="Leave out for every cell.")
    ue: Name | None = Field(None, description="Leave out for every UE.")
    log_id: Id | None = Field(None, description="An upload. Leave out for the recordings.")
    note: Note = ""

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.end_s <= self.start_s:
            raise ValueError("a label must end after it starts")
        return self


class Label(View):
    """One version of a label, with who made that version and when."""

    id: int
    version: int
    withdrawn: bool
    start_s: float
    end_s: float
    label: LabelValue
    cell: str | None
    ue: str | None
    log_id: int | None
    incident_id: str | None = Field(description="The incident, if the label is a verdict on one.")
    author: str
    note: str
    created_s: float


class Labels:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, drafts: Sequence[LabelDraft]) -> list[Label]:
        """All or none."""
        with self._database.writing() as session:
            _require_known_cells(session, drafts)
            first_id = next_label_id(session)
            rows = [new_version(session, first_id + offset, draft) for offset, draft in enumerate(drafts)]
            session.add_all(rows)
        return [Label.model_validate(row) for row in rows]

    def correct(self, label_id: int, draft: LabelDraft) -> Label:
        """Also brings a withdrawn label back."""
        with self._database.writing() as session:
            if draft.cell != (latest := _latest(session, label_id)).cell:
                _require_known_cells(session, [draft])
            session.add(row := new_version(session, label_id, draft, latest))
        return Label.model_validate(row)

    def withdraw(self, label_id: int, author: str) -> Label:
        with self._database.writing() as session:
            if (latest := _latest(session, label_id)).withdrawn:
                raise ConflictError(f"label {label_id} is already withdrawn")
            return Label.model_validate(withdraw(session, latest, author))

    def history(self, label_id: int) -> list[Label]:
        with self._database.reading() as session:
            _latest(session, label_id)
            versions = session.scalars(select(LabelRow).where(LabelRow.id == label_id).order_by(LabelRow.version))
            return [Label.model_validate(row) for row in versions]

    def find(self, log_id: int | None, cell: str | None, start_s: float, end_s: float) -> list[Label]:
        with self._database.reading() as session:
            rows = labels_on(session, log_id, start_s, end_s)
            return [Label.model_validate(row) for row in rows if cell is None or row.cell in (None, cell)]


def standing_labels() -> Select[LabelRow]:
    return select(LabelRow).where(LabelRow.latest, ~LabelRow.withdrawn)


def labels_on(
    session: Session, log_id: int | None, start_s: float = -float("inf"), end_s: float = float("inf")
) -> Sequence[LabelRow]:
    """The labels of an upload, or with None of the recordings, weakest first. Verdicts outrank the rest."""
    query = standing_labels().where(LabelRow.log_id == log_id, LabelRow.end_s > start_s, LabelRow.start_s < end_s)
    return session.scalars(query.order_by(LabelRow.incident_id.is_not(None), LabelRow.sequence)).all()


def interval_of(row: LabelRow) -> Interval:
    return Interval(row.start_s, row.end_s, LABEL_CODES[row.label], row.cell, row.ue)


def newest_sequence(session: Session) -> int:
    """Grows by one with each change to any label."""
    return session.scalar(select(func.max(LabelRow.sequence))) or 0


def next_label_id(session: Session) -> int:
    return (session.scalar(select(func.max(LabelRow.id))) or 0) + 1


def new_version(session: Session, label_id: int, draft: LabelDraft, previous: LabelRow | None = None) -> LabelRow:
    """The row for the caller to add."""
    if draft.log_id is not None:
        _require_fit(draft, session.get(UploadRow, draft.log_id))
    return _succeeding(label_id, draft, previous)


def withdraw(session: Session, latest: LabelRow, author: str) -> LabelRow:
    draft = LabelDraft.model_validate(latest, from_attributes=True).model_copy(update={"author": author})
    session.add(row := _succeeding(latest.id, draft, latest))
    row.withdrawn = True
    return row


def _succeeding(label_id: int, draft: LabelDraft, previous: LabelRow | None) -> LabelRow:
    if previous:
        previous.latest = False
    return LabelRow(
        id=label_id,
        version=previous.version + 1 if previous else 1,
        latest=True,
        withdrawn=False,
        incident_id=previous.incident_id if previous else None,
        created_s=time.time(),
        **draft.model_dump(),
    )


def _latest(session: Session, label_id: int) -> LabelRow:
    if row := session.scalar(select(LabelRow).where(LabelRow.id == label_id, LabelRow.latest)):
        return row
    raise NotFoundError(f"there is no label {label_id}")


def _require_known_cells(session: Session, drafts: Sequence[LabelDraft]) -> None:
    """A misspelt cell would label nothing, and retention would then remove the reports that were meant."""
    named = {draft.cell for draft in drafts if draft.log_id is None and draft.cell is not None}
    seen = select(CellSpanRow.cell).distinct()
    unknown = named and named.difference(session.scalars(seen.where(CellSpanRow.cell.in_(named))))
    if unknown and (example := session.scalar(seen.limit(1))):
        raise InputError(f"no xApp has reported a cell {min(unknown)!r}; its cells have names such as {example!r}")


def _require_fit(draft: LabelDraft, upload: UploadRow | None) -> None:
    """A label that touches no row is a slip, most often of the time zone."""
    if upload is None:
        raise NotFoundError(f"there is no log {draft.log_id}")
    if draft.end_s <= upload.start_s or draft.start_s > upload.end_s:
        raise InputError(
            f"the label from {draft.start_s:.3f} to {draft.end_s:.3f} is outside log {upload.id}, "
            f"which runs from {upload.start_s:.3f} to {upload.end_s:.3f} (Unix seconds)"
        )
    if draft.cell is not None and draft.cell not in upload.cells:
        raise InputError(f"log {upload.id} has no cell {draft.cell!r}; it has {', '.join(upload.cells[:5])}")
