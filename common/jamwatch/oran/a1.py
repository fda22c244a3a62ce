"""The JSON payloads that the A1 mediator and an xApp exchange over RMR.

The mediator sends the type id as a string, yet exits if it gets one back, or if a field is missing. So encoding is
exact, and so is decoding on the mediator's side, where a stand-in must refuse what the real one cannot survive.
"""

import json
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr, field_validator

from jamwatch.errors import InputError
from jamwatch.policy.documents import Model, load_object, validated

MAX_TYPE_ID = 2**31 - 1
MAX_INSTANCE_ID_LENGTH = 1024

Operation = Literal["CREATE", "UPDATE", "DELETE"]
Status = Literal["OK", "ERROR", "DELETED"]


class PolicyRequest(BaseModel):
    """20010, from the mediator; its RMR subscription id is the type id. `payload` is JSON text, empty on DELETE."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    operation: Operation
    payload: str = ""
    policy_instance_id: str = Field(min_length=1, max_length=MAX_INSTANCE_ID_LENGTH)
    policy_type_id: int = Field(ge=1, le=MAX_TYPE_ID)

    @field_validator("payload", mode="before")
    @classmethod
    def _as_text(cls, payload: Any) -> Any:
        """Up to release F the payload was an object. Judging it is left to the xApp, which can then answer ERROR."""
        if payload is None:
            return ""
        return payload if isinstance(payload, str) else json.dumps(payload)

    def encode(self) -> bytes:
        return _encoded(self.model_dump() | {"policy_type_id": str(self.policy_type_id)})

    @classmethod
    def decode(cls, data: bytes) -> "PolicyRequest":
        return _decoded(cls, data, "request")

    def response(self, handler_id: str, *, accepted: bool) -> "PolicyResponse":
        """The xApp's answer. Only OK means enforced; DELETED clears a status that the mediator never resets."""
        done: Status = "DELETED" if self.operation == "DELETE" else "OK"
        return PolicyResponse(
            policy_type_id=self.policy_type_id,
            policy_instance_id=self.policy_instance_id,
            handler_id=handler_id,
            status=done if accepted else "ERROR",
        )


class PolicyResponse(BaseModel):
    """20011, from the xApp."""

    model_config = ConfigDict(frozen=True)

    policy_type_id: StrictInt
    policy_instance_id: StrictStr
    handler_id: StrictStr
    status: StrictStr

    def encode(self) -> bytes:
        return _encoded(self.model_dump())

    @classmethod
    def decode(cls, data: bytes) -> "PolicyResponse":
        return _decoded(cls, data, "response")


class PolicyQuery(BaseModel):
    """20012, from the xApp. The mediator answers with one CREATE per instance, and with nothing if there are none."""

    model_config = ConfigDict(frozen=True)

    policy_type_id: StrictInt

    def encode(self) -> bytes:
        return _encoded(self.model_dump())

    @classmethod
    def decode(cls, data: bytes) -> "PolicyQuery":
        return _decoded(cls, data, "query")


def _encoded(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode()


def _decoded(message: type[Model], data: bytes, kind: str) -> Model:
    try:
        return validated(message, load_object(data))
    except InputError as error:
        raise InputError(f"A1 policy {kind}: {error}") from None
