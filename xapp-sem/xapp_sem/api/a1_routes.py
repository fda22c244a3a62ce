"""The A1 mediator's REST shape on the xApp itself, for a RIC that has no mediator."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response

from jamwatch.errors import InputError
from jamwatch.oran.a1 import MAX_INSTANCE_ID_LENGTH
from jamwatch.policy import policy_type
from jamwatch.service.tokens import Tokens
from xapp_sem.api.status_routes import NOT_FOUND
from xapp_sem.policies.book import PolicyBook, PolicyKey
from xapp_sem.state.saved import SavedState

_TYPE = "/policytypes/{type_id}"
_POLICY = _TYPE + "/policies/{policy_id}"
_JSON_BODY = {"requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}}

PolicyId = Annotated[str, Path(max_length=MAX_INSTANCE_ID_LENGTH)]


def a1_routes(book: PolicyBook, state: SavedState, tokens: Tokens) -> APIRouter:
    router = APIRouter(prefix="/A1-P/v2", tags=["A1"], dependencies=[Depends(tokens.require_read)], responses=NOT_FOUND)
    admin = [Depends(tokens.require_admin)]

    def require_type(type_id: int) -> None:
        if type_id not in book.enforcers:
            raise HTTPException(404, f"this xApp cannot enforce policy type {type_id}")

    def payload_of(type_id: int, policy_id: str) -> dict[str, Any]:
        policy = book.held.get(PolicyKey(type_id, "endpoint", policy_id))
        if policy is None:
            raise HTTPException(404, "no such policy was put here")
        return policy.payload()

    @router.get("/healthcheck")
    async def healthcheck() -> None: ...

    @router.get("/policytypes")
    async def list_types() -> list[int]:
        return sorted(book.enforcers)

    @router.get(_TYPE)
    async def get_type(type_id: int) -> dict[str, Any]:
        require_type(type_id)
        return policy_type(type_id)

    @router.put(_TYPE, status_code=201, dependencies=admin)
    async def put_type(type_id: int) -> None:
        """The types are built in. This succeeds for those, so that a client written for the mediator works."""
        require_type(type_id)

    @router.get(_TYPE + "/policies")
    async def list_policies(type_id: int) -> list[str]:
        require_type(type_id)
        return sorted(book.ids(type_id, "endpoint"))

    @router.put(
        _POLICY,
        status_code=202,
        response_class=Response,
        dependencies=admin,
        responses={400: {"description": "Not a valid policy; the old one goes on running."}},
        openapi_extra=_JSON_BODY,
    )
    async def put_policy(type_id: int, policy_id: PolicyId, request: Request) -> None:
        """Answers once the policy is in force, so the next decision uses it."""
        require_type(type_id)
        try:
            book.put(type_id, policy_id, await request.body(), "endpoint")
        except InputError as error:
            raise HTTPException(400, str(error)) from error
        await state.flush()

    @router.get(_POLICY)
    async def get_policy(type_id: int, policy_id: PolicyId) -> dict[str, Any]:
        return payload_of(type_id, policy_id)

    @router.delete(_POLICY, status_code=202, response_class=Response, dependencies=admin)
    async def delete_policy(type_id: int, policy_id: PolicyId) -> None:
        payload_of(type_id, policy_id)
        book.delete(type_id, policy_id, "endpoint")
        await state.flush()

    @router.get(_POLICY + "/status")
    async def policy_status(type_id: int, policy_id: PolicyId) -> dict[str, str]:
        payload_of(type_id, policy_id)
        return {"enforceStatus": "ENFORCED"}

    return router
