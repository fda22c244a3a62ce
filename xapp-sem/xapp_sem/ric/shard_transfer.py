"""Moves a node's subscription from another shard to this one, and sends the node nothing.

The obvious way, to join the subscription as any xApp would, hangs the subscription manager if another request comes
while it asks for the new route. It also fails once the other shard has stopped, since the routing manager must know
every subscriber. So we join with no route, and then take the other shard off. The manager answers that by routing the
subscription to those who are left.
"""

import asyncio
import time
from collections.abc import Callable

from xapp_sem.ric import subscription_manager
from xapp_sem.ric.cleanups import Cleanups, HeldBackError
from xapp_sem.ric.peer import Peer, PeerError
from xapp_sem.ric.request import Request
from xapp_sem.ric.subscription_list import E2Subscription, SubscriptionList
from xapp_sem.ric.takeover import is_a_shard
from xapp_sem.settings import XappSettings
from xapp_sem.state.records import Subscription

# Even with no route, two joins that reach the manager together can hang it. So shards take turns by the wall clock.
_SLOT_S, _USABLE_SHARE, _MOST_SLOTS = 0.4, 0.75, 8
_POLL_S = 0.01
# The routing manager stalls for 10 s on each xApp that it cannot reach.
_LONGEST_STEP_S = 30.0


class ShardTransfer:
    """`is_routable` says whether the routing manager knows us. If not, it would silently refuse the route."""

    def __init__(
        self,
        settings: XappSettings,
        submgr: Peer,
        pages: SubscriptionList,
        cleanups: Cleanups,
        is_routable: Callable[[], bool],
    ) -> None:
        self._settings, self._submgr, self._pages, self._cleanups = settings, submgr, pages, cleanups
        self._is_routable = is_routable
        self._one_at_a_time = asyncio.Lock()

    async def predecessors(self, node: str, held: E2Subscription, saved_id: str | None) -> list[str]:
        """The REST ids by which other shards, or an earlier run at another address, hold this subscription."""
        settings = self._settings
        is_saved = held.rest_id == saved_id and settings.rmr_address not in held.endpoints
        found = [held.rest_id] if is_saved else []
        for address in held.endpoints:
            host = address.rpartition(":")[0]
            if host != settings.rmr_host and is_a_shard(address, settings):
                requests = await self._pages.requests_by(host.replace("-rmr.ricxapp", "-http.ricxapp"))
                found += [
                    rest_id
                    for rest_id, each in requests.items()
                    if each["Meid"] == node and held.e2_id in (each["InstanceIds"] or ()) and rest_id not in found
                ]
        return found

    async def take(self, node: str, request: Request, held: E2Subscription, predecessors: list[str]) -> Subscription:
        if not self._is_routable():
            raise HeldBackError("another shard has its subscription, and the routing manager has not reached this one")
        async with self._one_at_a_time:
            while True:
                await asyncio.sleep(self._wait_for_slot_s())
                async with self._cleanups.turn_to_post():
                    # If the subscription had gone, the request would make a new one that can never have a route.
                    if not await self._pages.subscribers(held.rest_id, held.e2_id):
                        raise PeerError("the subscription went while it was being taken over")
                    if not self._wait_for_slot_s():
                        return await self._replace(node, request, held.e2_id, predecessors)

    async def _replace(self, node: str, request: Request, e2_id: int, predecessors: list[str]) -> Subscription:
        posted = await subscription_manager.subscribe(self._submgr, self._settings, node, request, is_routed=False)
        await self.settled(node, posted.rest_id)
        for rest_id in predecessors:
            subscribers = await self._pages.subscribers(posted.rest_id, e2_id)
            if self._settings.rmr_address not in subscribers:
                raise PeerError("the subscription manager did not add this xApp to the subscription")
            # Taking off the last subscriber would send the node a deletion.
            if rest_id != posted.rest_id and len(subscribers) > 1:
                await subscription_manager.unsubscribe(self._submgr, rest_id)
                await self.settled(node, rest_id)
        return posted

    async def settled(self, node: str, rest_id: str) -> None:
        """Wait until the manager has finished with a request, or with its deletion."""
        deadline_s = time.monotonic() + _LONGEST_STEP_S
        while time.monotonic() < deadline_s:
            await asyncio.sleep(_POLL_S)
            listed = (await self._pages.requests_to(node)).get(rest_id)
            if not (listed and (listed["SubReqOngoing"] or listed["SubDelReqOngoing"])):
                return
        raise PeerError(f"the subscription manager did not finish a request in {_LONGEST_STEP_S:g} s")

    def _wait_for_slot_s(self) -> float:
        slots = min(self._settings.shard_count, _MOST_SLOTS)
        cycle_s = slots * _SLOT_S
        since_s = (time.time() - self._settings.shard_index % slots * _SLOT_S) % cycle_s
        return 0.0 if slots == 1 or since_s < _USABLE_SHARE * _SLOT_S else cycle_s - since_s
