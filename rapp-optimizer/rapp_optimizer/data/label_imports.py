"""Imports of schedules: each is stored whole or not at all, and can be undone as one."""

import threading
import time
from pathlib import Path

from pydantic import Field
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from jamwatch.errors import InputError
from jamwatch.wording import some_of
from rapp_optimizer.data.labels import Label, LabelDraft, add_labels, standing_labels, withdraw
from rapp_optimizer.data.schedules import ImportRequest, SchedulePlanner
from rapp_optimizer.errors import ConflictError, NotFoundError
from rapp_optimizer.fields import View
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.labels import LabelImportRow, LabelRow


class LabelImport(View):
    id: int
    name: str
    log_id: int | None
    author: str
    created_s: float
    first_label_id: int
    last_label_id: int
    standing_labels: int = Field(0, description="How many of its labels are not withdrawn.")


class LabelImports:
    def __init__(self, database: Database, planner: SchedulePlanner) -> None:
        self._database = database
        self.planner = planner
        # A file that is sent twice at once must find its own labels the second time.
        self._one_at_a_time = threading.Lock()

    def add(self, path: Path, request: ImportRequest) -> list[Label]:
        """Stores what the preview calls new, and returns it."""
        with self._one_at_a_time:
            preview = self.planner.preview(path, request)
            if preview.refusal:
                raise InputError(preview.refusal)
            if preview.doubts and not request.anyway:
                doubts = some_of(preview.doubts, separator="; ")
                raise ConflictError(f"the schedule: {doubts}. To import it all the same, use --anyway")
            signed = request.model_dump(include={"log_id", "author"})
            drafts = [
                LabelDraft(
                    start_s=each.start_s, end_s=each.end_s, label=each.label, cell=each.cell, ue=each.ue, **signed
                )
                for each in preview.labels
                if each.outcome == "new"
            ]
            if not drafts:
                return []
            with self._database.writing() as session:
                labels = add_labels(session, drafts)
                record = LabelImportRow(
                    name=request.name,
                    created_s=time.time(),
                    first_label_id=labels[0].id,
                    last_label_id=labels[-1].id,
                    **signed,
                )
                session.add(record)
        return labels

    def find(self, log_id: int | None, limit: int, offset: int) -> list[LabelImport]:
        """Newest first."""
        query = select(LabelImportRow).where(LabelImportRow.log_id == log_id).order_by(LabelImportRow.id.desc())
        with self._database.reading() as session:
            return [_view(session, row) for row in session.scalars(query.limit(limit).offset(offset)).all()]

    def undo(self, import_id: int, author: str) -> LabelImport:
        """Withdraws its labels, also those that were corrected since. What they hid shows again."""
        with self._database.writing() as session:
            if not (row := session.get(LabelImportRow, import_id)):
                raise NotFoundError(f"there is no import {import_id}")
            if not withdraw(session, LabelRow.id.between(row.first_label_id, row.last_label_id), author):
                raise ConflictError(f"import {import_id} is already undone")
            # A jam that was withdrawn on its own has left its time unknown, and that goes too.
            withdraw(session, LabelRow.in_place_of.between(row.first_label_id, row.last_label_id), author)
            return LabelImport.model_validate(row)


def _standing(row: LabelImportRow) -> Select[LabelRow]:
    return standing_labels().where(LabelRow.id.between(row.first_label_id, row.last_label_id))


def _view(session: Session, row: LabelImportRow) -> LabelImport:
    count = session.scalar(select(func.count()).select_from(_standing(row).subquery()))
    return LabelImport.model_validate(row).model_copy(update={"standing_labels": count})
