"""The RIC as a source: its E2 nodes' indications, which come over RMR."""

import asyncio
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from typing import Any, Self

import httpx

from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.oran.kpm import FunctionDefinition, IndicationDecoder
from jamwatch.oran.rmr import RmrEndpoint, Transport
from xapp_sem.detection.intake import Intake
from xapp_sem.detection.monitor import Floats
from xapp_sem.policies.book import PolicyBook
from xapp_sem.problems import Problems
from xapp_sem.ric.attachment import Attachment
from xapp_sem.ric.clocks import clock_for
from xapp_sem.ric.indications import IndicationReader
from xapp_sem.ric.mediator import MediatorLink
from xapp_sem.ric.reception import Reception
from xapp_sem.settings import XappSettings
from xapp_sem.state.saved import SavedState


class RicSource:
    """Once it is entered, `settings` holds the real RMR ports. Those that it is given must hold the other ports."""

    def __init__(
        self, settings: XappSettings, intake: Intake, policies: PolicyBook, state: SavedState, problems: Problems
    ) -> None:
        self.settings = settings
        self.rmr = _transport(settings)
        self.clock = clock_for(settings, intake)
        self.indications = IndicationReader(settings, intake, self.clock)
        self._reception = Reception(settings, self.rmr, self.indications, intake)
        self._policies, self._state, self._problems = policies, state, problems

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(load_decoders)
        async with AsyncExitStack() as exits:
            rmr, state = self.rmr, self._state
            await exits.enter_async_context(rmr)
            self.settings = self.settings.model_copy(update={"rmr_port": rmr.port, "route_port": rmr.control_port})
            # The platform is in the same cluster, so ignore any proxy that the environment names.
            client = await exits.enter_async_context(httpx.AsyncClient(trust_env=False))
            mediator = MediatorLink(self.settings, rmr, self._policies, state)
            self.attachment = Attachment(self.settings, client, rmr, self.indications, state, mediator, self._problems)
            self.subscriptions, self.registration = self.attachment.subscriptions, self.attachment.registration
            exits.push_async_callback(self.attachment.leave)
            self._exits = exits.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    @property
    def clock_steps(self) -> int:
        return self.clock.steps

    @property
    def has_routes(self) -> bool | None:
        """Unknown when OSC's library keeps the routes."""
        return self.rmr.routes.revision > 0 if isinstance(self.rmr, RmrEndpoint) else None

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        return [self._reception.take_indications(), *self.attachment.jobs()]

    def review(self, heard_until_s: Floats) -> None:
        verified_s, cut_off_cells = self.subscriptions.verified_s, self.subscriptions.terminations.cut_off_cells()
        self.clock.translate(self._reception.review(self.clock.now_s(), verified_s, cut_off_cells), heard_until_s)

    def cell_now_s(self, cell: int) -> float:
        return self.clock.cell_now_s(cell)


def load_decoders() -> None:
    """Compile them, or load them from Numba's cache, so that no indication waits for that."""
    IndicationDecoder({}, CHANNEL_COUNT).decode([b""])
    FunctionDefinition.decode(FunctionDefinition(()).encode())


def _transport(settings: XappSettings) -> Transport:
    if settings.transport == "ricxappframe":
        from jamwatch.oran.rmr.librmr import LibrmrTransport

        return LibrmrTransport(settings.rmr_port, settings.rmr(), lossless=settings.lossless)
    return RmrEndpoint(settings.rmr_port, settings.rmr(), lossless=settings.lossless)
