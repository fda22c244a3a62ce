"""REST routes for what people are told: silences, retiring a cell, and the notices that have not arrived."""

import secrets
import time
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import BaseModel, ConfigDict, Field

from jamwatch.policy.models import MAX_SCOPE_CELLS, CellName
from jamwatch.service.tokens import Tokens
from xapp_sem.notify.notifier import Notifier
from xapp_sem.state.records import Notice, Outage, Silence

MAX_SILENCES = 1000
MAX_DURATION_S = 7 * 86_400
MAX_START_S = 2**33


class SilenceRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    cells: Annotated[tuple[CellName, ...], Field(min_length=1, max_length=MAX_SCOPE_CELLS)] | None = Field(
        None, description="Leave out for every cell."
    )
    start_s: float | None = Field(None, ge=0, le=MAX_START_S, description="Unix seconds. Leave out for now.")
    duration_s: float = Field(gt=0, le=MAX_DURATION_S)
    reason: str = Field(min_length=1, max_length=1000)
    author: str = Field("", max_length=200)


def notice_routes(notifier: Notifier, tokens: Tokens) -> APIRouter:
    router = APIRouter(tags=["notices"])
    state, admin = notifier.state, [Depends(tokens.require_admin)]

    @router.get("/silences", dependencies=[Depends(tokens.require_read)])
    async def list_silences() -> list[Silence]:
        """Planned and running silences, and those that ended in the last week."""
        return sorted(state.silences.values(), key=lambda silence: silence.start_s)

    @router.post("/silences", dependencies=admin, status_code=201, responses={409: {"description": "Too many"}})
    async def add_silence(request: SilenceRequest) -> Silence:
        """Tell nobody about these cells for a time, on every shard. Incidents are still recorded."""
        if len(state.silences) >= MAX_SILENCES:
            raise HTTPException(409, f"there are {MAX_SILENCES} silences already; each is kept a week after it ends")
        name, start_s = secrets.token_hex(8), time.time() if request.start_s is None else request.start_s
        scope = request.model_dump(include={"cells", "reason", "author"})
        state.silences.put(name, Silence(id=name, start_s=start_s, end_s=start_s + request.duration_s, **scope))
        silence = state.silences[name]
        await state.flush()
        return silence

    @router.delete("/silences/{name}", dependencies=admin, status_code=204, responses={404: {"description": "Unknown"}})
    async def end_silence(name: str) -> None:
        """End a silence now. Whatever is still going on is then told."""
        if name not in state.silences:
            raise HTTPException(404, "no silence has this id")
        silence = state.silences[name]
        state.silences.put(name, silence.model_copy(update={"end_s": min(silence.end_s, time.time())}))
        await state.flush()

    @router.get("/outages", dependencies=[Depends(tokens.require_read)])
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

    @router.get("/notices", dependencies=[Depends(tokens.require_read)])
    async def list_notices(
        refused: bool | None = None, limit: Annotated[int, Query(ge=1, le=1000)] = 100
    ) -> list[Notice]:
        """This shard's notices that wait, or were refused and set aside. Oldest first."""
        return list(islice((each for each in state.notices.values() if refused in (None, bool(each.refusal))), limit))

    @router.delete("/notices/refused", dependencies=admin, status_code=204)
    async def dismiss_refused_notices() -> None:
        """Say that the refused notices have been read. They are not offered again."""
        notifier.dismiss_refused()
        await state.flush()

    return router
