"""A gNB with no RIC, which plays a log as one of its own feeds."""

import asyncio
import time
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from pathlib import Path
from typing import Self

import numpy as np
import structlog
from numpy.typing import NDArray

from e2_sim.feeds import outlets
from e2_sim.feeds.rows import rntis, rows
from e2_sim.node.player import FLAT_OUT, Player
from e2_sim.playing import log_of, until_signalled
from e2_sim.settings import SimSettings
from jamwatch.errors import InputError
from jamwatch.feeds.address import FeedAddress
from jamwatch.logs.log import Log

logger = structlog.get_logger()

_HIGHEST_PCI = 1007


class _Cell:
    send: outlets.Send

    def __init__(self, pci: int, subscribed: asyncio.Event) -> None:
        self.pci, self.subscribed = pci, subscribed

    def ue_keys(self, ue_index: NDArray[np.int64]) -> NDArray[np.int64]:
        return rntis(ue_index)

    async def report(self, time_s: float, ue: NDArray[np.int64], values: NDArray[np.float64]) -> None:
        await self.send(time_s, self.pci, list(rows(ue, values)))


class Gnb:
    """Its feed is open while it is entered; `play` sends the log. The log's cells have the PCIs from 1 up."""

    def __init__(self, address: FeedAddress, settings: SimSettings, log: Log | None = None) -> None:
        self.address, self.settings = address, settings
        self.log = log = log_of(settings) if log is None else log
        _check(address, settings, log)
        self._subscribed = asyncio.Event()
        self._cells = [_Cell(index + 1, self._subscribed) for index in range(len(log.cell_names))]
        self.player = Player(log, self._cells, settings.loop, reports_empty=True)
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        try:
            send = await self._stack.enter_async_context(self._outlet())
        except OSError as error:
            raise InputError(f"cannot open {self.address}: {error.strerror or error}") from None
        for cell in self._cells:
            cell.send = send
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def _outlet(self) -> AbstractAsyncContextManager[outlets.Send]:
        address = self.address
        if address.kind == "srsran+ws":
            return outlets.websocket(address.host, address.port, self._subscribed, self.settings.speed == FLAT_OUT)
        # Nobody subscribes to the others.
        self._subscribed.set()
        if address.kind == "srsran+udp":
            return outlets.udp(address.host, address.port)
        return outlets.oai_file(Path(address.path), address.is_snapshot)

    async def play(self) -> None:
        """Play the log as the settings say. A WebSocket waits for its first subscriber."""
        await self._subscribed.wait()
        if not self.settings.keep_times:
            self.player.start_at(round(time.time(), 3))
        logger.info("playing", rows=len(self.log), cells=len(self._cells), speed=self.settings.speed or "flat out")
        try:
            await self.player.play(self.settings.speed)
        except OSError as error:
            raise InputError(f"cannot send to {self.address}: {error.strerror or error}") from None


def _check(address: FeedAddress, settings: SimSettings, log: Log) -> None:
    most_cells = 1 if address.kind == "oai+file" else _HIGHEST_PCI
    if len(log.cell_names) > most_cells:
        cells = f"the log has {len(log.cell_names):,} cells, and this feed takes {most_cells:,}"
        raise InputError(f"{cells}; choose one, as in --cell {log.cell_names[0]}")
    if address.kind != "oai+file" and address.port == 0:
        raise InputError(f"{address} has port 0; give the port that the reader is set to")
    if address.is_snapshot and settings.speed == FLAT_OUT:
        raise InputError("nrMAC_stats.log holds one report at a time, so it cannot be played flat out; give a --speed")
    if settings.log and Path(address.path).is_file() and settings.log.samefile(address.path):
        raise InputError(f"{address.path} is the log that is played; name another file for the feed")


async def feed_to_the_end(address: FeedAddress, settings: SimSettings) -> None:
    """Play the log, or as much of it as there is time for before SIGTERM or SIGINT."""
    async with Gnb(address, settings) as gnb:
        for index, cell in enumerate(gnb.log.cell_names):
            logger.info("the feed is open", feed=str(address), cell=cell, pci=index + 1)
        await until_signalled(gnb.play())
        logger.info("ended", rows_played=gnb.player.rows_played)
