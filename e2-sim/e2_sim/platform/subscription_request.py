"""The body of a subscription request, as strict as the subscription manager's."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_pascal

Octets = list[Annotated[int, Field(ge=0, le=255)]]


class _PascalCase(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal, strict=True)


class ClientEndpoint(_PascalCase):
    host: str = ""
    http_port: int | None = Field(None, alias="HTTPPort", ge=0, le=65535)
    rmr_port: int | None = Field(None, alias="RMRPort", ge=0, le=65535)

    @property
    def rmr_address(self) -> str:
        return f"{self.host.replace('http', 'rmr')}:{self.rmr_port}"


class SubsequentAction(_PascalCase):
    subsequent_action_type: Literal["continue", "wait"]
    time_to_wait: str


class Action(_PascalCase):
    action_id: int = Field(alias="ActionID", ge=0, le=255)
    action_type: Literal["report", "insert", "policy"]
    action_definition: Octets | None = None
    subsequent_action: SubsequentAction | None = None


class Detail(_PascalCase):
    xapp_event_instance_id: int = Field(ge=0, le=65535)
    event_triggers: Octets
    action_to_be_setup_list: list[Action]


class Directives(_PascalCase):
    timeout_s: int = Field(0, alias="E2TimeoutTimerValue")
    retries: int = Field(2, alias="E2RetryCount", ge=0, le=10)
    routing_needed: bool = Field(False, alias="RMRRoutingNeeded")


class SubscriptionRequest(_PascalCase):
    subscription_id: str = ""
    client_endpoint: ClientEndpoint
    meid: str
    function_id: int = Field(alias="RANFunctionID", ge=0, le=4095)
    directives: Directives = Field(
        Directives.model_construct(timeout_s=2, routing_needed=True), alias="E2SubscriptionDirectives"
    )
    subscription_details: list[Detail]
