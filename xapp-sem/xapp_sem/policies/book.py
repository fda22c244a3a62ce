"""The policies that this xApp holds. A change is validated and applied before the call that makes it returns."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, cast

import structlog

from jamwatch.api.views import PolicySource
from jamwatch.errors import InputError
from jamwatch.policy import ModelPolicy, Policy, Scope, parse_policy

MAX_POLICIES = 4096
MAX_NAMED_CELLS = 200_000

log = structlog.get_logger()

Enforce = Callable[[Mapping[str, Any], Sequence[Scope]], None]
"""Gets every policy of its type by id, and the scopes in which the choice may have changed."""


class PolicyKey(NamedTuple):
    """The mediator and our own endpoint each have their own ids, so that neither undoes the other's work."""

    type_id: int
    source: PolicySource
    policy_id: str

    @property
    def name(self) -> str:
        return f"{self.source}/{self.policy_id}"


class PolicyBook:
    """A policy type is accepted once it is in `enforcers`. `share` saves a change, and tells the other shards."""

    def __init__(self, enforcers: dict[int, Enforce], share: Callable[[int, str, str | None], None]) -> None:
        self.enforcers = enforcers
        self.held: dict[PolicyKey, Policy | ModelPolicy] = {}
        self.updates: Counter[str] = Counter(applied=0, deleted=0, rejected=0)
        self._share = share

    def put(self, type_id: int, policy_id: str, payload: bytes | str | dict[str, Any], source: PolicySource) -> None:
        """Raises InputError for a bad policy, and the one that it was to replace goes on running."""
        key = PolicyKey(type_id, source, policy_id)
        try:
            policy = self._validated(key, payload)
        except InputError as error:
            self.updates["rejected"] += 1
            log.warning("policy rejected", type=type_id, id=policy_id, reason=str(error))
            raise
        self._change(key, policy)
        self._share(type_id, key.name, json.dumps(policy.payload()))

    def delete(self, type_id: int, policy_id: str, source: PolicySource) -> bool:
        """Its cells fall back to the next wider scope, then to the cold start. False if there is no such policy."""
        key = PolicyKey(type_id, source, policy_id)
        if key not in self.held:
            return False
        self._change(key, None)
        self._share(type_id, key.name, None)
        return True

    def adopt(self, type_id: int, name: str, payload: str | None) -> None:
        """Take a change that was shared, by an earlier run or by another shard."""
        source, _, policy_id = name.partition("/")
        if source not in ("mediator", "endpoint"):
            raise InputError("a saved policy does not say where it came from")
        key = PolicyKey(type_id, cast(PolicySource, source), policy_id)
        self._change(key, None if payload is None else self._validated(key, payload))

    def ids(self, type_id: int, source: PolicySource) -> set[str]:
        return {key.policy_id for key in self.held if key.type_id == type_id and key.source == source}

    def _validated(self, key: PolicyKey, payload: bytes | str | dict[str, Any]) -> Policy | ModelPolicy:
        if key.type_id not in self.enforcers:
            raise InputError(f"this xApp cannot enforce policy type {key.type_id}")
        policy = parse_policy(key.type_id, payload)
        after = {**self.held, key: policy}
        if len(after) > MAX_POLICIES:
            raise InputError(f"more than the limit of {MAX_POLICIES:,} policies")
        if sum(len(each.scope.cells or ()) for each in after.values()) > MAX_NAMED_CELLS:
            raise InputError(f"the scopes together name more than the limit of {MAX_NAMED_CELLS:,} cells")
        return policy

    def _change(self, key: PolicyKey, policy: Policy | ModelPolicy | None) -> None:
        old = self.held.get(key)
        if old == policy:
            return
        if policy is None:
            del self.held[key]
        else:
            self.held[key] = policy
        of_type = {other.name: each for other, each in self.held.items() if other.type_id == key.type_id}
        self.enforcers[key.type_id](of_type, [each.scope for each in (old, policy) if each])
        result = "deleted" if policy is None else "applied"
        self.updates[result] += 1
        log.info(f"policy {result}", type=key.type_id, id=key.policy_id, revision=policy and policy.revision)
