"""Puts the routes together."""

from typing import Any

from fastapi import Depends, FastAPI, HTTPException

from xapp_sem.api.a1_routes import a1_routes
from xapp_sem.api.open_routes import open_routes
from xapp_sem.api.running_xapp import RunningXapp
from xapp_sem.api.status_routes import status_routes
from xapp_sem.descriptor import VERSION
from xapp_sem.notify.routes import notice_routes

_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"description": "No valid token."},
    403: {"description": "The token can only read."},
    503: {"description": "Starting or stopping."},
}


def open_app(xapp: RunningXapp) -> FastAPI:
    """What the platform reaches over plain HTTP, even when TLS is on."""
    app = FastAPI(title="Jamwatch xApp", version=VERSION, openapi_url=None)
    app.include_router(open_routes(xapp))
    return app


def full_app(xapp: RunningXapp) -> FastAPI:
    app = open_app(xapp)

    async def require_ready() -> None:
        if not xapp.is_ready:
            raise HTTPException(503, "starting or stopping")

    ready = [Depends(require_ready)]
    for router in status_routes(xapp), notice_routes(xapp.notifier, xapp.tokens):
        app.include_router(router, prefix="/api/v1", dependencies=ready, responses=_REFUSALS)
    app.include_router(a1_routes(xapp.policies, xapp.state, xapp.tokens), dependencies=ready, responses=_REFUSALS)

    @app.get("/api/v1/openapi.json", dependencies=[Depends(xapp.tokens.require_read)], include_in_schema=False)
    async def specification() -> dict[str, Any]:
        return app.openapi()

    return app
