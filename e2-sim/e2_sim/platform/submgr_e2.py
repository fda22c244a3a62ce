"""The subscription manager's E2 side: it sets subscriptions up on the nodes, shares them and routes them."""

import itertools
from collections import Counter

from e2_sim.node.errors import NodeStopped, Refused
from e2_sim.platform.dns import ClusterDns
from e2_sim.platform.e2term import E2Termination
from e2_sim.platform.part import Part
from e2_sim.platform.rtmgr import RoutingManager
from e2_sim.platform.settings import PlatformSettings
from e2_sim.platform.submgr_records import Subscription
from e2_sim.platform.subscription_request import Detail, SubscriptionRequest

REQUESTOR_ID = 123
MAX_INSTANCE_ID = 65534
_ROUTE_CLEANUP_S, _ROUTE_UPDATE_S, _LATE_ANSWER_S = 5.0, 0.2, 2.0
_DELETION_CRITICALITY = "ignore"  # E2AP gives this procedure "reject".


class FailureError(Exception):
    def __init__(self, source: str, cause: str, timeout_type: str | None = None) -> None:
        self.fields = {"ErrorCause": cause, "ErrorSource": source} | (
            {"TimeoutType": timeout_type} if timeout_type else {}
        )


class E2Subscriptions(Part):
    """`SubscriptionManager` adds the REST side."""

    def __init__(
        self, settings: PlatformSettings, dns: ClusterDns, e2term: E2Termination, rtmgr: RoutingManager
    ) -> None:
        super().__init__(settings, dns)
        self._e2term, self._rtmgr = e2term, rtmgr
        self.subscriptions: dict[int, Subscription] = {}
        self.locked_subscriptions = 0
        self.counters: Counter[str] = Counter()
        self._ids_of_node: dict[str, set[int]] = {}
        self._instance_ids = itertools.cycle(range(1, MAX_INSTANCE_ID + 1))

    async def delete_required(self, meid: str) -> None:
        """A node asks for its subscriptions to be deleted. No xApp is told, and their requests stay listed."""
        self.counters["SubDelRequiredFromE2"] += 1
        for instance_id in list(self._ids_of_node.get(meid, ())):
            await self._keep_locked(_ROUTE_CLEANUP_S)
            self._delete_on_node(instance_id)

    async def delete_over_rmr(self, instance_id: int, client: str) -> None:
        """An xApp leaves a subscription by the older interface. Unlike REST, that has a route clean-up."""
        self.counters["SubDelReqFromXapp"] += 1
        await self._keep_locked(_ROUTE_CLEANUP_S)
        self._leave(instance_id, client)

    async def _establish(self, request: SubscriptionRequest, detail: Detail) -> tuple[int, str]:
        """Return the E2 id and a cause, which on full success is one space."""
        kinds = {action.action_type for action in detail.action_to_be_setup_list}
        if len(kinds) != 1:
            raise FailureError("SUBMGR", "a subscription needs actions, all of one type")
        actions = [
            (action.action_id, bytes(action.action_definition or ())) for action in detail.action_to_be_setup_list
        ]
        wanted = Subscription(request.meid, request.function_id, bytes(detail.event_triggers), actions, kinds.pop())
        client, routed = request.client_endpoint.rmr_address, request.directives.routing_needed
        of_node = self._ids_of_node.setdefault(request.meid, set())
        match = next((each for each in of_node if self.subscriptions[each] == wanted), None)
        if match and client in self.subscriptions[match].clients:
            return match, " "
        if routed and not self._rtmgr.running:
            raise FailureError("RTMGR", "the routing manager does not answer", "RTMGR-Timeout")
        if routed and not self._rtmgr.knows(client):
            raise FailureError("RTMGR", f"the routing manager knows no xApp at {client}")
        if match and wanted.kind == "report":
            if routed and not all(map(self._rtmgr.knows, self.subscriptions[match].clients)):
                raise FailureError("RTMGR", "the routing manager does not know one of the other subscribers")
            if routed:
                await self._keep_locked(_ROUTE_UPDATE_S)
            if match not in self.subscriptions:
                raise FailureError("E2Node", "E2 interface down")
            self._join(match, client, routed)
            return match, " "
        if len(self.subscriptions) >= MAX_INSTANCE_ID:
            raise FailureError("SUBMGR", "no subscription id is free")
        instance_id = next(each for each in self._instance_ids if each not in self.subscriptions)
        admitted = await self._ask_node(instance_id, wanted, request)
        self.subscriptions[instance_id] = wanted
        of_node.add(instance_id)
        self._join(instance_id, client, routed)
        left_out = [action_id for action_id, _ in actions if action_id not in admitted]
        return instance_id, f"RICSubscriptionResponse partially accepted: not admitted {left_out}" if left_out else " "

    async def _ask_node(self, instance_id: int, wanted: Subscription, request: SubscriptionRequest) -> list[int]:
        """Does not suspend on success, so that the route exists before the node's first indication.

        Each try goes to whichever connection the node has by then, and so does the deletion that follows the last.
        """
        timeout_s, tries = request.directives.timeout_s, 1 + request.directives.retries
        if await self._e2term.runs_within(timeout_s * tries):
            for _ in range(tries):
                if (admitted := await self._try_node(instance_id, wanted)) is not None:
                    return admitted
                await self.wait(timeout_s)
        self._send_deletion(wanted.meid, instance_id)
        raise FailureError("E2Node", "E2 subscription response timeout", "E2-Timeout")

    async def _try_node(self, instance_id: int, wanted: Subscription) -> list[int] | None:
        """Return the ids of the admitted actions, or None if there is no answer."""
        link = self._e2term.links.get(wanted.meid)
        if link is None:
            return None
        if wanted.kind != "report":
            raise FailureError("E2Node", "RICSubscriptionFailure: action not supported")
        try:
            admitted = link.node.subscribe(
                REQUESTOR_ID, instance_id, wanted.function_id, wanted.trigger, wanted.actions
            )
        except Refused as refusal:
            raise FailureError("E2Node", f"RICSubscriptionFailure: {refusal}") from None
        except NodeStopped:
            link.disconnect()
            return None
        if link.connected:
            return admitted
        await self.wait(_LATE_ANSWER_S)
        await self._keep_locked(_ROUTE_CLEANUP_S)
        raise FailureError("E2Node", "E2 interface down")

    async def _keep_locked(self, real_s: float) -> None:
        self.locked_subscriptions += 1
        try:
            await self.wait(real_s)
        finally:
            self.locked_subscriptions -= 1

    def _join(self, instance_id: int, client: str, routed: bool) -> None:
        subscription = self.subscriptions[instance_id]
        subscription.clients.append(client)
        if routed:
            subscription.routed = list(subscription.clients)
            self._rtmgr.route_subscription(instance_id, subscription.routed)

    def _leave(self, instance_id: int, client: str) -> None:
        subscription = self.subscriptions.get(instance_id)
        if subscription is None:
            return
        subscription.clients = [each for each in subscription.clients if each != client]
        if not subscription.clients:
            self._delete_on_node(instance_id)
        elif subscription.routed and all(map(self._rtmgr.knows, subscription.clients)):
            # The new route names all who are left, even one that asked for none. If it is refused, nobody is told.
            subscription.routed = list(subscription.clients)
            self._rtmgr.route_subscription(instance_id, subscription.routed)

    def _delete_on_node(self, instance_id: int) -> None:
        meid = self.subscriptions[instance_id].meid
        self._remove(instance_id)
        self._send_deletion(meid, instance_id)

    def _send_deletion(self, meid: str, instance_id: int) -> None:
        self.counters["SubDelReqToE2"] += 1
        if link := self._e2term.links.get(meid):
            try:
                link.node.unsubscribe(REQUESTOR_ID, instance_id, _DELETION_CRITICALITY)
            except NodeStopped:
                link.disconnect()

    def _remove(self, instance_id: int) -> None:
        self._ids_of_node[self.subscriptions.pop(instance_id).meid].discard(instance_id)
        self._rtmgr.route_subscription(instance_id, [])
