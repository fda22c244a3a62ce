"""Uploads, labels and imported schedules."""

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from rapp_optimizer.store.tables.row import IDS_ARE_NEVER_REUSED, Row


class UploadRow(Row):
    __tablename__ = "uploads"
    __table_args__ = IDS_ARE_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    name: Mapped[str]
    sha256: Mapped[str] = mapped_column(unique=True)
    file: Mapped[str]
    author: Mapped[str]
    created_s: Mapped[float]
    start_s: Mapped[float]
    end_s: Mapped[float]
    rows: Mapped[int]
    labelled_rows: Mapped[int]
    cells: Mapped[list[str]]
    channels: Mapped[list[str]]


class LabelRow(Row):
    """One version of a label. Versions are only ever added, and `sequence` orders them all.

    Where labels overlap, the higher `rank` wins; with none, that is the `sequence`. An `unknown` label that a withdrawn
    jam left behind is `in_place_of` it. An `open_ended` verdict is still to be brought to its incident's end.
    """

    __tablename__ = "label_versions"
    __table_args__ = (Index("one_row_per_version", "id", "version", unique=True), IDS_ARE_NEVER_REUSED)

    sequence: Mapped[int] = mapped_column(primary_key=True, init=False)
    id: Mapped[int]
    version: Mapped[int]
    latest: Mapped[bool]
    withdrawn: Mapped[bool]
    log_id: Mapped[int | None]
    incident_id: Mapped[str | None] = mapped_column(index=True)
    cell: Mapped[str | None]
    ue: Mapped[str | None]
    start_s: Mapped[float]
    end_s: Mapped[float]
    label: Mapped[str]
    author: Mapped[str]
    note: Mapped[str]
    created_s: Mapped[float]
    rank: Mapped[int | None] = mapped_column(default=None)
    in_place_of: Mapped[int | None] = mapped_column(default=None)
    open_ended: Mapped[bool | None] = mapped_column(default=None)


class LabelImportRow(Row):
    """A schedule that was imported. Its labels were added in one transaction, so their ids follow one another."""

    __tablename__ = "label_imports"

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    name: Mapped[str]
    log_id: Mapped[int | None]
    author: Mapped[str]
    created_s: Mapped[float]
    first_label_id: Mapped[int]
    last_label_id: Mapped[int]
