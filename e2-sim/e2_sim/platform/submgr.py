"""The subscription manager: turns xApps' REST requests into E2 subscriptions, and tells them the outcome."""

import asyncio
import itertools
import secrets
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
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
from e2_sim.platform.subscription_request import Detail, SubscriptionRequest

REQUESTOR_ID = 123
MAX_INSTANCE_ID = 65534
_ROUTE_CLEANUP_S = 5.0
_NOTIFY_TRIES, _NOTIFY_INTERVAL_S = 10, 5.0
_CHECK_WAIT_S = 6.0
_SCHEMA_FAULTS = {"missing", "literal_error", "greater_than_equal", "less_than_equal"}


@dataclass
class Subscription:
    """One E2 subscription. Matching report requests share it; `clients` are RMR addresses."""

    meid: str
    function_id: int
    trigger: bytes
    actions: list[tuple[int, bytes]]
    kind: str
    clients: list[str] = field(default_factory=list, compare=False)
    routed: list[str] = field(default_factory=list, compare=False)


@dataclass
class _RestSubscription:
    request: SubscriptionRequest
    instance_ids: set[int] = field(default_factory=set)
    in_progress: bool = False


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
        self._listed = asyncio.Event()
        self._cleanups = 0
        self.deadlocked = False
        self._rest: dict[str, _RestSubscription] = {}
        self._rest_id_of_body: dict[str, str] = {}
        self._ids_of_node: dict[str, set[int]] = {}
        self._instance_ids = itertools.cycle(range(1, MAX_INSTANCE_ID + 1))
        e2mgr.status_listeners.append(self._node_changed)

    def forget(self, meid: str) -> None:
        """Delete a node's subscriptions and tell no xApp, as after its disconnection, reset or request."""
        for instance_id in list(self._ids_of_node.get(meid, ())):
            self._remove(instance_id)
        for rest_id in [rest_id for rest_id, rest in self._rest.items() if rest.request.meid == meid]:
            self._drop_rest(rest_id)

    async def settled(self) -> None:
        """Wait until no request is being processed and no notification is pending."""
        while self._unsettled:
            await asyncio.wait(self._unsettled)

    async def checked(self) -> None:
        """Wait a while for a client to confirm its subscriptions against the list, which ours does before deciding."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_CHECK_WAIT_S):
                # The first look may have begun before the client heard of its subscription.
                for _ in range(2):
                    self._listed.clear()
                    await self._listed.wait()

    def add_routes(self, app: FastAPI) -> None:
        @app.post("/ric/v1/subscriptions", status_code=201)
        async def subscribe(request: SubscriptionRequest) -> dict[str, Any]:
            return {"SubscriptionId": self._accept(request), "SubscriptionInstances": None}

        @app.delete("/ric/v1/subscriptions/{rest_id}")
        async def unsubscribe(rest_id: str) -> Response:
            if rest := self._rest.get(rest_id):
                if rest.in_progress:
                    raise HTTPException(400, "the request is still in progress")
                self._drop_rest(rest_id)
                for instance_id in rest.instance_ids:
                    self._leave(instance_id, rest.request.client_endpoint.rmr_address)
            return Response(status_code=204)

        @app.get("/ric/v1/subscriptions")
        async def list_subscriptions() -> list[dict[str, Any]]:
            self._listed.set()
            self.deadlocked |= self._cleanups > 0
            if self.deadlocked:
                raise HTTPException(500, "the real one hangs until restarted: its list was read during a route cleanup")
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
        self._rest_id_of_body.clear()
        for rest in self._rest.values():
            rest.in_progress = False

    def _work_on(self, work: Coroutine[Any, Any, None]) -> None:
        if task := self.spawn(work):
            self._unsettled.add(task)
            task.add_done_callback(self._unsettled.discard)

    def _node_changed(self, meid: str) -> None:
        if not self._e2mgr.is_connected(meid):
            self.forget(meid)

    def _accept(self, request: SubscriptionRequest) -> str:
        client = request.client_endpoint
        if not self._e2mgr.is_connected(request.meid):
            raise HTTPException(503, "the E2 node is unknown or not connected")
        if client.http_port is None or client.rmr_port is None:
            raise HTTPException(500, "the real handler fails on a missing HTTPPort or RMRPort")
        if not client.host or not 1 <= request.directives.timeout_s <= 10:
            raise HTTPException(400, "Host is empty, or E2TimeoutTimerValue is not from 1 to 10")
        if request.subscription_id and request.subscription_id not in self._rest:
            raise HTTPException(404, "unknown SubscriptionId")
        rest_id = request.subscription_id or self._rest_id_of_body.setdefault(
            request.model_dump_json(), secrets.token_hex(14)[:27]
        )
        rest = self._rest.setdefault(rest_id, _RestSubscription(request))
        if not rest.in_progress:
            rest.in_progress = True
            self._work_on(self._process(rest_id, rest, request))  # Under way before the 201 is written.
        return rest_id

    async def _process(self, rest_id: str, rest: _RestSubscription, request: SubscriptionRequest) -> None:
        for detail in request.subscription_details:
            try:
                instance_id, cause = await self._establish(request, detail)
                rest.instance_ids.add(instance_id)
                outcome = {"E2EventInstanceId": instance_id, "ErrorCause": cause, "ErrorSource": "E2Node"}
            except _FailureError as failure:
                outcome = {"E2EventInstanceId": 0, **failure.fields}
            instance = {"XappEventInstanceId": detail.xapp_event_instance_id, **outcome}
            self._work_on(self._notify(request, {"SubscriptionId": rest_id, "SubscriptionInstances": [instance]}))
        rest.in_progress = False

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
        """Does not suspend on success, so that the route exists before the node's first indication."""
        if link := self._e2term.links.get(wanted.meid):
            if wanted.kind != "report":
                raise _FailureError("E2Node", "RICSubscriptionFailure: action not supported")
            try:
                admitted = link.node.subscribe(
                    REQUESTOR_ID, instance_id, wanted.function_id, wanted.trigger, wanted.actions
                )
                if link.connected:
                    return admitted
                await self._clean_up_after_late_answer(request)
                raise _FailureError("E2Node", "E2 interface down")
            except Refused as refusal:
                raise _FailureError("E2Node", f"RICSubscriptionFailure: {refusal}") from None
            except NodeStopped:
                link.disconnect()
        await self.wait(request.directives.timeout_s * (1 + request.directives.retries))
        raise _FailureError("E2Node", "E2 subscription response timeout", "E2-Timeout")

    async def _clean_up_after_late_answer(self, request: SubscriptionRequest) -> None:
        await self.wait(request.directives.timeout_s)
        self._cleanups += 1
        try:
            await self.wait(_ROUTE_CLEANUP_S)
        finally:
            self._cleanups -= 1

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
            subscription.routed.append(client)
            self._rtmgr.route_subscription(instance_id, subscription.routed)

    def _leave(self, instance_id: int, client: str) -> None:
        subscription = self.subscriptions.get(instance_id)
        if subscription is None:
            return
        subscription.clients = [each for each in subscription.clients if each != client]
        subscription.routed = [each for each in subscription.routed if each != client]
        if subscription.clients:
            self._rtmgr.route_subscription(instance_id, subscription.routed)
        else:
            self._remove(instance_id)

    def _remove(self, instance_id: int) -> None:
        meid = self.subscriptions.pop(instance_id).meid
        self._ids_of_node[meid].discard(instance_id)
        if link := self._e2term.links.get(meid):
            link.node.unsubscribe(REQUESTOR_ID, instance_id)
        self._rtmgr.route_subscription(instance_id, [])

    def _drop_rest(self, rest_id: str) -> None:
        body = self._rest.pop(rest_id).request.model_dump_json()
        if self._rest_id_of_body.get(body) == rest_id:
            del self._rest_id_of_body[body]
