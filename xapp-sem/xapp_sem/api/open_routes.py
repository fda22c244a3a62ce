"""The routes that need no token: health, metrics and the platform's callbacks. None of them can change detection."""

import json
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from xapp_sem.api.running_xapp import RunningXapp
from xapp_sem.descriptor import ALIVE_PATH, CONFIG_PATH, READY_PATH, descriptor
from xapp_sem.ric.subscription_manager import NOTIFICATION_PATH, Notification

_NOT_READY: dict[int | str, dict[str, Any]] = {503: {"description": "Starting or stopping."}}


def open_routes(xapp: RunningXapp) -> APIRouter:
    router = APIRouter(tags=["open"])

    def require_ready() -> None:
        if not xapp.is_ready:
            raise HTTPException(503, "starting or stopping")

    @router.get(ALIVE_PATH, responses={503: {"description": "A background job has died; restart the xApp."}})
    async def alive() -> dict[str, str]:
        if not xapp.is_alive:
            raise HTTPException(503, "a background job has died; the log says why")
        return {"status": "alive"}

    @router.get(READY_PATH, responses=_NOT_READY)
    async def ready() -> dict[str, str]:
        """Ready once it listens. Routes cannot be a condition, since they are pushed only to a ready pod."""
        require_ready()
        return {"status": "ready"}

    @router.get("/metrics", response_class=Response, responses=_NOT_READY)
    async def metrics() -> Response:
        require_ready()
        return Response(generate_latest(xapp.registry), media_type=CONTENT_TYPE_LATEST)

    @router.get(CONFIG_PATH, responses=_NOT_READY)
    async def config() -> list[dict[str, Any]]:
        """The descriptor, as the application manager fetches it after its own restart."""
        require_ready()
        metadata = {"xappName": xapp.settings.instance_name, "configType": "json"}
        return [{"metadata": metadata, "config": json.dumps(descriptor(xapp.settings))}]

    @router.post(NOTIFICATION_PATH, responses={400: {"description": "Not JSON."}})
    async def subscription_response(notification: Notification) -> None:
        """The subscription manager's notification. It only prompts a look at that manager's own list."""
        if xapp.is_ready and xapp.ric:
            xapp.ric.subscriptions.notified(notification)

    return router
