"""Records each incident and outage, and decides when people are told."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from itertools import islice
from typing import Self

import httpx
import structlog
from prometheus_client import CollectorRegistry

from jamwatch.errors import InputError
from jamwatch.sem.results import Incident, Outcome, incident_id
from jamwatch.service.lifecycle import background
from xapp_sem.notify.alarm_manager import AlarmManager
from xapp_sem.notify.alarm_repair import AlarmRepair
from xapp_sem.notify.lapses import LapseWatch
from xapp_sem.notify.metrics import NoticeMetrics
from xapp_sem.notify.outbox import SEND_TIMEOUT_S, Outbox
from xapp_sem.notify.settings import NotifySettings
from xapp_sem.notify.webhook import Webhook
from xapp_sem.state.records import KEEP_S, Destination, Event, IncidentRecord, Notice, Outage
from xapp_sem.state.saved import SavedState

log = structlog.get_logger()

MAX_INCIDENTS = 10_000
REVIEW_S = 0.5


class Notifier:
    """An async context manager, entered after the state.

    Whoever was told of a beginning is told of its end. A silence holds back beginnings only, and what is still going
    on when the silence ends is told then.

    `unverified` holds, by cell, the open incidents whose baselines were lost. A detector that starts in mid-jam learns
    the jammer as normal, so these stay open until an operator accepts the level, or a new incident takes over.
    """

    def __init__(self, settings: NotifySettings, state: SavedState, registry: CollectorRegistry | None = None) -> None:
        self.state = state
        self.has_failed = False
        self.unverified: dict[str, Incident] = {}
        self._settings = settings
        self._open: dict[str, str] = {}  # cell -> id of its open incident
        self._heard: set[str] = set()  # cells that have telemetry now
        self._stores_resumed = -1
        self.told: Counter[Event] = Counter()
        self.outboxes: list[Outbox] = []
        self._lapses = LapseWatch(self, settings.lapse_grace_s, lambda notice: self._tell(notice, only="webhook"))
        self._exits = AsyncExitStack()
        if registry is not None:
            registry.register(NoticeMetrics(self))

    async def __aenter__(self) -> Self:
        settings = self._settings
        if settings.alarm_url:
            alarms = AlarmManager(await self._client(use_proxy=False), settings.alarm_url)
            self.outboxes.append(Outbox("alarm_manager", self.state, alarms.send, repair=AlarmRepair(self, alarms)))
        if settings.webhook_url:
            token = settings.webhook_token.get_secret_value().strip() if settings.webhook_token else None
            webhook = Webhook(await self._client(use_proxy=True), str(settings.webhook_url.get_secret_value()), token)
            self.outboxes.append(Outbox("webhook", self.state, webhook.send, send_merged=webhook.send_merged))
        self._review()
        await self._exits.enter_async_context(background(self._run()))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    @property
    def problems(self) -> dict[str, str]:
        return {outbox.destination: outbox.problem for outbox in self.outboxes if outbox.problem}

    @property
    def can_page(self) -> bool:
        """With no destination, people are told through the metrics."""
        return not self.has_failed and not (self.outboxes and all(outbox.problem for outbox in self.outboxes))

    def incident(self, incident: Incident) -> None:
        """Take an incident as it opens, and again as it ends."""
        if (earlier := self.unverified.pop(incident.cell, None)) and earlier.id != incident.id:
            self._supersede(earlier)
        self._record(incident)
        self.state.save_cell_now(incident.cell)

    def adopt(self, incident: Incident) -> None:
        """Take an open incident that an earlier run told people of, and of which nothing was saved."""
        self.state.incidents.put(incident.id, IncidentRecord(cell=incident.cell, incident=incident, told=True))
        self._keep_open(incident)

    def accepted(self, cell: str) -> Incident | None:
        """The cell's unverified incident, as it ends when an operator accepts the level."""
        return _ended(self.unverified[cell], "accepted") if cell in self.unverified else None

    def has_open_incident(self, cell: str) -> bool:
        return cell in self._open

    def has_telemetry(self, cell: str) -> bool:
        return cell in self._heard

    def telemetry(self, cell: str, available: bool) -> None:
        outage = self.state.outages.get(cell)
        (self._heard.add if available else self._heard.discard)(cell)
        if not available and outage is None:
            self.state.outages.put(cell, Outage(cell=cell, since_s=time.time()))
        elif available and outage is not None:
            self.state.outages.remove(cell)
            if outage.told:
                self._tell(_outage_notice(outage, "telemetry.restored"))

    def retire(self, cell: str) -> None:
        """Stop telling people about a cell in an outage. If its node ever returns, it is watched as before."""
        outage = self.state.outages[cell]
        self._lapses.forget(cell)
        self.state.outages.put(cell, outage.model_copy(update={"told": False, "retired": True}))
        if outage.told:
            self._tell(_outage_notice(outage, "telemetry.retired"))

    def dismiss_refused(self) -> None:
        for outbox in self.outboxes:
            for notice in list(outbox.backlog.refused.values()):
                outbox.backlog.remove(notice)

    async def _client(self, use_proxy: bool) -> httpx.AsyncClient:
        return await self._exits.enter_async_context(httpx.AsyncClient(timeout=SEND_TIMEOUT_S, trust_env=use_proxy))

    def _record(self, incident: Incident) -> None:
        cell, incidents = incident.cell, self.state.incidents
        known = incidents.get(incident.id)
        told, silenced_by = (known.told, known.silenced_by) if known else (False, self.silence_of(cell))
        if not told and not self.silence_of(cell) and (incident.closed_s is None or not silenced_by):
            told = True
            self._tell(_incident_notice(replace(incident, closed_s=None, outcome=None)))
        if incident.closed_s is None:
            self._open[cell] = incident.id
        else:
            if self._open.get(cell) == incident.id:
                del self._open[cell]
            if told:
                self._tell(_incident_notice(incident))
        record = IncidentRecord(cell=cell, incident=incident, told=told, silenced_by=silenced_by)
        if record != known:
            incidents.put(incident.id, record)
        ended = (name for name, old in incidents.items() if old.incident.closed_s is not None)
        for name in list(islice(ended, max(0, len(incidents) - MAX_INCIDENTS))):
            incidents.remove(name)

    def _keep_open(self, incident: Incident) -> None:
        if earlier := self.unverified.get(incident.cell):
            self._supersede(earlier)
        self._open[incident.cell], self.unverified[incident.cell] = incident.id, incident
        # The cell has to be listed, so that an operator can see the incident and end it.
        with suppress(InputError):
            self.state.detector.cell_index(incident.cell)

    def _supersede(self, incident: Incident) -> None:
        """End an incident that a later one replaces. The cell's alarm stays raised."""
        ended, record = _ended(incident, "unconfirmed"), self.state.incidents[incident.id]
        self.state.incidents.put(incident.id, record.model_copy(update={"incident": ended}))
        if record.told:
            self._tell(_incident_notice(ended), only="webhook")

    def silence_of(self, cell: str) -> str | None:
        now_s = time.time()
        return next((silence.id for silence in self.state.silences.values() if silence.covers(cell, now_s)), None)

    def _tell(self, notice: Notice, only: Destination | None = None) -> None:
        self.told[notice.event] += 1
        log.warning(notice.event, id=notice.id, cell=notice.cell)
        for outbox in self.outboxes:
            if only in (None, outbox.destination):
                outbox.add(notice)

    async def _run(self) -> None:
        """A fault in any task sets `has_failed`, for the liveness probe. The other tasks go on until the restart."""

        async def watched(job: Callable[[], Awaitable[None]]) -> None:
            try:
                await job()
            except Exception:
                self.has_failed = True
                log.exception("the notifier has lost a task; restart the xApp")

        await asyncio.gather(watched(self._keep_reviewing), *(watched(outbox.run) for outbox in self.outboxes))

    async def _keep_reviewing(self) -> None:
        while True:
            await asyncio.sleep(REVIEW_S)
            self._review()
            if self._settings.webhook_url:
                self._lapses.review(REVIEW_S)

    def _review(self) -> None:
        """Tell what a silence or the grace period held back."""
        if self._stores_resumed != self.state.stores_restored:
            self._stores_resumed = self.state.stores_restored
            self._resume()
        for record in [self.state.incidents[name] for name in self._open.values()]:
            if not record.told:
                self._record(record.incident)
        overdue_s = time.time() - self._settings.telemetry_grace_s
        for cell, outage in list(self.state.outages.items()):
            if not (outage.told or outage.retired) and outage.since_s <= overdue_s and not self.silence_of(cell):
                self.state.outages.put(cell, outage.model_copy(update={"told": True}))
                self._tell(_outage_notice(outage, "telemetry.lost"))

    def _resume(self) -> None:
        """Make the saved records agree with the detector, whose saved cells may have been lost or unreadable."""
        state, detector = self.state, self.state.detector
        for outbox in self.outboxes:
            outbox.reload()
        held = map(detector.open_incident, range(len(detector.cell_names)))
        live = {incident.cell: incident for incident in held if incident}
        self._open.clear()
        self.unverified.clear()
        for incident in [record.incident for record in state.incidents.values() if record.incident.closed_s is None]:
            if incident.cell in live:
                if incident.id != live[incident.cell].id:
                    self._supersede(incident)
            elif incident.cell in state.expired_cells:
                self._record(_ended(incident, "unconfirmed"))
            else:
                self._keep_open(incident)
        for incident in live.values():
            self._record(incident)
        for cell in list(self._heard):
            self.telemetry(cell, True)
        known, oldest_s = set(detector.cell_names), time.time() - KEEP_S
        state.outages.remove_where(lambda outage: outage.cell not in known and outage.since_s < oldest_s)
        state.lapses.remove_where(lambda lapse: lapse.cell not in known and lapse.since_s < oldest_s)
        destinations = {outbox.destination for outbox in self.outboxes}
        state.notices.remove_where(lambda notice: notice.destination not in destinations)

    def standing(self) -> list[Notice]:
        """The beginnings that have been told, and have not ended."""
        records = [self.state.incidents[name] for name in self._open.values()]
        return [_incident_notice(record.incident) for record in records if record.told] + [
            _outage_notice(outage, "telemetry.lost") for outage in self.state.outages.values() if outage.told
        ]


def _ended(incident: Incident, outcome: Outcome) -> Incident:
    return replace(incident, closed_s=max(time.time(), incident.opened_s), outcome=outcome)


def _incident_notice(incident: Incident) -> Notice:
    event: Event = "incident.opened" if incident.closed_s is None else "incident.closed"
    time_s = incident.opened_s if incident.closed_s is None else incident.closed_s
    return Notice(id=f"{incident.id}/{event}", event=event, cell=incident.cell, time_s=time_s, incident=incident)


def _outage_notice(outage: Outage, event: Event) -> Notice:
    time_s = outage.since_s if event == "telemetry.lost" else time.time()
    return Notice(
        id=f"{incident_id(outage.cell, outage.since_s)}/{event}", event=event, cell=outage.cell, time_s=time_s
    )
