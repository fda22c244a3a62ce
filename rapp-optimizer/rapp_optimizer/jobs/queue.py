"""The jobs that are stored: submitting, listing, and starting a search as labels accumulate."""

import time
from typing import Literal

from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session, defer

from rapp_optimizer.data.labels import newest_sequence
from rapp_optimizer.errors import ConflictError, NotFoundError
from rapp_optimizer.fields import Signed, View
from rapp_optimizer.jobs.search import SearchJob
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.labels import LabelRow, UploadRow
from rapp_optimizer.store.tables.rollouts import JobRow
from rapp_optimizer.store.tables.row import Document
from rapp_optimizer.tuning.result import SearchResult

MAX_WAITING_JOBS = 100
JobState = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED = ("queued", "running")


class JobSummary(View):
    id: int
    kind: str
    state: JobState
    progress: float = Field(description="From 0 to 1.")
    message: str = Field(description="What it is doing, what it found, or why it failed.")
    author: str
    created_s: float
    started_s: float | None
    finished_s: float | None
    rollout_id: int | None = Field(description="The rollout that it proposed.")


class Job(JobSummary):
    request: Document
    result: SearchResult | Document | None = Field(
        union_mode="left_to_right", description="Null until it is done, and once it is old."
    )


class JobQueue:
    def __init__(self, database: Database, auto_search_labels: int, auto_search_quiet_s: float) -> None:
        self._database = database
        self._auto_search_labels = auto_search_labels
        self._auto_search_quiet_s = auto_search_quiet_s

    def submit(self, kind: str, request: Signed) -> Job:
        with self._database.writing() as session:
            if _unfinished(session) >= MAX_WAITING_JOBS:
                raise ConflictError(f"{MAX_WAITING_JOBS} jobs are waiting already; cancel some, or wait")
            row = JobRow(
                kind=kind,
                request=request.model_dump(mode="json"),
                author=request.author,
                created_s=time.time(),
                label_sequence=newest_sequence(session),
                upload_id=session.scalar(select(func.max(UploadRow.id))) or 0,
            )
            session.add(row)
        return Job.model_validate(row)

    def get(self, job_id: int) -> Job:
        with self._database.reading() as session:
            return Job.model_validate(job_row(session, job_id))

    def recent(self, limit: int, offset: int = 0) -> list[JobSummary]:
        with self._database.reading() as session:
            summaries = select(JobRow).options(defer(JobRow.result), defer(JobRow.request))
            rows = session.scalars(summaries.order_by(JobRow.id.desc()).limit(limit).offset(offset))
            return [JobSummary.model_validate(row) for row in rows]

    def search_if_due(self) -> None:
        """Queue a search if enough has been labelled since the last one, and the labelling has paused."""
        with self._database.reading() as session:
            if not self._auto_search_labels or _unfinished(session):
                return
            searched = select(func.max(JobRow.label_sequence), func.max(JobRow.upload_id)).where(
                JobRow.kind == "search"
            )
            label_sequence, upload_id = session.execute(searched).one()
            labels = select(LabelRow.created_s).where(LabelRow.sequence > (label_sequence or 0))
            uploads = select(UploadRow.created_s).where(UploadRow.id > (upload_id or 0), UploadRow.labelled_rows > 0)
            changed_s = [*session.scalars(labels), *session.scalars(uploads)]
        if (
            len(changed_s) >= self._auto_search_labels
            and abs(time.time() - max(changed_s)) >= self._auto_search_quiet_s
        ):
            self.submit("search", SearchJob(author="automatic"))


def job_row(session: Session, job_id: int) -> JobRow:
    if row := session.get(JobRow, job_id):
        return row
    raise NotFoundError(f"there is no job {job_id}")


def _unfinished(session: Session) -> int:
    return session.scalar(select(func.count()).where(JobRow.state.in_(UNFINISHED))) or 0
