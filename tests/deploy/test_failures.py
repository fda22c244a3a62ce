"""Kills each part in turn under a running feed. The xApp, the rApp and Redis are processes, and get SIGKILL."""

import asyncio
from contextlib import AsyncExitStack, suppress

from jamwatch.service.lifecycle import background
from tests.deploy.clients import Api, roll_out
from tests.deploy.loopback import JAMWATCH
from tests.support.programs import Program, Redis, environment, eventually, free_port
from tests.support.saving import webhook
from tests.support.xapp import CLEAN_DB, JAMMED_DB, running_ric

PERIOD_S = 0.1
# Five seconds of two UEs. Until a new link has been seen to be still, its jam is only suspect.
LEARNING_REPORTS = 100
TOKEN = "the-token-of-this-test"
QUICK = {"incident_open_s": 0.5, "incident_close_s": 0.5}


class Feed:
    """A gNB that reports in real time and reconnects by itself, and a jammer that the test switches."""

    def __init__(self, cell):
        self.cell, self.jammed, self.running = cell, False, True

    async def play(self):
        while True:
            with suppress(ConnectionError):
                if self.running and not self.cell.link.connected:
                    await self.cell.connect()
                await self.cell.send(JAMMED_DB if self.jammed else CLEAN_DB)
            await asyncio.sleep(PERIOD_S)

    async def stop(self):
        self.running = False
        self.cell.link.disconnect()

    async def start(self):
        self.running = True


class Killable:
    def __init__(self, program):
        self._program = program

    async def stop(self):
        self._program.kill()

    async def start(self):
        self._program.start()


async def test_each_part_is_killed_in_turn_and_no_incident_is_lost(program, tmp_path):
    async with AsyncExitStack() as stack:
        ric = await stack.enter_async_context(running_ric(tmp_path))
        inbox = await stack.enter_async_context(webhook())
        redis = stack.enter_context(Redis(program("redis-server"), tmp_path))
        feed, alarms = Feed(await ric.add_cell()), ric.platform.alarms
        await stack.enter_async_context(background(feed.play()))

        ports = {name: free_port() for name in ("http_port", "grpc_port", "rmr_port", "route_port")}
        own = {"data_dir": str(tmp_path / "xapp"), "admin_token": TOKEN, "webhook_url": inbox.url, "clock": "arrival"}
        xapp_env = environment("JAMWATCH_XAPP_", **ric.settings(period_ms=100, **ports, **own))
        xapp_env |= {"DBAAS_SERVICE_HOST": "127.0.0.1", "DBAAS_SERVICE_PORT": str(redis.port)}
        xapp = Api(f"http://127.0.0.1:{ports['http_port']}", TOKEN)
        rapp = Api(f"http://127.0.0.1:{(rapp_port := free_port())}", TOKEN)
        rapp_env = environment(
            "JAMWATCH_RAPP_",
            port=rapp_port,
            data_dir=str(tmp_path / "rapp"),
            admin_token=TOKEN,
            xapp_token=TOKEN,
            xapp_urls=[xapp.url],
            xapp_grpc=[f"127.0.0.1:{ports['grpc_port']}"],
            mediator_url=ric.platform.a1.url,
        )
        programs = {
            "redis": redis,
            "rapp": stack.enter_context(Program([*JAMWATCH, "rapp"], tmp_path / "rapp.log", rapp_env)),
            "xapp": stack.enter_context(Program([*JAMWATCH, "xapp"], tmp_path / "xapp.log", xapp_env)),
        }
        victims = {**ric.platform.parts, "node": feed, **{name: Killable(each) for name, each in programs.items()}}
        killed = []

        def explain():
            return f"killed: {killed}\ntold: {inbox.events()}\n{programs['xapp'].output()[-4000:]}"

        def told(event):
            return list({body["id"]: body["incident"] for body in inbox.accepted if body["event"] == event}.values())

        async def recovered():
            before = await xapp.get("/status")
            await asyncio.sleep(3 * PERIOD_S)
            status = await xapp.get("/status")
            flowing = status["reports"] > before["reports"] and status["subscribed_nodes"] == 1
            return flowing and status["registered"] and not status["problems"] and await rapp.get("/status")

        async def cell_is(state):
            return [cell["state"] for cell in await xapp.get("/cells")] == [state]

        async def has_learnt():
            return (await xapp.get("/status"))["reports"] >= LEARNING_REPORTS

        await eventually(recovered, explain)
        await roll_out(rapp, [xapp], QUICK, explain)
        await eventually(has_learnt, explain)
        for name, victim in victims.items():
            killed.append(name)
            await eventually(lambda: cell_is("clear"), explain)
            # First a jammer comes on while the part is down, and then the part dies again in mid-jam.
            for _ in range(2):
                await victim.stop()
                feed.jammed = True
                await asyncio.sleep(3 * PERIOD_S)
                await victim.start()
                await eventually(recovered, explain)
                await eventually(lambda: len(told("incident.opened")) >= len(killed) and alarms.active, explain)
                assert await cell_is("jammed"), explain()
            feed.jammed = False
            await eventually(lambda: len(told("incident.closed")) >= len(killed) and not alarms.active, explain)

        ids = [incident["id"] for incident in told("incident.opened")]
        assert len(ids) == len(victims), explain()
        assert [(each["id"], each["outcome"]) for each in told("incident.closed")] == [(id, "cleared") for id in ids]

        async def both_know_them_all():
            lists = [await service.get("/incidents") for service in (xapp, rapp)]
            return all({each["id"] for each in found if each["outcome"] == "cleared"} == set(ids) for found in lists)

        await eventually(both_know_them_all, explain)
        assert QUICK.items() <= (await xapp.get("/policies"))[0]["policy"]["parameters"].items()
        await roll_out(rapp, [xapp], {"z_threshold": 4.25}, explain)
