"""What the platform's parts share: ports, background work, and stopping and starting alone."""

import asyncio
import socket
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, ExitStack, suppress
from functools import cached_property
from typing import Any, ClassVar

import httpx
import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from e2_sim.platform.dns import ClusterDns
from e2_sim.platform.settings import PlatformSettings
from jamwatch.oran.rmr import Message, RmrEndpoint, RmrSettings
from jamwatch.service.http import serve_http

_CONCURRENT_REQUESTS = 8
_REQUEST_TIMEOUT_S = 10.0

log = structlog.get_logger()


class CamelCase(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, strict=True)


class Part:
    """Listens on the ports that the settings have under its `name`, and keeps them over a restart."""

    name: ClassVar[str]
    rmr_service: ClassVar[str] = ""
    rmr: RmrEndpoint

    def __init__(self, settings: PlatformSettings, dns: ClusterDns) -> None:
        self.settings = settings
        self.dns = dns
        self.running = False
        self.http_port: int | None = getattr(settings, f"{self.name}_port", None)
        self.rmr_port: int | None = getattr(settings, f"{self.name}_rmr_port", None)
        self.start_listeners: list[Callable[[], None]] = []
        self._servers = AsyncExitStack()
        self._held_ports = ExitStack()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._changing = asyncio.Lock()
        self._request_slots = asyncio.Semaphore(_CONCURRENT_REQUESTS)
        self._client: httpx.AsyncClient | None = None

    @property
    def url(self) -> str:
        return f"http://{self.settings.advertised_host}:{self.http_port}"

    @property
    def rmr_listener(self) -> str:
        return f"{self.settings.advertised_host}:{self.rmr_port}"

    @property
    def rmr_address(self) -> str:
        """What routes call this part."""
        return self.rmr_service if self.settings.cluster_names else self.rmr_listener

    async def start(self) -> None:
        async with self._changing, AsyncExitStack() as servers:
            if self.running:
                return
            self._held_ports.close()
            if self.rmr_port is not None:
                await self._listen_for_rmr(servers, self.rmr_port)
            if self.http_port is not None:
                serving = serve_http(self._app, self.settings.host, self.http_port)
                self.http_port = await servers.enter_async_context(serving)
            await self.listen_further(servers)
            self._servers = servers.pop_all()
            self.running = True
            if self.rmr_port is not None:
                self.spawn(self._receive())
            self.on_start()
            for listener in self.start_listeners:
                listener()

    async def stop(self) -> None:
        """As if killed. Its ports refuse connections, but stay reserved for its return."""
        async with self._changing:
            if not self.running:
                return
            self.running = False
            # A library can swallow a cancellation that lands as its own time-out does, so ask until all have ended.
            while working := [task for task in self._tasks if task.cancel()]:
                await asyncio.wait(working, timeout=1)
            await self._servers.aclose()
            if self._client:
                await self._client.aclose()
                self._client = None
            self.on_stop()
            for port in filter(None, (self.http_port, self.rmr_port)):
                with suppress(OSError):
                    holder = self._held_ports.enter_context(socket.socket())
                    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                    holder.bind((self.settings.host, port))

    async def restart(self) -> None:
        await self.stop()
        await self.start()

    async def close(self) -> None:
        await self.stop()
        self._held_ports.close()

    def add_routes(self, app: FastAPI) -> None:
        """Define the REST interface."""

    async def listen_further(self, servers: AsyncExitStack) -> None:
        """Open any other port."""

    def on_start(self) -> None:
        """Do what the real part does when it comes up."""

    def on_stop(self) -> None:
        """Forget what the real part keeps in memory only."""

    async def on_message(self, message: Message) -> None:
        """Act on an RMR message."""

    def status_for(self, error: RequestValidationError) -> int:
        """The status for a request that does not fit the interface."""
        return 400

    def spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any] | None:
        """Run until done, or until the part stops."""
        if not self.running:
            work.close()
            return None
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def wait(self, real_s: float) -> None:
        await asyncio.sleep(real_s * self.settings.time_scale)

    async def request(self, method: str, url: str, body: object = None) -> httpx.Response | None:
        """Call a peer by its cluster name. None if there is no answer."""
        try:
            named = httpx.URL(url)
            host, port = self.dns.resolve(f"{named.host}:{named.port or 80}")
            async with self._request_slots:
                # Callbacks in a RIC are plain HTTP, so no certificates need loading.
                self._client = self._client or httpx.AsyncClient(verify=False, trust_env=False)
                target = named.copy_with(scheme="http", host=host, port=port)
                return await self._client.request(method, target, json=body, timeout=_REQUEST_TIMEOUT_S)
        except (OSError, ValueError, httpx.HTTPError, httpx.InvalidURL) as error:
            log.warning("a callback failed", part=self.name, url=url, reason=str(error))
            return None

    @cached_property
    def _app(self) -> FastAPI:
        app = FastAPI(openapi_url=None, redirect_slashes=False)

        @app.exception_handler(RequestValidationError)
        async def refuse(_: Request, error: RequestValidationError) -> Response:
            first, status = error.errors()[0], self.status_for(error)
            return JSONResponse(
                {"code": status, "message": f"{'.'.join(map(str, first['loc']))}: {first['msg']}"}, status
            )

        self.add_routes(app)
        return app

    async def _listen_for_rmr(self, servers: AsyncExitStack, port: int) -> None:
        # Built without the environment, whose RMR_* variables are meant for an xApp in the same process.
        settings = RmrSettings.model_construct(
            rtg_svc="-1", bind_if=self.settings.host, src_id=self.settings.advertised_host
        )
        self.rmr = RmrEndpoint(port, settings, resolve=self.dns.resolve)
        await servers.enter_async_context(self.rmr)
        self.rmr_port = self.rmr.port
        self.rmr.address = self.rmr_address
        self.rmr.routes.own_addresses = {self.rmr_address}

    async def _receive(self) -> None:
        while True:
            await self.on_message(await self.rmr.receive_message())
