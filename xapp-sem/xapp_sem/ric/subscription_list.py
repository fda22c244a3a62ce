"""What the subscription manager holds, read from its status pages.

Its list, `GET /ric/v1/subscriptions`, is never read. That locks every subscription while it holds the registry's
lock, and a route clean-up takes the two in the other order, so the manager hangs for every xApp. These pages take
the registry's lock only.
"""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote

from pydantic import Base64Bytes, Field, TypeAdapter
from typing_extensions import TypedDict

from xapp_sem.ric.peer import Peer, PeerError
from xapp_sem.ric.subscription_manager import MAX_E2_ID, PascalCased

_REQUESTS_PATH = "/ric/v1/restsubscriptions"
_COUNTER = re.compile(rb"^SUBMGR_(\w+) (\d{1,20}(?:\.\d+)?(?:e\+\d\d)?)$", re.MULTILINE)


class ListedRequest(TypedDict):
    """One xApp's REST subscription. `InstanceIds` are E2 ids, oldest first, and may name some that are gone."""

    Meid: str
    InstanceIds: list[Annotated[int, Field(ge=0, le=MAX_E2_ID)]] | None
    SubReqOngoing: bool
    SubDelReqOngoing: bool


@dataclass(frozen=True)
class E2Subscription:
    """One subscription on a node, as reached through one REST id. `endpoints` are its subscribers' RMR addresses."""

    rest_id: str
    e2_id: int
    endpoints: tuple[str, ...]
    function_id: int
    trigger: bytes
    actions: tuple[bytes, ...]


class _Octets(PascalCased):
    data: Base64Bytes | None = None


class _Action(PascalCased):
    data: _Octets


class _Message(PascalCased):
    function_id: int
    data: _Octets
    action_setups: list[_Action] | None = None


class _Endpoint(PascalCased):
    addr: str
    port: int


class _Endpoints(PascalCased):
    endpoints: list[_Endpoint] | None = None


class _RequestId(PascalCased):
    instance_id: int


class _Detail(PascalCased):
    req_id: _RequestId
    ep_list: _Endpoints
    sub_req_msg: _Message


_REQUESTS = TypeAdapter(dict[str, ListedRequest])
_DETAILS: TypeAdapter[list[_Detail] | None] = TypeAdapter(list[_Detail] | None)


class SubscriptionList:
    """OSC's manager serves the pages on `status_port`. The stand-in, or a proxy, may serve them at its REST address."""

    def __init__(self, submgr: Peer, status_port: int) -> None:
        self._pages, self._on_status_port = submgr, submgr.on_port(status_port)

    async def requests(self) -> dict[str, ListedRequest]:
        """Every xApp's, by REST id."""
        try:
            return await self._pages.read(_REQUESTS_PATH, _REQUESTS)
        except PeerError as error:
            if error.status != 404 or self._pages is self._on_status_port:
                raise
        requests = await self._on_status_port.read(_REQUESTS_PATH, _REQUESTS)
        self._pages = self._on_status_port
        return requests

    async def requests_to(self, node: str) -> dict[str, ListedRequest]:
        return await self._pages.read(f"/ric/v1/get_e2node_rest_subscriptions/{quote(node, safe='')}", _REQUESTS)

    async def requests_by(self, callback_host: str) -> dict[str, ListedRequest]:
        path = f"/ric/v1/get_xapp_rest_restsubscriptions/{quote(callback_host, safe='')}"
        return await self._pages.read(path, _REQUESTS)

    async def counters(self) -> Counter[str]:
        """The messages that it has handled since it started, by the name of their kind."""
        page = await self._pages.call("GET", "/ric/v1/metrics")
        return Counter({name.decode(): int(float(count)) for name, count in _COUNTER.findall(page)})

    async def subscribers(self, rest_id: str, e2_id: int | None) -> tuple[str, ...]:
        """The RMR addresses that one of a request's subscriptions leads to, or none if it has gone."""
        return next((each.endpoints for each in await self.e2_subscriptions(rest_id) if each.e2_id == e2_id), ())

    async def e2_subscriptions(self, rest_id: str) -> list[E2Subscription]:
        """Raises PeerError with status 404 if the request is unknown, or still being processed."""
        details = await self._pages.read(f"/ric/v1/get_e2subscriptions/{quote(rest_id, safe='')}", _DETAILS)
        return [
            E2Subscription(
                rest_id=rest_id,
                e2_id=each.req_id.instance_id,
                endpoints=tuple(f"{endpoint.addr}:{endpoint.port}" for endpoint in each.ep_list.endpoints or ()),
                function_id=each.sub_req_msg.function_id,
                trigger=each.sub_req_msg.data.data or b"",
                actions=tuple(action.data.data or b"" for action in each.sub_req_msg.action_setups or ()),
            )
            for each in details or ()
        ]
