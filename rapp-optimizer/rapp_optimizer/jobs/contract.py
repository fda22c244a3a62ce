"""What a kind of job is given, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from jamwatch.policy import POLICY_TYPE_ID, Policy
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.data.library import Library
from rapp_optimizer.fields import Signed
from rapp_optimizer.rollout.in_force import content_for
from rapp_optimizer.rollout.models import Proposal
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.row import Document


@dataclass(frozen=True)
class JobContext:
    """`progress` takes the share done and a few words, from any thread."""

    settings: RappSettings
    database: Database
    library: Library
    policies: list[Policy]
    progress: Callable[[float, str], None]

    def current_parameters(self, cells: list[str] | None) -> Parameters:
        return Parameters(**content_for(POLICY_TYPE_ID, cells, self.policies)["parameters"])


class JobOutcome(BaseModel):
    """A `proposal` becomes a rollout that waits for approval."""

    message: str
    result: Document
    proposal: Proposal | None = None


@dataclass(frozen=True)
class JobKind:
    """`run` gets a process of its own, which is killed to cancel it and started anew after a restart.

    It raises InputError for what the operator can mend, and imports what is slow to load itself.
    `check` refuses, before it is queued, a request that could never run.
    """

    summary: str
    request: type[Signed]
    run: Callable[[Any, JobContext], JobOutcome]
    check: Callable[[Any], object] = lambda request: None
