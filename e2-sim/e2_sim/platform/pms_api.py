"""The two REST interfaces of the Policy Management Service: v2, and R1."""

import uuid
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Body, Depends, FastAPI, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field

from e2_sim.platform.part import CamelCase
from e2_sim.platform.pms import RIC_ID, ManagedPolicy, PolicyManager

_V2, _R1 = "/a1-policy/v2", "/a1-policy-management/v1"


class _ServiceV2(BaseModel):
    service_id: str = Field(min_length=1)
    keep_alive_interval_seconds: int = Field(0, ge=0)


class _ServiceR1(_ServiceV2, CamelCase):
    pass


class _PolicyV2(BaseModel):
    policy_id: str = Field(min_length=1)
    ric_id: str
    policytype_id: str
    service_id: str = ""
    policy_data: dict[str, Any]
    status_notification_uri: str | None = None


class _PolicyR1(CamelCase):
    policy_id: str = Field(default_factory=lambda: str(uuid.uuid4()), min_length=1)
    near_rt_ric_id: str
    policy_type_id: str
    service_id: str = ""
    policy_object: dict[str, Any]


class PolicyManagementService(PolicyManager):
    def add_routes(self, app: FastAPI) -> None:
        for prefix, own_routes in (_V2, _v2_routes), (_R1, _r1_routes):

            @app.get(f"{prefix}/status")
            async def alive() -> dict[str, str]:
                return {"status": "success"}

            for router in _shared_routes(self), own_routes(self):
                app.include_router(router, prefix=prefix, dependencies=[Depends(self.use)])


def _shared_routes(pms: PolicyManager) -> APIRouter:
    router = APIRouter()

    @router.put("/services/{service_id}/keepalive")
    async def keep_alive(service_id: str) -> None:
        pms.keep_alive(service_id)

    @router.delete("/policies/{policy_id}")
    async def delete(policy_id: str) -> Response:
        await pms.delete(policy_id)
        return Response(status_code=204)

    return router


def _v2_routes(pms: PolicyManager) -> APIRouter:
    router = APIRouter()

    @router.get("/rics")
    async def rics() -> dict[str, Any]:
        return {"rics": [{"ric_id": RIC_ID, "state": pms.ric_state, "policytype_ids": pms.type_ids(RIC_ID)}]}

    @router.get("/policy-types")
    async def types(ric_id: str | None = None) -> dict[str, Any]:
        return {"policytype_ids": pms.type_ids(ric_id)}

    @router.get("/policy-types/{type_id}")
    async def schema(type_id: str) -> dict[str, Any]:
        return {"policy_schema": pms.schema(type_id)}

    @router.put("/services")
    async def register(service: _ServiceV2) -> Response:
        return Response(status_code=pms.register(service.service_id, service.keep_alive_interval_seconds))

    @router.put("/policies")
    async def put(body: _PolicyV2) -> Response:
        status = 200 if body.policy_id in pms.policies else 201
        policy = ManagedPolicy(
            body.policytype_id, body.service_id, body.policy_data, body.status_notification_uri or ""
        )
        await pms.put(body.ric_id, body.policy_id, policy)
        return Response(status_code=status)

    @router.get("/policies")
    async def policy_ids(policytype_id: str | None = None, service_id: str | None = None) -> dict[str, Any]:
        return {"policy_ids": _matching(pms, policytype_id, service_id)}

    @router.get("/policies/{policy_id}")
    async def get(policy_id: str) -> dict[str, Any]:
        policy = pms.policy(policy_id)
        names = {"policy_id": policy_id, "ric_id": RIC_ID, "policytype_id": policy.type_id}
        return {**names, "service_id": policy.service_id, "policy_data": policy.data}

    @router.get("/policies/{policy_id}/status")
    async def status(policy_id: str) -> dict[str, Any]:
        return {"last_modified": pms.policy(policy_id).modified, "status": pms.status(policy_id)}

    return router


def _r1_routes(pms: PolicyManager) -> APIRouter:
    router = APIRouter()

    @router.get("/rics")
    async def rics() -> dict[str, Any]:
        return {"rics": [{"ricId": RIC_ID, "state": pms.ric_state, "policyTypeIds": pms.type_ids(RIC_ID)}]}

    @router.get("/policy-types")
    async def types(ric_id: Annotated[str | None, Query(alias="nearRtRicId")] = None) -> list[dict[str, str]]:
        return [{"policyTypeId": type_id, "nearRtRicId": RIC_ID} for type_id in pms.type_ids(ric_id)]

    @router.get("/policy-types/{type_id}")
    async def schema(type_id: str) -> dict[str, Any]:
        return {"policySchema": pms.schema(type_id)}

    @router.put("/services")
    async def register(service: _ServiceR1) -> Response:
        return Response(status_code=pms.register(service.service_id, service.keep_alive_interval_seconds))

    @router.post("/policies", status_code=201)
    async def create(body: _PolicyR1, request: Request, response: Response) -> _PolicyR1:
        if body.policy_id in pms.policies:
            raise HTTPException(409, f"Policy already created with ID: {body.policy_id}")
        policy = ManagedPolicy(body.policy_type_id, body.service_id, body.policy_object)
        await pms.put(body.near_rt_ric_id, body.policy_id, policy)
        response.headers["Location"] = f"{request.url.replace(query='')}/{quote(body.policy_id, safe='')}"
        return body

    @router.put("/policies/{policy_id}")
    async def update(policy_id: str, data: Annotated[dict[str, Any], Body()]) -> dict[str, Any]:
        old = pms.policy(policy_id)
        await pms.put(RIC_ID, policy_id, ManagedPolicy(old.type_id, old.service_id, data))
        return data

    @router.get("/policies")
    async def policy_ids(
        type_id: Annotated[str | None, Query(alias="policyTypeId")] = None,
        service_id: Annotated[str | None, Query(alias="serviceId")] = None,
    ) -> list[dict[str, str]]:
        return [{"policyId": policy_id, "nearRtRicId": RIC_ID} for policy_id in _matching(pms, type_id, service_id)]

    @router.get("/policies/{policy_id}")
    async def get(policy_id: str) -> dict[str, Any]:
        return pms.policy(policy_id).data

    @router.get("/policies/{policy_id}/status")
    async def status(policy_id: str) -> dict[str, str]:
        return pms.status(policy_id)

    return router


def _matching(pms: PolicyManager, type_id: str | None, service_id: str | None) -> list[str]:
    return [
        policy_id
        for policy_id, policy in pms.policies.items()
        if type_id in (None, policy.type_id) and service_id in (None, policy.service_id)
    ]
