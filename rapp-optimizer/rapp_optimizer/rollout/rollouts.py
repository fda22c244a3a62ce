"""Decisions on rollouts. Each is stored with the revisions that it calls for, which the pusher then delivers."""

import time
from collections.abc import Sequence

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from jamwatch.api.views import CellView, PolicyView
from jamwatch.errors import InputError
from jamwatch.policy import MODEL_POLICY_TYPE_ID, POLICY_MODELS, parse_policy
from jamwatch.policy.models import MAX_REVISION, ModelPolicy, Policy
from rapp_optimizer.errors import ConflictError, NotFoundError
from rapp_optimizer.fleet.cells import FleetCells
from rapp_optimizer.fleet.link import XappLink
from rapp_optimizer.rollout.in_force import (
    cells_with_their_own,
    content_for,
    content_of,
    deciding_policies,
    differences,
    latest_revisions,
)
from rapp_optimizer.rollout.model_stages import fallbacks, require_a_run_in_shadow
from rapp_optimizer.rollout.models import Action, Approval, PolicyScore, Promotion, Proposal, Revision, Rollout
from rapp_optimizer.rollout.plan import overlap, writes
from rapp_optimizer.rollout.progress import describe, listed
from rapp_optimizer.rollout.score_gate import awaits_a_decision, require_an_acceptable_score
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.rollouts import JobRow, RevisionRow, RolloutRow
from rapp_optimizer.store.tables.row import Document

_APPROVED = select(RolloutRow).where(RolloutRow.decision == "approved")
# Those in force or under way, and the one that was decided last.
_CURRENT = select(RolloutRow).where(
    or_(
        RolloutRow.id.in_(select(RevisionRow.source_rollout_id).where(RevisionRow.latest)),
        RolloutRow.id.in_(select(RevisionRow.rollout_id).where(RevisionRow.latest, RevisionRow.confirmed_s.is_(None))),
        RolloutRow.decided_s == select(func.max(RolloutRow.decided_s)).correlate(None).scalar_subquery(),
    )
)


class Rollouts:
    def __init__(self, database: Database, links: Sequence[XappLink], cells: FleetCells) -> None:
        self._database = database
        self._links = links
        self._cells = cells

    def propose(self, proposal: Proposal, author: str, approval: Approval | None = None) -> Rollout:
        with self._database.writing() as session:
            row = self.add_proposal(session, proposal, author)
            if approval:
                self.apply_approval(session, row, approval)
        return self.get(row.id)

    def add_proposal(self, session: Session, proposal: Proposal, author: str) -> RolloutRow:
        cells = sorted(set(proposal.cells)) if proposal.cells else None
        policy = parse_policy(proposal.policy_type_id, proposal.content | {"scope": {"cells": cells}})
        row = RolloutRow(
            policy_type_id=proposal.policy_type_id,
            content=content_of(policy),
            cells=cells,
            author=author,
            note=proposal.note,
            created_s=time.time(),
            job_id=proposal.job_id,
            score=proposal.score.model_dump(mode="json") if proposal.score else None,
        )
        session.add(row)
        session.flush()
        if proposal.job_id:
            session.get_one(JobRow, proposal.job_id).rollout_id = row.id
        return row

    def set_score(self, rollout_id: int, score: PolicyScore) -> None:
        """Once a rollout's policy decides, its score no longer changes."""
        with self._database.writing() as session:
            if awaits_a_decision(row := _row(session, rollout_id)):
                row.score = score.model_dump(mode="json")

    def approve(self, rollout_id: int, approval: Approval) -> Rollout:
        with self._database.writing() as session:
            self.apply_approval(session, _row(session, rollout_id, "proposed"), approval)
        return self.get(rollout_id)

    def apply_approval(self, session: Session, row: RolloutRow, approval: Approval) -> None:
        """Changes nothing if it refuses."""
        for other in session.scalars(_APPROVED.where(RolloutRow.stage != "full")):
            if other.policy_type_id == row.policy_type_id and overlap(other.cells, row.cells):
                raise ConflictError(f"rollout {other.id} is part-way through these cells: promote it or roll it back")
        policies = self._deciding(session, row.policy_type_id)
        if approval.first_cells:
            self._require_a_true_trial(set(approval.first_cells), row.cells, policies)
        shadow_first = approval.shadow_first or row.policy_type_id == MODEL_POLICY_TYPE_ID
        if not shadow_first:
            require_an_acceptable_score(row, policies, approval)
        row.first_cells = sorted(set(approval.first_cells)) if approval.first_cells else None
        row.stage = "shadow" if shadow_first else "first_cells" if row.first_cells else "full"
        row.rank = (session.scalar(select(func.max(RolloutRow.rank))) or 0) + 1
        row.replaced_content = content_for(row.policy_type_id, row.cells, policies)
        _decide(row, "approved", approval.author)
        self._revise(session, row, "approve", approval.author)

    def promote(self, rollout_id: int, promotion: Promotion) -> Rollout:
        with self._database.writing() as session:
            row = _row(session, rollout_id, "approved")
            if row.stage == "full":
                raise ConflictError(f"rollout {row.id} is already at its last stage")
            if self._describe(session, [row])[0].state == "pushing":
                raise ConflictError(f"the xApps have not yet confirmed this stage of rollout {row.id}")
            require_a_run_in_shadow(row, self._reported_cells())
            if row.stage == "shadow":
                require_an_acceptable_score(row, self._deciding(session, row.policy_type_id), promotion)
            row.stage = "first_cells" if row.stage == "shadow" and row.first_cells else "full"
            self._revise(session, row, "promote", promotion.author)
        return self.get(rollout_id)

    def reject(self, rollout_id: int, author: str) -> Rollout:
        with self._database.writing() as session:
            _decide(_row(session, rollout_id, "proposed"), "rejected", author)
        return self.get(rollout_id)

    def roll_back(self, rollout_id: int | None, author: str) -> Rollout:
        """With no id, the rollout that was approved last. Its cells get back what they had before it."""
        with self._database.writing() as session:
            if rollout_id is None:
                if not (last := session.scalar(_APPROVED.order_by(RolloutRow.rank.desc()).limit(1))):
                    raise ConflictError("there is no rollout to roll back")
                rollout_id = last.id
            row = _row(session, rollout_id, "approved")
            _decide(row, "rolled_back", author)
            self._revise(session, row, "rollback", author)
        return self.get(rollout_id)

    def get(self, rollout_id: int) -> Rollout:
        with self._database.reading() as session:
            return self._describe(session, [_row(session, rollout_id)])[0]

    def recent(self, limit: int, offset: int = 0, only_current: bool = False) -> list[Rollout]:
        with self._database.reading() as session:
            rows = session.scalars(
                (_CURRENT if only_current else select(RolloutRow))
                .order_by(RolloutRow.id.desc())
                .limit(limit)
                .offset(offset)
            )
            return self._describe(session, rows.all())

    def in_force(self) -> list[Revision]:
        with self._database.reading() as session:
            return [Revision.model_validate(row) for row in latest_revisions(session).values() if row.policy]

    def history(self, start_s: float, end_s: float, limit: int, offset: int = 0) -> list[Revision]:
        query = select(RevisionRow).where(RevisionRow.created_s >= start_s, RevisionRow.created_s < end_s)
        with self._database.reading() as session:
            rows = session.scalars(query.order_by(RevisionRow.revision.desc()).limit(limit).offset(offset))
            return [Revision.model_validate(row) for row in rows]

    def deciding(self, type_id: int) -> list[Policy | ModelPolicy]:
        with self._database.reading() as session:
            return self._deciding(session, type_id)

    def _deciding(self, session: Session, type_id: int) -> list[Policy | ModelPolicy]:
        return deciding_policies(type_id, latest_revisions(session).values(), self._reported())

    def _reported(self) -> list[PolicyView]:
        return [policy for link in self._links for policy in link.policies]

    def _reported_cells(self) -> list[CellView]:
        return [cell for link in self._links if link.problem is None for cell in link.cells]

    def _describe(self, session: Session, rows: Sequence[RolloutRow]) -> list[Rollout]:
        policies = {type_id: self._deciding(session, type_id) for type_id in POLICY_MODELS}
        described, cells = describe(session, rows, policies, self._cells.names()), self._reported_cells()
        for row, rollout in zip(rows, described, strict=True):
            rollout.warnings += fallbacks(row, cells)
        return described

    def _require_a_true_trial(
        self, first: set[str], scope: list[str] | None, policies: list[Policy | ModelPolicy]
    ) -> None:
        if scope is not None and not first < set(scope):
            raise InputError("the first cells must be some, but not all, of the rollout's cells")
        if unknown := first - self._cells.names():
            raise InputError(f"no xApp has {listed(unknown)}, so a trial there would show nothing")
        if own := first & cells_with_their_own(scope, policies):
            raise InputError(f"a narrower policy decides in {listed(own)}; choose other first cells")

    def _revise(self, session: Session, cause: RolloutRow, action: Action, author: str) -> None:
        latest = latest_revisions(session)
        puts, deletions = writes(session.scalars(_APPROVED), latest)
        type_id = cause.policy_type_id
        before = self._deciding(session, type_id)
        # A new revision must exceed those of policies that were pushed by hand, or it would lose to them.
        number = max([0, *(row.revision for row in latest.values()), *(view.revision for view in self._reported())])
        if number + len(puts) + len(deletions) > MAX_REVISION:
            raise ConflictError(f"an xApp holds a policy of revision {number}, which leaves none above it; delete it")

        def add(instance_id: str, cells: list[str] | None, shadow: bool, after: Document) -> RevisionRow:
            nonlocal number
            number += 1
            if instance_id in latest:
                latest[instance_id].latest = False
            row = latest[instance_id] = RevisionRow(
                revision=number,
                rollout_id=cause.id,
                action=action,
                policy_type_id=type_id,
                instance_id=instance_id,
                cells=cells,
                shadow=shadow,
                differences=differences(content_for(type_id, cells, before), after),
                author=author,
                created_s=time.time(),
            )
            session.add(row)
            return row

        for instance in puts:
            row = add(instance.id, instance.cells, instance.shadow, instance.rollout.content)
            row.policy, row.source_rollout_id = instance.policy(row.revision), instance.rollout.id
        kept = [row for row in latest.values() if row not in deletions]
        remaining = deciding_policies(type_id, kept, self._reported())
        for gone in deletions:
            fallback = content_for(type_id, gone.cells, before if gone.shadow else remaining)
            add(gone.instance_id, gone.cells, gone.shadow, fallback)


def _row(session: Session, rollout_id: int, decision: str | None = None) -> RolloutRow:
    if not (row := session.get(RolloutRow, rollout_id)):
        raise NotFoundError(f"there is no rollout {rollout_id}")
    if decision not in (None, row.decision):
        remedy = "; propose it again first" if decision == "proposed" and row.decision != "approved" else ""
        raise ConflictError(f"rollout {rollout_id} is {row.decision.replace('_', ' ')}, not {decision}{remedy}")
    return row


def _decide(row: RolloutRow, decision: str, author: str) -> None:
    row.decision, row.decided_by, row.decided_s = decision, author, time.time()
