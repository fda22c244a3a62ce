"""Serves an ASGI app inside a running event loop, with a limit on the size of requests."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jamwatch.errors import InputError

MAX_BODY_BYTES = 1 << 20
SHUTDOWN_GRACE_S = 3
# A client that reads nothing for this long is dropped, so that it cannot hold on to what its answer needs.
STALLED_READER_S = 60


class _EmbeddedServer(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the process, which may run several servers."""
        yield


@asynccontextmanager
async def serve_http(
    app: ASGIApp,
    host: str,
    port: int,
    *,
    tls: tuple[Path, Path] | None = None,
    max_body_bytes: int = MAX_BODY_BYTES,
    max_body_bytes_under: Mapping[str, int] | None = None,
) -> AsyncIterator[int]:
    """Serve for the length of the block, and yield the real port.

    A larger body gets 413; `max_body_bytes_under` gives path prefixes, such as an upload route, limits of their own.
    """

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_stalled(message: Message) -> None:
            try:
                async with asyncio.timeout(STALLED_READER_S):
                    await send(message)
            except TimeoutError:
                raise ClientDisconnect from None

        own = (limit for prefix, limit in (max_body_bytes_under or {}).items() if scope["path"].startswith(prefix))
        with suppress(ClientDisconnect):  # A client that hangs up in mid-request is no fault of ours.
            await RequestBodyLimitMiddleware(app, next(own, max_body_bytes))(scope, receive, send_unless_stalled)

    config = uvicorn.Config(
        limited,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_GRACE_S,
        ssl_certfile=tls[0] if tls else None,
        ssl_keyfile=tls[1] if tls else None,
    )
    try:
        config.load()
    except ssl.SSLError as error:
        raise InputError(f"the TLS certificate and key are not a matching PEM pair: {error}") from error
    server = _EmbeddedServer(config)
    with _listener(host, port) as listener:
        bound_port = listener.getsockname()[1]
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield bound_port
        finally:
            server.should_exit = True
            await serving


def _listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from error
    # Accepted connections inherit this. Without it, each answer on a kept connection waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
