"""The subscription manager's status pages. Unlike its list, they are safe to read during a route clean-up."""

from base64 import b64encode
from typing import TYPE_CHECKING, Any

from fastapi import FastAPI, HTTPException
from fastapi.responses import PlainTextResponse

from e2_sim.platform.submgr_records import RestSubscription, Subscription

if TYPE_CHECKING:
    from e2_sim.platform.submgr import SubscriptionManager


def add_status_pages(app: FastAPI, submgr: "SubscriptionManager") -> None:
    @app.get("/ric/v1/restsubscriptions")
    async def rest_subscriptions() -> dict[str, Any]:
        submgr.was_read.set()
        return {rest_id: _listed(rest) for rest_id, rest in submgr.requests.items()}

    @app.get("/ric/v1/get_e2node_rest_subscriptions/{meid}")
    async def requests_to(meid: str) -> dict[str, Any]:
        return {rest_id: _listed(rest) for rest_id, rest in submgr.requests.items() if rest.request.meid == meid}

    @app.get("/ric/v1/get_xapp_rest_restsubscriptions/{host}")
    async def requests_by(host: str) -> dict[str, Any]:
        requests = submgr.requests.items()
        return {rest_id: _listed(rest) for rest_id, rest in requests if rest.request.client_endpoint.host == host}

    @app.get("/ric/v1/metrics", response_class=PlainTextResponse)
    async def metrics() -> str:
        return "".join(f"# TYPE SUBMGR_{name} counter\nSUBMGR_{name} {n}\n" for name, n in submgr.counters.items())

    @app.get("/ric/v1/get_e2subscriptions/{rest_id}")
    async def e2_subscriptions(rest_id: str) -> list[dict[str, Any]] | None:
        rest, held = submgr.requests.get(rest_id), submgr.subscriptions
        if rest is None or rest.in_progress:
            raise HTTPException(404)
        return [_described(e2_id, held[e2_id]) for e2_id in rest.instance_ids if e2_id in held] or None


def _listed(rest: RestSubscription) -> dict[str, Any]:
    return {
        "Meid": rest.request.meid,
        "InstanceIds": rest.instance_ids or None,
        "SubReqOngoing": rest.in_progress,
        "SubDelReqOngoing": False,
    }


def _described(e2_id: int, subscription: Subscription) -> dict[str, Any]:
    """Go's JSON for the real structure: the fields of embedded ones are moved up, and bytes are base64."""
    addresses = (client.rpartition(":") for client in subscription.clients)
    return {
        "ReqId": {"Id": 1, "InstanceId": e2_id},
        "Meid": {"RanName": subscription.meid},
        "EpList": {"Endpoints": [{"Addr": host, "Port": int(port)} for host, _, port in addresses]},
        "SubReqMsg": {
            "FunctionId": subscription.function_id,
            "Data": _octets(subscription.trigger),
            "ActionSetups": [{"ActionId": number, "Data": _octets(action)} for number, action in subscription.actions],
        },
    }


def _octets(data: bytes) -> dict[str, Any]:
    return {"Length": len(data), "Data": b64encode(data).decode() or None}
