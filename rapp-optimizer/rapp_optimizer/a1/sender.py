"""Picks the way that policies travel."""

from typing import Protocol

from rapp_optimizer.a1.mediator import Mediator, XappEndpoints
from rapp_optimizer.a1.pms import PolicyManagementR1, PolicyManagementV2
from rapp_optimizer.peers import Peers
from rapp_optimizer.settings import RappSettings
from rapp_optimizer.store.tables.row import Document


class PolicySender(Protocol):
    """Both calls can be repeated, and raise PeerError. Success does not mean that any xApp has the policy."""

    def put(self, type_id: int, instance_id: str, policy: Document) -> None: ...

    def delete(self, type_id: int, instance_id: str) -> None: ...


def policy_sender(settings: RappSettings, peers: Peers) -> PolicySender:
    if settings.a1_via == "xapp":
        return XappEndpoints(settings.xapp_urls, peers)
    mediator = Mediator(settings.mediator_url, peers)
    if settings.a1_via == "mediator":
        return mediator
    dialect = PolicyManagementV2 if settings.a1_via == "pms-v2" else PolicyManagementR1
    return dialect(settings.pms_url, settings.pms_ric_id, mediator, peers)
