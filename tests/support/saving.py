"""A detector with saved state and a notifier, wired as the xApp wires them, and a webhook to hear them."""

import asyncio
from contextlib import asynccontextmanager

import httpx
import numpy as np
from fastapi import FastAPI, Request, Response
from prometheus_client import CollectorRegistry
from pydantic_settings import SettingsConfigDict

from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_NAMES
from jamwatch.sem.live import LiveDetector
from jamwatch.service.http import serve_http
from jamwatch.service.settings import ServiceSettings
from jamwatch.service.tokens import Tokens
from xapp_sem.notify.notifier import Notifier
from xapp_sem.notify.routes import notice_routes
from xapp_sem.settings.notify import NotifySettings
from xapp_sem.settings.state import StateSettings
from xapp_sem.state.saved import SavedState

START_S = 1_700_000_000.0
CLEAN_DB, JAMMED_DB = 30.0, 5.0


class Settings(StateSettings, NotifySettings):
    model_config = SettingsConfigDict(env_prefix="JAMWATCH_XAPP_", populate_by_name=True)


class Shard:
    def __init__(self, settings, **options):
        self.detector, self.registry, self.policies = LiveDetector(max_cells=100, max_ues=1000), CollectorRegistry(), {}
        self.state = SavedState(
            settings,
            self.detector,
            on_policies=lambda _, name, payload: self.policies.update({name: payload}),
            registry=self.registry,
            **options,
        )
        self.notifier = Notifier(settings, self.state, self.registry)

    def report(self, seconds, snr_db, cell="north"):
        """Two UEs report in each of the seconds. Returns the last decisions."""
        values = np.full((2, CHANNEL_COUNT), np.nan)
        values[:, CHANNEL_NAMES.index("ul_snr")] = snr_db
        cells = np.full(2, self.detector.cell_index(cell), np.int32)
        for second in seconds:
            decisions = self.detector.step(np.full(2, START_S + second), cells, np.arange(2), values)
            for incident in self.detector.take_incidents():
                self.notifier.incident(incident)
        return decisions

    def jam(self, cell="north"):
        """Thirty clean seconds, and then twenty jammed. Returns the open incident."""
        self.report(range(30), CLEAN_DB, cell)
        self.report(range(30, 50), JAMMED_DB, cell)
        return self.detector.open_incident(self.detector.cell_index(cell))

    def recover(self, cell="north"):
        self.report(range(60, 100), CLEAN_DB, cell)

    def outcomes(self):
        return {name: record.incident.outcome for name, record in self.state.incidents.items()}


@asynccontextmanager
async def running(folder, *, owns=lambda _: True, shard_index=0, **settings):
    shard = Shard(Settings(**{"data_dir": folder, "alarm_url": None, **settings}), owns=owns, shard_index=shard_index)
    async with shard.state, shard.notifier:
        yield shard


def routes_of(shard, folder, role="admin"):
    tokens, app = Tokens(ServiceSettings(), folder), FastAPI()
    app.include_router(notice_routes(shard.notifier, tokens))
    headers = {"Authorization": f"Bearer {getattr(tokens, role)}"}
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1", headers=headers)


class Inbox:
    """What a webhook has accepted. `status_for` picks its answer to each body, unless it `stalls_on` that body.

    `delay_for` gives the seconds between taking a body and answering.
    """

    def __init__(self):
        self.accepted, self.attempts, self.headers = [], [], {}
        self.status_for = lambda _: 204
        self.stalls_on = lambda _: False
        self.delay_for = lambda _: 0
        self.answer_headers = {}

    def events(self):
        return [body["event"] for body in self.accepted]


@asynccontextmanager
async def webhook():
    app, inbox = FastAPI(), Inbox()
    closing = asyncio.Event()

    @app.post("/secret-path")
    async def receive(request: Request):
        body, inbox.headers = await request.json(), request.headers
        inbox.attempts.append(body)
        if inbox.stalls_on(body):
            await closing.wait()
        status = inbox.status_for(body)
        if status < 300:
            inbox.accepted.append(body)
        await asyncio.sleep(inbox.delay_for(body))
        return Response(status_code=status, headers=inbox.answer_headers)

    async with serve_http(app, "127.0.0.1", 0) as port:
        inbox.url = f"http://127.0.0.1:{port}/secret-path"
        try:
            yield inbox
        finally:
            closing.set()
