"""The xApp: its parts, and the order in which they start and stop."""

import asyncio
import gc
import sys
import time
import uuid
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Self

import structlog
from prometheus_client import CollectorRegistry, ProcessCollector

from jamwatch.policy import MODEL_POLICY_TYPE_ID, POLICY_TYPE_ID
from jamwatch.sem.results import Incident
from jamwatch.service.http import serve_http
from jamwatch.service.lifecycle import background
from jamwatch.service.tokens import Tokens
from xapp_sem.api.app import full_app, open_app
from xapp_sem.api.metrics import Metrics
from xapp_sem.api.streams import Streams, serve_streams
from xapp_sem.detection.intake import Intake
from xapp_sem.detection.monitor import Monitor
from xapp_sem.detection.source import Rank, Source
from xapp_sem.detection.ticks import let_time_pass
from xapp_sem.detection.warm_up import load_kernels
from xapp_sem.feeds.feed import Feed
from xapp_sem.feeds.source import FeedSource
from xapp_sem.learned.health import ModelHealth
from xapp_sem.learned.models import LearnedModels
from xapp_sem.notify.heartbeat import keep_beating
from xapp_sem.notify.notifier import Notifier
from xapp_sem.policies.book import PolicyBook
from xapp_sem.problems import Problems
from xapp_sem.ric.shards import shard_of
from xapp_sem.ric.source import RicSource
from xapp_sem.settings import XappSettings
from xapp_sem.state.saved import SavedState

log = structlog.get_logger()


class Xapp:
    """Runs while entered. From then on `settings` and the port attributes hold the real ports."""

    def __init__(self, settings: XappSettings) -> None:
        self.settings = settings
        self.run_id = uuid.uuid4().hex
        self.is_ready = False
        self.has_lost_a_job = False
        self.problems = Problems()
        self.registry = CollectorRegistry()
        self.tokens = Tokens(settings, settings.data_dir)
        self.monitor = monitor = Monitor(settings)
        self.intake = Intake(monitor, settings.max_nodes)
        self.ric: RicSource | None = None
        self.feeds: list[Feed] = []
        self.sources: dict[Rank, Source] = {}
        self.models = LearnedModels(settings, monitor, self.intake, self.tokens.admin)
        self.model_health = ModelHealth(self.models, monitor.cell_names)
        self.policies = PolicyBook(
            {POLICY_TYPE_ID: monitor.enforce, MODEL_POLICY_TYPE_ID: self.models.enforce},
            lambda *change: self.state.put_policy(*change),
        )
        self.state: SavedState = SavedState(
            settings,
            monitor.detector,
            cells=monitor,
            owns=lambda cell: shard_of(cell, settings.shard_count) == settings.shard_index,
            on_policies=self.policies.adopt,
            registry=self.registry,
            shard_index=settings.shard_index,
        )
        self.notifier = Notifier(
            settings,
            self.state,
            self.registry,
            sender=settings.instance_name,
            # With several shards, it is normal for one to have no node.
            expects_nodes=settings.shard_count == 1,
        )
        monitor.batch_listeners.append(self.notifier.pages.flags.add)
        monitor.incident_listeners.append(self.notifier.incident)
        monitor.telemetry_listeners.append(self.notifier.telemetry)
        self.streams = Streams(self.run_id, monitor, self.intake, self.tokens, self.incidents)
        self.registry.register(Metrics(self))
        ProcessCollector(registry=self.registry)
        self._exits = AsyncExitStack()

    @property
    def http_port(self) -> int:
        return self.settings.http_port

    @property
    def grpc_port(self) -> int:
        return self.settings.grpc_port

    @property
    def rmr_port(self) -> int:
        return self.settings.rmr_port

    @property
    def route_port(self) -> int | None:
        return self.settings.route_port

    @property
    def url(self) -> str:
        """Where the API is, as seen from this machine."""
        settings = self.settings
        return settings.url(settings.https_port if settings.tls else settings.http_port)

    @property
    def is_alive(self) -> bool:
        """Whether every background job still runs."""
        return not (self.has_lost_a_job or self.notifier.has_failed)

    def incidents(self) -> list[Incident]:
        """Those that are remembered, oldest first."""
        return [record.incident for record in self.state.incidents.values()]

    async def subscribed(self, count: int) -> None:
        """Wait until this many nodes are subscribed to."""
        while self.ric is None or len(self.ric.indications.e2_ids) < count:  # noqa: ASYNC110
            await asyncio.sleep(0.02)

    def cell_now_s(self, cell: int) -> float:
        source = self.sources.get(Rank(int(self.intake.coverage.active_sources[cell])))
        return source.cell_now_s(cell) if source else time.time()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as exits:
            await self._listen(exits)
            await self._open_sources(exits)
            await self._start_jobs(exits)
            self._exits = exits.pop_all()
        self.is_ready = True
        rmr_ports = {"rmr_port": self.rmr_port, "route_port": self.route_port} if self.ric else {}
        log.info("ready", api=self.url, grpc_port=self.grpc_port, **rmr_ports)
        return self

    async def __aexit__(self, *_: object) -> None:
        self.is_ready = False
        await self._exits.aclose()

    async def _listen(self, exits: AsyncExitStack) -> None:
        """HTTP comes first, so that a liveness probe passes while kernels compile."""
        settings, enter = self.settings, exits.enter_async_context
        plain_app = open_app(self) if settings.tls else full_app(self)
        ports: dict[str, int | None] = {
            "http_port": await enter(serve_http(plain_app, settings.host, settings.http_port))
        }
        if settings.tls:
            secure = serve_http(full_app(self), settings.host, settings.https_port, tls=settings.tls)
            ports["https_port"] = await enter(secure)
        await asyncio.to_thread(load_kernels)
        await enter(self.state)
        await enter(self.notifier)
        ports["grpc_port"] = await enter(serve_streams(self.streams, settings))
        self.settings = settings.model_copy(update=ports)

    async def _open_sources(self, exits: AsyncExitStack) -> None:
        """Sources open after the saved baselines are restored, or a jam under way would be learnt as normal."""
        if self.settings.profile != "none":
            ric = RicSource(self.settings, self.intake, self.policies, self.state, self.problems)
            self.ric = self.sources[Rank.RIC] = await exits.enter_async_context(ric)
            self.settings = ric.settings
        if self.settings.feeds:
            feeds = FeedSource(self.settings, self.intake, self.state.owns, self.problems)
            self.sources[Rank.FEED] = await exits.enter_async_context(feeds)
            self.feeds = feeds.feeds

    async def _start_jobs(self, exits: AsyncExitStack) -> None:
        """The jobs stop before the sources close, or the silence that follows would be taken for jamming."""
        settings = self.settings
        jobs = [job for source in self.sources.values() for job in source.jobs()]
        jobs += [self.models.load_models(), self.model_health.repeat(settings.poll_s)]
        jobs.append(keep_beating(settings, settings.shard_index, self._can_page, self.problems))
        if not settings.lossless:
            jobs.append(let_time_pass(self.sources.values(), self.monitor))
        await exits.enter_async_context(background(*map(self._note_if_it_dies, jobs)))
        await asyncio.sleep(0)  # A job that is cancelled before its first step would never be awaited.

    def _can_page(self) -> bool:
        return not self.has_lost_a_job and self.notifier.can_page

    async def _note_if_it_dies(self, job: Coroutine[Any, Any, None]) -> None:
        """An xApp that has lost one of its jobs fails its liveness probe, to be restarted."""
        try:
            await job
        except Exception:
            self.has_lost_a_job = True
            raise


@asynccontextmanager
async def as_own_process(settings: XappSettings) -> AsyncIterator[Xapp]:
    """The xApp, with the interpreter tuned so that neither the collector nor another thread delays a decision."""
    sys.setswitchinterval(0.0005)
    async with Xapp(settings) as xapp:
        gc.freeze()
        yield xapp
