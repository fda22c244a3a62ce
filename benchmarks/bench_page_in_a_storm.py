"""A jam's page while 1,000 nodes' notices of lost telemetry are on their way.

The notifier, its state file and the stand-in alarm manager are real and share one event loop with the receiver. The
slow receiver takes one request at a time, for 0.2 s each. A time runs from the incident's opening to the page's
arrival, and is the worst of five jams spread over the storm.
"""

import asyncio
import tempfile
import time
from pathlib import Path

from fastapi import FastAPI, Request, Response

from benchmarks.figures import Figure
from e2_sim.platform import Platform, PlatformSettings
from jamwatch.service.http import serve_http
from jamwatch.service.logging import configure_logging
from tests.support.programs import eventually
from tests.support.saving import CLEAN_DB, running

NODES = 1000
JAMS = 5
BETWEEN_JAMS_S = 0.4


def measure() -> list[Figure]:
    configure_logging("critical")
    figures = []
    for receiver, answer_s, merges in (("quick", 0.0, True), ("slow", 0.2, True), ("slow, unmerged", 0.2, False)):
        webhook_s, alarm_s = asyncio.run(_storm(answer_s, merges))
        work = f"Page in a storm of {NODES:,} notices, {receiver} receiver"
        figures.append(Figure(f"{work}: to the webhook", 1000 * webhook_s, "ms", False, 1000))
        figures.append(Figure(f"{work}: to the alarm manager", 1000 * alarm_s, "ms", False, 1000))
    return figures


async def _storm(answer_s: float, merges: bool) -> tuple[float, float]:
    """A receiver that does not take merged notices gets the thousand one by one."""
    app, one_at_a_time = FastAPI(), asyncio.Lock()
    opened_s: dict[str, float] = {}
    paged_s: dict[str, float] = {}
    raised_s: dict[str, float] = {}

    @app.post("/")
    async def receive(request: Request) -> Response:
        body = await request.json()
        async with one_at_a_time:
            if body["incident"]:
                paged_s.setdefault(body["cell"], time.monotonic())
            await asyncio.sleep(answer_s)
        return Response(status_code=204 if merges or len(body["cells"]) == 1 else 413)

    async def watch_alarms() -> None:
        while len(raised_s) < JAMS:
            for alarm in ric.alarms.active:
                if alarm["identifyingInfo"] in opened_s:
                    raised_s.setdefault(alarm["identifyingInfo"], time.monotonic())
            await asyncio.sleep(0.005)

    with tempfile.TemporaryDirectory() as folder:
        async with (
            Platform(PlatformSettings.on_free_ports()) as ric,
            serve_http(app, "127.0.0.1", 0) as port,
            running(
                Path(folder), webhook_url=f"http://127.0.0.1:{port}/", alarm_url=ric.alarms.url, telemetry_grace_s=0
            ) as shard,
        ):
            shard.report(range(30), CLEAN_DB, "warm-up")
            for node in range(NODES):
                shard.notifier.telemetry(f"node-{node}", False)
            await eventually(lambda: shard.state.notices)
            watching = asyncio.create_task(watch_alarms())
            for jam in range(JAMS):
                opened_s[f"jammed-{jam}"] = time.monotonic()
                shard.jam(f"jammed-{jam}")
                await asyncio.sleep(BETWEEN_JAMS_S)
            await watching
            await eventually(lambda: len(paged_s) == JAMS)
    webhook_s, alarm_s = (max(told_s[cell] - opened_s[cell] for cell in opened_s) for told_s in (paged_s, raised_s))
    return webhook_s, alarm_s
