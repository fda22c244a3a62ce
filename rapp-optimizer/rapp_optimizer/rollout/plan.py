"""Which A1 policy instances should exist, given the approved rollouts. No I/O.

There is one instance for each type, scope and shadow flag, and the latest approved rollout that wants it has it.
So a promotion or a rollback only changes a rollout's row, and the writes to make follow from the difference.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from jamwatch.policy import POLICY_TYPE_ID, parse_policy
from rapp_optimizer.store.tables.rollouts import RevisionRow, RolloutRow
from rapp_optimizer.store.tables.row import Document

INSTANCE_PREFIX = "jamwatch-rapp-"


@dataclass(frozen=True)
class Instance:
    rollout: RolloutRow
    cells: list[str] | None
    shadow: bool

    @property
    def id(self) -> str:
        scope = "all" if self.cells is None else hashlib.sha256(json.dumps(self.cells).encode()).hexdigest()[:16]
        return f"{INSTANCE_PREFIX}{self.rollout.policy_type_id}-{scope}{'-shadow' * self.shadow}"

    def policy(self, revision: int) -> Document:
        type_id = self.rollout.policy_type_id
        mode = "shadow" if self.shadow else "deciding"
        shadow: Document = {"shadow": self.shadow} if type_id == POLICY_TYPE_ID else {"mode": mode}
        envelope = {"scope": {"cells": self.cells}, "revision": revision}
        return parse_policy(type_id, self.rollout.content | envelope | shadow).payload()

    def ties_with(self, other: "Instance") -> bool:
        """Whether both are equally narrow and share a cell, in which case the higher revision wins there."""
        if (self.rollout.policy_type_id, self.shadow) != (other.rollout.policy_type_id, other.shadow):
            return False
        return len(self.cells or ()) == len(other.cells or ()) and overlap(self.cells, other.cells)


def overlap(cells: Iterable[str] | None, others: Iterable[str] | None) -> bool:
    return cells is None or others is None or not set(cells).isdisjoint(others)


def instance_of(rollout: RolloutRow) -> Instance:
    cells = rollout.first_cells if rollout.stage == "first_cells" else rollout.cells
    return Instance(rollout, cells, rollout.stage == "shadow")


def writes(
    approved: Iterable[RolloutRow], latest: Mapping[str, RevisionRow]
) -> tuple[list[Instance], list[RevisionRow]]:
    """The instances to put, in order, and those to delete after that, so that no cell falls back in between."""
    wanted: dict[str, Instance] = {}
    for instance in map(instance_of, sorted(approved, key=lambda rollout: rollout.rank or 0)):
        wanted.pop(instance.id, None)
        wanted[instance.id] = instance
    puts: list[Instance] = []
    for instance_id, instance in wanted.items():
        changed = instance_id not in latest or latest[instance_id].source_rollout_id != instance.rollout.id
        # A restored policy gets a new revision, and must not overtake a later one that it used to lose to.
        if changed or any(instance.ties_with(earlier) for earlier in puts):
            puts.append(instance)
    deletions = [row for instance_id, row in latest.items() if row.policy is not None and instance_id not in wanted]
    return puts, deletions
