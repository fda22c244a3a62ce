"""The subscription manager's REST contract."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from pydantic.alias_generators import to_pascal

from xapp_sem.ric.peer import Peer
from xapp_sem.ric.request import Request
from xapp_sem.settings import XappSettings
from xapp_sem.state.records import REST_ID, Subscription

MAX_E2_ID = 65_535
NOTIFICATION_PATH = "/ric/v1/subscriptions/response"
_PATH = "/ric/v1/subscriptions"
_MAX_OUTCOMES = 16
# When a node does not answer in time, the manager repeats the request and then deletes it, which aborts OAI's agent.
# By default that takes a stall of 4 s. The deletion also reaches a node that has restarted since the last repeat.
# These are the most that it allows, so a node that is back within 100 s gets the request and not the deletion.
_PATIENCE = {"E2TimeoutTimerValue": 10, "E2RetryCount": 10}


class PascalCased(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal)


class Outcome(PascalCased):
    """Only an id above 0 means success: a success has an `ErrorSource` too, and a space as its cause."""

    e2_id: int = Field(0, le=MAX_E2_ID, alias="E2EventInstanceId")
    error_cause: str | None = None
    error_source: str | None = None


class Notification(PascalCased):
    subscription_id: str = Field(max_length=256)
    subscription_instances: Annotated[list[Outcome], Field(max_length=_MAX_OUTCOMES)] | None = None


class _Accepted(PascalCased):
    subscription_id: str = Field(pattern=REST_ID)


_ACCEPTED = TypeAdapter(_Accepted)


async def subscribe(
    submgr: Peer, settings: XappSettings, node: str, request: Request, is_routed: bool = True
) -> Subscription:
    """If the node has this very subscription already, the manager adds us to it and sends the node nothing."""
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
        "E2SubscriptionDirectives": _PATIENCE | {"RMRRoutingNeeded": is_routed},
        "SubscriptionDetails": [detail],
    }
    accepted = await submgr.read(_PATH, _ACCEPTED, post=body)
    return Subscription(cell=node, rest_id=accepted.subscription_id)


async def unsubscribe(submgr: Peer, rest_id: str) -> None:
    """Taking off a subscription's last subscriber sends the node a deletion, which aborts OAI's E2 agent."""
    await submgr.call("DELETE", f"{_PATH}/{rest_id}")
