"""Gathers the routes. Whatever is under the prefix needs a token."""

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request

from rapp_optimizer.api import (
    access,
    cells,
    comparisons,
    events,
    jobs,
    label_imports,
    labels,
    logs,
    monitoring,
    on_call,
    period_report,
    review_queue,
    rollouts,
    timelines,
)
from rapp_optimizer.api.common import take_turn
from rapp_optimizer.api.lanes import Lanes
from rapp_optimizer.api.problems import RESPONSES, answer_problems
from rapp_optimizer.console.serving import add_console
from rapp_optimizer.parts import Parts

API_PREFIX = "/api/v1"
_DESCRIPTION = (
    "Records the xApps' reports, takes labels, searches for better parameters and rolls them out over A1. "
    "Either token may GET; all else takes the admin token. Times are Unix seconds."
)


def build_app(parts: Parts) -> FastAPI:
    app = FastAPI(
        title="Jamwatch rApp",
        version=version("jamwatch"),
        description=_DESCRIPTION,
        openapi_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.parts, app.state.lanes = parts, Lanes()
    in_turn = [Depends(take_turn)]
    answer_problems(app)
    guarded = APIRouter(prefix=API_PREFIX, dependencies=[Depends(access.authorise), *in_turn], responses=RESPONSES)
    # An incident's id may hold slashes, so its route in `cells` would match its evidence too.
    for resource in (monitoring, timelines, cells, on_call, logs, labels, jobs, comparisons, rollouts, period_report):
        guarded.include_router(resource.router)
    guarded.include_router(label_imports.router)
    guarded.include_router(review_queue.router)
    guarded.include_router(events.router)
    guarded.add_api_route("/openapi.json", _specification, include_in_schema=False)
    app.include_router(guarded)
    app.include_router(comparisons.files_router, prefix=API_PREFIX, responses=RESPONSES)
    app.include_router(access.router, prefix=API_PREFIX, responses=RESPONSES)
    app.include_router(monitoring.open_router, dependencies=in_turn)
    add_console(app)
    return app


def _specification(request: Request) -> dict[str, Any]:
    specification: dict[str, Any] = request.app.openapi()
    return specification
