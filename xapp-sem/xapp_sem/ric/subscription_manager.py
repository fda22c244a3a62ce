"""The subscription manager's REST contract."""

import hashlib
import json
from collections import defaultdict
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_pascal
from typing_extensions import TypedDict

from xapp_sem.ric.peer import Peer
from xapp_sem.ric.request import Request
from xapp_sem.settings import XappSettings
from xapp_sem.state.records import REST_ID, Subscription

MAX_E2_ID = 65_535
NOTIFICATION_PATH = "/ric/v1/subscriptions/response"
_PATH = "/ric/v1/subscriptions"
_MAX_OUTCOMES = 16


class _PascalCased(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal)


class Outcome(_PascalCased):
    """Only an id above 0 means success: a success has an `ErrorSource` too, and a space as its cause."""

    e2_id: int = Field(0, le=MAX_E2_ID, alias="E2EventInstanceId")
    error_cause: str | None = None
    error_source: str | None = None


class Notification(_PascalCased):
    subscription_id: str = Field(max_length=256)
    subscription_instances: Annotated[list[Outcome], Field(max_length=_MAX_OUTCOMES)] | None = None


class _Accepted(_PascalCased):
    subscription_id: str = Field(pattern=REST_ID)


class _Listed(TypedDict, total=False):
    SubscriptionId: Annotated[int, Field(ge=0, le=MAX_E2_ID)]
    Meid: str
    ClientEndpoint: list[str] | None


_ACCEPTED = TypeAdapter(_Accepted)
_LIST: TypeAdapter[list[_Listed] | None] = TypeAdapter(list[_Listed] | None)


async def subscribe(
    submgr: Peer, settings: XappSettings, node: str, request: Request, earlier: Subscription | None
) -> Subscription:
    """The same body finds the earlier subscription. Another would stand beside it, so that one is deleted first."""
    action = {"ActionID": 1, "ActionType": "report", "ActionDefinition": list(request.action)}
    detail = {"XappEventInstanceId": 1, "EventTriggers": list(request.trigger), "ActionToBeSetupList": [action]}
    body = {
        "ClientEndpoint": {
            "Host": settings.callback_host,
            "HTTPPort": settings.http_port,
            "RMRPort": settings.rmr_port,
        },
        "Meid": node,
        "RANFunctionID": request.function_id,
        "SubscriptionDetails": [detail],
    }
    digest = hashlib.sha256(json.dumps(body).encode()).hexdigest()
    if earlier and earlier.request_sha256 != digest:
        await unsubscribe(submgr, earlier.rest_id)
    accepted = await submgr.read(_PATH, _ACCEPTED, post=body)
    return Subscription(cell=node, rest_id=accepted.subscription_id, request_sha256=digest)


async def unsubscribe(submgr: Peer, rest_id: str) -> None:
    await submgr.call("DELETE", f"{_PATH}/{rest_id}")


async def listed(submgr: Peer, settings: XappSettings) -> dict[str, dict[int, bool]]:
    """By node: the E2 id of each of its subscriptions, and whether that one leads to us."""
    address = f"{settings.rmr_host}:{settings.rmr_port}"
    subscriptions: defaultdict[str, dict[int, bool]] = defaultdict(dict)
    for entry in await submgr.read(_PATH, _LIST) or ():
        is_ours = address in (entry.get("ClientEndpoint") or ())
        subscriptions[entry.get("Meid", "")][entry.get("SubscriptionId", 0)] = is_ours
    return subscriptions
