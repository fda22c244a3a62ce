"""The subscription manager: turns xApps' REST requests into E2 subscriptions, and tells them the outcome."""

import asyncio
import secrets
from collections.abc import Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any

from fastapi import FastAPI, HTTPException, Response
from fastapi.exceptions import RequestValidationError

from e2_sim.platform.dns import ClusterDns
from e2_sim.platform.e2mgr import E2Manager
from e2_sim.platform.e2term import E2Termination
from e2_sim.platform.rtmgr import RoutingManager
from e2_sim.platform.settings import PlatformSettings
from e2_sim.platform.submgr_e2 import E2Subscriptions, FailureError
from e2_sim.platform.submgr_records import RestSubscription
from e2_sim.platform.submgr_status import add_status_pages
from e2_sim.platform.subscription_request import SubscriptionRequest
from jamwatch.service.http import serve_http

_NOTIFY_TRIES, _NOTIFY_INTERVAL_S = 10, 5.0
_CHECK_WAIT_S = 6.0
_SCHEMA_FAULTS = {"missing", "literal_error", "greater_than_equal", "less_than_equal"}


class SubscriptionManager(E2Subscriptions):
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
        super().__init__(settings, dns, e2term, rtmgr)
        self._e2mgr = e2mgr
        self._unsettled: set[asyncio.Task[None]] = set()
        self.was_read = asyncio.Event()
        self.deadlocked = False
        self.status_port = settings.submgr_status_port
        self.requests: dict[str, RestSubscription] = {}
        self._rest_id_of_body: dict[str, str] = {}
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
            except FailureError as failure:
                outcome = {"E2EventInstanceId": 0, **failure.fields}
            instance = {"XappEventInstanceId": detail.xapp_event_instance_id, **outcome}
            self._work_on(self._notify(request, {"SubscriptionId": rest_id, "SubscriptionInstances": [instance]}))
        rest.in_progress = False
        if not self._e2mgr.is_connected(request.meid):
            self._drop_rest(rest_id)

    async def _notify(self, request: SubscriptionRequest, notification: dict[str, Any]) -> None:
        client = request.client_endpoint
        url = f"http://{client.host}:{client.http_port}/ric/v1/subscriptions/response"
        for _ in range(_NOTIFY_TRIES):
            response = await self.request("POST", url, notification)
            if response and response.status_code == 200:
                return
            await self.wait(_NOTIFY_INTERVAL_S)

    def _drop_rest(self, rest_id: str) -> None:
        body = self.requests.pop(rest_id).request.model_dump_json()
        if self._rest_id_of_body.get(body) == rest_id:
            del self._rest_id_of_body[body]
