"""The steps towards letting a policy decide. Each scores it first, and only then opens its transaction."""

from jamwatch.policy import MODEL_POLICY_TYPE_ID
from rapp_optimizer.errors import ConflictError
from rapp_optimizer.rollout.model_files import ModelFiles
from rapp_optimizer.rollout.models import Approval, Promotion, Proposal, Rollout
from rapp_optimizer.rollout.rollouts import Rollouts
from rapp_optimizer.rollout.scorer import Scorer

_ENDED = ("rejected", "superseded", "rolling_back", "rolled_back")


class Proposals:
    def __init__(self, rollouts: Rollouts, scorer: Scorer, model_files: ModelFiles) -> None:
        self._rollouts = rollouts
        self._scorer = scorer
        self._model_files = model_files

    def propose(self, proposal: Proposal, author: str, approval: Approval | None = None) -> Rollout:
        scored = proposal.model_copy(update={"score": self._scorer.score(proposal)})
        return self._rollouts.propose(scored, author, approval)

    def propose_again(self, rollout_id: int, author: str, approval: Approval | None = None) -> Rollout:
        """Make a new rollout, so that the history still shows what became of the old one."""
        if (ended := self._rollouts.get(rollout_id)).state not in _ENDED:
            raise ConflictError(f"rollout {rollout_id} is {ended.state}; only one that has ended can be proposed again")
        if ended.policy_type_id == MODEL_POLICY_TYPE_ID:
            self._model_files.require_intact(ended.content["sha256"])
        return self.propose(_proposal_of(ended), author, approval)

    def score_again(self, rollout_id: int) -> Rollout:
        if not self._score_if_undecided(rollout_id):
            raise ConflictError(f"rollout {rollout_id} is not parameters that are proposed or in shadow")
        return self._rollouts.get(rollout_id)

    def approve(self, rollout_id: int, approval: Approval) -> Rollout:
        self._score_if_undecided(rollout_id)
        return self._rollouts.approve(rollout_id, approval)

    def promote(self, rollout_id: int, promotion: Promotion) -> Rollout:
        self._score_if_undecided(rollout_id)
        return self._rollouts.promote(rollout_id, promotion)

    def _score_if_undecided(self, rollout_id: int) -> bool:
        rollout = self._rollouts.get(rollout_id)
        is_undecided = rollout.state == "proposed" or (rollout.stage == "shadow" and rollout.state not in _ENDED)
        if score := self._scorer.score(_proposal_of(rollout)) if is_undecided else None:
            self._rollouts.set_score(rollout_id, score)
        return score is not None


def _proposal_of(rollout: Rollout) -> Proposal:
    return Proposal(**rollout.model_dump(include={"policy_type_id", "content", "cells", "note", "job_id"}))
