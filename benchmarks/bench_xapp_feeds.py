"""A whole xApp that reads 1,000 cells of 10 UEs at 1 Hz from srsRAN's JSON, while it saves its state.

The reports have as many fields as OCUDU writes. At the end all but five of the cells fall silent, and those five are
jammed in the storm of notices that follows.
"""

import asyncio
import json
import math
import random
import socket
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

from fastapi import FastAPI, Request
from websockets.asyncio.server import ServerConnection, serve

from benchmarks.bench_feeds import CELLS, UES, ocudu_report, udp_report
from benchmarks.figures import Figure
from jamwatch.service.http import serve_http
from jamwatch.service.logging import configure_logging
from tests.support.programs import Program, environment, eventually, free_port
from tests.support.xapp import client_at, metric_values

TOKEN = "a-token-for-benchmarks"
JAMS, LEARNING_S, MEASURED_S = 5, 10, 20
# Lost telemetry is told 20 s after the last report, and an incident opens on a jam's fifth report.
JAM_AFTER_S, STORM_S = 15, 30
_GROUPS_A_SECOND = 50

Send = Callable[[bytes], Awaitable[object]]


def templates(report: Callable[[int, int], str], indent: int | None) -> list[str]:
    """Each cell's report, with a place for its time and for each UE's SNR."""
    texts = []
    for pci in range(CELLS + JAMS):
        body = json.loads(report(0, pci)) | {"timestamp": "%s"}
        for entry in body.get("cells", [body])[0]["ue_list"]:
            entry.get("ue_container", entry)["pusch_snr_db"] = "%f"
        texts.append(json.dumps(body, indent=indent).replace('"%f"', "%f").replace('"%s"', "@"))
    return texts


@asynccontextmanager
async def udp_gnb(port: int) -> AsyncIterator[Send]:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:

        async def send(message: bytes) -> None:
            sender.sendto(message, ("127.0.0.1", port))

        yield send


@asynccontextmanager
async def websocket_gnb(port: int) -> AsyncIterator[Send]:
    subscribers: list[ServerConnection] = []

    async def subscribe(connection: ServerConnection) -> None:
        await connection.recv()
        subscribers.append(connection)
        await connection.wait_closed()

    async with serve(subscribe, "127.0.0.1", port, compression=None):
        await eventually(lambda: subscribers)
        yield lambda message: subscribers[0].send(message, text=True)


async def play(send: Send, texts: dict[int, str], seconds: int, is_dated: bool, snr_db: float = 28) -> None:
    """In real time, with the cells spread over each second."""
    first_s = math.ceil(time.time() * _GROUPS_A_SECOND) / _GROUPS_A_SECOND
    for turn in range(seconds * _GROUPS_A_SECOND):
        due_s = first_s + turn / _GROUPS_A_SECOND
        await asyncio.sleep(due_s - time.time())
        stamp = f'"{datetime.fromtimestamp(due_s, UTC):%Y-%m-%dT%H:%M:%S.%f}"' if is_dated else f"{due_s:.3f}"
        for pci in range(round(due_s * _GROUPS_A_SECOND) % _GROUPS_A_SECOND, CELLS + JAMS, _GROUPS_A_SECOND):
            if pci in texts:
                snrs_db = tuple(random.gauss(snr_db, 0.5) for _ in range(UES))
                await send((texts[pci] % snrs_db).replace("@", stamp).encode())


async def run(transport: str, folder: Path) -> list[Figure]:
    is_websocket, port, http_port, hook = transport == "ws", free_port(), free_port(), FastAPI()
    texts = dict(enumerate(templates(ocudu_report, None) if is_websocket else templates(udp_report, 2)))
    delays_s: list[float] = []
    lost_s: list[float] = []

    @hook.post("/")
    async def receive(request: Request) -> None:
        body = await request.json()
        if body["event"] == "incident.opened":
            delays_s.append(time.time() - body["incident"]["opened_s"])
        lost_s.extend([time.time()] * len(body["cells"]) * (body["event"] == "telemetry.lost"))

    async with serve_http(hook, "127.0.0.1", 0) as hook_port, client_at(f"http://127.0.0.1:{http_port}", TOKEN) as api:

        async def metrics() -> dict[str, float]:
            return dict(metric_values((await api.get("/metrics")).text))

        async def is_ready() -> bool:
            return (await api.get("/ric/v1/health/ready")).is_success

        settings = {"profile": "none", "feeds": [f"srsran+{transport}://127.0.0.1:{port}"], "admin_token": TOKEN}
        ports = {"http_port": http_port, "grpc_port": 0, "webhook_url": f"http://127.0.0.1:{hook_port}/"}
        env = environment("JAMWATCH_XAPP_", **settings, **ports, data_dir=folder)
        with Program([sys.executable, "-m", "jamwatch_cli", "xapp"], folder / "log", env) as xapp:
            await eventually(is_ready, xapp.output)
            async with (websocket_gnb if is_websocket else udp_gnb)(port) as send:
                await play(send, texts, LEARNING_S, is_websocket)
                before, started_s = await metrics(), time.monotonic()
                await play(send, texts, MEASURED_S, is_websocket)
                after, elapsed_s = await metrics(), time.monotonic() - started_s
                await asyncio.sleep(0.1)
                undecided = len(texts) * UES * (LEARNING_S + MEASURED_S) - (await metrics())["reports_total"]

                async def jam(number: int) -> None:
                    own = {CELLS + number: texts[CELLS + number]}
                    await play(send, own, JAM_AFTER_S - 1 + number % 3, is_websocket)
                    await play(send, own, STORM_S - JAM_AFTER_S, is_websocket, snr_db=5)

                await asyncio.gather(*map(jam, range(JAMS)))
    assert (len(delays_s), len(lost_s)) == (JAMS, CELLS), (len(delays_s), len(lost_s))
    cores = (after["process_cpu_seconds_total"] - before["process_cpu_seconds_total"]) / elapsed_s
    work = f"{CELLS:,} cells of {UES} UEs at 1 Hz, srsran+{transport}"
    return [
        Figure(work, cores, "cores", False, 0.5),
        Figure("the same, reports that were not decided", undecided, "reports", False, 0),
        Figure("the same, memory", after["process_resident_memory_bytes"] / 2**20, "MiB", False),
        Figure(f"a jam's last report to its page, as {CELLS:,} cells are told lost", max(delays_s), "s", False, 1),
    ]


def measure() -> list[Figure]:
    configure_logging("error")
    figures = []
    for transport in "udp", "ws":
        with tempfile.TemporaryDirectory() as folder:
            figures += asyncio.run(run(transport, Path(folder)))
    return figures
