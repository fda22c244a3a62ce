"""The subscription manager's status pages. Unlike its list, they are safe to read during a route clean-up."""

from base64 import b64encode
from typing import TYPE_CHECKING, Any

from fastapi import FastAPI, HTTPException

from e2_sim.platform.submgr_records import Subscription

if TYPE_CHECKING:
    from e2_sim.platform.submgr import SubscriptionManager


def add_status_pages(app: FastAPI, submgr: "SubscriptionManager") -> None:
    @app.get("/ric/v1/restsubscriptions")
    async def rest_subscriptions() -> dict[str, Any]:
        submgr.was_read.set()
        return {
            rest_id: {
                "Meid": rest.request.meid,
                "InstanceIds": rest.instance_ids or None,
                "SubReqOngoing": rest.in_progress,
                "SubDelReqOngoing": False,
            }
            for rest_id, rest in submgr.requests.items()
        }

    @app.get("/ric/v1/get_e2subscriptions/{rest_id}")
    async def e2_subscriptions(rest_id: str) -> list[dict[str, Any]] | None:
        rest, held = submgr.requests.get(rest_id), submgr.subscriptions
        if rest is None or rest.in_progress:
            raise HTTPException(404)
        return [_described(e2_id, held[e2_id]) for e2_id in rest.instance_ids if e2_id in held] or None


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
