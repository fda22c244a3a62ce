"""Background jobs."""

from fastapi import APIRouter

from rapp_optimizer.api.common import Page, TheParts
from rapp_optimizer.fields import Id, Signed
from rapp_optimizer.jobs.contract import JobKind
from rapp_optimizer.jobs.kinds import JOB_KINDS
from rapp_optimizer.jobs.queue import Job, JobSummary

router = APIRouter(tags=["jobs"])


def _add_start_route(name: str, kind: JobKind) -> None:
    def start(parts: TheParts, request: Signed) -> Job:
        """Queue the job. Follow it at `/jobs/{job_id}`."""
        kind.check(request)
        return parts.jobs.submit(name, request)

    start.__annotations__["request"] = kind.request
    router.post(f"/jobs/{name}", status_code=202, name=f"start_{name}", summary=kind.summary)(start)


for _name, _kind in JOB_KINDS.items():
    _add_start_route(_name, _kind)


@router.get("/jobs")
def list_jobs(parts: TheParts, page: Page) -> list[JobSummary]:
    """Newest first."""
    return parts.jobs.recent(page.limit, page.offset)


@router.get("/jobs/{job_id}")
def get_job(parts: TheParts, job_id: Id) -> Job:
    """A job's progress, and then its result."""
    return parts.jobs.get(job_id)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(parts: TheParts, job_id: Id) -> Job:
    """Stop a job that is queued or running."""
    return parts.runner.cancel(job_id)
