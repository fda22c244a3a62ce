"""50,000 UEs on 1,000 nodes at 1 Hz, with the nodes spread over the second.

The xApp saves its state and is scraped, and a real rApp records its stream and polls its cells. Latency runs from
the sender's write to the decision. In the second part, a gRPC client has stopped reading.
"""

import asyncio
import sys
from contextlib import AsyncExitStack

import numpy as np

from benchmarks.figures import Figure
from benchmarks.xapp_load.rig import AUTHORIZATION, TOKEN, Rig, XappProcess, rig
from benchmarks.xapp_load.timed_xapp import latency_ms
from jamwatch.api import xapp_pb2
from jamwatch.service.lifecycle import background
from tests.support.programs import Program, environment, free_port

NODES, UES = 1000, 50
WARM_UP_S, SECONDS, STALLED_S = 8, 30, 15
SCRAPE_S = 5


def measure() -> list[Figure]:
    return asyncio.run(_measure())


async def _measure() -> list[Figure]:
    async with rig(NODES) as load:
        times_path = load.ric.folder / "decided.npy"
        xapp = load.xapp(("benchmarks.xapp_load.timed_xapp", str(times_path)))
        async with xapp, AsyncExitStack() as running:
            rapp = running.enter_context(_rapp(load, xapp))
            traffic = await xapp.traffic(UES)
            await xapp.readers(2, rapp.output)
            empty = await xapp.metrics()
            async with background(_scrape(xapp)):
                writes = await load.send(traffic, WARM_UP_S + SECONDS, per_s=NODES)
                full = await xapp.metrics_after(writes[-1, 1])
                async with xapp.grpc() as stub:
                    stalled = stub.StreamReports(xapp_pb2.StreamReportsRequest(), metadata=AUTHORIZATION)
                    await stalled.initial_metadata()
                    stalled_writes = await load.send(traffic, STALLED_S, per_s=NODES) + np.array([0, writes[-1, 1]])
                    last = await xapp.metrics_after(stalled_writes[-1, 1])
        decided = np.load(times_path)

    assert full["ues"] == NODES * UES and full["state_saving"] and last["stream_dropped_reports_total"]
    grown, cpu_s = (full[name] - empty[name] for name in ("process_resident_memory_bytes", "process_cpu_seconds_total"))
    healthy_ms = latency_ms(writes[writes[:, 1] > WARM_UP_S * NODES], decided)
    stalled_ms = latency_ms(stalled_writes, decided)
    return [
        Figure("50,000 UEs: indications shed", last["dropped_indications_total{overload}"], "", False, 0),
        Figure("50,000 UEs: reports that the rApp lost", full["stream_dropped_reports_total"], "", False, 0),
        Figure("50,000 UEs: median, sent to decided", float(np.median(healthy_ms)), "ms", False),
        Figure("50,000 UEs: p99, sent to decided", float(np.percentile(healthy_ms, 99)), "ms", False, 5),
        Figure("50,000 UEs: p99 with a stalled gRPC client", float(np.percentile(stalled_ms, 99)), "ms", False, 5),
        Figure("50,000 UEs: share of a core", 100 * cpu_s / (WARM_UP_S + SECONDS), "%", False),
        Figure("50,000 UEs: memory for each UE", grown / (NODES * UES) / 1024, "KiB", False, 12),
        Figure("50,000 UEs: the whole process", full["process_resident_memory_bytes"] / 2**20, "MiB", False),
    ]


def _rapp(load: Rig, xapp: XappProcess) -> Program:
    settings = {
        "PORT": free_port(),
        "DATA_DIR": load.ric.folder / "rapp",
        "XAPP_GRPC": [f"127.0.0.1:{xapp.ports['grpc_port']}"],
        "XAPP_URLS": [xapp.url],
        "XAPP_TOKEN": TOKEN,
        "MEDIATOR_URL": load.ric.platform.a1.url,
    }
    env = environment("JAMWATCH_RAPP_", **settings)
    return Program([sys.executable, "-m", "jamwatch_cli", "rapp"], load.ric.folder / "rapp.log", env)


async def _scrape(xapp: XappProcess) -> None:
    while True:
        await asyncio.sleep(SCRAPE_S)
        await xapp.metrics()
