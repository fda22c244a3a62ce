"""Rollouts, and the policies that they put in force."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from jamwatch.errors import InputError
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.api.common import Page, TheParts, TimeRange
from rapp_optimizer.fields import Cells, Id, Note, Signed
from rapp_optimizer.rollout.models import Approval, Promotion, Proposal, Revision, Rollout

router = APIRouter(tags=["rollouts"])

_ANYONE = Signed()
_ALL_AT_ONCE = Approval()
_UNLESS_WORSE = Promotion()


class OptionalApproval(Approval):
    approve: bool = Field(False, description="Approve it at once, with `shadow_first` and `first_cells`.")

    def approval(self) -> Approval | None:
        if not self.approve and (self.shadow_first or self.first_cells):
            raise InputError("stages are chosen on approval: add `approve`, or give them when you approve")
        return self if self.approve else None


_ONLY_PROPOSE = OptionalApproval()


class RolloutDraft(OptionalApproval):
    parameters: Parameters = Field(description="Those left out take their cold-start values, not the current ones.")
    cells: Cells | None = Field(None, description="Leave out for every cell.")
    note: Note = ""


@router.post("/rollouts", status_code=201)
def propose_rollout(parts: TheParts, draft: RolloutDraft) -> Rollout:
    """Propose parameters of your own. They are scored on the labels, and not pushed until they are approved."""
    content = {"parameters": draft.parameters.model_dump(mode="json")}
    proposal = Proposal(content=content, cells=draft.cells, note=draft.note)
    return parts.proposals.propose(proposal, draft.author, draft.approval())


@router.get("/rollouts")
def list_rollouts(
    parts: TheParts,
    page: Page,
    current: Annotated[bool, Query(description="Only those in force or under way, and the last decided.")] = False,
) -> list[Rollout]:
    """Newest first."""
    return parts.rollouts.recent(page.limit, page.offset, current)


@router.get("/rollouts/{rollout_id}")
def get_rollout(parts: TheParts, rollout_id: Id) -> Rollout:
    """A rollout is `done` only once every xApp has reported its revision."""
    return parts.rollouts.get(rollout_id)


@router.post("/rollouts/{rollout_id}/score")
def score_rollout(parts: TheParts, rollout_id: Id) -> Rollout:
    """Score a proposal, or a rollout in shadow, again on the labels at hand."""
    return parts.proposals.score_again(rollout_id)


@router.post("/rollouts/{rollout_id}/propose-again", status_code=201)
def propose_again(parts: TheParts, rollout_id: Id, request: OptionalApproval = _ONLY_PROPOSE) -> Rollout:
    """Make a new proposal of one that was rolled back, rejected or superseded."""
    return parts.proposals.propose_again(rollout_id, request.author, request.approval())


@router.post("/rollouts/{rollout_id}/approve")
def approve_rollout(parts: TheParts, rollout_id: Id, approval: Approval = _ALL_AT_ONCE) -> Rollout:
    """Score a proposal again, and start pushing it: in shadow, to some cells, or to its whole scope."""
    return parts.proposals.approve(rollout_id, approval)


@router.post("/rollouts/{rollout_id}/promote")
def promote_rollout(parts: TheParts, rollout_id: Id, promotion: Promotion = _UNLESS_WORSE) -> Rollout:
    """Move a staged rollout on to its next stage. One that leaves shadow is scored again."""
    return parts.proposals.promote(rollout_id, promotion)


@router.post("/rollouts/{rollout_id}/reject")
def reject_rollout(parts: TheParts, rollout_id: Id, signed: Signed = _ANYONE) -> Rollout:
    """Turn a proposal down."""
    return parts.rollouts.reject(rollout_id, signed.author)


@router.post("/rollouts/{rollout_id}/rollback")
def roll_back(parts: TheParts, rollout_id: Id, signed: Signed = _ANYONE) -> Rollout:
    """Give the rollout's cells what they had before it, at whatever stage it is. It never waits for scoring."""
    return parts.rollouts.roll_back(rollout_id, signed.author)


@router.post("/rollback")
def roll_back_the_latest(parts: TheParts, signed: Signed = _ANYONE) -> Rollout:
    """Roll back the rollout that was approved last. Calling again goes a step further back."""
    return parts.rollouts.roll_back(None, signed.author)


@router.get("/policies")
def list_policies(parts: TheParts) -> list[Revision]:
    """The policies that this rApp keeps in force."""
    return parts.rollouts.in_force()


@router.get("/policies/history")
def policy_history(parts: TheParts, times: TimeRange, page: Page) -> list[Revision]:
    """Every policy that was written or deleted, newest first, with what it changed."""
    return parts.rollouts.history(times.start_s, times.end_s, page.limit, page.offset)
