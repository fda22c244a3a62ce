"""The whole loop on loopback: simulated nodes, the stand-in RIC, xApp shards and the rApp."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

import numpy as np

from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.oran.rmr import MessageType
from jamwatch_cli.embedded.wiring import simulator, xapp_for
from tests.support.programs import eventually, free_port
from tests.support.rapp import ADMIN_TOKEN, T0, running_rapp, uplink_snr

LAP_S = 100
JAM_S = (40, 60)


def lap_log(cells):
    """One UE in each cell, jammed once. The simulator plays it over and over."""
    second, cell = np.divmod(np.arange(LAP_S * cells), cells)
    values = np.full((len(cell), CHANNEL_COUNT), np.nan)
    values[:, CHANNEL_INDEX["rsrp_mean"]] = -80
    values[:, CHANNEL_INDEX["ul_snr"]] = uplink_snr(LAP_S, [JAM_S])[0][second]
    ue, label = np.zeros(len(cell), np.int64), np.full(len(cell), UNKNOWN, np.int8)
    return Log(T0 + second, cell.astype(np.int32), ue, values, label, [str(index) for index in range(cells)], ["ue"])


class Network:
    """An async context manager. Time passes only in `play`, and `cells` are the names that the xApps use."""

    def __init__(self, folder, cells=2, shards=1, xapp_settings=None, log=None, **rapp_settings):
        self.log = log or lap_log(cells)
        self.simulator = simulator(self.log, stack="lossless", loop=True)
        self.ric = self.simulator.platform
        self.cells = [node.name for node in self.simulator.nodes]
        self.xapps = [None] * shards
        self._folder, self._xapp_settings, self._rapp_settings = folder, xapp_settings or {}, rapp_settings
        self._rapp_port = rapp_settings.get("port") or free_port()
        self._ports = [
            {f"{name}_port": free_port() for name in ("http", "https", "grpc", "rmr")} for _ in range(shards)
        ]

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.simulator)
            for index in range(len(self.xapps)):
                await self.start_xapp(index)
                stack.push_async_callback(self.stop_xapp, index)
            scheme = "https" if "tls_cert_file" in self._xapp_settings else "http"
            peers = {
                "port": self._rapp_port,
                "xapp_urls": [f"{scheme}://127.0.0.1:{ports[f'{scheme}_port']}" for ports in self._ports],
                "xapp_grpc": [f"127.0.0.1:{ports['grpc_port']}" for ports in self._ports],
                "mediator_url": self.ric.a1.url,
                "pms_url": self.ric.pms.url,
                "push_again_s": 0.5,
            }
            self.rapp = await stack.enter_async_context(
                running_rapp(self._folder / "rapp", **peers | self._rapp_settings)
            )
            self.api = self.rapp.api
            await self.ready()
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    async def start_xapp(self, index):
        """It keeps nothing from an earlier run."""
        common = {"rapp_url": f"http://127.0.0.1:{self._rapp_port}", "admin_token": ADMIN_TOKEN, "poll_s": 0.1}
        own = {"shard_index": index, "shard_count": len(self.xapps), "data_dir": self._folder / f"xapp-{index}"}
        xapp = xapp_for(self.simulator, self._folder, **common | own | self._ports[index] | self._xapp_settings)
        self.xapps[index] = await xapp.__aenter__()

    async def stop_xapp(self, index):
        xapp, self.xapps[index] = self.xapps[index], None
        if xapp:
            await xapp.__aexit__(None, None, None)

    async def ready(self):
        await self.api.until("/status", lambda status: all(xapp["connected"] for xapp in status["xapps"]))
        await self.api.until("/cells", lambda cells: len(cells) == len(self.cells))
        # A node keeps its subscription while an xApp restarts, so only the xApps can say that it leads to them.
        await eventually(lambda: sum(len(xapp.ric.indications.e2_ids) for xapp in self.xapps) == len(self.cells))
        routes = self.ric.e2term.rmr.routes
        for xapp in self.xapps:
            for e2_id in xapp.ric.indications.e2_ids.values():
                await eventually(partial(routes.targets, MessageType.RIC_INDICATION, e2_id))

    async def play(self, seconds):
        """Returns the recorded reports and decisions of that time, once all of them are there."""
        start_s = T0 + self.simulator.player.played_s
        await self.simulator.player.play(0, seconds)

        def recorded():
            self.rapp.parts.flush_recordings()
            table = self.rapp.parts.library.archive.table(start_s, start_s + seconds)
            return len(table) >= seconds * len(self.cells) and table

        return await eventually(lambda: asyncio.to_thread(recorded))

    @asynccontextmanager
    async def flowing(self):
        """Reports keep coming throughout the block, and on to the end of the lap."""
        player, leaving = self.simulator.player, asyncio.Event()

        async def flow():
            while not leaving.is_set() or player.played_s % LAP_S:
                await player.play(0, 1)
                await asyncio.sleep(0.005)

        flowing = asyncio.create_task(flow())
        try:
            yield
        finally:
            leaving.set()
            await flowing

    async def confirmed(self, path, body=None):
        """Post an action on a rollout, and wait until the xApps have confirmed it."""
        rollout = await self.api.post(path, body)
        return await self.api.reaches(f"/rollouts/{rollout['id']}", "staged", "done", "rolled_back")
