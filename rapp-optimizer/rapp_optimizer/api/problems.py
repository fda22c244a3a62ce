"""Every refusal is a status and one sentence: {"detail": text}."""

import json
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from sqlalchemy.exc import DatabaseError

from jamwatch.errors import InputError
from jamwatch.option_names import as_parameters
from jamwatch.policy.documents import shown
from rapp_optimizer.abandonment import AbandonedError
from rapp_optimizer.errors import ConflictError, NotFoundError, PeerError
from rapp_optimizer.fields import LAST_TIME_S
from rapp_optimizer.store.faults import explain, is_disk_full

log = structlog.get_logger()

_MAX_MISTAKES_SHOWN = 5
_STATUS = {NotFoundError: 404, ConflictError: 409, PeerError: 502, AbandonedError: 503}


class Problem(BaseModel):
    detail: str


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": description}
    for status, description in {
        400: "The body cannot be parsed.",
        401: "No valid token.",
        403: "The token may only read.",
        404: "There is no such thing.",
        409: "Not possible in the present state.",
        413: "The body is larger than its limit.",
        422: "The request is wrong, and nothing was changed.",
        502: "An xApp did not do it.",
        503: "Too many requests of its kind are waiting, or the database or the data folder cannot be used.",
        507: "The disk is full, and nothing was changed.",
    }.items()
}


def answer_problems(app: FastAPI) -> None:
    for kind in (InputError, PeerError, AbandonedError, RequestValidationError, OSError, DatabaseError):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        status, detail = 422, "; ".join(map(_mistake, error.errors()[:_MAX_MISTAKES_SHOWN]))
    elif isinstance(error, OSError | DatabaseError):
        status, detail = 507 if is_disk_full(error) else 503, explain(error)
        log.error("a request failed", path=request.url.path, cause=detail)
    else:
        status, detail = _STATUS.get(type(error), 422), as_parameters(str(error))
    # Escaped to ASCII, as the text may quote input that is not valid Unicode.
    return Response(json.dumps({"detail": detail}), status, media_type="application/json")


def _mistake(mistake: dict[str, Any]) -> str:
    text = mistake["msg"].removeprefix("Value error, ")
    if mistake.get("ctx", {}).get("le") == LAST_TIME_S:
        text = "too large for Unix seconds; is it in milliseconds?"
    if isinstance(mistake.get("input"), bytes):
        return "send JSON, with the header `Content-Type: application/json`"
    return f"{'.'.join(map(shown, mistake['loc'][1:] or mistake['loc']))}: {text}"
