"""The xApp's dealings with the platform's REST parts, from registering to leaving."""

import time
from collections.abc import Coroutine
from typing import Any

import httpx

from jamwatch.oran.rmr import RmrEndpoint, Transport
from xapp_sem.problems import Problems
from xapp_sem.ric.indications import IndicationReader
from xapp_sem.ric.mediator import MediatorLink
from xapp_sem.ric.peer import Peer
from xapp_sem.ric.registration import Registration
from xapp_sem.ric.subscriptions import Subscriptions
from xapp_sem.settings import XappSettings
from xapp_sem.state.saved import SavedState

# The routing manager tries to reach a new xApp at once, and again after 10 s.
_ROUTES_COME_WITHIN_S = 15.0


class Attachment:
    """`settings` must hold the real ports. `parts` has the peers that this profile and shard speak to."""

    def __init__(
        self,
        settings: XappSettings,
        client: httpx.AsyncClient,
        rmr: Transport,
        indications: IndicationReader,
        state: SavedState,
        a1: MediatorLink,
        problems: Problems,
    ) -> None:
        self._registers = settings.profile == "osc"
        self._receives_policies = self._registers and settings.shard_index == 0
        self._a1, self._rmr, self._started_s = a1, rmr, time.monotonic()
        appmgr = Peer("appmgr", settings.appmgr_url, client, problems)
        e2mgr = Peer("e2mgr", settings.e2mgr_url, client, problems)
        submgr = Peer("submgr", settings.submgr_url, client, problems)
        self.parts = {peer.name: peer for peer in (e2mgr, submgr, *[appmgr] * self._registers)}
        if self._receives_policies and settings.a1_url:
            self.parts["a1"] = Peer("a1", settings.a1_url, client, problems)
        self.subscriptions = Subscriptions(settings, e2mgr, submgr, self._is_routable, indications, state, problems)
        self.registration = Registration(settings, appmgr, self.subscriptions.retry_now)

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        jobs = [self._subscribe(), self._a1.obey(), self.subscriptions.terminations.watch()]
        if self._registers:
            jobs.append(self.registration.keep())
        if self._receives_policies:
            jobs.append(self._a1.catch_up(self.parts.get("a1")))
        return jobs

    async def leave(self) -> None:
        """Call it once the jobs have stopped. The subscriptions stay on their nodes, for the next run to take over."""
        await self.subscriptions.stop()
        if self.registration.registered:
            await self.registration.withdraw()

    def _is_routable(self) -> bool:
        """Whether the routing manager knows this xApp. A route table shows that it does, but OSC's library hides it."""
        if not self._registers:
            return True
        if isinstance(self._rmr, RmrEndpoint):
            return self._rmr.routes.has_full_table
        return self.registration.registered and time.monotonic() - self._started_s > _ROUTES_COME_WITHIN_S

    async def _subscribe(self) -> None:
        # Only a registered xApp can subscribe. While the manager is down, an earlier run's registration will do.
        if self._registers:
            await self.registration.tried.wait()
        await self.subscriptions.keep()
