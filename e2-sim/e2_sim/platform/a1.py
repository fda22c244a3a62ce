"""The A1 mediator. Types, policies and statuses live in Redis, so they outlive a restart."""

import asyncio
import json
from collections import deque
from typing import Annotated, Any

import jsonschema
import referencing
import structlog
from fastapi import APIRouter, Body, FastAPI, HTTPException, Query, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from referencing.exceptions import Unresolvable

from e2_sim.platform.dns import ClusterDns
from e2_sim.platform.part import Part
from e2_sim.platform.settings import PlatformSettings
from jamwatch.errors import InputError
from jamwatch.oran.a1 import MAX_TYPE_ID, Operation, PolicyQuery, PolicyRequest, PolicyResponse
from jamwatch.oran.rmr import Message, MessageType

log = structlog.get_logger()


class PolicyType(BaseModel, strict=True):
    name: str
    description: str
    policy_type_id: int = Field(ge=1, le=MAX_TYPE_ID)
    create_schema: dict[str, Any]


class A1Mediator(Part):
    """Its methods raise the HTTPException that the real one answers with."""

    name = "a1"
    rmr_service = "service-ricplt-a1mediator-rmr.ricplt:4562"

    def __init__(self, settings: PlatformSettings, dns: ClusterDns) -> None:
        super().__init__(settings, dns)
        self.types: dict[int, PolicyType] = {}
        self.policies: dict[tuple[int, str], dict[str, Any]] = {}
        self.responses: deque[dict[str, Any]] = deque(maxlen=1000)
        self.crash: str | None = None
        self._last_status: dict[tuple[int, str], str] = {}  # Never reset, not even when the policy is deleted.
        self._destinations: dict[tuple[int, str], str] = {}
        self._dying: asyncio.Task[None] | None = None

    async def put_policy(self, type_id: int, policy_id: str, policy: dict[str, Any], destination: str = "") -> None:
        if type_id not in self.types:
            raise HTTPException(503, "unknown policy type")
        schema, key = self.types[type_id].create_schema, (type_id, policy_id)
        try:
            # An empty registry keeps a schema's references from being fetched.
            jsonschema.validate(policy, schema, jsonschema.Draft7Validator, registry=referencing.Registry())
        except (jsonschema.ValidationError, jsonschema.SchemaError, Unresolvable):
            raise HTTPException(400, "the policy does not fit its type's schema") from None
        operation: Operation = "UPDATE" if key in self.policies else "CREATE"
        self.policies[key] = policy
        if destination:
            self._destinations[key] = destination
        await self._tell_xapp(operation, type_id, policy_id)

    async def delete_policy(self, type_id: int, policy_id: str) -> None:
        self._policy(type_id, policy_id)
        del self.policies[type_id, policy_id]
        self._destinations.pop((type_id, policy_id), None)
        await self._tell_xapp("DELETE", type_id, policy_id)

    def status(self, type_id: int, policy_id: str, not_enforced: str = "NOT_ENFORCED") -> dict[str, str]:
        if (type_id, policy_id) not in self.policies:
            raise HTTPException(404 if type_id in self.types else 503, "no such policy")
        if self._last_status.get((type_id, policy_id)) == "OK":
            return {"enforceStatus": "ENFORCED"}
        return {"enforceStatus": not_enforced, "enforceReason": "OTHER_REASON"}

    def add_routes(self, app: FastAPI) -> None:
        @app.get("/A1-P/v2/healthcheck")
        async def health() -> None: ...

        app.include_router(self._type_routes(), prefix="/A1-P/v2/policytypes")
        app.include_router(self._policy_routes(), prefix="/A1-P/v2/policytypes/{type_id}/policies")

    def status_for(self, error: RequestValidationError) -> int:
        return 422

    def on_start(self) -> None:
        self.crash = None

    async def on_message(self, message: Message) -> None:
        if self.crash:
            return
        try:
            if message.message_type == MessageType.A1_POLICY_QUERY:
                type_id = PolicyQuery.decode(message.payload).policy_type_id
                for policy_id in self._ids(type_id):
                    await self._tell_xapp("CREATE", type_id, policy_id)
            elif message.message_type == MessageType.A1_POLICY_RESP and _is_json(message.payload):
                self._take_response(PolicyResponse.decode(message.payload))
        except InputError as error:
            log.error("the A1 mediator has exited, as the real one would", reason=str(error))
            self.crash = str(error)
            self._dying = asyncio.create_task(self.stop())

    def _take_response(self, response: PolicyResponse) -> None:
        key = response.policy_type_id, response.policy_instance_id
        self.responses.append(response.model_dump())
        self._last_status[key] = response.status
        if key in self._destinations:
            self.spawn(self.request("POST", self._destinations[key], self.status(*key, not_enforced="NOT ENFORCED")))

    async def _tell_xapp(self, operation: Operation, type_id: int, policy_id: str) -> None:
        """Whether this arrives makes no difference to the REST answer."""
        policy = self.policies.get((type_id, policy_id))
        payload = "" if policy is None else json.dumps(policy, separators=(",", ":"), sort_keys=True)
        request = PolicyRequest.model_construct(
            operation=operation, payload=payload, policy_instance_id=policy_id, policy_type_id=type_id
        )
        await self.rmr.send(Message(MessageType.A1_POLICY_REQ, request.encode(), sub_id=type_id))

    def _ids(self, type_id: int) -> list[str]:
        return [policy_id for of_type, policy_id in self.policies if of_type == type_id]

    def _policy(self, type_id: int, policy_id: str) -> dict[str, Any]:
        if (type_id, policy_id) not in self.policies:
            raise HTTPException(503, "no such policy")  # Meant to be 404.
        return self.policies[type_id, policy_id]

    def _type_routes(self) -> APIRouter:
        router = APIRouter()

        @router.get("")
        async def list_types() -> list[int]:
            return list(self.types)

        @router.put("/{type_id}")
        async def create_type(type_id: int, policy_type: PolicyType) -> Response:
            if type_id in self.types or policy_type.policy_type_id != type_id:
                raise HTTPException(400, "the type exists, or the ids differ")
            self.types[type_id] = policy_type
            return Response(status_code=201)

        @router.get("/{type_id}")
        async def get_type(type_id: int) -> PolicyType:
            if type_id not in self.types:
                raise HTTPException(404, "no such type")
            return self.types[type_id]

        @router.delete("/{type_id}")
        async def delete_type(type_id: int) -> Response:
            if self._ids(type_id):
                raise HTTPException(400, "the type has policies")
            self.types.pop(type_id, None)
            return Response(status_code=204)

        return router

    def _policy_routes(self) -> APIRouter:
        router = APIRouter()

        @router.get("")
        async def list_policies(type_id: int) -> list[str]:
            return self._ids(type_id)

        @router.put("/{policy_id}")
        async def put_policy(
            type_id: int,
            policy_id: str,
            policy: Annotated[dict[str, Any], Body()],
            destination: Annotated[str, Query(alias="notificationDestination")] = "",
        ) -> Response:
            await self.put_policy(type_id, policy_id, policy, destination)
            return Response(status_code=202)

        @router.get("/{policy_id}")
        async def get_policy(type_id: int, policy_id: str) -> dict[str, Any]:
            return self._policy(type_id, policy_id)

        @router.delete("/{policy_id}")
        async def delete_policy(type_id: int, policy_id: str) -> Response:
            await self.delete_policy(type_id, policy_id)
            return Response(status_code=202)

        @router.get("/{policy_id}/status")
        async def get_status(type_id: int, policy_id: str) -> dict[str, str]:
            return self.status(type_id, policy_id)

        return router


def _is_json(payload: bytes) -> bool:
    """The real mediator survives a response that is not JSON at all, and ignores it."""
    try:
        json.loads(payload)
    except (ValueError, RecursionError):
        return False
    return True
