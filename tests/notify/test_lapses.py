import asyncio

from tests.support.programs import eventually
from tests.support.saving import CLEAN_DB, routes_of, running

NO_READING = float("nan")


async def test_a_blind_cell_is_told_once_its_silence_ends_and_an_idle_one_never(tmp_path, inbox):
    async with running(tmp_path, webhook_url=inbox.url, lapse_grace_s=0.1) as shard, routes_of(shard, tmp_path) as api:
        shard.report(range(60), NO_READING, "north")
        silence = (await api.post("/silences", json={"cells": ["north"], "duration_s": 60, "reason": "test"})).json()
        shard.detector.cell_index("idle")
        for cell in ("north", "idle"):
            shard.notifier.telemetry(cell, True)
        await asyncio.sleep(1.2)
        assert not (shard.state.lapses or inbox.attempts)
        await api.delete(f"/silences/{silence['id']}")
        await eventually(inbox.events)
        shard.report(range(60, 100), CLEAN_DB, "north")
        await eventually(lambda: len(inbox.accepted) == 2)
    assert [(body["cell"], body["event"]) for body in inbox.accepted] == [
        ("north", "cell.blind"),
        ("north", "cell.judged"),
    ]
