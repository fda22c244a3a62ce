"""The non-real-time RIC's Policy Management Service, in its v2 and R1 dialects."""

from abc import ABC, abstractmethod
from functools import partial
from typing import ClassVar

from rapp_optimizer.a1.mediator import Mediator
from rapp_optimizer.errors import PeerError
from rapp_optimizer.peers import Peers
from rapp_optimizer.store.tables.row import Document

SERVICE_ID = "jamwatch"
# The service deletes the policies of a client that misses a keep-alive. With 0 they outlive an rApp that is down.
_NEVER_EXPIRE = 0


class PolicyManagement(ABC):
    prefix: ClassVar[str]
    ric_id_field: ClassVar[str]
    type_ids_field: ClassVar[str]
    registration: ClassVar[Document]

    def __init__(self, url: str, ric_id: str | None, mediator: Mediator, peers: Peers) -> None:
        self._url = url.rstrip("/") + self.prefix
        self._ric_id = ric_id
        self._mediator = mediator
        self._ask = partial(peers.ask, "the Policy Management Service")

    def put(self, type_id: int, instance_id: str, policy: Document) -> None:
        ric_id, type_ids = self._ric()
        if str(type_id) not in type_ids:
            # Only the mediator can create a type. Policies never go to it directly: the service would wipe them.
            self._mediator.create_type(type_id)
            raise PeerError(
                f"the Policy Management Service has yet to see type {type_id}; it looks once a minute. If this lasts, "
                "check that it is OSC's build, and that this RIC's customAdapterClass is A1MediatorAdapterI"
            )
        self._ask("PUT", f"{self._url}/services", json=self.registration)
        self._write(ric_id, str(type_id), instance_id, policy)

    def delete(self, type_id: int, instance_id: str) -> None:
        self._ask("DELETE", f"{self._url}/policies/{instance_id}", tolerate=(404,))

    def _ric(self) -> tuple[str, list[str]]:
        answer = self._ask("GET", f"{self._url}/rics")
        try:
            rics = {ric[self.ric_id_field]: ric.get(self.type_ids_field) or [] for ric in answer.json()["rics"]}
        except (ValueError, LookupError, TypeError):
            raise PeerError(f"{answer.url.path} did not answer with a list of RICs; is a1_via right?") from None
        ric_id = self._ric_id or (next(iter(rics)) if len(rics) == 1 else None)
        if ric_id is None or ric_id not in rics:
            raise PeerError(f"set JAMWATCH_RAPP_PMS_RIC_ID to one of the service's RICs: {', '.join(rics) or 'none'}")
        return ric_id, rics[ric_id]

    @abstractmethod
    def _write(self, ric_id: str, type_id: str, instance_id: str, policy: Document) -> None: ...


class PolicyManagementV2(PolicyManagement):
    prefix = "/a1-policy/v2"
    ric_id_field = "ric_id"
    type_ids_field = "policytype_ids"
    registration: ClassVar = {"service_id": SERVICE_ID, "keep_alive_interval_seconds": _NEVER_EXPIRE}

    def _write(self, ric_id: str, type_id: str, instance_id: str, policy: Document) -> None:
        names = {"policy_id": instance_id, "ric_id": ric_id, "policytype_id": type_id, "service_id": SERVICE_ID}
        self._ask("PUT", f"{self._url}/policies", json=names | {"policy_data": policy})


class PolicyManagementR1(PolicyManagement):
    prefix = "/a1-policy-management/v1"
    ric_id_field = "ricId"
    type_ids_field = "policyTypeIds"
    registration: ClassVar = {"serviceId": SERVICE_ID, "keepAliveIntervalSeconds": _NEVER_EXPIRE}

    def _write(self, ric_id: str, type_id: str, instance_id: str, policy: Document) -> None:
        updated = self._ask("PUT", f"{self._url}/policies/{instance_id}", json=policy, tolerate=(404,))
        if updated.status_code == 404:
            names = {"policyId": instance_id, "nearRtRicId": ric_id, "policyTypeId": type_id, "serviceId": SERVICE_ID}
            self._ask("POST", f"{self._url}/policies", json=names | {"policyObject": policy})
