"""Three times the xApp's capacity from half of the nodes, while the others report once a second as they should."""

import asyncio
import time
from dataclasses import replace

import numpy as np

from benchmarks.figures import Figure
from benchmarks.xapp_load.rig import XappProcess, rig
from jamwatch.service.lifecycle import background

NODES, UES = 200, 32
SECONDS = 15.0


def measure() -> list[Figure]:
    return asyncio.run(_measure())


async def _measure() -> list[Figure]:
    async with rig(NODES) as load:
        async with load.xapp(lossless=True) as patient:
            writes = await load.send(await patient.traffic(UES), 4.0)
            metrics = await patient.metrics_after(writes[-1, 1])
            capacity = metrics["indications_total"] / (time.monotonic() - writes[0, 0])

        async with load.xapp() as xapp:
            everyone = await xapp.traffic(UES)
            loud, calm = (replace(everyone, nodes=everyone.nodes[start::2]) for start in range(2))
            warm_up = await load.send(everyone, 8.0, per_s=NODES)
            before = await xapp.metrics_after(warm_up[-1, 1])
            waits_s: list[float] = []
            async with background(_probe(xapp, waits_s)):
                flood, trickle = await asyncio.gather(
                    load.send(loud, SECONDS, per_s=3 * capacity), load.send(calm, SECONDS, per_s=len(calm.nodes))
                )
            sent = warm_up[-1, 1] + flood[-1, 1] + trickle[-1, 1]
            after = await xapp.metrics_after(sent)
            nodes = (await xapp.get("/api/v1/nodes")).json()

    dropped = sum(count for name, count in after.items() if name.startswith("dropped_indications_total"))
    loud_shares = [node["indications"] for node in nodes[::2]]
    decided = (after["reports_total"] - before["reports_total"]) / UES / SECONDS
    return [
        Figure("overload: load offered", flood[-1, 1] / SECONDS / capacity, "x capacity", True),
        Figure("overload: decided meanwhile", 100 * decided / capacity, "% of capacity", True),
        Figure("overload: p99 of the health check", 1000 * float(np.percentile(waits_s, 99)), "ms", False, 1000),
        Figure(
            "overload: neither decided nor counted", abs(sent - dropped - after["reports_total"] / UES), "", False, 0
        ),
        Figure(
            "overload: shed from calm nodes", sum(node["dropped_indications"] for node in nodes[1::2]), "", False, 0
        ),
        Figure("overload: least served loud node", 100 * min(loud_shares) / max(loud_shares), "% of most", True),
        Figure("overload: incidents", after["incidents_total"], "", False, 0),
        Figure("overload: the whole process", after["process_resident_memory_bytes"] / 2**20, "MiB", False),
    ]


async def _probe(xapp: XappProcess, waits_s: list[float]) -> None:
    while True:
        start_s = time.monotonic()
        (await xapp.get("/ric/v1/health/alive")).raise_for_status()
        waits_s.append(time.monotonic() - start_s)
        await asyncio.sleep(0.1)
