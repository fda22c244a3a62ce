"""Changes to labels as a person asks for them: each is checked first, and says what else it affects."""

from pydantic import Field
from sqlalchemy.orm import Session

from jamwatch.errors import InputError
from jamwatch.wording import some_of
from rapp_optimizer.data.conflicts import Conflict
from rapp_optimizer.data.label_checks import LabelChecker
from rapp_optimizer.data.labels import (
    Label,
    LabelDraft,
    Labels,
    content_of,
    draft_of,
    labels_on,
    latest_version,
    new_version,
    next_label_id,
    rank_of,
    require_seen,
    withdraw,
)
from rapp_optimizer.data.overlaps import overlaps
from rapp_optimizer.data.verdicts import Verdicts
from rapp_optimizer.errors import ConflictError
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.recording.missing import missing_reports
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.labels import LabelRow


class StoredLabel(Label):
    reports: int | None = Field(description="How many it touches. Null for a verdict.")
    conflicts: list[Conflict] = Field(description="The labels and verdicts that say something else of its time.")
    missing_reports: str | None = Field(description="Set if its reports are not all there, with the cause.")


class WithdrawnLabel(Label):
    left_unknown: list[Label] = Field(description="They keep a withdrawn jam's time from turning clean.")


class Labelling:
    def __init__(
        self, database: Database, labels: Labels, checker: LabelChecker, verdicts: Verdicts, archive: Archive
    ) -> None:
        self._database = database
        self._labels = labels
        self._checker = checker
        self._verdicts = verdicts
        self._archive = archive

    def add(self, draft: LabelDraft, *, anyway: bool = False) -> StoredLabel:
        reports, conflicts = self._checked(draft, None, anyway)
        return self._stored(self._labels.add([draft])[0], reports, conflicts)

    def correct(
        self, label_id: int, draft: LabelDraft, *, anyway: bool = False, seen_version: int | None = None
    ) -> StoredLabel:
        """Also brings a withdrawn label back."""
        last = self._labels.history(label_id)[-1]
        require_seen(last, seen_version)
        reports, conflicts = None, list[Conflict]()
        if last.incident_id is not None:
            conflicts = self._verdicts.check(last.incident_id, draft, label_id)
        elif last.withdrawn or content_of(draft) != content_of(last):
            reports, conflicts = self._checked(draft, label_id, anyway)
        with self._database.writing() as session:
            require_seen(latest := latest_version(session, label_id), last.version)
            session.add(row := new_version(session, label_id, draft, latest))
        return self._stored(Label.model_validate(row), reports, conflicts)

    def restore(self, label_id: int, author: str, *, anyway: bool = False) -> StoredLabel:
        """Undo a withdrawal. The label has its old place among the others."""
        if not (last := self._labels.history(label_id)[-1]).withdrawn:
            raise ConflictError(f"label {label_id} is not withdrawn")
        return self.correct(label_id, draft_of(last, author), anyway=anyway, seen_version=last.version)

    def withdraw(self, label_id: int, author: str, *, was_clean: bool = False) -> WithdrawnLabel:
        """To doubt a jam is not to say that its time was clean, so clean labels under it stay hidden.

        With `was_clean` they show again, and that may also be said after the withdrawal.
        """
        with self._database.writing() as session:
            row, left_unknown = latest_version(session, label_id), []
            if not row.withdrawn:
                if row.label == "jammed" and not was_clean:
                    left_unknown = _hide_clean_labels_under(session, row, author)
                withdraw(session, LabelRow.id == label_id, author)
                row = latest_version(session, label_id)
            elif not (was_clean and withdraw(session, LabelRow.in_place_of == label_id, author)):
                raise ConflictError(f"label {label_id} is already withdrawn")
        return WithdrawnLabel(**dict(Label.model_validate(row)), left_unknown=left_unknown)

    def missing_reports(self, label: Label | None) -> str | None:
        if label is None or label.log_id is not None:
            return None
        return missing_reports(self._database, self._archive, label.cell, label.start_s, label.end_s)

    def _stored(self, label: Label, reports: int | None, conflicts: list[Conflict]) -> StoredLabel:
        missing = self.missing_reports(label)
        return StoredLabel(**dict(label), reports=reports, conflicts=conflicts, missing_reports=missing)

    def _checked(self, draft: LabelDraft, replacing: int | None, anyway: bool) -> tuple[int, list[Conflict]]:
        (check,) = self._checker.check([draft], replacing)
        if check.refusal:
            raise InputError(check.refusal.message)
        if check.doubts and not anyway:
            raise ConflictError(f"{some_of(check.doubts, separator='; ')}. To store it all the same, use --anyway")
        return check.reports, check.conflicts


def _hide_clean_labels_under(session: Session, jam: LabelRow, author: str) -> list[LabelRow]:
    """Each new label lies just above the clean one, so it hides nothing else."""
    stack = list(labels_on(session, jam.log_id, jam.start_s, jam.end_s))
    under = stack[: stack.index(jam)]
    first_id = next_label_id(session)
    rows: list[LabelRow] = []
    for overlap in overlaps([jam], under):
        if (clean := under[overlap.lower]).label == "clean":
            extent = {name: getattr(overlap, name) for name in ("start_s", "end_s", "cell", "ue")}
            note = f"Label {jam.id} called this jammed, and was withdrawn."
            draft = LabelDraft(label="unknown", log_id=jam.log_id, author=author, note=note, **extent)
            rows.append(row := new_version(session, first_id + len(rows), draft))
            row.rank, row.in_place_of = rank_of(clean), jam.id
    session.add_all(rows)
    return rows
