"""The xApp, the rApp and Redis as processes, the simulator's nodes and platform, and the receivers of pages."""

import asyncio
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import numpy as np

from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from tests.deploy.clients import Api
from tests.deploy.loopback import JAMWATCH
from tests.support import receivers
from tests.support.programs import Program, Redis, environment, eventually, free_port
from tests.support.saving import webhook
from tests.support.xapp import running_ric

TOKEN = "the-token-of-this-test"
UES = 2
# The jammer is strong enough to be implausible at this signal power, so a detector that starts under it has doubts.
RSRP_DBM, CLEAN_DB, JAMMED_DB = -80, 25, -8


class Radio:
    """A cell's node, which reports one second at a time. `condition` is clean, jammed or frozen."""

    def __init__(self, cell, seed):
        self.cell, self.name, self.condition, self.is_on = cell, cell.name, "clean", True
        self._noise, self._keys = np.random.default_rng(seed), cell.node.ue_keys(np.arange(UES))
        self._values = np.full((UES, CHANNEL_COUNT), np.nan)

    async def report(self, time_s):
        if self.condition != "frozen":
            snr_db = JAMMED_DB if self.condition == "jammed" else CLEAN_DB
            levels = self._noise.normal([RSRP_DBM, snr_db], 0.6, (UES, 2))
            self._values[:, [CHANNEL_INDEX["rsrp_mean"], CHANNEL_INDEX["ul_snr"]]] = levels.round(1)
        await self.cell.node.report(time_s, self._keys, self._values)

    async def reconnect(self):
        if self.is_on and not self.cell.link.connected:
            with suppress(ConnectionError):
                await self.cell.connect()


class Rig:
    """`second` counts simulated time from `start_s`. It passes only in `play`."""

    def __init__(self, folder, ric, radios, inbox, pagerduty, redis):
        self.folder, self.platform, self.radios = folder, ric.platform, radios
        self.inbox, self.pagerduty, self.redis = inbox, pagerduty, redis
        self.start_s, self.second = radios[0].cell.time_s, 0
        ports = {name: free_port() for name in ("http_port", "grpc_port", "rmr_port", "route_port")}
        self.xapp_api = Api(f"http://127.0.0.1:{ports['http_port']}", TOKEN)
        self.rapp_api = Api(f"http://127.0.0.1:{(rapp_port := free_port())}", TOKEN)
        pagerduty_url = f"http://{receivers.ROUTING_KEY}@127.0.0.1:{pagerduty.port}"
        paging = {"admin_token": TOKEN, "webhook_url": inbox.url, "pagerduty_url": pagerduty_url}
        xapp_settings = ric.settings(data_dir=folder / "xapp", telemetry_grace_s=2, remind_s=1, **ports, **paging)
        xapp_env = environment("JAMWATCH_XAPP_", **xapp_settings)
        xapp_env |= {"DBAAS_SERVICE_HOST": "127.0.0.1", "DBAAS_SERVICE_PORT": str(redis.port)}
        rapp_env = environment(
            "JAMWATCH_RAPP_",
            **paging | {"port": rapp_port, "data_dir": folder / "rapp", "poll_s": 0.1, "xapp_grace_s": 1},
            xapp_token=TOKEN,
            xapp_urls=[self.xapp_api.url],
            xapp_grpc=[f"127.0.0.1:{ports['grpc_port']}"],
            mediator_url=self.platform.a1.url,
        )
        hurried = Path(__file__).with_name("hurried_xapp.py")
        self.xapp = Program([sys.executable, hurried, "xapp"], folder / "xapp.log", xapp_env)
        self.rapp = Program([*JAMWATCH, "rapp"], folder / "rapp.log", rapp_env)
        self.journal = []

    @property
    def now_s(self):
        return self.start_s + self.second

    def explain(self):
        told = [(body["event"], body["id"]) for body in self.inbox.accepted[-8:]]
        return f"second {self.second}, after {self.journal[-8:]}\nlast told: {told}\n{self.xapp.output()[-1500:]}"

    async def play(self, seconds):
        """Reports that nobody is there to take are lost, as on a real RIC."""
        for _ in range(seconds):
            self.second += 1
            for radio in self.radios:
                await radio.report(self.now_s)
        await asyncio.sleep(0)

    async def cells_when_heard(self):
        """The xApp's cells by name, once it has decided the latest report of each node that is on.

        Until it has, a few more seconds are played, as the earlier ones may have been lost.
        """
        tries = 0

        async def heard():
            nonlocal tries
            for radio in self.radios:
                await radio.reconnect()
            cells = {cell["cell"]: cell for cell in await self.xapp_api.get("/cells")}
            if all(cells.get(each.name, {}).get("last_report_s") == self.now_s for each in self.radios if each.is_on):
                return cells
            tries += 1
            await self.play(tries % 5 == 0)

        return await eventually(heard, self.explain, every_s=0.02)

    async def rapp_cells_like(self, cells):
        """The rApp's cells, once it has asked the xApp since that gave these."""

        async def caught_up():
            shown = {cell["cell"]: cell for cell in await self.rapp_api.get("/cells") if not cell["stale"]}
            last_s = ({name: cell["last_report_s"] for name, cell in each.items()} for each in (shown, cells))
            return next(last_s) == next(last_s) and shown

        return await eventually(caught_up, self.explain, every_s=0.02)


@asynccontextmanager
async def running_rig(folder, redis_server, cells, seed):
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        ric = await enter(running_ric(folder))
        radios = [Radio(await ric.add_cell("lossless"), [seed, number]) for number in range(cells)]
        redis = stack.enter_context(Redis(redis_server, folder))
        rig = Rig(folder, ric, radios, await enter(webhook()), await enter(receivers.pagerduty()), redis)
        stack.enter_context(rig.xapp)
        stack.enter_context(rig.rapp)
        yield rig
