"""xApps and senders as processes of their own, on a stand-in platform in this one."""

import asyncio
import multiprocessing
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Self

import grpc
import httpx
import numpy as np
from numpy.typing import NDArray

from benchmarks.xapp_load.traffic import NAMES, Traffic
from e2_sim.node.stacks import Stack
from jamwatch.api.xapp_pb2_grpc import DetectionStub
from jamwatch.service.logging import configure_logging
from tests.support.programs import Program, environment, eventually, free_port
from tests.support.xapp import Ric, metric_values, running_ric

TOKEN = "a-token-for-benchmarks"
AUTHORIZATION = [("authorization", f"Bearer {TOKEN}")]
COMMAND = ("jamwatch_cli", "xapp")
_ROOT = Path(__file__).parents[2]


class XappProcess:
    """An xApp with the default settings, but for its addresses and those given."""

    def __init__(self, ric: Ric, http: httpx.AsyncClient, module: Sequence[str], **settings: Any) -> None:
        self.ports = {name: free_port() for name in ("http_port", "grpc_port", "rmr_port", "route_port")}
        self.url = f"http://127.0.0.1:{self.ports['http_port']}"
        self._ric, self._http = ric, http
        folder = Path(tempfile.mkdtemp(dir=ric.folder))
        given = ric.settings(**self.ports, **settings, data_dir=folder, admin_token=TOKEN)
        for quick_in_tests in {"clock", "poll_s"} - settings.keys():
            del given[quick_in_tests]
        env = environment("JAMWATCH_XAPP_", **given)
        self.program = Program([sys.executable, "-m", *module], folder / "log", env | {"PYTHONPATH": str(_ROOT)})

    async def __aenter__(self) -> Self:
        self.program.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        """Drop its subscriptions, so that the next one finds the platform clean."""
        try:
            self.program.process.terminate()
            await eventually(lambda: self.program.process.poll() is not None)
        finally:
            self.program.kill()
            for cell in self._ric.cells:
                self._ric.platform.submgr.forget(cell.name)

    async def get(self, path: str) -> httpx.Response:
        return await self._http.get(self.url + path)

    async def is_ready(self) -> bool:
        return (await self.get("/ric/v1/health/ready")).is_success

    async def metrics(self) -> dict[str, float]:
        return dict(metric_values((await self.get("/metrics")).text))

    @asynccontextmanager
    async def grpc(self) -> AsyncIterator[DetectionStub]:
        async with grpc.aio.insecure_channel(f"127.0.0.1:{self.ports['grpc_port']}") as channel:
            yield DetectionStub(channel)

    async def readers(self, count: int, explain: Callable[[], str] = str) -> None:
        """Wait until this many streams are being read."""

        async def are_attached() -> bool:
            return (await self.metrics())["stream_readers"] == count

        await eventually(are_attached, explain)

    async def traffic(self, ues: int) -> Traffic:
        """Traffic from all its nodes, once it has subscribed to them."""

        async def subscribed() -> list[tuple[str, int]] | None:
            status = (await self.get("/api/v1/status")).json()
            if not 0 < status["subscribed_nodes"] == status["nodes"]:
                return None
            return [(node["node"], node["subscription_id"]) for node in (await self.get("/api/v1/nodes")).json()]

        await eventually(self.is_ready, self.program.output)
        return Traffic(self.ports["rmr_port"], await eventually(subscribed, self.program.output), ues)

    async def metrics_after(self, indications: float) -> dict[str, float]:
        """The metrics once this many indications have been taken."""

        async def taken() -> dict[str, float] | None:
            metrics = await self.metrics()
            return metrics if metrics["indications_total"] >= indications else None

        return dict(await eventually(taken, self.program.output))


class Rig:
    def __init__(self, ric: Ric, http: httpx.AsyncClient, senders: ProcessPoolExecutor) -> None:
        self.ric, self._http, self._senders = ric, http, senders

    def xapp(self, module: Sequence[str] = COMMAND, **settings: Any) -> XappProcess:
        return XappProcess(self.ric, self._http, module, **settings)

    async def send(self, traffic: Traffic, seconds: float, per_s: float | None = None) -> NDArray[np.float64]:
        return await asyncio.wrap_future(self._senders.submit(traffic.send, seconds, per_s))


@asynccontextmanager
async def rig(nodes: int) -> AsyncIterator[Rig]:
    configure_logging("error")
    http = httpx.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False, timeout=60)
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as senders,
    ):
        async with http, running_ric(Path(folder), time_scale=1.0) as ric:
            for _ in range(nodes):
                await ric.add_cell(Stack(names=NAMES))
            yield Rig(ric, http, senders)
