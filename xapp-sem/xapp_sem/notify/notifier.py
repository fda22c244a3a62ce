"""Records each incident and outage, and decides when people are told."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Self

import httpx
import structlog
from prometheus_client import CollectorRegistry
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from jamwatch.sem.results import Incident, incident_id
from jamwatch.service.lifecycle import background
from xapp_sem.notify.alarm_manager import SUBJECTS, AlarmKey, AlarmManager, alarm_key
from xapp_sem.notify.outbox import SEND_TIMEOUT_S, Outbox
from xapp_sem.notify.settings import NotifySettings
from xapp_sem.notify.webhook import Webhook
from xapp_sem.state.records import Event, IncidentRecord, Notice, Outage
from xapp_sem.state.saved import KEEP_S, SavedState

log = structlog.get_logger()

MAX_INCIDENTS = 10_000
REVIEW_S = 0.5
_KINDS: dict[Event, str] = {"incident.opened": "jamming", "telemetry.lost": "telemetry"}


class Notifier(Collector):
    """An async context manager, entered after the state.

    Whoever was told of a beginning is told of its end. A silence holds back beginnings only, and what is still going
    on when the silence ends is told then.
    """

    def __init__(self, settings: NotifySettings, state: SavedState, registry: CollectorRegistry | None = None) -> None:
        self.state = state
        self.has_failed = False
        self._settings = settings
        self._open: dict[str, str] = {}  # cell -> id of its open incident
        self._heard: set[str] = set()  # cells whose telemetry was reported before the saved outages arrived
        self._resumed = False
        self._told: Counter[Event] = Counter()
        self._outboxes: list[Outbox] = []
        self._exits = AsyncExitStack()
        if registry is not None:
            registry.register(self)

    async def __aenter__(self) -> Self:
        settings = self._settings
        if settings.alarm_url:
            alarms = AlarmManager(await self._client(use_proxy=False), settings.alarm_url)
            self._outboxes.append(
                Outbox("alarm_manager", self.state, alarms.send, repair=partial(self._repair, alarms))
            )
        if settings.webhook_url:
            token = settings.webhook_token.get_secret_value().strip() if settings.webhook_token else None
            webhook = Webhook(await self._client(use_proxy=True), str(settings.webhook_url.get_secret_value()), token)
            self._outboxes.append(Outbox("webhook", self.state, webhook.send, send_merged=webhook.send_merged))
        self._review()
        await self._exits.enter_async_context(background(self._run()))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    @property
    def problems(self) -> dict[str, str]:
        return {outbox.destination: outbox.problem for outbox in self._outboxes if outbox.problem}

    def incident(self, incident: Incident) -> None:
        """Take an incident as it opens, and again as it ends."""
        self._record(incident)
        self.state.save_cell_now(incident.cell)

    def telemetry(self, cell: str, available: bool) -> None:
        outage = self.state.outages.get(cell)
        if not self._resumed:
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
        self.state.outages.put(cell, outage.model_copy(update={"told": False, "retired": True}))
        if outage.told:
            self._tell(_outage_notice(outage, "telemetry.retired"))

    def dismiss_refused(self) -> None:
        for outbox in self._outboxes:
            for notice in list(outbox.backlog.refused.values()):
                outbox.backlog.remove(notice)

    def collect(self) -> Iterator[Metric]:
        alarms = GaugeMetricFamily("jamwatch_xapp_alarms", "Cells that people are being told about.", labels=["kind"])
        raised = CounterMetricFamily("jamwatch_xapp_alarms_raised", "Times that people were told.", labels=["kind"])
        standing = Counter(notice.event for notice in self._standing())
        for event, kind in _KINDS.items():
            alarms.add_metric([kind], standing[event])
            raised.add_metric([kind], self._told[event])
        labels = ["destination"]
        pending = GaugeMetricFamily("jamwatch_xapp_notices_pending", "Notices not yet acknowledged.", labels=labels)
        dropped = CounterMetricFamily("jamwatch_xapp_notices_dropped", "Notices past the limit.", labels=labels)
        refused = CounterMetricFamily("jamwatch_xapp_notices_refused", "Notices set aside.", labels=labels)
        for outbox in self._outboxes:
            pending.add_metric([outbox.destination], len(outbox.backlog.queued_or_refused()))
            dropped.add_metric([outbox.destination], outbox.backlog.dropped)
            refused.add_metric([outbox.destination], outbox.backlog.refusals)
        return iter((alarms, raised, pending, dropped, refused))

    async def _client(self, use_proxy: bool) -> httpx.AsyncClient:
        return await self._exits.enter_async_context(httpx.AsyncClient(timeout=SEND_TIMEOUT_S, trust_env=use_proxy))

    def _record(self, incident: Incident) -> None:
        cell, incidents = incident.cell, self.state.incidents
        known = incidents.get(incident.id)
        told, silenced_by = (known.told, known.silenced_by) if known else (False, self._silence_of(cell))
        if not told and not self._silence_of(cell) and (incident.closed_s is None or not silenced_by):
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

    def _silence_of(self, cell: str) -> str | None:
        now_s = time.time()
        return next((silence.id for silence in self.state.silences.values() if silence.covers(cell, now_s)), None)

    def _tell(self, notice: Notice) -> None:
        self._told[notice.event] += 1
        log.warning(notice.event, id=notice.id, cell=notice.cell)
        for outbox in self._outboxes:
            outbox.add(notice)

    async def _run(self) -> None:
        """A fault in any task sets `has_failed`, for the liveness probe. The other tasks go on until the restart."""

        async def watched(job: Callable[[], Awaitable[None]]) -> None:
            try:
                await job()
            except Exception:
                self.has_failed = True
                log.exception("the notifier has lost a task; restart the xApp")

        await asyncio.gather(watched(self._keep_reviewing), *(watched(outbox.run) for outbox in self._outboxes))

    async def _keep_reviewing(self) -> None:
        while True:
            await asyncio.sleep(REVIEW_S)
            self._review()

    def _review(self) -> None:
        """Tell what a silence or the grace period held back."""
        if self.state.loaded.is_set() and not self._resumed:
            self._resumed = True
            self._resume()
        for record in [self.state.incidents[name] for name in self._open.values()]:
            if not record.told:
                self._record(record.incident)
        overdue_s = time.time() - self._settings.telemetry_grace_s
        for cell, outage in list(self.state.outages.items()):
            if not (outage.told or outage.retired) and outage.since_s <= overdue_s and not self._silence_of(cell):
                self.state.outages.put(cell, outage.model_copy(update={"told": True}))
                self._tell(_outage_notice(outage, "telemetry.lost"))

    def _resume(self) -> None:
        """Make the saved records agree with the detector, whose saved cells may have been lost or unreadable."""
        state, detector = self.state, self.state.detector
        for outbox in self._outboxes:
            outbox.reload()
        held = map(detector.open_incident, range(len(detector.cell_names)))
        live = {incident.id: incident for incident in held if incident}
        for name, record in list(state.incidents.items()):
            if record.incident.closed_s is None and name not in live:
                closed_s = max(time.time(), record.incident.opened_s)
                self._record(replace(record.incident, closed_s=closed_s, outcome="unconfirmed"))
        for incident in live.values():
            self._record(incident)
        for cell in self._heard:
            self.telemetry(cell, True)
        known, oldest_s = set(detector.cell_names), time.time() - KEEP_S
        state.outages.remove_where(lambda outage: outage.cell not in known and outage.since_s < oldest_s)
        destinations = {outbox.destination for outbox in self._outboxes}
        state.notices.remove_where(lambda notice: notice.destination not in destinations)

    def _standing(self) -> list[Notice]:
        """The beginnings that have been told, and have not ended."""
        records = [self.state.incidents[name] for name in self._open.values()]
        return [_incident_notice(record.incident) for record in records if record.told] + [
            _outage_notice(outage, "telemetry.lost") for outage in self.state.outages.values() if outage.told
        ]

    async def _repair(self, alarms: AlarmManager, outbox: Outbox) -> None:
        """Raise again what the alarm manager has forgotten, and clear what an earlier run left behind."""
        active = await alarms.active()
        standing: dict[AlarmKey, Notice] = {alarm_key(notice): notice for notice in self._standing()}
        for key in standing.keys() - active:
            if outbox.backlog.name_of(standing[key]) not in self.state.notices:
                outbox.add(standing[key])
        # Until the saved state is in, an alarm that we know nothing of may be a jammer that is still on.
        for key in active - standing.keys() if self._resumed else ():
            if self.state.owns(key[1]) and (key[1], SUBJECTS[key[0]]) not in outbox.backlog.queues:
                await alarms.clear(key, "The xApp no longer holds this alarm", time.time())


def _incident_notice(incident: Incident) -> Notice:
    event: Event = "incident.opened" if incident.closed_s is None else "incident.closed"
    time_s = incident.opened_s if incident.closed_s is None else incident.closed_s
    return Notice(id=f"{incident.id}/{event}", event=event, cell=incident.cell, time_s=time_s, incident=incident)


def _outage_notice(outage: Outage, event: Event) -> Notice:
    time_s = outage.since_s if event == "telemetry.lost" else time.time()
    return Notice(
        id=f"{incident_id(outage.cell, outage.since_s)}/{event}", event=event, cell=outage.cell, time_s=time_s
    )
