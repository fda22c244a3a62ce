"""What decides in a set of cells, and how another policy differs from that."""

from collections.abc import Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from jamwatch.api.views import PolicyView
from jamwatch.policy import POLICY_TYPE_ID, parse_policy
from jamwatch.policy.models import ModelPolicy, Policy
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.rollout.plan import INSTANCE_PREFIX
from rapp_optimizer.store.tables.rollouts import RevisionRow
from rapp_optimizer.store.tables.row import Document

_ENVELOPE = {"format_version", "scope", "revision", "shadow", "mode"}


def latest_revisions(session: Session) -> dict[str, RevisionRow]:
    rows = session.scalars(select(RevisionRow).where(RevisionRow.latest).order_by(RevisionRow.revision))
    return {row.instance_id: row for row in rows}


def deciding_policies(
    type_id: int, latest: Iterable[RevisionRow], reported: Iterable[PolicyView]
) -> list[Policy | ModelPolicy]:
    """The policies that decide now: this rApp's, and those that the xApps got from elsewhere."""
    foreign = (view for view in reported if not view.policy_id.startswith(INSTANCE_PREFIX))
    held: list[RevisionRow | PolicyView] = [*latest, *foreign]
    documents = (item.policy for item in held if item.policy_type_id == type_id and not item.shadow)
    return [parse_policy(type_id, document) for document in documents if document]


def content_for(type_id: int, cells: Sequence[str] | None, policies: Iterable[Policy | ModelPolicy]) -> Document:
    """The content of the narrowest policy that covers all these cells, or else of the cold start."""
    covering = [
        policy for policy in policies if policy.scope.cells is None or (cells and all(map(policy.scope.covers, cells)))
    ]
    if not covering:
        return {"parameters": Parameters().model_dump(mode="json")} if type_id == POLICY_TYPE_ID else {}
    return content_of(min(covering, key=lambda policy: (policy.scope.width, -policy.revision)))


def deciding_in(
    cells: Sequence[str] | None, policies: Iterable[Policy | ModelPolicy]
) -> list[Policy | ModelPolicy | None]:
    """The policies that some of these cells obey, narrowest first. None stands for cells that have no policy."""
    ranked = sorted(policies, key=lambda policy: (policy.scope.width, -policy.revision))
    left = set(cells or (cell for policy in ranked for cell in policy.scope.cells or ()))
    obeyed: list[Policy | ModelPolicy | None] = []
    for policy in ranked:
        if policy.scope.cells is None:
            return [*obeyed, policy]
        if not left.isdisjoint(policy.scope.cells):
            obeyed.append(policy)
            left.difference_update(policy.scope.cells)
            if cells and not left:
                return obeyed
    return [*obeyed, None]


def content_of(policy: Policy | ModelPolicy) -> Document:
    return policy.model_dump(mode="json", exclude=_ENVELOPE)


def cells_with_their_own(cells: Sequence[str] | None, policies: Iterable[Policy | ModelPolicy]) -> set[str]:
    """The cells of a scope that would go on obeying a narrower policy."""
    width = float("inf") if cells is None else len(cells)
    own = {cell for policy in policies if policy.scope.width < width for cell in policy.scope.cells or ()}
    return own if cells is None else own.intersection(cells)


def differences(before: Document, after: Document) -> Document:
    old, new = before.get("parameters", before), after.get("parameters", after)
    changed = (name for name in old | new if old.get(name) != new.get(name))
    return {name: {"before": old.get(name), "after": new.get(name)} for name in changed}
