"""The tables. A change here needs a migration in migrations/versions; a test compares the two."""

from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedAsDataclass, mapped_column

Document = dict[str, Any]
# SQLite would otherwise give a deleted row's id to the next one.
_IDS_ARE_NEVER_REUSED = {"sqlite_autoincrement": True}


class Row(MappedAsDataclass, DeclarativeBase, kw_only=True):
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        Document: JSON(none_as_null=True),
        list[str]: JSON(none_as_null=True),
    }


class UploadRow(Row):
    __tablename__ = "uploads"
    __table_args__ = _IDS_ARE_NEVER_REUSED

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
    __table_args__ = (Index("one_row_per_version", "id", "version", unique=True), _IDS_ARE_NEVER_REUSED)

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


class IncidentRow(Row):
    __tablename__ = "incidents"

    id: Mapped[str] = mapped_column(primary_key=True)
    xapp: Mapped[str]
    cell: Mapped[str] = mapped_column(index=True)
    onset_s: Mapped[float] = mapped_column(index=True)
    opened_s: Mapped[float]
    closed_s: Mapped[float | None] = mapped_column(index=True)
    outcome: Mapped[str | None]
    affected_ues: Mapped[int]
    total_ues: Mapped[int]
    direction: Mapped[str]
    reason: Mapped[str]
    channels: Mapped[list[str]]
    acknowledged_by: Mapped[str | None] = mapped_column(init=False)
    acknowledged_s: Mapped[float | None] = mapped_column(init=False)


class CellDetailsRow(Row):
    __tablename__ = "cell_details"

    cell: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    site: Mapped[str]
    latitude_deg: Mapped[float | None]
    longitude_deg: Mapped[float | None]
    neighbours: Mapped[list[str]]
    changed_s: Mapped[float]


class CellSpanRow(Row):
    """A time that a cell spent in one state. `end_s` moves on while the span is `ongoing`."""

    __tablename__ = "cell_spans"

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    cell: Mapped[str] = mapped_column(index=True)
    state: Mapped[str]
    start_s: Mapped[float]
    end_s: Mapped[float] = mapped_column(index=True)
    ongoing: Mapped[bool] = mapped_column(index=True)


class EndedSessionRow(Row):
    """A session that was signed out. It is kept until it has surely expired."""

    __tablename__ = "ended_sessions"

    key_sha256: Mapped[str] = mapped_column(primary_key=True)
    expires_s: Mapped[float]


class SegmentRow(Row):
    """One Parquet file of a recording. Once `trimmed`, it is past retention and holds only labelled time."""

    __tablename__ = "segments"
    __table_args__ = _IDS_ARE_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    xapp: Mapped[str]
    file: Mapped[str]
    written_s: Mapped[float]
    start_s: Mapped[float]
    end_s: Mapped[float] = mapped_column(index=True)
    rows: Mapped[int]
    size_bytes: Mapped[int] = mapped_column(BigInteger)
    trimmed: Mapped[bool] = mapped_column(default=False)


class StreamRow(Row):
    """How far an xApp's stream has been stored, so that a restart can tell what it missed."""

    __tablename__ = "streams"

    xapp: Mapped[str] = mapped_column(primary_key=True)
    run_id: Mapped[str]
    next_row: Mapped[int] = mapped_column(BigInteger)
    dropped_indications: Mapped[int] = mapped_column(BigInteger)
    end_s: Mapped[float]


class GapRow(Row):
    __tablename__ = "gaps"

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    xapp: Mapped[str]
    start_s: Mapped[float]
    end_s: Mapped[float] = mapped_column(index=True)
    reason: Mapped[str]
    lost_reports: Mapped[int | None] = mapped_column(BigInteger, default=None)


class JobRow(Row):
    """`label_sequence` and `upload_id` are the newest of each when the job was queued."""

    __tablename__ = "jobs"

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    kind: Mapped[str]
    request: Mapped[Document]
    author: Mapped[str]
    created_s: Mapped[float]
    label_sequence: Mapped[int]
    upload_id: Mapped[int]
    state: Mapped[str] = mapped_column(default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    message: Mapped[str] = mapped_column(default="")
    unfinished_runs: Mapped[int] = mapped_column(default=0)
    started_s: Mapped[float | None] = mapped_column(default=None)
    finished_s: Mapped[float | None] = mapped_column(default=None)
    result: Mapped[Document | None] = mapped_column(default=None)
    rollout_id: Mapped[int | None] = mapped_column(default=None)


class RolloutRow(Row):
    """`content` is a policy without its scope, revision and shadow flag. `rank` orders approved rollouts."""

    __tablename__ = "rollouts"

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    policy_type_id: Mapped[int]
    content: Mapped[Document]
    cells: Mapped[list[str] | None]
    author: Mapped[str]
    note: Mapped[str]
    created_s: Mapped[float]
    job_id: Mapped[int | None]
    decision: Mapped[str] = mapped_column(default="proposed")
    decided_by: Mapped[str | None] = mapped_column(default=None)
    decided_s: Mapped[float | None] = mapped_column(default=None)
    rank: Mapped[int | None] = mapped_column(default=None)
    stage: Mapped[str | None] = mapped_column(default=None)
    first_cells: Mapped[list[str] | None] = mapped_column(default=None)
    replaced_content: Mapped[Document | None] = mapped_column(default=None)
    score: Mapped[Document | None] = mapped_column(default=None)


class RevisionRow(Row):
    """One write to an A1 policy instance, made by an action on `rollout_id`. With no `policy`, it is a deletion.

    `source_rollout_id` is the rollout whose content it carries: after a rollback, an earlier one.
    """

    __tablename__ = "revisions"

    revision: Mapped[int] = mapped_column(BigInteger, primary_key=True, autoincrement=False)
    rollout_id: Mapped[int] = mapped_column(ForeignKey("rollouts.id"), index=True)
    action: Mapped[str]
    policy_type_id: Mapped[int]
    instance_id: Mapped[str]
    cells: Mapped[list[str] | None]
    shadow: Mapped[bool]
    differences: Mapped[Document]
    author: Mapped[str]
    created_s: Mapped[float]
    policy: Mapped[Document | None] = mapped_column(default=None)
    source_rollout_id: Mapped[int | None] = mapped_column(default=None)
    latest: Mapped[bool] = mapped_column(default=True)
    pushed_s: Mapped[float | None] = mapped_column(default=None)
    confirmed_s: Mapped[float | None] = mapped_column(default=None)
    waiting_for: Mapped[str] = mapped_column(default="")
