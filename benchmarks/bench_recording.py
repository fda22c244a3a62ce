"""Recording 50,000 simulated reports a second over gRPC, and reading recordings back through the API."""

import asyncio
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import grpc
import httpx
import numpy as np

from benchmarks.figures import Figure
from e2_sim.scenarios.catalogue import fleet
from e2_sim.scenarios.generator import generate
from jamwatch.api import xapp_pb2, xapp_pb2_grpc
from jamwatch.api.conversions import Batch, batch_to_message
from jamwatch.logs.log import Log
from jamwatch.sem.live import detect_log
from rapp_optimizer.service import Rapp
from rapp_optimizer.settings import RappSettings

RATE = 50_000
STREAM_S = 20
ROWS_PER_BATCH = 1_000
HOURS = 18


def batches(log: Log, rows_per_batch: int) -> Iterator[xapp_pb2.ReportBatch]:
    log = log.take(log.time_order())
    decisions = detect_log(log).decisions
    for first in range(0, len(log), rows_per_batch):
        part = log.take(rows := slice(first, first + rows_per_batch))
        cells, cell = np.unique(part.cell, return_inverse=True)
        names = [log.cell_names[index] for index in cells]
        columns = part.time_s, cell.astype(np.int32), part.ue, part.values, decisions[rows]
        yield batch_to_message(Batch("run", first, 0, names, [0] * len(names), *columns))


class PacedStream(xapp_pb2_grpc.DetectionServicer):
    """Stands in for the xApp, whose own cost has another benchmark."""

    def __init__(self, messages: list[xapp_pb2.ReportBatch]) -> None:
        self.messages = messages

    async def StreamReports(self, *_: object) -> AsyncIterator[xapp_pb2.ReportBatch]:
        began_s = time.monotonic()
        for message in self.messages:
            await asyncio.sleep(began_s + message.first_row / RATE - time.monotonic())
            yield message
        await asyncio.Event().wait()

    async def StreamIncidents(self, *_: object) -> None:
        await asyncio.Event().wait()


async def export_s(rapp: Rapp, cell: str) -> float:
    headers = {"Authorization": f"Bearer {rapp.tokens.read}"}
    async with httpx.AsyncClient(base_url=rapp.url, headers=headers, timeout=60, trust_env=False) as client:
        began_s = time.perf_counter()
        (await client.get("/api/v1/reports", params={"cell": cell, "format": "parquet"})).raise_for_status()
        return time.perf_counter() - began_s


async def record(folder: Path) -> list[Figure]:
    large = generate(fleet(cells=1000, ues_per_cell=50, duration_s=STREAM_S))
    server = grpc.aio.server()
    xapp_pb2_grpc.add_DetectionServicer_to_server(PacedStream(list(batches(large, ROWS_PER_BATCH))), server)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    # The stand-in has no REST API, so the one poll that is made fails. Recording does not depend on it.
    xapp = {"xapp_urls": [f"http://{address}"], "xapp_grpc": [address], "xapp_token": "none is checked"}
    async with Rapp(RappSettings(port=0, data_dir=folder, poll_s=3600, **xapp)) as rapp:
        recorder, began_cpu_s = rapp.parts.shards[0].recorder, time.process_time()
        while recorder.recorded_reports + recorder.lost_reports < len(large):  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        cpu_s = time.process_time() - began_cpu_s
        size_bytes = sum(path.stat().st_size for path in (folder / "recordings").iterdir())
        one_of_many_s = await export_s(rapp, large.cell_names[500])

        long = generate(fleet(cells=1, ues_per_cell=3, duration_s=HOURS * 3600))
        long.cell_names[0] = "long"
        for message in batches(long, len(long) // HOURS):
            message.run_id = "another"
            recorder.add(message)
            recorder.flush()
        long_s = await export_s(rapp, "long")
    await server.stop(None)
    return [
        Figure("recording, 1,000 cells, the sender's CPU included", len(large) / cpu_s, "reports/CPU s", True, RATE),
        Figure(f"reports lost at {RATE:,} a second", recorder.lost_reports, "reports", False, 0),
        Figure("size of a recording", size_bytes / len(large), "bytes/report", False),
        Figure(f"export one cell of 1,000, {STREAM_S} s", one_of_many_s, "s", False),
        Figure(f"export {HOURS} hours of a cell with 3 UEs", long_s, "s", False, 1),
    ]


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(record(Path(folder)))
