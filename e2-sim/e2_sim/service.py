"""The simulator: a node for each cell of a log, kept attached to the stand-in platform or to a real RIC."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

import structlog

from e2_sim.e2ap.pcap import Capture, PcapWriter
from e2_sim.node.node import E2Node, Send
from e2_sim.node.player import FLAT_OUT, Player
from e2_sim.node.stacks import SRSRAN, STACKS, Stack
from e2_sim.node.stock import counts_prbs
from e2_sim.platform import Link, Platform, RanFunction
from e2_sim.playing import log_of, until_signalled
from e2_sim.scenarios.catalogue import named
from e2_sim.scenarios.truth import cells_csv
from e2_sim.settings import SimSettings
from jamwatch.errors import InputError
from jamwatch.logs.log import Log
from jamwatch.oran.kpm import slice_condition
from jamwatch.oran.rmr.settings import split_address
from jamwatch.service.lifecycle import background

logger = structlog.get_logger()

# The subscription manager has this many ids, and each node needs one.
MAX_NODES = 65_534

Attach = Callable[[E2Node, Capture | None], Awaitable[None]]
"""Serves a RIC for the length of one connection."""


class Simulator:
    """Attached while entered; `play` sends the log. `nodes` follow the order of the log's cell names."""

    def __init__(self, settings: SimSettings, log: Log | None = None) -> None:
        self.settings = settings
        self.log = log = log_of(settings) if log is None else log
        if len(log.cell_names) > MAX_NODES:
            raise InputError(f"the log has {len(log.cell_names):,} cells, and a RIC takes {MAX_NODES:,} nodes at most")
        own_slice = slice_condition(settings.slice_sst, int(settings.slice_sd, 16) if settings.slice_sd else None)
        stack = _stack_of(settings, log)
        self.nodes = [
            E2Node(settings.first_gnb_id + cell, stack, own_slice, settings.max_indication_bytes)
            for cell in range(len(log.cell_names))
        ]
        self.player = Player(log, self.nodes, settings.loop)
        self.platform = Platform(settings.platform)
        self.links: dict[str, Link] = {}

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            if self.settings.cells_out:
                self._write_cells(self.settings.cells_out)
            attach = await self._start_attachment(stack)
            pcap = stack.enter_context(PcapWriter(self.settings.pcap)) if self.settings.pcap else None
            jobs = (self._stay_attached(node, attach, pcap.association() if pcap else None) for node in self.nodes)
            await stack.enter_async_context(background(*jobs))
            await asyncio.sleep(0)  # A job that is cancelled before its first step would never be awaited.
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
        if self.platform.e2term.running:
            await self.platform.e2term.flush()
            # A short log can end before the xApp has heard that it is subscribed.
            await self.platform.submgr.settled()

    def _write_cells(self, path: Path) -> None:
        if self.settings.log is not None:
            raise InputError("a log file has no coordinates; for --cells-out, play a scenario such as 'hunt'")
        nodes = {cell: node.name for cell, node in zip(self.log.cell_names, self.nodes, strict=True)}
        path.write_text(cells_csv(named(self.settings.scenario), nodes))

    async def _start_attachment(self, stack: AsyncExitStack) -> Attach:
        if self.settings.e2_address is None:
            await stack.enter_async_context(self.platform)
            return self._attach_to_platform
        from e2_sim.e2ap.attachment import sctp_socket, serve  # Its E2AP schema is slow to load.

        host, port = split_address(self.settings.e2_address)
        sctp_socket().close()  # With no SCTP, fail now: trying again cannot help.
        turn = asyncio.Lock()
        return lambda node, capture: serve(node, host, port, capture, turn)

    async def _stay_attached(self, node: E2Node, attach: Attach, capture: Capture | None) -> None:
        while True:
            try:
                await attach(node, capture)
            except ConnectionError as error:
                logger.warning("a node is not attached to the RIC", node=node.name, reason=str(error))
            if node.stop_reason:
                logger.error("a request stopped the gNB, as it would OAI's", node=node.name, reason=node.stop_reason)
                return
            await asyncio.sleep(self.settings.reconnect_s)

    async def _attach_to_platform(self, node: E2Node, capture: Capture | None) -> None:
        functions = [RanFunction(*function) for function in node.functions]
        link = self.links[node.name] = await self.platform.connect(node, functions)
        send = link.send_lossless if self.settings.speed == FLAT_OUT else link.send
        node.link = send if capture is None else _captured(node, send, capture)
        await link.wait_closed()
        node.link = None


def _stack_of(settings: SimSettings, log: Log) -> Stack:
    stack = STACKS[settings.stack]
    if stack is SRSRAN and not settings.rlc_metrics:
        logger.warning("like a default srsRAN, the nodes will list no UE; give --rlc-metrics to have reports")
        stack = replace(stack, has_rlc_metrics=False)
    return replace(stack, is_given_counts=counts_prbs(log.values)) if stack.meter else stack


def _captured(node: E2Node, send: Send, capture: Capture) -> Send:
    """The stand-in needs no E2 Setup on the wire, but Wireshark needs one to know the indications for KPM."""
    from e2_sim.e2ap.messages import setup_request

    def capture_and_send(instance_id: int, pdu: bytes) -> Awaitable[None]:
        capture(pdu)
        return send(instance_id, pdu)

    capture(setup_request(node))
    return capture_and_send


async def run_to_the_end(settings: SimSettings) -> Simulator:
    """Play the log, or as much of it as there is time for before SIGTERM or SIGINT."""
    async with Simulator(settings) as sim:
        for cell, node in zip(sim.log.cell_names, sim.nodes, strict=True):
            logger.info("waiting for a subscription", node=node.name, cell=cell, stack=settings.stack)
        if await until_signalled(sim.play()) and sim.platform.e2term.running:
            # The stand-in ends with this process, and a short log would otherwise never be decided.
            await sim.platform.submgr.checked()
        logger.info("ended", rows_played=sim.player.rows_played)
    return sim
