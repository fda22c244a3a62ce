"""Where each rollout stands, read off its revisions."""

from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from jamwatch.policy.models import ModelPolicy, Policy
from jamwatch.wording import some_of
from rapp_optimizer.rollout.in_force import cells_with_their_own, content_for, content_of, deciding_in, differences
from rapp_optimizer.rollout.models import Deciding, Rollout
from rapp_optimizer.rollout.score_gate import is_outdated, labels_digest
from rapp_optimizer.store.tables.rollouts import RevisionRow, RolloutRow

_MAX_NAMES_SHOWN = 5


def describe(
    session: Session,
    rows: Sequence[RolloutRow],
    deciding: Mapping[int, list[Policy | ModelPolicy]],
    known_cells: set[str],
) -> list[Rollout]:
    ids = [row.id for row in rows]
    related = select(RevisionRow).where(or_(RevisionRow.rollout_id.in_(ids), RevisionRow.latest))
    revisions = session.scalars(related.order_by(RevisionRow.revision)).all()
    sources = {(item.policy_type_id, item.revision): item.source_rollout_id for item in revisions if item.latest}
    described, digest = [], labels_digest(session)
    for row in rows:
        policies = deciding[row.policy_type_id]
        own = [item for item in revisions if row.id in (item.rollout_id, item.source_rollout_id) and item.latest]
        state = _state(row, own)
        replaced = row.replaced_content
        if replaced is None:
            replaced = content_for(row.policy_type_id, row.cells, policies)
        is_live = state in ("proposed", "pushing", "staged", "done")
        carrying = [item for item in own if item.source_rollout_id == row.id]
        confirmed_s = [item.confirmed_s for item in (own if state == "rolled_back" else carrying) if item.confirmed_s]
        derived = {
            "state": state,
            "differences": differences(replaced, row.content),
            "waiting_for": list(dict.fromkeys(item.waiting_for for item in own if item.waiting_for)),
            "warnings": _warnings(row, policies, known_cells) if is_live else [],
            "revisions": [item.revision for item in revisions if item.rollout_id == row.id],
            "revision": carrying[-1].revision if carrying else None,
            "confirmed_s": None if state in ("pushing", "rolling_back") else max(confirmed_s, default=None),
            "deciding": [_deciding(row.policy_type_id, each, sources) for each in deciding_in(row.cells, policies)],
            "score_outdated": is_outdated(row, policies, digest),
        }
        described.append(Rollout.model_validate(vars(row) | derived))
    return described


def listed(names: Collection[str]) -> str:
    return some_of(sorted(names), _MAX_NAMES_SHOWN)


def _state(row: RolloutRow, own: Sequence[RevisionRow]) -> str:
    pending = any(item.confirmed_s is None for item in own)
    if row.decision == "approved":
        if not any(item.source_rollout_id == row.id for item in own):
            return "superseded"
        return "pushing" if pending else "done" if row.stage == "full" else "staged"
    return "rolling_back" if pending else row.decision


def _deciding(
    type_id: int, policy: Policy | ModelPolicy | None, sources: Mapping[tuple[int, int], int | None]
) -> Deciding:
    if policy is None:
        return Deciding(revision=None, rollout_id=None, differences={})
    changed = differences(content_for(type_id, None, []), content_of(policy))
    return Deciding(revision=policy.revision, rollout_id=sources.get((type_id, policy.revision)), differences=changed)


def _warnings(row: RolloutRow, policies: list[Policy | ModelPolicy], known_cells: set[str]) -> list[str]:
    warnings = []
    if unknown := set(row.cells or ()) - known_cells:
        warnings.append(f"no xApp has {listed(unknown)}")
    if own := cells_with_their_own(row.cells, policies) - set(row.first_cells or ()):
        warnings.append(f"a narrower policy goes on deciding in {listed(own)}")
    return warnings
