"""Rollouts, and the policies that they put in force."""

from fastapi import APIRouter
from pydantic import Field

from jamwatch.errors import InputError
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.api.common import Page, TheParts, TimeRange
from rapp_optimizer.fields import Cells, Id, Note, Signed
from rapp_optimizer.rollout.models import Approval, Proposal, Revision, Rollout

router = APIRouter(tags=["rollouts"])

_ANYONE = Signed()
_ALL_AT_ONCE = Approval()


class RolloutDraft(Approval):
    parameters: Parameters = Field(description="Those left out take their cold-start values, not the current ones.")
    cells: Cells | None = Field(None, description="Leave out for every cell.")
    note: Note = ""
    approve: bool = Field(False, description="Approve it at once, with `shadow_first` and `first_cells`.")


@router.post("/rollouts", status_code=201)
def propose_rollout(parts: TheParts, draft: RolloutDraft) -> Rollout:
    """Propose parameters of your own. Nothing is pushed until the rollout is approved."""
    if not draft.approve and (draft.shadow_first or draft.first_cells):
        raise InputError("stages are chosen on approval: add `approve`, or give them when you approve")
    content = {"parameters": draft.parameters.model_dump(mode="json")}
    proposal = Proposal(content=content, cells=draft.cells, note=draft.note)
    return parts.rollouts.propose(proposal, draft.author, draft if draft.approve else None)


@router.get("/rollouts")
def list_rollouts(parts: TheParts, page: Page) -> list[Rollout]:
    """Newest first."""
    return parts.rollouts.recent(page.limit, page.offset)


@router.get("/rollouts/{rollout_id}")
def get_rollout(parts: TheParts, rollout_id: Id) -> Rollout:
    """A rollout is `done` only once every xApp has reported its revision."""
    return parts.rollouts.get(rollout_id)


@router.post("/rollouts/{rollout_id}/approve")
def approve_rollout(parts: TheParts, rollout_id: Id, approval: Approval = _ALL_AT_ONCE) -> Rollout:
    """Start pushing a proposal: in shadow, to some cells, or to its whole scope."""
    return parts.rollouts.approve(rollout_id, approval)


@router.post("/rollouts/{rollout_id}/promote")
def promote_rollout(parts: TheParts, rollout_id: Id, signed: Signed = _ANYONE) -> Rollout:
    """Move a staged rollout on to its next stage."""
    return parts.rollouts.promote(rollout_id, signed.author)


@router.post("/rollouts/{rollout_id}/reject")
def reject_rollout(parts: TheParts, rollout_id: Id, signed: Signed = _ANYONE) -> Rollout:
    """Turn a proposal down."""
    return parts.rollouts.reject(rollout_id, signed.author)


@router.post("/rollouts/{rollout_id}/rollback")
def roll_back(parts: TheParts, rollout_id: Id, signed: Signed = _ANYONE) -> Rollout:
    """Give the rollout's cells what they had before it, at whatever stage it is."""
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
