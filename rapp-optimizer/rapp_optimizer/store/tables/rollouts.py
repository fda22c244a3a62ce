"""Jobs, rollouts and the policy revisions that they lead to."""

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from rapp_optimizer.store.tables.row import Document, Row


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
