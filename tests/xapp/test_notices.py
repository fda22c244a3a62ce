"""What a whole xApp tells people."""

import asyncio

from fastapi import FastAPI

from jamwatch.paging.webhook import Webhook
from jamwatch.service.http import serve_http
from tests.support.programs import eventually
from tests.support.rmr import soon
from tests.support.saving import webhook
from tests.support.xapp import JAMMED_DB, client


async def test_an_xapp_whose_notifier_has_died_fails_its_liveness_check(ric, cell, monkeypatch):
    async def with_a_bug(*_):
        raise RuntimeError("a bug")

    monkeypatch.setattr(Webhook, "send", with_a_bug)
    async with webhook() as inbox, ric.xapp(webhook_url=inbox.url) as xapp, client(xapp) as api:
        await soon(xapp.subscribed(1))
        await cell.report(xapp, 30)
        await cell.report(xapp, 20, JAMMED_DB)

        async def is_dead():
            return (await api.get("/ric/v1/health/alive")).status_code == 503

        await eventually(is_dead)


async def test_a_cell_stays_jammed_after_all_state_is_lost_until_its_level_is_accepted(ric, cell, tmp_path):
    async with webhook() as inbox:
        async with ric.xapp(webhook_url=inbox.url, data_dir=tmp_path / "lost") as first:
            await soon(first.subscribed(1))
            await cell.report(first, 30)
            await cell.report(first, 20, JAMMED_DB)
            await eventually(lambda: not first.state.notices)
        async with ric.xapp(webhook_url=inbox.url, rmr_port=first.rmr_port) as second, client(second) as api:
            await soon(second.subscribed(1))
            await cell.report(second, 60, JAMMED_DB)
            await eventually(second.incidents)
            (shown,) = (await api.get("/api/v1/cells")).json()
            assert (shown["state"], shown["incident"]["id"]) == ("jammed", first.incidents()[0].id)
            assert (await api.get("/api/v1/status")).json()["open_incidents"] == 1 and ric.platform.alarms.active
            assert (await api.post(f"/api/v1/cells/{cell.name}/accept-level")).json()["incident"] is None
            await eventually(lambda: not (ric.platform.alarms.active or second.state.notices))
    assert [body["incident"]["outcome"] for body in inbox.accepted] == [None, None, "accepted"]
    assert inbox.accepted[0]["id"] == inbox.accepted[1]["id"]


async def test_a_wrong_slice_is_told_and_so_is_its_mending_after_a_restart(ric, cell):
    async with webhook() as inbox:
        async with ric.xapp(webhook_url=inbox.url, lapse_grace_s=1, slice_sst=2) as first:
            await soon(first.subscribed(1))
            await cell.send()
            await eventually(lambda: inbox.accepted and not first.state.notices)
            assert "slice" in inbox.accepted[0]["text"] and not ric.platform.alarms.active
        async with ric.xapp(webhook_url=inbox.url, lapse_grace_s=1) as second:
            await soon(second.subscribed(1))

            async def is_told():
                await cell.send()
                return inbox.events() == ["reports.missing", "reports.resumed"]

            await eventually(is_told, inbox.events)


async def test_the_heartbeat_names_its_shard_and_stops_when_no_page_could_arrive(ric, cell):
    beats, switch = [], FastAPI()

    @switch.post("/ping/{name}")
    async def ping(name: str):
        beats.append(name)

    async with serve_http(switch, "127.0.0.1", 0) as port:
        url = f"http://127.0.0.1:{port}/ping/jamwatch-{{shard}}"
        async with ric.xapp(heartbeat_url=url, heartbeat_s=0.05) as xapp:
            await eventually(lambda: beats[:2] == ["jamwatch-0"] * 2)
            await ric.platform.alarms.stop()
            await eventually(lambda: xapp.notifier.problems)
            before = len(beats)
            await asyncio.sleep(0.5)
            assert len(beats) <= before + 1
            await ric.platform.alarms.start()
            await eventually(lambda: len(beats) > before + 1)


async def test_an_xapp_with_no_node_says_so_and_says_when_one_comes(ric):
    async with webhook() as inbox, ric.xapp(webhook_url=inbox.url, lapse_grace_s=0.5):
        assert await eventually(inbox.events) == ["nodes.missing"] and inbox.accepted[0]["cells"] == []
        await ric.add_cell()
        await eventually(lambda: "nodes.subscribed" in inbox.events())
