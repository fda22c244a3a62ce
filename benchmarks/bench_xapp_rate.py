"""The xApp's capacity from RMR bytes to decisions, beside xdevsm's decoder alone; its start; and a second shard.

The senders run flat out against `lossless`, so the rate is what the xApp can take. Saving and polling are on.
"""

import asyncio
import time
from contextlib import AsyncExitStack

from benchmarks import xdevsm_peer
from benchmarks.figures import Figure
from benchmarks.xapp_load.rig import Rig, XappProcess, rig
from benchmarks.xapp_load.traffic import Traffic
from tests.support.programs import eventually

NODES = 200
SECONDS = 5.0


def measure() -> list[Figure]:
    return asyncio.run(_measure())


async def _measure() -> list[Figure]:
    async with rig(NODES) as load:
        rates = [await _rate_beside_peer(load, ues, target) for ues, target in ((32, 4), (1, 2))]
        one, two = [await _capacity(load, shards) for shards in (1, 2)]
        ready_s = min([await _start_s(load) for _ in range(3)])
    return [
        *rates,
        Figure("two shards, and their senders on the same cores", two, "reports/s", True, 1.8, "one shard", one),
        Figure("xApp ready, kernels cached", ready_s, "s", False, 3),
    ]


async def _warm(load: Rig, xapp: XappProcess, traffic: Traffic) -> dict[str, float]:
    """Let the detector learn the cells at a real pace, as it would have before a peak."""
    writes = await load.send(traffic, 3.0, per_s=5 * len(traffic.nodes))
    return await xapp.metrics_after(writes[-1, 1])


async def _rate_beside_peer(load: Rig, ues: int, target: float) -> Figure:
    async with load.xapp(lossless=True) as xapp:
        traffic = await xapp.traffic(ues)
        before = await _warm(load, xapp, traffic)
        writes = await load.send(traffic, SECONDS)
        after = await xapp.metrics_after(before["indications_total"] + writes[-1, 1])
    reports, cpu_s = (after[name] - before[name] for name in ("reports_total", "process_cpu_seconds_total"))
    assert reports == ues * writes[-1, 1]
    peer_rate = xdevsm_peer.decode_rate([message.payload for message in traffic.messages()[:100]])
    work = f"RMR bytes to decision, {ues} UE{'s' * (ues > 1)} an indication"
    return Figure(work, reports / cpu_s, "reports/CPU s", True, target, f"{xdevsm_peer.NAME}, decoding", peer_rate)


async def _capacity(load: Rig, shards: int) -> float:
    """Reports a second of wall time."""
    hosts = (f"service-ricxapp-jamwatch-{index}-http.ricxapp" for index in range(shards))
    xapps = [
        load.xapp(
            lossless=True, shard_count=shards, shard_index=index, callback_host=host if shards > 1 else "127.0.0.1"
        )
        for index, host in enumerate(hosts)
    ]

    async def flat_out(xapp: XappProcess, traffic: Traffic, before: dict[str, float]) -> float:
        writes = await load.send(traffic, SECONDS)
        await xapp.metrics_after(before["indications_total"] + writes[-1, 1])
        return float(traffic.ues * writes[-1, 1] / (time.monotonic() - writes[0, 0]))

    async with AsyncExitStack() as running:
        for xapp in xapps:
            await running.enter_async_context(xapp)
        traffics = [await xapp.traffic(32) for xapp in xapps]
        warmed = await asyncio.gather(*map(_warm, [load] * shards, xapps, traffics))
        return sum(await asyncio.gather(*map(flat_out, xapps, traffics, warmed)))


async def _start_s(load: Rig) -> float:
    xapp, start_s = load.xapp(), time.monotonic()
    async with xapp:
        await eventually(xapp.is_ready, xapp.program.output)
        return time.monotonic() - start_s
