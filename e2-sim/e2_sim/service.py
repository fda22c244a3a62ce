"""The simulator: a node for each cell of a log, kept attached to the stand-in platform or to a real RIC."""

import asyncio
import signal
import time
from contextlib import AsyncExitStack, suppress
from typing import Self

import structlog

from e2_sim.node.node import E2Node
from e2_sim.node.player import FLAT_OUT, Player
from e2_sim.node.stacks import STACKS
from e2_sim.platform import Link, Platform, RanFunction
from e2_sim.scenarios.catalogue import named
from e2_sim.scenarios.generator import generate
from e2_sim.settings import SimSettings
from jamwatch.errors import InputError
from jamwatch.logs.log import Log
from jamwatch.oran.kpm import slice_condition
from jamwatch.service.lifecycle import background

logger = structlog.get_logger()

# The subscription manager has this many ids, and each node needs one.
MAX_NODES = 65_534


class Simulator:
    """Attached while entered; `play` sends the log. `nodes` follow the order of the log's cell names."""

    def __init__(self, settings: SimSettings, log: Log | None = None) -> None:
        self.settings = settings
        self.log = log = _log_of(settings) if log is None else log
        if len(log.cell_names) > MAX_NODES:
            raise InputError(f"the log has {len(log.cell_names):,} cells, and a RIC takes {MAX_NODES:,} nodes at most")
        own_slice = slice_condition(settings.slice_sst, int(settings.slice_sd, 16) if settings.slice_sd else None)
        self.nodes = [
            E2Node(settings.first_gnb_id + cell, STACKS[settings.stack], own_slice, settings.max_indication_bytes)
            for cell in range(len(log.cell_names))
        ]
        self.player = Player(log, self.nodes, settings.loop)
        self.platform = Platform(settings.platform)
        self.links: dict[str, Link] = {}

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self.platform)
            await stack.enter_async_context(background(*map(self._stay_attached, self.nodes)))
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    async def play(self) -> None:
        """Wait for a first subscriber, and play the log as the settings say."""
        waits = [asyncio.create_task(node.subscribed.wait()) for node in self.nodes]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
        if not self.settings.keep_times:
            self.player.start_at(time.time())
        logger.info("playing", rows=len(self.log), nodes=len(self.nodes), speed=self.settings.speed or "flat out")
        await self.player.play(self.settings.speed)
        await self.platform.e2term.flush()

    async def _stay_attached(self, node: E2Node) -> None:
        while True:
            try:
                await self._attach_to_platform(node)
            except ConnectionError as error:
                logger.warning("a node cannot reach the RIC", node=node.name, reason=str(error))
            finally:
                node.link = None
            if node.stop_reason:
                logger.error("a request stopped the gNB, as it would OAI's", node=node.name, reason=node.stop_reason)
                return
            await asyncio.sleep(self.settings.reconnect_s)

    async def _attach_to_platform(self, node: E2Node) -> None:
        function = RanFunction(node.function_id, node.function_definition, node.function_revision, node.function_oid)
        link = self.links[node.name] = await self.platform.connect(node, [function])
        node.link = link.send_lossless if self.settings.speed == FLAT_OUT else link.send
        await link.wait_closed()


async def run_to_the_end(settings: SimSettings) -> None:
    """Play the log, or as much of it as there is time for before SIGTERM or SIGINT."""
    async with Simulator(settings) as sim:
        for cell, node in zip(sim.log.cell_names, sim.nodes, strict=True):
            logger.info("waiting for a subscription", node=node.name, cell=cell, stack=settings.stack)
        playing = asyncio.create_task(sim.play())
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, playing.cancel)
        with suppress(asyncio.CancelledError):
            await playing
        logger.info("ended", rows_played=sim.player.rows_played)


def _log_of(settings: SimSettings) -> Log:
    if settings.log is None:
        return generate(named(settings.scenario), settings.seed)
    from jamwatch.logs.reader import read_log  # Slow to load, and only needed here.

    return read_log(settings.log)
