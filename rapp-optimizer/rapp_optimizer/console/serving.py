"""Serves the console's files, which hold no data and need no token, and puts protective headers on every answer."""

from importlib.resources import files
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, BackgroundTasks, FastAPI, Response
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rapp_optimizer.console.pages import CONTENT_SECURITY_POLICY, STATIC, STATIC_ADDRESS, console_page

_HEADERS = {
    "Content-Security-Policy": CONTENT_SECURITY_POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_KEEP = {"Cache-Control": "max-age=31536000, immutable"}

_router = APIRouter(include_in_schema=False)


def add_console(app: FastAPI) -> None:
    app.include_router(_router)
    app.mount(f"/console/{STATIC_ADDRESS}", _KeptFiles(directory=STATIC))
    app.add_middleware(_with_headers)


def sign_in_link(url: str, token: str, event_id: int | None = None) -> str:
    """The token is in the fragment, which a browser never sends."""
    return f"{url}/console/#token={quote(token, safe='')}" + (f"&event={event_id}" if event_id else "")


@_router.get("/")
@_router.get("/console")
async def to_the_console() -> Response:
    return RedirectResponse("console/")


@_router.get("/console/")
def console(afterwards: BackgroundTasks) -> Response:
    afterwards.add_task(_load_kernel)
    return HTMLResponse(console_page())


@_router.get("/console/plotly-{release}.min.js")
def plotly_script() -> Response:
    script = files("plotly") / "package_data" / "plotly.min.js"
    return FileResponse(str(script), headers=_KEEP)


def _load_kernel() -> None:
    from rapp_optimizer.evidence.replay import load_kernel  # An rApp whose console nobody opens is spared it.

    load_kernel()


class _KeptFiles(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(_KEEP)
        return response


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, send_with_headers)

    return wrapped
