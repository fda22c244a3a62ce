"""Which policy a cell obeys: the narrowest scope wins whole, then the highest revision."""

from collections.abc import Iterable
from typing import TypeVar

from jamwatch.policy.models import ModelPolicy, Policy
from jamwatch.sem.parameters import Parameters

Kind = TypeVar("Kind", Policy, ModelPolicy)


def choose(policies: Iterable[Kind], cell: str, *, shadow: bool = False) -> Kind | None:
    """The deciding policy of a cell, or with `shadow` the one that runs beside it. The two never compete."""
    covering = [policy for policy in policies if policy.shadow == shadow and policy.scope.covers(cell)]
    if not covering:
        return None
    best_rank = min(map(_rank, covering))
    best = [policy for policy in covering if _rank(policy) == best_rank]
    # The mediator resends policies in any order, so a tie is settled by content and a restart changes nothing.
    return min(best, key=lambda policy: policy.model_dump_json()) if len(best) > 1 else best[0]


def parameters_for(policies: Iterable[Policy], cell: str) -> Parameters:
    """The parameters that decide in a cell: its policy's, else the cold start."""
    policy = choose(policies, cell)
    return Parameters() if policy is None else policy.parameters


def _rank(policy: Policy | ModelPolicy) -> tuple[float, int]:
    return policy.scope.width, -policy.revision
