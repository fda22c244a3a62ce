"""What summaries cost to make and to keep, and a cell's timeline over a minute to a year, on a simulated fleet.

The recordings are left as the recorder wrote them, which is when they are slowest to read.
"""

import asyncio
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import httpx

from benchmarks.figures import Figure
from benchmarks.report_batches import batches
from benchmarks.summary_year import DAY_S, write_year
from e2_sim.scenarios.catalogue import fleet
from e2_sim.scenarios.generator import generate
from jamwatch.sem.live.offline import detect_log
from jamwatch.summaries import MINUTE_S, summarise
from rapp_optimizer.recording.recorder import Recorder
from rapp_optimizer.service import Rapp
from rapp_optimizer.settings import RappSettings

# One cell costs a row group of each file, however many cells there are. These are enough to fill a group.
RECORDED_CELLS, UES, RECORDED_S, FLUSH_S = 150, 50, 900, 5
CELLS, DAYS = 1000, 365
SPANS_S = {"a minute": 60, "5 minutes": 300, "an hour": 3600, "a month": 30 * DAY_S, "a year": DAYS * DAY_S}


async def on_a_fleet(rapp: Rapp) -> list[Figure]:
    parts, end_s = rapp.parts, time.time() // DAY_S * DAY_S
    log = generate(fleet(RECORDED_CELLS, ues_per_cell=UES, duration_s=RECORDED_S))
    log = replace(log, time_s=log.time_s - log.time_s.max() + end_s)
    decisions, began_s = detect_log(log).decisions, time.process_time()
    summarise(log.cell_names, log.cell, log.time_s, log.ue, log.values, decisions)
    figures = [Figure("summaries: making them", len(log) / (time.process_time() - began_s), "reports/CPU-s", True, 1e6)]

    write_year(parts.summaries, [*log.cell_names, *map(str, range(CELLS - RECORDED_CELLS))], end_s, DAYS)
    size_bytes = parts.summaries.holdings().size_bytes / (CELLS * DAYS * DAY_S / MINUTE_S)
    figures.append(Figure("summaries: a cell's minute, with every channel", size_bytes, "bytes", False, 10))
    recorder = Recorder("xapp", parts.database, parts.folder)
    for message in batches(log, RECORDED_CELLS * UES * FLUSH_S):
        recorder.add(message)
        recorder.flush()

    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {rapp.tokens.admin}"}, trust_env=False) as client:
        # The first request loads the kernel, and is not counted.
        for name, span_s in {"": 1, **SPANS_S}.items():
            query = {"cell": log.cell_names[70], "start_s": end_s - span_s, "end_s": end_s}
            began_s = time.process_time()
            answer = await client.get(f"{rapp.url}/api/v1/timeline", params=query, timeout=None)
            took_s, source = time.process_time() - began_s, answer.raise_for_status().json()["source"]
            figures += [Figure(f"timeline: {name}, from the {source}", took_s, "CPU-s", False, 1)] if name else []
    return figures


async def in_a_rapp(folder: Path) -> list[Figure]:
    async with Rapp(RappSettings(data_dir=folder, port=0, xapp_urls=[], xapp_grpc=[], recording_flush_s=60)) as rapp:
        return await on_a_fleet(rapp)


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(in_a_rapp(Path(folder)))
