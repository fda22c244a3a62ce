"""REST routes for the people on call: silences, acknowledgements, cells' names, and the state of each destination."""

import secrets
import time
from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import BaseModel, ConfigDict, Field

from jamwatch.api.on_call import (
    MAX_SILENCE_S,
    Acknowledgement,
    CellDetails,
    DatedCellDetails,
    DestinationView,
    Line,
    SilencedCells,
    SilenceView,
    UnixSeconds,
)
from jamwatch.service.tokens import Tokens
from jamwatch.wording import some_of
from xapp_sem.notify.notifier import Notifier
from xapp_sem.state.records import Details, Notice, Outage, Silence

MAX_SILENCES = 1000
_TOO_MANY: dict[int | str, dict[str, Any]] = {409: {"description": "Too many"}}


class Signed(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    author: Line = "operator"


_UNSIGNED = Signed()


class SilenceRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    cells: SilencedCells | None = Field(None, description="Leave out for every cell.")
    start_s: UnixSeconds | None = Field(None, description="Unix seconds. Leave out for now.")
    duration_s: float = Field(gt=0, le=MAX_SILENCE_S)
    reason: str = Field(min_length=1, max_length=1000)
    author: str = Field("", max_length=200)


def notice_routes(notifier: Notifier, tokens: Tokens) -> APIRouter:
    router = APIRouter(tags=["notices"])
    state, read, admin = notifier.state, [Depends(tokens.require_read)], [Depends(tokens.require_admin)]

    def require_known(cells: Iterable[str], known: set[str]) -> None:
        if unknown := [cell for cell in cells if cell not in known]:
            raise HTTPException(422, f"no such cell: {some_of(unknown)}; see /api/v1/cells")

    async def keep(silence: SilenceView) -> Silence:
        held = state.silences.get(silence.id)
        if held is None and len(state.silences) >= MAX_SILENCES:
            raise HTTPException(409, f"there are {MAX_SILENCES} silences already; each is kept a week after it ends")
        if held is None or silence.end_s < held.end_s:
            state.silences.put(silence.id, Silence(**(held or silence).model_dump() | {"end_s": silence.end_s}))
        held = state.silences[silence.id]
        await state.flush()
        return held

    @router.get("/silences", dependencies=read)
    async def list_silences() -> list[Silence]:
        """Planned and running silences, and those that ended in the last week."""
        return sorted(state.silences.values(), key=lambda silence: silence.start_s)

    @router.post("/silences", dependencies=admin, status_code=201, responses=_TOO_MANY)
    async def add_silence(request: SilenceRequest) -> Silence:
        """Tell nobody about these cells for a time, on every shard. Incidents are still recorded."""
        if request.cells:
            require_known(request.cells, await state.known_cells())
        start_s = time.time() if request.start_s is None else request.start_s
        scope = request.model_dump(include={"cells", "reason", "author"})
        return await keep(
            SilenceView(id=secrets.token_hex(8), start_s=start_s, end_s=start_s + request.duration_s, **scope)
        )

    @router.put("/silences", dependencies=admin, responses=_TOO_MANY)
    async def copy_silence(silence: SilenceView) -> Silence:
        """For the rApp, which has checked the cells. If the silence is here already, the earlier end holds."""
        return await keep(silence)

    @router.delete("/silences/{name}", dependencies=admin, status_code=204, responses={404: {"description": "Unknown"}})
    async def end_silence(name: str) -> None:
        """End a silence now. Whatever is still going on is then told."""
        if name not in state.silences:
            raise HTTPException(404, "no silence has this id")
        await keep(state.silences[name].model_copy(update={"end_s": time.time()}))

    @router.post(
        "/incidents/{incident_id:path}/acknowledge",
        dependencies=admin,
        responses={404: {"description": "Unknown"}, 409: {"description": "It has ended"}},
    )
    async def acknowledge(incident_id: str, request: Signed = _UNSIGNED) -> Acknowledgement:
        """Take an incident and the rest of its page, which stops reminders. The answer names whoever took it first."""
        if incident_id not in state.incidents:
            raise HTTPException(404, "this xApp remembers no such incident")
        record = state.incidents[incident_id]
        if record.incident.closed_s is not None and notifier.pages.of(record) is None:
            raise HTTPException(409, "the incident has ended")
        taken = notifier.acknowledge(incident_id, request.author)
        await state.flush()
        return taken

    @router.put("/cell-details", dependencies=admin, status_code=204)
    async def set_cell_details(cells: list[DatedCellDetails | CellDetails]) -> None:
        """Name and place some of this shard's cells, in place of what each had. `changed_s` is for the rApp."""
        require_known((given.cell for given in cells), set(state.detector.cell_names))
        for given in cells:
            held = state.details.get(given.cell)
            # Later than the copy that it replaces, even if that came from a clock which is ahead.
            now_s = max(time.time(), held.details.changed_s + 0.001 if held else 0)
            details = DatedCellDetails(**{"changed_s": now_s} | given.model_dump())
            if held is None or details.changed_s > held.details.changed_s:
                state.details.put(given.cell, Details(cell=given.cell, details=details))
        await state.flush()

    @router.get("/destinations", dependencies=read)
    async def list_destinations() -> list[DestinationView]:
        """Where this shard's notices go, and how each place is doing."""
        return notifier.destinations.views()

    @router.post("/test-page", dependencies=admin)
    async def send_test_page(request: Signed = _UNSIGNED) -> list[DestinationView]:
        """Send a test to each destination, once and past any silence, and say which took it."""
        return await notifier.destinations.send_test_page(request.author)

    @router.get("/outages", dependencies=read)
    async def list_outages() -> list[Outage]:
        """This shard's cells whose node or subscription is gone."""
        return list(state.outages.values())

    @router.delete(
        "/outages/{cell:path}", dependencies=admin, status_code=204, responses={404: {"description": "None"}}
    )
    async def retire_cell(cell: str) -> None:
        """Say that the cell is gone for good, which clears its lost-telemetry alarm."""
        if cell not in state.outages:
            raise HTTPException(404, "this xApp has lost no such cell")
        notifier.retire(cell)
        await state.flush()

    @router.get("/notices", dependencies=read)
    async def list_notices(
        refused: bool | None = None, limit: Annotated[int, Query(ge=1, le=1000)] = 100
    ) -> list[Notice]:
        """This shard's notices that wait, or were refused and set aside. Oldest first."""
        return list(islice((each for each in state.notices.values() if refused in (None, bool(each.refusal))), limit))

    @router.delete("/notices/refused", dependencies=admin, status_code=204)
    async def dismiss_refused_notices() -> None:
        """Say that the refused notices have been read. They are not offered again."""
        notifier.destinations.dismiss_refused()
        await state.flush()

    return router
