"""The subscription manager: turns xApps' REST requests into E2 subscriptions, and tells them the outcome."""

import asyncio
import itertools
import secrets
from collections import Counter
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any

from fastapi import FastAPI, HTTPException, Response
from fastapi.exceptions import RequestValidationError

from e2_sim.node.errors import NodeStopped, Refused
from e2_sim.platform.dns import ClusterDns
from e2_sim.platform.e2mgr import E2Manager
from e2_sim.platform.e2term import E2Termination
from e2_sim.platform.part import Part
from e2_sim.platform.rtmgr import RoutingManager
from e2_sim.platform.settings import PlatformSettings
from e2_sim.platform.submgr_records import RestSubscription, Subscription
from e2_sim.platform.submgr_status import add_status_pages
from e2_sim.platform.subscription_request import Detail, SubscriptionRequest
from jamwatch.service.http import serve_http

REQUESTOR_ID = 123
MAX_INSTANCE_ID = 65534
_ROUTE_CLEANUP_S, _ROUTE_UPDATE_S, _LATE_ANSWER_S = 5.0, 0.2, 2.0
_NOTIFY_TRIES, _NOTIFY_INTERVAL_S = 10, 5.0
_CHECK_WAIT_S = 6.0
_DELETION_CRITICALITY = "ignore"  # E2AP gives this procedure "reject".
_SCHEMA_FAULTS = {"missing", "literal_error", "greater_than_equal", "less_than_equal"}


class _FailureError(Exception):
    def __init__(self, source: str, cause: str, timeout_type: str | None = None) -> None:
        self.fields = {"ErrorCause": cause, "ErrorSource": source} | (
            {"TimeoutType": timeout_type} if timeout_type else {}
        )


class SubscriptionManager(Part):
    """Subscriptions live in Redis and outlive a restart; the memory of which body led to which REST id does not."""

    name = "submgr"
    rmr_service = "service-ricplt-submgr-rmr.ricplt:4560"

    def __init__(
        self,
        settings: PlatformSettings,
        dns: ClusterDns,
        e2mgr: E2Manager,
        e2term: E2Termination,
        rtmgr: RoutingManager,
    ) -> None:
        super().__init__(settings, dns)
        self.subscriptions: dict[int, Subscription] = {}
        self._e2mgr, self._e2term, self._rtmgr = e2mgr, e2term, rtmgr
        self._unsettled: set[asyncio.Task[None]] = set()
        self.was_read = asyncio.Event()
        self.locked_subscriptions = 0
        self.counters: Counter[str] = Counter()
        self.deadlocked = False
        self.status_port = settings.submgr_status_port
        self.requests: dict[str, RestSubscription] = {}
        self._rest_id_of_body: dict[str, str] = {}
        self._ids_of_node: dict[str, set[int]] = {}
        self._instance_ids = itertools.cycle(range(1, MAX_INSTANCE_ID + 1))
        e2mgr.status_listeners.append(self._node_changed)

    def forget(self, meid: str) -> None:
        """Delete a node's subscriptions and tell no xApp, as after its disconnection or reset."""
        if link := self._e2term.links.get(meid):
            link.node.reset()
        for instance_id in list(self._ids_of_node.get(meid, ())):
            self._remove(instance_id)
        for rest_id, rest in list(self.requests.items()):
            if rest.request.meid == meid and not rest.in_progress:
                self._drop_rest(rest_id)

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

    async def settled(self) -> None:
        """Wait until no request is being processed and no notification is pending."""
        while self._unsettled:
            await asyncio.wait(self._unsettled)

    async def checked(self) -> None:
        """Wait a while for a client to confirm its subscriptions, which ours does before deciding."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_CHECK_WAIT_S):
                # The first look may have begun before the client heard of its subscription.
                for _ in range(2):
                    self.was_read.clear()
                    await self.was_read.wait()

    async def listen_further(self, servers: AsyncExitStack) -> None:
        if self.status_port is not None:
            add_status_pages(app := FastAPI(openapi_url=None), self)
            self.status_port = await servers.enter_async_context(serve_http(app, self.settings.host, self.status_port))

    def add_routes(self, app: FastAPI) -> None:
        if self.status_port is None:
            add_status_pages(app, self)

        @app.post("/ric/v1/subscriptions", status_code=201)
        async def subscribe(request: SubscriptionRequest) -> dict[str, Any]:
            return {"SubscriptionId": self._accept(request), "SubscriptionInstances": None}

        @app.delete("/ric/v1/subscriptions/{rest_id}")
        async def unsubscribe(rest_id: str) -> Response:
            if rest := self.requests.get(rest_id):
                if rest.in_progress:
                    raise HTTPException(400, "the request is still in progress")
                self._drop_rest(rest_id)
                for instance_id in rest.instance_ids:
                    self._leave(instance_id, rest.request.client_endpoint.rmr_address)
            return Response(status_code=204)

        @app.get("/ric/v1/subscriptions")
        async def list_subscriptions() -> list[dict[str, Any]]:
            self._lock_every_subscription()
            return [
                {
                    "SubscriptionId": e2_id,
                    "Meid": each.meid,
                    "ClientEndpoint": each.clients,
                    "SubscriptionInstances": None,
                }
                for e2_id, each in self.subscriptions.items()
            ]

    def status_for(self, error: RequestValidationError) -> int:
        """A body that cannot be parsed gets 400, and one that breaks the schema 422."""
        return 422 if all(fault["type"] in _SCHEMA_FAULTS for fault in error.errors()) else 400

    def on_stop(self) -> None:
        self.deadlocked = False
        self.counters.clear()
        self._rest_id_of_body.clear()
        for rest in self.requests.values():
            rest.in_progress = False

    def _work_on(self, work: Coroutine[Any, Any, None]) -> None:
        if task := self.spawn(work):
            self._unsettled.add(task)
            task.add_done_callback(self._unsettled.discard)

    def _node_changed(self, meid: str) -> None:
        if not self._e2mgr.is_connected(meid):
            self.forget(meid)

    def _lock_every_subscription(self) -> None:
        """The real one does so for its list, and to match a new request. While one is locked, that hangs it."""
        self.deadlocked |= self.locked_subscriptions > 0
        if self.deadlocked:
            raise HTTPException(500, "the real one hangs until restarted: it was asked while it changed a route")

    def _accept(self, request: SubscriptionRequest) -> str:
        self.counters["RestSubReqFromXapp"] += 1
        client = request.client_endpoint
        if not self._e2mgr.is_connected(request.meid):
            raise HTTPException(503, "the E2 node is unknown or not connected")
        if client.http_port is None or client.rmr_port is None:
            raise HTTPException(500, "the real handler fails on a missing HTTPPort or RMRPort")
        if not client.host or not 1 <= request.directives.timeout_s <= 10:
            raise HTTPException(400, "Host is empty, or E2TimeoutTimerValue is not from 1 to 10")
        if request.subscription_id and request.subscription_id not in self.requests:
            raise HTTPException(404, "unknown SubscriptionId")
        self._lock_every_subscription()
        rest_id = request.subscription_id or self._rest_id_of_body.setdefault(
            request.model_dump_json(), secrets.token_hex(14)[:27]
        )
        rest = self.requests.setdefault(rest_id, RestSubscription(request))
        if not rest.in_progress:
            rest.in_progress = True
            self._work_on(self._process(rest_id, rest, request))  # Under way before the 201 is written.
        return rest_id

    async def _process(self, rest_id: str, rest: RestSubscription, request: SubscriptionRequest) -> None:
        for detail in request.subscription_details:
            try:
                instance_id, cause = await self._establish(request, detail)
                if instance_id not in rest.instance_ids:
                    rest.instance_ids.append(instance_id)
                outcome = {"E2EventInstanceId": instance_id, "ErrorCause": cause, "ErrorSource": "E2Node"}
            except _FailureError as failure:
                outcome = {"E2EventInstanceId": 0, **failure.fields}
            instance = {"XappEventInstanceId": detail.xapp_event_instance_id, **outcome}
            self._work_on(self._notify(request, {"SubscriptionId": rest_id, "SubscriptionInstances": [instance]}))
        rest.in_progress = False
        if not self._e2mgr.is_connected(request.meid):
            self._drop_rest(rest_id)

    async def _establish(self, request: SubscriptionRequest, detail: Detail) -> tuple[int, str]:
        """Return the E2 id and a cause, which on full success is one space."""
        kinds = {action.action_type for action in detail.action_to_be_setup_list}
        if len(kinds) != 1:
            raise _FailureError("SUBMGR", "a subscription needs actions, all of one type")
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
            raise _FailureError("RTMGR", "the routing manager does not answer", "RTMGR-Timeout")
        if routed and not self._rtmgr.knows(client):
            raise _FailureError("RTMGR", f"the routing manager knows no xApp at {client}")
        if match and wanted.kind == "report":
            if routed and not all(map(self._rtmgr.knows, self.subscriptions[match].clients)):
                raise _FailureError("RTMGR", "the routing manager does not know one of the other subscribers")
            if routed:
                await self._keep_locked(_ROUTE_UPDATE_S)
            if match not in self.subscriptions:
                raise _FailureError("E2Node", "E2 interface down")
            self._join(match, client, routed)
            return match, " "
        if len(self.subscriptions) >= MAX_INSTANCE_ID:
            raise _FailureError("SUBMGR", "no subscription id is free")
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
        raise _FailureError("E2Node", "E2 subscription response timeout", "E2-Timeout")

    async def _try_node(self, instance_id: int, wanted: Subscription) -> list[int] | None:
        """Return the ids of the admitted actions, or None if there is no answer."""
        link = self._e2term.links.get(wanted.meid)
        if link is None:
            return None
        if wanted.kind != "report":
            raise _FailureError("E2Node", "RICSubscriptionFailure: action not supported")
        try:
            admitted = link.node.subscribe(
                REQUESTOR_ID, instance_id, wanted.function_id, wanted.trigger, wanted.actions
            )
        except Refused as refusal:
            raise _FailureError("E2Node", f"RICSubscriptionFailure: {refusal}") from None
        except NodeStopped:
            link.disconnect()
            return None
        if link.connected:
            return admitted
        await self.wait(_LATE_ANSWER_S)
        await self._keep_locked(_ROUTE_CLEANUP_S)
        raise _FailureError("E2Node", "E2 interface down")

    async def _keep_locked(self, real_s: float) -> None:
        self.locked_subscriptions += 1
        try:
            await self.wait(real_s)
        finally:
            self.locked_subscriptions -= 1

    async def _notify(self, request: SubscriptionRequest, notification: dict[str, Any]) -> None:
        client = request.client_endpoint
        url = f"http://{client.host}:{client.http_port}/ric/v1/subscriptions/response"
        for _ in range(_NOTIFY_TRIES):
            response = await self.request("POST", url, notification)
            if response and response.status_code == 200:
                return
            await self.wait(_NOTIFY_INTERVAL_S)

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

    def _drop_rest(self, rest_id: str) -> None:
        body = self.requests.pop(rest_id).request.model_dump_json()
        if self._rest_id_of_body.get(body) == rest_id:
            del self._rest_id_of_body[body]
