"""Finished comparisons, and approving the model that one of them recommends."""

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from rapp_optimizer.errors import ConflictError, NotFoundError
from rapp_optimizer.fields import Cells, Signed, View
from rapp_optimizer.jobs.compare import COMPARE, proposal_of
from rapp_optimizer.jobs.queue import job_row
from rapp_optimizer.learned.result import ComparisonResult, Verdict
from rapp_optimizer.rollout.model_files import ModelFiles
from rapp_optimizer.rollout.models import Approval, Rollout
from rapp_optimizer.rollout.rollouts import Rollouts
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.rollouts import JobRow, RolloutRow


class ModelApproval(Signed):
    first_cells: Cells | None = Field(None, description="After the shadow stage, decide in these cells only at first.")


class ComparisonSummary(View):
    job_id: int
    finished_s: float
    author: str
    cells: list[str] | None = Field(description="Null for every cell.")
    verdict: Verdict
    model_sha256: str | None = Field(description="Null unless a model is recommended.")
    rollout_id: int | None = Field(description="The latest rollout of that model.")


class Comparisons:
    def __init__(self, database: Database, rollouts: Rollouts, files: ModelFiles) -> None:
        self._database, self._rollouts, self._files = database, rollouts, files

    def recent(self, limit: int, offset: int = 0) -> list[ComparisonSummary]:
        done = select(JobRow).where(JobRow.kind == COMPARE, JobRow.result.is_not(None))
        with self._database.reading() as session:
            return [
                _summary(job) for job in session.scalars(done.order_by(JobRow.id.desc()).limit(limit).offset(offset))
            ]

    def result(self, job_id: int) -> ComparisonResult:
        with self._database.reading() as session:
            return ComparisonResult.model_validate(_finished(session, job_id).result)

    def report(self, job_id: int) -> str:
        from rapp_optimizer.learned.report import html_report

        return html_report(self.result(job_id))

    def approve(self, job_id: int, approval: ModelApproval) -> Rollout:
        """Start the model in shadow. One that was rolled back, rejected or replaced gets a new rollout."""
        with self._database.writing() as session:
            job = _finished(session, job_id)
            result = ComparisonResult.model_validate(job.result)
            if not (proposal := proposal_of(result)):
                raise ConflictError(f"comparison {job_id} recommends no model. {_failures(result.verdict)}")
            self._files.require_intact(proposal.content["sha256"])
            row = session.get_one(RolloutRow, job.rollout_id)
            if row.decision != "proposed":
                if self._rollouts.get(row.id).state in ("pushing", "staged", "done"):
                    raise ConflictError(f"that model is already approved, as rollout {row.id}")
                proposal.job_id = job_id
                row = self._rollouts.add_proposal(session, proposal, approval.author)
            self._rollouts.apply_approval(session, row, Approval(**approval.model_dump()))
        return self._rollouts.get(row.id)


def _finished(session: Session, job_id: int) -> JobRow:
    job = job_row(session, job_id)
    if job.kind != COMPARE:
        raise NotFoundError(f"job {job_id} is a {job.kind}, not a comparison")
    if job.state != "done":
        raise ConflictError(f"comparison {job_id} has no result: its state is {job.state}")
    if job.result is None:
        raise ConflictError(f"the result of comparison {job_id} was old, and has been removed; compare again")
    return job


def _summary(job: JobRow) -> ComparisonSummary:
    assert job.result
    return ComparisonSummary.model_validate(vars(job) | job.result | {"job_id": job.id, "cells": job.request["cells"]})


def _failures(verdict: Verdict) -> str:
    failed = (condition for condition in verdict.conditions if not condition.met)
    return " ".join(f"It fails {each.name}: {each.finding} {each.data_needed}".strip() for each in failed)
