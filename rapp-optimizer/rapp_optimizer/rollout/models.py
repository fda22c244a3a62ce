"""What operators ask of a rollout, and what they are told about it."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from jamwatch.policy import POLICY_TYPE_ID
from rapp_optimizer.fields import Cells, Signed, View
from rapp_optimizer.store.tables.row import Document
from rapp_optimizer.tuning.scorecard import Scorecard

Stage = Literal["shadow", "first_cells", "full"]
RolloutState = Literal["proposed", "rejected", "pushing", "staged", "done", "superseded", "rolling_back", "rolled_back"]
Action = Literal["approve", "promote", "rollback"]


class PolicyScore(BaseModel):
    """Proposed parameters beside those that decide now, on the labels at hand."""

    message: str = Field(description="The score in a few sentences, or why there is none.")
    scorecard: Scorecard | None = Field(description="Null if it is unscored.")
    scored_s: float
    against_revisions: list[int] = Field(description="The policies that decided in its cells at the time.")
    labels_digest: str = Field(description="Changes with the labels.")


class Proposal(BaseModel):
    """A policy that could be rolled out. `content` is the policy without its scope, revision and shadow flag."""

    policy_type_id: int = POLICY_TYPE_ID
    content: Document
    cells: list[str] | None = None
    note: str = ""
    job_id: int | None = None
    score: PolicyScore | None = None


class Promotion(Signed):
    accept_worse: bool = Field(False, description="Let it decide though it scores clearly worse on the labels.")


class Approval(Promotion):
    shadow_first: bool = Field(False, description="First run beside the deciding policy, changing no decision.")
    first_cells: Cells | None = Field(None, description="Then decide in these cells only, before the whole scope.")


class Difference(View):
    before: Any
    after: Any


class Deciding(View):
    """A policy that decides in some of a rollout's cells."""

    revision: int | None = Field(description="Null for none: the cold start, or no model.")
    rollout_id: int | None = Field(description="Null if this rApp did not push it.")
    differences: dict[str, Difference] = Field(description="From the cold start.")


class Revision(View):
    """One write to an A1 policy instance."""

    revision: int
    rollout_id: int = Field(description="The rollout that was acted on.")
    source_rollout_id: int | None = Field(description="The one whose content it has: after a rollback, an earlier one.")
    action: Action
    policy_type_id: int
    instance_id: str
    cells: list[str] | None = Field(description="Null for every cell.")
    shadow: bool
    policy: Document | None = Field(description="As sent over A1; null for a deletion.")
    differences: dict[str, Difference] = Field(description="From what decided in those cells before.")
    author: str
    created_s: float
    latest: bool = Field(description="False once the instance has been written again.")
    pushed_s: float | None
    confirmed_s: float | None = Field(description="When every xApp had reported it.")
    waiting_for: str = Field(description="Why some xApp does not have it now.")


class Rollout(View):
    id: int
    state: RolloutState = Field(description="`staged`: its stage is confirmed, and it waits to be promoted.")
    stage: Stage | None
    policy_type_id: int
    content: Document
    cells: list[str] | None = Field(description="Null for every cell.")
    first_cells: list[str] | None
    differences: dict[str, Difference] = Field(description="From what decides now, or did when it was approved.")
    waiting_for: list[str]
    warnings: list[str]
    score: PolicyScore | None = Field(description="Null for a model, whose scores are its comparison's.")
    score_outdated: bool = Field(description="It is yet to decide, and the labels or the policies have changed since.")
    revisions: list[int] = Field(description="Those that actions on it wrote, deletions too.")
    revision: int | None = Field(description="The one that carries its content now, if any does.")
    confirmed_s: float | None = Field(description="When every xApp had reported that revision, or its rollback.")
    deciding: list[Deciding] = Field(description="What decides in its cells now, narrowest first.")
    author: str
    note: str
    created_s: float
    job_id: int | None
    decided_by: str | None
    decided_s: float | None
