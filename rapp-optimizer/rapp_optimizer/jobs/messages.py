"""What the rApp and a job's process say to each other, one JSON line at a time."""

from pydantic import BaseModel

from jamwatch.policy import Policy
from rapp_optimizer.jobs.contract import JobOutcome
from rapp_optimizer.store.tables.row import Document


class JobInput(BaseModel):
    kind: str
    request: Document
    settings: Document
    policies: list[Policy]


class JobUpdate(BaseModel):
    """A job's progress. Its last update carries the outcome, or says that it failed."""

    share: float = 0.0
    message: str = ""
    outcome: JobOutcome | None = None
    failed: bool = False
