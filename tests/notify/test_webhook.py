import asyncio
import time

from jamwatch.paging import failures
from tests.support.programs import eventually
from tests.support.saving import CLEAN_DB, routes_of, running
from xapp_sem.notify import outbox
from xapp_sem.state.records import KEEP_S, Outage


async def test_an_incident_is_told_as_it_opens_and_ends(tmp_path, inbox):
    async with running(tmp_path, webhook_url=inbox.url, webhook_token="shared secret") as shard:
        incident = shard.jam("nörth 1")
        await eventually(inbox.events)
        assert shard.registry.get_sample_value("jamwatch_xapp_alarms", {"kind": "jamming"}) == 1
        shard.recover("nörth 1")
        await eventually(lambda: len(inbox.accepted) == 2)
    opened, closed = inbox.accepted
    assert (opened["id"], closed["id"]) == (f"{incident.id}/incident.opened", f"{incident.id}/incident.closed")
    assert incident.reason in opened["text"] and closed["incident"]["outcome"] == "cleared"
    assert inbox.headers["authorization"] == "Bearer shared secret"


async def test_what_a_failing_webhook_missed_arrives_after_a_restart_with_the_same_ids(tmp_path, inbox):
    inbox.status_for = lambda _: 503
    async with running(tmp_path, webhook_url=inbox.url) as first:
        first.jam()
        first.recover()
        assert await eventually(lambda: first.notifier.problems) == {"webhook": "it answered 503 Service Unavailable"}
    inbox.status_for = lambda _: 200
    async with running(tmp_path, webhook_url=inbox.url) as second:
        await eventually(lambda: not second.state.notices)
    assert inbox.events() == ["incident.opened", "incident.closed"]
    assert inbox.accepted[0] == inbox.attempts[0]


async def test_a_restart_does_not_tell_an_open_incident_again(tmp_path, inbox):
    async with running(tmp_path, webhook_url=inbox.url) as first:
        first.jam()
        await eventually(lambda: not first.state.notices)
    async with running(tmp_path, webhook_url=inbox.url) as second:
        second.recover()
        await eventually(lambda: not second.state.notices)
    assert inbox.events() == ["incident.opened", "incident.closed"]


async def test_a_notice_that_fails_holds_back_its_own_cell_alone(tmp_path, inbox):
    inbox.status_for = lambda body: 500 if body["cell"] == "north" else 200
    async with running(tmp_path, webhook_url=inbox.url) as shard:
        shard.jam("north")
        shard.recover("north")
        shard.jam("south")
        await eventually(inbox.events)
        inbox.status_for = lambda _: 200
        await eventually(lambda: not shard.state.notices)
    assert [body["cell"] for body in inbox.accepted] == ["south", "north", "north"]


async def test_a_stalled_webhook_keeps_a_bounded_queue_and_its_url_secret(tmp_path, monkeypatch):
    monkeypatch.setattr(failures, "SEND_TIMEOUT_S", 0.1)
    monkeypatch.setattr(outbox, "MAX_PENDING", 3)
    connections = []
    async with await asyncio.start_server(lambda _, writer: connections.append(writer), "127.0.0.1", 0) as stalled:
        url = f"http://127.0.0.1:{stalled.sockets[0].getsockname()[1]}/secret-path"
        async with running(tmp_path, webhook_url=url) as shard:
            for cell in "abcde":
                shard.jam(cell)
            assert await eventually(lambda: shard.notifier.problems) == {"webhook": "no answer within 0.1 s"}
            assert [notice.cell for notice in shard.state.notices.values()] == ["c", "d", "e"]
            dropped = shard.registry.get_sample_value("jamwatch_xapp_notices_dropped_total", {"destination": "webhook"})
            assert dropped == 2
        for connection in connections:
            connection.close()


async def test_lost_telemetry_is_told_after_the_grace_period_and_its_end_after_a_restart(tmp_path, inbox):
    async with running(tmp_path, webhook_url=inbox.url, telemetry_grace_s=0.2) as first:
        first.notifier.telemetry("blip", False)
        first.notifier.telemetry("blip", True)
        first.notifier.telemetry("north", False)
        await eventually(lambda: inbox.accepted and not first.state.notices)
    async with running(tmp_path, webhook_url=inbox.url, telemetry_grace_s=0.2) as second:
        second.notifier.telemetry("north", False)
        second.notifier.telemetry("north", True)
        await eventually(lambda: not second.state.notices)
    assert [(body["cell"], body["event"]) for body in inbox.accepted] == [
        ("north", "telemetry.lost"),
        ("north", "telemetry.restored"),
    ]


async def test_what_was_told_long_ago_outlasts_a_restart_and_is_ended(tmp_path, inbox):
    since_s = time.time() - 2 * KEEP_S
    async with running(tmp_path) as first:
        first.state.outages.put("north", Outage(cell="north", since_s=since_s, notified=True))
        first.state.outages.put("south", Outage(cell="south", since_s=since_s, retired=True))
        first.notifier.lapses.adopt("unattached", "", since_s)
    async with running(tmp_path, webhook_url=inbox.url, lapse_grace_s=0.1) as second:
        assert list(second.state.outages) == second.detector.cell_names == ["north"]
        second.notifier.telemetry("north", True)
        await eventually(lambda: {"telemetry.restored", "nodes.subscribed"} <= set(inbox.events()))


async def test_a_retired_cell_stays_quiet_until_it_has_come_back(tmp_path, inbox):
    settings = {"webhook_url": inbox.url, "telemetry_grace_s": 0}
    async with running(tmp_path, **settings) as first, routes_of(first, tmp_path) as api:
        assert (await api.delete("/outages/north")).status_code == 404
        first.notifier.telemetry("north", False)
        await eventually(inbox.events)
        assert (await api.delete("/outages/north")).status_code == 204
        await eventually(lambda: not first.state.notices)
    async with running(tmp_path, **settings) as second:
        second.notifier.telemetry("north", False)
        assert second.state.outages["north"].retired and not second.state.notices
        second.notifier.telemetry("north", True)
        second.notifier.telemetry("north", False)
        await eventually(lambda: inbox.events() == ["telemetry.lost", "telemetry.retired", "telemetry.lost"])


async def test_a_silenced_incident_is_recorded_on_any_shard_and_not_told(tmp_path, inbox):
    async with (
        running(tmp_path, owns=lambda _: False) as first,
        running(tmp_path, shard_index=1, webhook_url=inbox.url) as second,
        routes_of(first, tmp_path) as api,
    ):
        second.report(range(1), CLEAN_DB, "north")
        second.state.save_cell_now("north")
        await second.state.flush()
        silence = (await api.post("/silences", json={"cells": ["north"], "duration_s": 3600, "reason": "test"})).json()
        await eventually(lambda: second.state.silences)
        north = second.jam("north")
        second.recover("north")
        second.jam("south")
        await eventually(lambda: not second.state.notices)
        assert [body["cell"] for body in inbox.accepted] == ["south"]
        record = second.state.incidents[north.id]
        assert (record.silenced_by, record.incident.outcome) == (silence["id"], "cleared")


async def test_a_jammer_that_outlasts_the_silence_is_told(tmp_path, inbox):
    async with running(tmp_path, webhook_url=inbox.url) as shard, routes_of(shard, tmp_path) as api:
        silence = (await api.post("/silences", json={"duration_s": 3600, "reason": "test"})).json()
        shard.jam()
        assert not shard.state.notices
        assert (await api.delete(f"/silences/{silence['id']}")).status_code == 204
        assert await eventually(inbox.events) == ["incident.opened"]


async def test_the_end_of_a_told_incident_is_told_even_in_a_silence(tmp_path, inbox):
    async with running(tmp_path, webhook_url=inbox.url) as shard, routes_of(shard, tmp_path) as api:
        await api.post("/silences", json={"start_s": time.time() + 3600, "duration_s": 60, "reason": "later"})
        shard.jam()
        await api.post("/silences", json={"duration_s": 3600, "reason": "now"})
        shard.recover()
        await eventually(lambda: inbox.events() == ["incident.opened", "incident.closed"])


async def test_only_an_administrator_can_silence_and_not_for_ever(tmp_path):
    async with (
        running(tmp_path) as shard,
        routes_of(shard, tmp_path, "read") as reader,
        routes_of(shard, tmp_path) as admin,
    ):
        assert (await reader.post("/silences", json={"duration_s": 60, "reason": "x"})).status_code == 403
        assert (await admin.post("/silences", json={"duration_s": 1e9, "reason": "x"})).status_code == 422
        assert (await reader.get("/silences")).json() == []
