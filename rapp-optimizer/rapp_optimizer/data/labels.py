"""Labels: intervals on an upload or on the recordings. A correction or a withdrawal adds a version."""

import math
import time
from collections.abc import Collection, Sequence
from typing import Literal, Self

from pydantic import Field, model_validator
from sqlalchemy import ColumnElement, Select, func, insert, literal, select, true, update
from sqlalchemy.orm import Session

from jamwatch.logs.intervals import Interval
from jamwatch.logs.log import UNKNOWN
from rapp_optimizer.errors import ConflictError, NotFoundError
from rapp_optimizer.fields import Id, Name, Note, Seconds, Signed, View
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.labels import LabelRow, UploadRow

LabelValue = Literal["jammed", "clean", "unknown"]
LABEL_CODES: dict[str, int] = {"jammed": 1, "clean": 0, "unknown": UNKNOWN}
VerdictValue = Literal["confirmed", "rejected"]
VERDICT_OF_LABEL: dict[str, VerdictValue] = {"jammed": "confirmed", "clean": "rejected"}
_RANK = func.coalesce(LabelRow.rank, LabelRow.sequence)


class LabelDraft(Signed):
    """Covers start <= time < end. Where labels overlap, a verdict wins, or else the one changed last."""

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
    in_place_of: int | None = Field(description="The withdrawn jam whose time this label keeps unknown.")
    author: str
    note: str
    created_s: float


class Labels:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, drafts: Sequence[LabelDraft]) -> list[Label]:
        """All or none, and unchecked: what a person sends goes through a `LabelChecker` first."""
        with self._database.writing() as session:
            return add_labels(session, drafts)

    def history(self, label_id: int) -> list[Label]:
        with self._database.reading() as session:
            latest_version(session, label_id)
            versions = session.scalars(select(LabelRow).where(LabelRow.id == label_id).order_by(LabelRow.version))
            return [Label.model_validate(row) for row in versions]

    def find(self, log_id: int | None, cell: str | None, start_s: float, end_s: float) -> list[Label]:
        with self._database.reading() as session:
            return _views(session, _on(log_id, start_s, end_s, None if cell is None else [cell]))

    def find_withdrawn(self, log_id: int | None, cell: str | None, start_s: float, end_s: float) -> list[Label]:
        """In the order of their withdrawal, and without those that only stood in for a withdrawn jam."""
        query = select(LabelRow).filter_by(latest=True, withdrawn=True, log_id=log_id, in_place_of=None)
        query = query.where(LabelRow.end_s > start_s, LabelRow.start_s < end_s).order_by(LabelRow.sequence)
        with self._database.reading() as session:
            return _views(session, _of_cells(query, None if cell is None else [cell]))


def standing_labels() -> Select[LabelRow]:
    return select(LabelRow).where(LabelRow.latest, ~LabelRow.withdrawn)


def labels_on(
    session: Session,
    log_id: int | None,
    start_s: float = -math.inf,
    end_s: float = math.inf,
    cells: Collection[str] | None = None,
) -> Sequence[LabelRow]:
    """The labels of an upload, or with None of the recordings, weakest first. Verdicts outrank the rest."""
    return session.scalars(_on(log_id, start_s, end_s, cells)).all()


def _on(log_id: int | None, start_s: float, end_s: float, cells: Collection[str] | None) -> Select[LabelRow]:
    query = standing_labels().where(LabelRow.log_id == log_id, LabelRow.end_s > start_s, LabelRow.start_s < end_s)
    is_verdict = LabelRow.incident_id.is_not(None) & (LabelRow.label != "unknown")
    return _of_cells(query, cells).order_by(is_verdict, _RANK, LabelRow.id)


def _of_cells(query: Select[LabelRow], cells: Collection[str] | None) -> Select[LabelRow]:
    return query if cells is None else query.where(LabelRow.cell.is_(None) | LabelRow.cell.in_(cells))


def _views(session: Session, query: Select[LabelRow]) -> list[Label]:
    """Plain rows, as thousands of mapped objects would take several times as long."""
    names = list(Label.model_fields)
    rows = session.connection().execute(query.with_only_columns(*(getattr(LabelRow, name) for name in names)))
    return [Label(**dict(zip(names, row, strict=True))) for row in rows.all()]


def interval_of(row: LabelRow) -> Interval:
    return Interval(row.start_s, row.end_s, LABEL_CODES[row.label], row.cell, row.ue)


def newest_sequence(session: Session) -> int:
    """Grows by one with each change to any label."""
    return session.scalar(select(func.max(LabelRow.sequence))) or 0


def next_label_id(session: Session) -> int:
    return (session.scalar(select(func.max(LabelRow.id))) or 0) + 1


def add_labels(session: Session, drafts: Sequence[LabelDraft]) -> list[Label]:
    """In one statement, since every other writer waits meanwhile. Their ids follow one another."""
    for log_id in {draft.log_id for draft in drafts}:
        _require_log(session, log_id)
    first_id, new = next_label_id(session), {"version": 1, "latest": True, "withdrawn": False, "created_s": time.time()}
    if rows := [vars(draft) | new | {"id": label_id} for label_id, draft in enumerate(drafts, first_id)]:
        session.connection().execute(insert(LabelRow), rows)
    return [Label(**row, incident_id=None, in_place_of=None) for row in rows]


def _require_log(session: Session, log_id: int | None) -> None:
    if log_id is not None and session.get(UploadRow, log_id) is None:
        raise NotFoundError(f"there is no log {log_id}")


def new_version(session: Session, label_id: int, draft: LabelDraft, previous: LabelRow | None = None) -> LabelRow:
    """The row for the caller to add. A withdrawn jam that comes back needs nothing in its place any more."""
    _require_log(session, draft.log_id)
    if previous and previous.withdrawn:
        withdraw(session, LabelRow.in_place_of == label_id, draft.author)
    return _succeeding(label_id, draft, previous)


def withdraw(session: Session, which: ColumnElement[bool], author: str) -> int:
    """Adds a withdrawn version to each such label that stands, which keeps its rank. Returns their number."""
    standing = which & LabelRow.latest & ~LabelRow.withdrawn
    kept = {column.name: column for column in LabelRow.__table__.columns if column.name != "sequence"}
    changed = {"withdrawn": true(), "author": literal(author), "created_s": literal(time.time())}
    values = kept | changed | {"version": LabelRow.version + 1, "rank": _RANK}
    count = session.scalar(select(func.count()).select_from(LabelRow).where(standing)) or 0
    session.execute(
        insert(LabelRow).from_select(list(values), select(*values.values()).where(standing).order_by(LabelRow.id))
    )
    session.execute(update(LabelRow).where(standing).values(latest=False))
    return count


def latest_version(session: Session, label_id: int) -> LabelRow:
    if row := session.scalar(select(LabelRow).where(LabelRow.id == label_id, LabelRow.latest)):
        return row
    raise NotFoundError(f"there is no label {label_id}")


def require_seen(latest: Label | LabelRow, seen_version: int | None) -> None:
    if seen_version not in (None, latest.version):
        change = "withdrawn" if latest.withdrawn else "changed"
        raise ConflictError(
            f"meanwhile {latest.author} has {change} label {latest.id}; look again before you change it"
        )


def draft_of(label: Label | LabelRow, author: str) -> LabelDraft:
    return LabelDraft.model_validate(label, from_attributes=True).model_copy(update={"author": author})


def content_of(label: LabelDraft | Label | LabelRow) -> tuple[object, ...]:
    """What a label says, whoever says it and why."""
    return label.label, label.start_s, label.end_s, label.cell, label.ue, label.log_id


def rank_of(row: LabelRow) -> int:
    return row.rank or row.sequence


def _succeeding(label_id: int, draft: LabelDraft, previous: LabelRow | None) -> LabelRow:
    row = LabelRow(
        id=label_id, version=1, latest=True, withdrawn=False, incident_id=None, created_s=time.time(), **dict(draft)
    )
    if previous:
        previous.latest = False
        row.version, row.incident_id = previous.version + 1, previous.incident_id
        row.open_ended = previous.open_ended if draft.end_s == previous.end_s else False
        # A new note on an hour of clean time must not lift it above the jams in that hour.
        if content_of(draft) == content_of(previous):
            row.rank, row.in_place_of = rank_of(previous), previous.in_place_of
    return row
