"""Every request waits in a lane for its turn, so that one kind of work cannot hold up another.

A waiting request holds no thread, no connection to the database and none of its data. All the lanes together run fewer
requests than the server has threads (40), and few of them are heavy, which also bounds memory.
"""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from fastapi import HTTPException, Request

from rapp_optimizer.abandonment import AbandonedError, caller_has_gone

_RETRY_AFTER_S = 5


@dataclass(frozen=True)
class Lane:
    work: str
    at_once: int
    waiting: int


HEALTH = Lane("health checks", 2, 256)
METRICS = Lane("scrapes", 2, 64)
ROLLBACKS = Lane("rollbacks", 2, 256)
CHANGES = Lane("changes", 8, 256)
LOOKUPS = Lane("look-ups", 6, 256)
LISTS = Lane("long lists", 2, 128)
ANALYSES = Lane("timelines, reports and other analyses", 2, 64)
EXPORTS = Lane("exports", 2, 8)
MANY_LABELS = Lane("imports and verdicts on events", 2, 64)
UPLOADS = Lane("uploads", 1, 64)
SCORING = Lane("proposals to score", 1, 64)

# By the names of the routes' functions. Any other GET is taken to be an analysis, and anything else a plain change.
ROUTES = {
    HEALTH: "alive ready",
    METRICS: "metrics",
    ROLLBACKS: "roll_back roll_back_the_latest",
    LOOKUPS: "get_status list_cells get_incident get_log label_history get_job get_rollout list_policies "
    "get_cell_details list_silences list_destinations",
    LISTS: "list_labels list_incidents label_coverage cell_history list_logs list_imports list_jobs list_rollouts "
    "policy_history list_comparisons list_events list_cell_details",
    EXPORTS: "get_evidence_pack export_reports",
    MANY_LABELS: "preview_import import_labels undo_import give_event_verdict",
    UPLOADS: "upload_log delete_log import_cell_details",
    SCORING: "propose_rollout score_rollout propose_again approve_rollout promote_rollout",
}
_LANE_OF_ROUTE = {name: lane for lane, names in ROUTES.items() for name in names.split()}


class Lanes:
    def __init__(self) -> None:
        lanes = {*ROUTES, ANALYSES, CHANGES}
        self.admitted = dict.fromkeys(lanes, 0)
        self._places = {lane: asyncio.Semaphore(lane.at_once) for lane in lanes}

    @asynccontextmanager
    async def turn(self, request: Request) -> AsyncIterator[None]:
        """The request's body must have been read. If the caller hangs up while it waits, the request is dropped.

        Once it runs, a GET is dropped at its next `stop_if_abandoned`, and a change is carried through.
        """
        only_reads = request.method == "GET"
        lane = _LANE_OF_ROUTE.get(request.scope["route"].name, ANALYSES if only_reads else CHANGES)
        if self.admitted[lane] >= lane.at_once + lane.waiting:
            detail = f"the rApp is busy: {lane.waiting} {lane.work} are waiting already; try again shortly"
            raise HTTPException(503, detail, {"Retry-After": str(_RETRY_AFTER_S)})
        self.admitted[lane] += 1
        has_gone = threading.Event()
        hanging_up = asyncio.create_task(_until_disconnected(request, has_gone))
        getting_a_place = asyncio.create_task(self._places[lane].acquire())
        try:
            await asyncio.wait([hanging_up, getting_a_place], return_when=asyncio.FIRST_COMPLETED)
            if not getting_a_place.done():
                raise AbandonedError("the caller has gone")
            caller_has_gone.set(has_gone if only_reads else None)
            yield
        finally:
            self.admitted[lane] -= 1
            hanging_up.cancel()
            if not getting_a_place.cancel():
                self._places[lane].release()


async def _until_disconnected(request: Request, has_gone: threading.Event) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    has_gone.set()
