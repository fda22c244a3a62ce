"""Heavy requests wait their turn, are refused past a limit, and stop when their caller goes. Others go on."""

import asyncio
import threading

import httpx
import pytest

from rapp_optimizer.abandonment import stop_if_abandoned
from rapp_optimizer.api import lanes, review_queue
from rapp_optimizer.api.app import build_app
from tests.support.programs import eventually
from tests.support.rapp import T0, Api, record, running_rapp


@pytest.fixture
def endless_analyses(monkeypatch):
    """Makes the review queue work until its caller goes. Gives the number of times that it began."""
    begun, test_is_over = [], threading.Event()

    def endless(*_):
        begun.append(1)
        while not test_is_over.wait(0.01):
            stop_if_abandoned()

    monkeypatch.setattr(review_queue, "review_queue", endless)
    yield begun
    test_is_over.set()


async def test_a_full_lane_refuses_holds_up_no_other_and_empties_when_its_callers_go(rapp, endless_analyses):
    api, lane = rapp.api, lanes.ANALYSES
    record(rapp, 0, 60)
    await api.post("/rollouts", {"parameters": {}, "approve": True})
    crowd = Api(rapp.url, rapp.tokens.read, limits=httpx.Limits(max_connections=None))
    calls = [asyncio.create_task(crowd.http.get("/review-queue")) for _ in range(lane.at_once + lane.waiting + 1)]
    (refused,), _ = await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
    answer = refused.result()
    assert (answer.status_code, answer.headers["retry-after"]) == (503, "5") and "busy" in answer.json()["detail"]

    for path in ("/healthz", "/readyz", "/metrics", "/api/v1/cells", "/api/v1/labels", "/api/v1/coverage"):
        await api.get(rapp.url + path)
    await api.post("/labels", {"start_s": T0, "end_s": T0 + 10, "label": "clean"})
    await api.post("/rollback")
    await eventually(lambda: len(endless_analyses) == lane.at_once)

    for call in calls:
        call.cancel()
    await asyncio.gather(*calls, return_exceptions=True)
    await crowd.http.aclose()

    async def has_room():
        return (await api.http.get("/unwatched")).is_success

    await eventually(has_room)
    assert len(endless_analyses) < lane.waiting


async def test_the_lanes_name_real_routes_and_leave_threads_free(tmp_path):
    async with running_rapp(tmp_path) as rapp:
        paths = build_app(rapp.parts).openapi()["paths"]
    routes = {operation["operationId"] for path in paths.values() for operation in path.values()}
    assert {name for names in lanes.ROUTES.values() for name in names.split()} <= routes
    assert sum(lane.at_once for lane in lanes.Lanes().admitted) < 40
