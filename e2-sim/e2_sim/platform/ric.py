"""The parts, wired together."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Self

from e2_sim.platform.a1 import A1Mediator
from e2_sim.platform.alarms import AlarmManager
from e2_sim.platform.appmgr import AppManager
from e2_sim.platform.dns import ClusterDns
from e2_sim.platform.e2mgr import E2Manager, RanFunction
from e2_sim.platform.e2term import E2Termination, Link, Node
from e2_sim.platform.pms_api import PolicyManagementService
from e2_sim.platform.rtmgr import RoutingManager
from e2_sim.platform.settings import PlatformSettings
from e2_sim.platform.submgr import SubscriptionManager


class Platform:
    """Runs while entered. `parts` has those that the profile includes; each can be stopped and started alone."""

    def __init__(self, settings: PlatformSettings | None = None) -> None:
        self.settings = settings = settings or PlatformSettings()
        self.dns = dns = ClusterDns(settings)
        self.e2mgr = E2Manager(settings, dns)
        self.appmgr = AppManager(settings, dns)
        self.e2term = E2Termination(settings, dns, self.e2mgr)
        self.rtmgr = RoutingManager(settings, dns, self.appmgr)
        self.submgr = SubscriptionManager(settings, dns, self.e2mgr, self.e2term, self.rtmgr)
        self.a1 = A1Mediator(settings, dns)
        self.pms = PolicyManagementService(settings, dns, self.a1)
        self.alarms = AlarmManager(settings, dns)
        osc_only = [self.a1, self.pms, self.alarms] if settings.profile == "osc" else []
        # The routing manager is last, since its routes name the others' ports.
        self.parts = {
            each.name: each for each in (self.e2mgr, self.appmgr, self.e2term, self.submgr, *osc_only, self.rtmgr)
        }
        self.rtmgr.parts = self.parts
        self.rtmgr.subscribers = lambda: {e2_id: each.routed for e2_id, each in self.submgr.subscriptions.items()}
        self.rtmgr.connected_nodes = lambda: list(self.e2term.links)
        for part in self.e2term, self.a1:
            part.start_listeners.append(partial(self.rtmgr.supply, part))

    @property
    def hosts(self) -> dict[str, str]:
        """The parts' Kubernetes names and where they really listen: an xApp's RMR_HOSTS."""
        return {part.rmr_service: part.rmr_listener for part in self.parts.values() if part.rmr_service}

    async def connect(self, node: Node, functions: Sequence[RanFunction]) -> Link:
        """Attach a node. Raises ConnectionError while the E2 termination or the E2 manager is down."""
        return self.e2term.attach(node, functions)

    async def __aenter__(self) -> Self:
        try:
            for part in self.parts.values():
                await part.start()
        except BaseException:
            await self.__aexit__()
            raise
        for name, address in self.hosts.items():
            self.dns.add(name, address)
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(part.close() for part in reversed(self.parts.values())))
