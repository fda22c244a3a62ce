import asyncio

from tests.support.programs import eventually
from tests.support.saving import routes_of, running


async def test_an_open_incident_reminds_across_restarts_until_it_is_acknowledged(tmp_path, inbox):
    settings = {"webhook_url": inbox.url, "remind_s": 0.1}
    async with running(tmp_path, **settings) as first:
        incident = first.jam()
        await eventually(lambda: "incident.reminder" in inbox.events())
    before = len(inbox.accepted)
    async with running(tmp_path, **settings) as second, routes_of(second, tmp_path) as api:
        await eventually(lambda: len(inbox.accepted) > before + 1)
        for author in ("ana", "bo"):
            taken = await api.post(f"/incidents/{incident.id}/acknowledge", json={"author": author})
            assert taken.json()["author"] == "ana"
        await eventually(lambda: not second.state.notices)
    async with running(tmp_path, **settings) as third, routes_of(third, tmp_path) as api:
        await asyncio.sleep(1.2)
        third.recover()
        await eventually(lambda: not third.state.notices)
        assert (await api.post(f"/incidents/{incident.id}/acknowledge")).status_code == 409
    assert inbox.events()[-2:] == ["incident.acknowledged", "incident.closed"]
    assert set(inbox.events()[1:-2]) == {"incident.reminder"} and "by ana" in inbox.accepted[-2]["text"]


async def test_reminders_neither_pile_up_for_a_receiver_that_is_down_nor_come_in_a_silence(tmp_path, inbox):
    inbox.status_for = lambda _: 503
    async with running(tmp_path, webhook_url=inbox.url, remind_s=0.1) as shard, routes_of(shard, tmp_path) as api:
        shard.jam()
        told = shard.notifier.destinations.notice_counts
        await eventually(lambda: told["incident.reminder"] >= 2)
        await api.post("/silences", json={"cells": ["north"], "duration_s": 60, "reason": "known"})
        inbox.status_for = lambda _: 200
        await eventually(inbox.events)
        await asyncio.sleep(1.2)
    assert inbox.events() == ["incident.opened"]


async def test_a_silence_for_an_unknown_cell_is_refused(tmp_path):
    async with running(tmp_path) as shard, routes_of(shard, tmp_path) as api:
        shard.jam("north")
        answer = await api.post("/silences", json={"cells": ["north", "nrth"], "duration_s": 60, "reason": "test"})
        assert answer.status_code == 422 and "nrth" in answer.text and not shard.state.silences
