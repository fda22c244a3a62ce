"""Runs jobs one at a time, oldest first. Each has its own process, so that it cannot starve the recorder."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import structlog
from sqlalchemy import select, update
from sqlalchemy.exc import OperationalError

from jamwatch.policy import POLICY_TYPE_ID
from rapp_optimizer.errors import ConflictError
from rapp_optimizer.jobs.messages import JobInput, JobUpdate
from rapp_optimizer.jobs.queue import UNFINISHED, Job, job_row
from rapp_optimizer.rollout.models import Approval
from rapp_optimizer.rollout.rollouts import Rollouts
from rapp_optimizer.rollout.scorer import Scorer
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.rollouts import JobRow

log = structlog.get_logger()

# A job that keeps taking the rApp down with it, for want of memory say, must not do so for ever.
MAX_UNFINISHED_RUNS = 3
_PROGRESS_EVERY_S = 0.5


class JobRunner:
    def __init__(
        self,
        settings: RappSettings,
        database: Database,
        rollouts: Rollouts,
        scorer: Scorer,
        flush_recordings: Callable[[], None],
    ) -> None:
        self._settings = settings
        self._database = database
        self._rollouts = rollouts
        self._scorer = scorer
        self._flush_recordings = flush_recordings
        self._stopping = False
        self._running: dict[int, subprocess.Popen[bytes]] = {}
        self._running_lock = threading.Lock()

    def run_next(self) -> None:
        """A job that is found `running` was cut short, and starts again."""
        with self._database.reading() as session:
            job = session.scalar(select(JobRow).where(JobRow.state.in_(UNFINISHED)).order_by(JobRow.id).limit(1))
        if job is None or self._stopping:
            return
        if job.unfinished_runs >= MAX_UNFINISHED_RUNS:
            self._finish(
                job.id, JobUpdate(message=f"the rApp went down {job.unfinished_runs} times during it", failed=True)
            )
            return
        self._flush_recordings()
        job_update = self._run(job)
        if job_update is None:
            self._update(job.id, state="queued", unfinished_runs=job.unfinished_runs, progress=0.0, message="")
        else:
            self._finish(job.id, job_update)

    def cancel(self, job_id: int) -> Job:
        with self._database.writing() as session:
            if (row := job_row(session, job_id)).state not in UNFINISHED:
                raise ConflictError(f"job {job_id} has already ended: it is {row.state}")
            row.state, row.finished_s, row.message = "cancelled", time.time(), ""
        self._kill(job_id)
        return Job.model_validate(row)

    def stop(self) -> None:
        """Stop the running job, and put it back in the queue."""
        self._stopping = True
        for job_id in list(self._running):
            self._kill(job_id)

    def _run(self, job: JobRow) -> JobUpdate | None:
        """Return the job's final update, or None if the job was stopped."""
        command = [sys.executable, "-P", "-m", "rapp_optimizer.jobs.worker"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0) as process:
            self._running[job.id] = process
            try:
                started = {"state": "running", "started_s": time.time(), "unfinished_runs": job.unfinished_runs + 1}
                if self._stopping or not self._update(job.id, **started, progress=0.0, message="starting"):
                    return None
                job_update = self._follow(job, process)
            finally:
                self._kill(job.id)
        if job_update or self._stopping:
            return job_update
        cause = "was killed, perhaps for want of memory" if process.returncode < 0 else "crashed; see the rApp's log"
        return JobUpdate(message=f"the job's process {cause}", failed=True)

    def _follow(self, job: JobRow, process: subprocess.Popen[bytes]) -> JobUpdate | None:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError), open(process.stdin.fileno(), "wb", closefd=False) as pipe:
            pipe.write(self._input_for(job).model_dump_json().encode() + b"\n")
        stored_at = 0.0
        for line in process.stdout:
            if not line.endswith(b"\n"):
                break
            job_update = JobUpdate.model_validate_json(line)
            if job_update.outcome or job_update.failed:
                return job_update
            if time.monotonic() - stored_at >= _PROGRESS_EVERY_S:
                stored_at = time.monotonic()
                with suppress(OperationalError):  # A busy database must not fail the job.
                    self._update(job.id, progress=job_update.share, message=job_update.message)
        return None

    def _input_for(self, job: JobRow) -> JobInput:
        settings = self._settings.model_dump(mode="json", exclude={"admin_token", "read_token", "xapp_token"})
        if self._settings.database_url:
            settings["database_url"] = self._settings.database_url.get_secret_value()
        policies = self._rollouts.deciding(POLICY_TYPE_ID)
        return JobInput(kind=job.kind, request=job.request, settings=settings, policies=policies)

    def _kill(self, job_id: int) -> None:
        """While it is in `_running` the process has not been reaped, so its group id cannot have been reused."""
        with self._running_lock, suppress(ProcessLookupError):
            if process := self._running.pop(job_id, None):
                os.killpg(process.pid, signal.SIGKILL)

    def _update(self, job_id: int, **values: object) -> bool:
        """False if the job has been cancelled."""
        change = update(JobRow).where(JobRow.id == job_id, JobRow.state.in_(UNFINISHED)).values(**values)
        with self._database.writing() as session:
            return session.scalar(change.returning(JobRow.id)) is not None

    def _finish(self, job_id: int, job_update: JobUpdate) -> None:
        # Score on all the labels, since a search may have used only some. This is too slow for the transaction.
        if proposal := job_update.outcome and job_update.outcome.proposal:
            proposal.job_id, proposal.score = job_id, self._scorer.score(proposal)
        with self._database.writing() as session:
            if (row := job_row(session, job_id)).state not in UNFINISHED:
                return
            outcome, row.finished_s = job_update.outcome, time.time()
            row.message = (outcome.message if outcome else job_update.message).replace("\0", "")
            if outcome is None:
                row.state = "failed"
            else:
                row.state, row.progress, row.result = "done", 1.0, outcome.result
            if proposal:
                rollout = self._rollouts.add_proposal(session, proposal, row.author)
                # Handing the decision to a learned model always takes a person.
                if self._settings.auto_approve and rollout.policy_type_id == POLICY_TYPE_ID:
                    # It waits for a person if it scores clearly worse, or someone is part-way through a rollout.
                    with suppress(ConflictError):
                        self._rollouts.apply_approval(session, rollout, Approval(author="automatic"))
        log.info("job ended", job=job_id, state=row.state, message=row.message)
