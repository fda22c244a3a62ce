import asyncio
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import redis

from tests.support.programs import Redis, eventually
from tests.support.saving import JAMMED_DB, running

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "read_incidents.py"


def keys_on(server):
    with redis.Redis("127.0.0.1", server.port) as client:
        return {key.decode() for key in client.scan_iter()}


async def test_keys_have_the_layout_of_sdl(tmp_path, on_redis, redis_server):
    async with running(tmp_path, **on_redis) as shard:
        incident = shard.jam()
    assert {f"{{jamwatch}},incident:{incident.id}", "{jamwatch},cell:north"} <= keys_on(redis_server)
    assert all(key.startswith("{jamwatch},") for key in keys_on(redis_server))


async def test_a_redis_that_comes_back_empty_is_filled_again(tmp_path, on_redis, redis_server):
    async with running(tmp_path, **on_redis) as shard:
        north = shard.jam("north")
        shard.state.put_policy(20100, "p", "{}")
        await eventually(shard.state.flush)
        redis_server.kill()
        south = shard.jam("south")
        assert f"Redis at 127.0.0.1:{redis_server.port}" in await eventually(lambda: shard.state.problem)
        redis_server.start()
        await eventually(lambda: shard.state.problem is None)
    async with running(tmp_path / "new pod", **on_redis) as shard:
        assert shard.outcomes() == {north.id: None, south.id: None} and shard.policies == {"p": "{}"}


async def test_with_redis_stalled_at_start_detection_runs_and_the_incident_comes_back(tmp_path, on_redis, redis_server):
    async with running(tmp_path, **on_redis) as first:
        north = first.jam("north")
    redis_server.process.send_signal(signal.SIGSTOP)
    async with running(tmp_path / "new pod", **on_redis) as second:
        assert "Timeout" in second.state.problem
        second.report(range(50, 55), JAMMED_DB, "north")
        south = second.jam("south")
        assert second.outcomes() == {south.id: None} and not await second.state.flush()
        redis_server.process.send_signal(signal.SIGCONT)
        await second.state.loaded.wait()
        assert second.report([56], JAMMED_DB, "north")["jammed"].all()
        assert second.outcomes() == {north.id: None, south.id: None}


async def test_a_full_redis_is_named(tmp_path, program):
    with Redis(program("redis-server"), tmp_path, config="maxmemory 1") as full:
        async with running(tmp_path, redis_host="127.0.0.1", redis_ports=str(full.port)) as shard:
            shard.jam()
            assert "maxmemory" in await eventually(lambda: shard.state.problem)


async def test_saving_follows_sentinel_to_a_new_master(tmp_path, program, redis_server, monkeypatch):
    server = program("redis-server")
    watching = (
        f"sentinel monitor dbaasmaster 127.0.0.1 {redis_server.port} 1\n"
        "sentinel down-after-milliseconds dbaasmaster 1000\nsentinel failover-timeout dbaasmaster 2000"
    )
    with redis.Redis("127.0.0.1", redis_server.port) as master:
        master.config_set("repl-diskless-sync-delay", 0)
    with Redis(server, tmp_path, config=f"replicaof 127.0.0.1 {redis_server.port}") as replica:
        await eventually(lambda: "sync: Finished with success" in replica.output())
        with Redis(server, tmp_path, "--sentinel", config=watching) as sentinel:
            monkeypatch.setenv("DBAAS_SERVICE_HOST", "127.0.0.1")
            monkeypatch.setenv("DBAAS_SERVICE_SENTINEL_PORT", str(sentinel.port))
            await eventually(lambda: "+slave" in sentinel.output())
            async with running(tmp_path) as shard:
                north = shard.jam("north")
                await eventually(shard.state.flush)
                redis_server.kill()
                south = shard.jam("south")
                await eventually(shard.state.flush, sentinel.output)
            async with running(tmp_path / "new pod") as shard:
                assert shard.outcomes() == {north.id: None, south.id: None}


@pytest.fixture
def python_with_ricxappframe(tmp_path, missing):
    """Its pins rule out sharing an environment with gRPC."""
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "sdl"], check=True)
    install = [tmp_path / "sdl/bin/pip", "install", "--retries=1", "ricxappframe==3.2.2"]
    if subprocess.run(install, capture_output=True).returncode:
        missing("ricxappframe 3.2.2 (it needs PyPI, a C compiler and Python 3.11)")
    return tmp_path / "sdl/bin/python"


async def test_osc_s_sdl_wrapper_reads_our_incidents_from_a_cluster(
    tmp_path, program, redis_server, python_with_ricxappframe, monkeypatch
):
    with Redis(program("redis-server"), tmp_path) as other:
        monkeypatch.setenv("DBAAS_CLUSTER_ADDR_LIST", "127.0.0.1,127.0.0.1")
        monkeypatch.setenv("DBAAS_SERVICE_PORT", f"{redis_server.port},{other.port}")
        async with running(tmp_path) as shard:
            north, south = shard.jam("north"), shard.jam("south")
            shard.recover("south")
        printed = await asyncio.to_thread(subprocess.check_output, [python_with_ricxappframe, EXAMPLE], text=True)
    assert printed.splitlines() == [f"{north.id} open: {north.reason}", f"{south.id} cleared: {south.reason}"]
