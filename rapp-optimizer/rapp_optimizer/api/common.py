"""What the routes share: the parts, their turn, query parameters, and receiving a file."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import Depends, HTTPException, Query, Request
from starlette.requests import ClientDisconnect

from jamwatch.errors import InputError
from rapp_optimizer.fields import LAST_TIME_S, Seconds
from rapp_optimizer.parts import Parts
from rapp_optimizer.store.folder import DataFolder

# A schedule is this small, and may use the disk space that is kept for labels.
_SMALL_FILE_BYTES = 4 << 20
FILE_BODY = {
    "requestBody": {
        "required": True,
        "description": "The file itself, not a form.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


async def _parts(request: Request) -> Parts:
    parts: Parts = request.app.state.parts
    return parts


TheParts = Annotated[Parts, Depends(_parts)]


async def take_turn(request: Request) -> AsyncIterator[None]:
    """Lasts until the answer is sent. A file takes its turn once it is here, so that a slow sender holds up nobody."""
    takes_a_file = request.scope["route"].openapi_extra == FILE_BODY
    async with nullcontext() if takes_a_file else request.app.state.lanes.turn(request):
        yield


@dataclass
class _TimeRange:
    start_s: Seconds = 0
    end_s: Seconds = LAST_TIME_S


@dataclass
class _Page:
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0


TimeRange = Annotated[_TimeRange, Depends()]
Page = Annotated[_Page, Depends()]


def _zone(
    zone: Annotated[str | None, Query(max_length=64, description="For a file's dates, as in `Europe/Madrid`.")] = None,
) -> ZoneInfo | None:
    try:
        return None if zone is None else ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise InputError(f"there is no time zone {zone!r}; give a name such as Europe/Madrid") from None


Zone = Annotated[ZoneInfo | None, Depends(_zone)]


@asynccontextmanager
async def received_file(request: Request, folder: DataFolder, max_bytes: int) -> AsyncIterator[Path]:
    """The request's body as a scratch file, and its turn. The body is read only now, after the token is checked."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InputError("send the file itself as the body, as `curl --data-binary @FILE` does, and not a form")
    too_large = HTTPException(413, f"the file is larger than the limit of {max_bytes >> 20:,} MiB")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    with tempfile.NamedTemporaryFile(dir=folder.scratch) as file:
        try:
            async for chunk in request.stream():
                if file.tell() + len(chunk) > max_bytes:
                    raise too_large
                if file.tell() > _SMALL_FILE_BYTES:
                    folder.require_space(len(chunk))
                await asyncio.to_thread(file.write, chunk)
        except ClientDisconnect:
            raise InputError("the upload was cut off") from None
        file.flush()
        async with request.app.state.lanes.turn(request):
            yield Path(file.name)
