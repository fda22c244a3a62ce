"""The RIC's Redis keeps nothing on disk, so each shard keeps a copy of its part."""

import shutil
from pathlib import Path

import pytest
import redis

from tests.support.programs import eventually
from tests.support.saving import JAMMED_DB, Settings, running, webhook
from xapp_sem.state import restoring
from xapp_sem.state.stores import FileStore, RedisStore


@pytest.mark.parametrize("is_back_at_start", [True, False])
async def test_redis_and_the_xapp_restart_together_in_mid_jam(tmp_path, on_redis, redis_server, is_back_at_start):
    async with webhook() as inbox:
        async with running(tmp_path, webhook_url=inbox.url, **on_redis) as first:
            incident = first.jam()
            first.state.put_policy(20100, "p", "{}")
            await eventually(lambda: not first.state.notices)
        redis_server.kill()
        if is_back_at_start:
            redis_server.start()
            await eventually(lambda: answers(redis_server))
        async with running(tmp_path, webhook_url=inbox.url, **on_redis) as second:
            assert second.report([55], JAMMED_DB)["jammed"].all() and second.policies == {"p": "{}"}
            if not is_back_at_start:
                redis_server.start()
            await eventually(lambda: second.state.problem is None)
        async with running(tmp_path / "new pod", webhook_url=inbox.url, **on_redis) as third:
            third.recover()
            await eventually(lambda: not third.state.notices)
            assert third.outcomes() == {incident.id: "cleared"} and third.policies == {"p": "{}"}
    assert inbox.events() == ["incident.opened", "incident.closed"]


async def test_a_redis_that_comes_back_with_old_data_undoes_nothing(tmp_path, on_redis, redis_server):
    async with webhook() as inbox:
        inbox.status_for = lambda _: 503
        async with running(tmp_path, webhook_url=inbox.url, **on_redis) as first:
            north = first.jam("north")
            await eventually(first.state.flush)
            with redis.Redis("127.0.0.1", redis_server.port) as client:
                old = {key: client.dump(key) for key in client.scan_iter()}
            inbox.status_for = lambda _: 200
            first.recover("north")
            south = first.jam("south")
            await eventually(lambda: not first.state.notices)
        with redis.Redis("127.0.0.1", redis_server.port) as client:
            client.flushall()
            for key, value in old.items():
                client.restore(key, 0, value)
        for folder in (tmp_path, tmp_path / "new pod"):
            async with running(folder, webhook_url=inbox.url, **on_redis) as later:
                assert later.outcomes() == {north.id: "cleared", south.id: None}
                assert not (later.state.notices or later.notifier.unverified)
    assert len(inbox.accepted) == 3


async def test_an_old_copy_undoes_nothing(tmp_path, on_redis):
    async with running(tmp_path, **on_redis) as first:
        incident = first.jam()
    async with running(tmp_path / "elsewhere", **on_redis) as second:
        second.recover()
    async with running(tmp_path, **on_redis) as third:
        assert third.outcomes() == {incident.id: "cleared"} and third.detector.open_incident(0) is None


async def test_a_copy_that_was_begun_without_redis_does_not_outweigh_it(tmp_path, on_redis, redis_server):
    async with running(tmp_path / "old pod", **on_redis) as first:
        north = first.jam("north")
    async with running(tmp_path, **on_redis | {"redis_password": "not the password"}) as cut_off:
        cut_off.report(range(50, 80), JAMMED_DB, "north")
        cut_off.state.save_cell_now("north")
        south = cut_off.jam("south")
    async with running(tmp_path, **on_redis) as third:
        assert third.outcomes() == {north.id: None, south.id: None} and not third.notifier.unverified


async def test_a_copy_that_cannot_be_written_is_named_and_redis_goes_on(tmp_path, on_redis):
    (tmp_path / "a file").touch()
    async with running(tmp_path / "a file", **on_redis) as first:
        incident = first.jam()
        assert "redis-copy-jamwatch-0.sqlite3" in first.state.problem and first.state.loaded.is_set()
    async with running(tmp_path, **on_redis) as second:
        assert second.outcomes() == {incident.id: None}


async def test_what_was_saved_to_redis_before_there_were_copies_opens(tmp_path, on_redis, monkeypatch):
    monkeypatch.setattr(restoring, "KEEP_S", float("inf"))
    sample = FileStore(Path(shutil.copy(Path(__file__).parents[1] / "samples" / "state-v1.sqlite3", tmp_path)))
    store = RedisStore(Settings(**on_redis), on_redis["redis_host"])
    for group in ("cell", "incident", "policy"):
        store.write({(group, name): value for name, value in sample.read(group, sample.names(group)).items()})
    store.close()
    async with running(tmp_path, **on_redis) as shard:
        assert shard.report([55], JAMMED_DB)["jammed"].all() and list(shard.policies) == ["endpoint/sample"]
        assert list(shard.outcomes().values()) == [None] and not shard.notifier.unverified


def answers(server):
    try:
        with redis.Redis("127.0.0.1", server.port) as client:
            return client.ping()
    except redis.ConnectionError:
        return False
