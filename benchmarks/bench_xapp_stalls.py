"""10,000 UEs on 200 nodes at 1 Hz, before and after Redis freezes and incidents go to a webhook that never answers.

It needs `redis-server`. Latency runs from the sender's write to the decision.
"""

import asyncio
import signal
import socket
from dataclasses import replace

import numpy as np

from benchmarks.figures import Figure
from benchmarks.xapp_load.rig import rig
from benchmarks.xapp_load.timed_xapp import latency_ms
from tests.support.programs import Redis

NODES, UES = 200, 50
JAMMED_NODES = 20
WARM_UP_S, SECONDS = 8, 20


def measure() -> list[Figure]:
    return asyncio.run(_measure())


async def _measure() -> list[Figure]:
    async with rig(NODES) as load:
        times_path = load.ric.folder / "decided.npy"
        # The kernel accepts the webhook's connections, and nothing reads them.
        with Redis("redis-server", load.ric.folder) as redis, socket.create_server(("127.0.0.1", 0)) as webhook:
            webhook_url = f"http://127.0.0.1:{webhook.getsockname()[1]}"
            xapp = load.xapp(("benchmarks.xapp_load.timed_xapp", str(times_path)), webhook_url=webhook_url)
            xapp.program.env |= {"DBAAS_SERVICE_HOST": "127.0.0.1", "DBAAS_SERVICE_PORT": str(redis.port)}
            async with xapp:
                everyone = await xapp.traffic(UES)
                writes = await load.send(everyone, WARM_UP_S + SECONDS, per_s=NODES)
                before = await xapp.metrics_after(writes[-1, 1])
                redis.process.send_signal(signal.SIGSTOP)
                jammed = replace(everyone, jammed_nodes=JAMMED_NODES)
                stalled_writes = await load.send(jammed, SECONDS, per_s=NODES) + np.array([0, writes[-1, 1]])
                after = await xapp.metrics_after(stalled_writes[-1, 1])
        decided = np.load(times_path)

    assert before["state_saving"] and not after["state_saving"] and after["notices_pending{webhook}"]
    healthy_ms = float(np.percentile(latency_ms(writes[writes[:, 1] > WARM_UP_S * NODES], decided), 99))
    stalled_ms = float(np.percentile(latency_ms(stalled_writes, decided), 99))
    return [
        Figure("Redis and webhook healthy: p99, sent to decided", healthy_ms, "ms", False, 5),
        Figure("Redis and webhook stalled: p99, sent to decided", stalled_ms, "ms", False, 5),
        Figure(
            "Redis and webhook stalled: indications shed", after["dropped_indications_total{overload}"], "", False, 0
        ),
        Figure("Redis and webhook stalled: incidents", after["incidents_total"], "", True, JAMMED_NODES),
    ]
