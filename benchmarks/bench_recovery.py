"""From SIGKILL in mid-jam, with a restart at once, until the xApp flags a report of the same incident again."""

import asyncio
import shutil
import time
from dataclasses import replace

import redis

from benchmarks.figures import Figure
from benchmarks.xapp_load.rig import rig
from jamwatch.errors import InputError
from jamwatch.service.lifecycle import background
from tests.support.programs import Redis, eventually
from tests.support.xapp import CLEAN_DB, JAMMED_DB, Cell

UES = 50
CLEAN_S = 8.0


def measure() -> list[Figure]:
    return [figure for nodes in (2, 1000) for figure in asyncio.run(_measure(nodes))]


async def _measure(nodes: int) -> list[Figure]:
    if not (executable := shutil.which("redis-server")):
        raise InputError("this benchmark needs redis-server")
    async with rig(nodes) as load:
        with Redis(executable, load.ric.folder) as server, redis.Redis("127.0.0.1", server.port) as saved:
            xapp, jammed = load.xapp(), load.ric.cells[0]
            xapp.program.env |= {"DBAAS_SERVICE_HOST": "127.0.0.1", "DBAAS_SERVICE_PORT": str(server.port)}

            async def open_ids() -> set[str]:
                incidents = (await xapp.get(f"/api/v1/incidents?open=true&cell={jammed.name}")).json()
                return {incident["id"] for incident in incidents}

            async def flags_again() -> bool:
                return await xapp.is_ready() and (await xapp.metrics())["flagged_reports_total"] > 0

            async with xapp:
                everyone = await xapp.traffic(UES)
                others = replace(everyone, nodes=[node for node in everyone.nodes if node[0] != jammed.name])
                async with background(_report(jammed)):
                    await load.send(others, 2.5 * CLEAN_S, per_s=len(others.nodes))
                    before = await eventually(open_ids, xapp.program.output)
                    killed_s = time.monotonic()
                    xapp.program.kill()
                    xapp.program.start()
                    await eventually(flags_again, xapp.program.output)
                    resumed_s = time.monotonic() - killed_s
                    assert await open_ids() == before and saved.scard("{jamwatch},cell") == nodes
            used_bytes = sum(saved.strlen(key) for key in saved.scan_iter("{jamwatch},cell:*"))
    return [
        Figure(f"same incident flagged after kill -9, {nodes * UES:,} UEs", resumed_s, "s", False, 5),
        Figure(f"saved in Redis, {nodes * UES:,} UEs", used_bytes / (nodes * UES), "B a UE", False),
    ]


async def _report(cell: Cell) -> None:
    jammed_s = time.monotonic() + CLEAN_S
    while True:
        await cell.send(CLEAN_DB if time.monotonic() < jammed_s else JAMMED_DB, UES)
        await asyncio.sleep(0.25)
