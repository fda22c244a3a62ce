"""Comparisons of SEM with learned models, approving a model, and its file."""

import secrets
from contextlib import suppress

from fastapi import APIRouter, Depends
from fastapi.responses import FileResponse, HTMLResponse

from jamwatch.api.model_files import fetch_token
from jamwatch.service.tokens import Bearer
from rapp_optimizer.api.common import Page, TheParts
from rapp_optimizer.errors import PeerError
from rapp_optimizer.fields import Id
from rapp_optimizer.jobs.comparisons import ComparisonSummary, ModelApproval
from rapp_optimizer.learned.result import ComparisonResult
from rapp_optimizer.rollout.models import Rollout

_ALL_AT_ONCE = ModelApproval()
_ONLY_ITS_OWN_STYLE = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
_BINARY = "application/octet-stream"


async def _authorise_fetch(sha256: str, bearer: Bearer, parts: TheParts) -> None:
    with suppress(PeerError):  # If that token is not set, require the rApp's own.
        expected = fetch_token(parts.peers.xapp_token(), sha256).encode()
        if bearer and secrets.compare_digest(bearer.credentials.encode(errors="replace"), expected):
            return
    await parts.tokens.require_read(bearer)


router = APIRouter(tags=["learned models"])
files_router = APIRouter(tags=["learned models"], dependencies=[Depends(_authorise_fetch)])


@router.get("/comparisons")
def list_comparisons(parts: TheParts, page: Page) -> list[ComparisonSummary]:
    """The verdicts of the finished `compare` jobs, newest first."""
    return parts.comparisons.recent(page.limit, page.offset)


@router.get("/comparisons/{job_id}")
def get_comparison(parts: TheParts, job_id: Id) -> ComparisonResult:
    """Every method's scores on every log, and the verdict."""
    return parts.comparisons.result(job_id)


@router.get("/comparisons/{job_id}/report", response_class=HTMLResponse)
def comparison_report(parts: TheParts, job_id: Id) -> HTMLResponse:
    """The same, as one page that needs no other file."""
    return HTMLResponse(parts.comparisons.report(job_id), headers=_ONLY_ITS_OWN_STYLE)


@router.post("/comparisons/{job_id}/approve")
def approve_model(parts: TheParts, job_id: Id, approval: ModelApproval = _ALL_AT_ONCE) -> Rollout:
    """Start the recommended model in shadow. If there is none, the refusal names each condition that failed."""
    return parts.comparisons.approve(job_id, approval)


@files_router.get("/models/{sha256}", response_class=FileResponse, responses={200: {"content": {_BINARY: {}}}})
def get_model(parts: TheParts, sha256: str) -> FileResponse:
    """The ONNX file with this hash. An xApp may fetch it with a token that it derives from its own admin token."""
    return FileResponse(parts.model_files.path(sha256), media_type=_BINARY, filename=f"{sha256}.onnx")
