"""The non-RT RIC's Policy Management Service, in front of the A1 mediator. Its store outlives a restart."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypeVar

from fastapi import HTTPException

from e2_sim.platform.a1 import A1Mediator
from e2_sim.platform.dns import ClusterDns
from e2_sim.platform.part import Part
from e2_sim.platform.settings import PlatformSettings

RIC_ID = "ric1"
_CHECK_S = 60.0

Entry = TypeVar("Entry")


@dataclass
class ManagedPolicy:
    type_id: str
    service_id: str
    data: dict[str, Any]
    status_uri: str = ""
    modified: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass
class _Service:
    keep_alive_s: int
    seen_s: float = field(default_factory=time.monotonic)


class PolicyManager(Part):
    """Its methods raise the HTTPException that the real one answers with.

    The real one deletes policies that were written straight to the mediator. So that both ways can be tried on one
    platform, this one starts to supervise the RIC only when it is first used.
    """

    name = "pms"

    def __init__(self, settings: PlatformSettings, dns: ClusterDns, mediator: A1Mediator) -> None:
        super().__init__(settings, dns)
        self.policies: dict[str, ManagedPolicy] = {}
        self.services: dict[str, _Service] = {}
        self.schemas: dict[str, dict[str, Any]] = {}
        self.ric_state = "UNAVAILABLE"
        self._mediator = mediator
        self._in_use = False

    async def use(self) -> None:
        if not self._in_use:
            self._in_use = True
            await self._check()
            self.spawn(self._supervise(check_first=False))

    def register(self, service_id: str, keep_alive_s: int) -> int:
        """Return the status: 201 for a new service."""
        status = 200 if service_id in self.services else 201
        self.services[service_id] = _Service(keep_alive_s)
        return status

    def keep_alive(self, service_id: str) -> None:
        _found(self.services, service_id, "service").seen_s = time.monotonic()

    def type_ids(self, ric_id: str | None) -> list[str]:
        _found({RIC_ID: True}, ric_id or RIC_ID, "ric")
        return list(self.schemas)

    def schema(self, type_id: str) -> dict[str, Any]:
        return _found(self.schemas, type_id, "policy type")

    def policy(self, policy_id: str) -> ManagedPolicy:
        return _found(self.policies, policy_id, "policy")

    async def put(self, ric_id: str, policy_id: str, policy: ManagedPolicy) -> None:
        _found({RIC_ID: True}, ric_id, "ric")
        self.schema(policy.type_id)
        if policy_id in self.policies and self.policies[policy_id].type_id != policy.type_id:
            raise HTTPException(409, "a policy cannot change its type")
        await self._available().put_policy(int(policy.type_id), policy_id, policy.data, policy.status_uri)
        self.policies[policy_id] = policy
        if policy.service_id in self.services:
            self.keep_alive(policy.service_id)

    async def delete(self, policy_id: str) -> None:
        type_id, mediator = int(self.policy(policy_id).type_id), self._available()
        del self.policies[policy_id]
        await mediator.delete_policy(type_id, policy_id)

    def status(self, policy_id: str) -> dict[str, str]:
        type_id = int(self.policy(policy_id).type_id)
        return self._available().status(type_id, policy_id)

    def on_start(self) -> None:
        if self._in_use:
            self.spawn(self._supervise(check_first=True))

    def on_stop(self) -> None:
        self.ric_state = "UNAVAILABLE"

    def _available(self) -> A1Mediator:
        if self.ric_state != "AVAILABLE":
            raise HTTPException(423, f"Near-RT RIC {RIC_ID} is not operational, state: {self.ric_state}")
        if not self._mediator.running:
            raise HTTPException(502, "the A1 mediator does not answer")
        return self._mediator

    async def _supervise(self, *, check_first: bool) -> None:
        if check_first:
            await self._check()
        while True:
            await self.wait(_CHECK_S)
            await self._check()

    async def _check(self) -> None:
        self._expire_services()
        mediator = self._mediator
        if not mediator.running:
            self.ric_state = "UNAVAILABLE"
            return
        self.schemas = {str(type_id): each.create_schema for type_id, each in mediator.types.items()}
        if set(mediator.policies) != {(int(each.type_id), policy_id) for policy_id, each in self.policies.items()}:
            self.ric_state = "SYNCHRONIZING"
            for key in list(mediator.policies):
                with suppress(HTTPException):
                    await mediator.delete_policy(*key)
            for policy_id, policy in list(self.policies.items()):
                with suppress(HTTPException):
                    await mediator.put_policy(int(policy.type_id), policy_id, policy.data, policy.status_uri)
        self.ric_state = "AVAILABLE"

    def _expire_services(self) -> None:
        """A service that stops sending keep-alives loses its policies."""
        for service_id, service in list(self.services.items()):
            if 0 < service.keep_alive_s < time.monotonic() - service.seen_s:
                del self.services[service_id]
                self.policies = {key: each for key, each in self.policies.items() if each.service_id != service_id}


def _found(entries: dict[str, Entry], key: str, kind: str) -> Entry:
    if key not in entries:
        raise HTTPException(404, f"Could not find {kind}: {key}")
    return entries[key]
