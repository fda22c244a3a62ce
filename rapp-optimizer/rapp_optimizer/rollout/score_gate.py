"""Whether a rollout's score still holds, and whether it lets the rollout decide."""

import hashlib
from collections.abc import Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from jamwatch.policy import POLICY_TYPE_ID
from jamwatch.policy.models import ModelPolicy, Policy
from rapp_optimizer.data.labels import newest_sequence
from rapp_optimizer.errors import ConflictError
from rapp_optimizer.rollout.in_force import deciding_in
from rapp_optimizer.rollout.models import PolicyScore, Promotion
from rapp_optimizer.store.tables.labels import UploadRow
from rapp_optimizer.store.tables.rollouts import RolloutRow


def labels_digest(session: Session) -> str:
    uploads = session.execute(select(UploadRow.id, UploadRow.labelled_rows).order_by(UploadRow.id)).all()
    return hashlib.sha256(repr((newest_sequence(session), uploads)).encode()).hexdigest()[:16]


def revisions_in(cells: Sequence[str] | None, policies: Iterable[Policy | ModelPolicy]) -> list[int]:
    return [policy.revision for policy in deciding_in(cells, policies) if policy]


def awaits_a_decision(row: RolloutRow) -> bool:
    """Whether this is a rollout of parameters that is still only proposed, or in shadow."""
    in_shadow = row.decision == "approved" and row.stage == "shadow"
    return row.policy_type_id == POLICY_TYPE_ID and (row.decision == "proposed" or in_shadow)


def is_outdated(row: RolloutRow, policies: Iterable[Policy | ModelPolicy], digest: str) -> bool:
    """Whether the labels or the policies have changed since it was scored, or it has never been scored."""
    if not awaits_a_decision(row):
        return False
    scored_on = row.score and (row.score["against_revisions"], row.score["labels_digest"])
    return scored_on != (revisions_in(row.cells, policies), digest)


def require_an_acceptable_score(row: RolloutRow, policies: Iterable[Policy | ModelPolicy], request: Promotion) -> None:
    if row.score is None:
        return
    score = PolicyScore.model_validate(row.score)
    if score.against_revisions != revisions_in(row.cells, policies):
        raise ConflictError("the policy in force changed while this one was being scored; look again, and then repeat")
    if score.scorecard and score.scorecard.clearly_worse and not request.accept_worse:
        raise ConflictError(
            f"this policy does clearly worse than the one in force. {score.message} "
            "To let it decide all the same, add `accept_worse`."
        )
