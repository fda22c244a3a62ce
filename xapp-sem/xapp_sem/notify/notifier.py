"""Records each incident and outage, and decides when people are told."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from itertools import islice
from typing import Self

import structlog
from prometheus_client import CollectorRegistry

from jamwatch.api.on_call import Acknowledgement
from jamwatch.errors import InputError
from jamwatch.paging.events import Trouble, trouble_of
from jamwatch.paging.receiver import AlarmHolder
from jamwatch.sem.results import Incident, Outcome
from jamwatch.service.lifecycle import background
from xapp_sem.notify.alarm_manager import AlarmManager
from xapp_sem.notify.alarm_repair import AlarmRepair
from xapp_sem.notify.destinations import Destinations
from xapp_sem.notify.lapses import LapseWatch
from xapp_sem.notify.metrics import NoticeMetrics
from xapp_sem.notify.notices import incident_notice, trouble_notice
from xapp_sem.notify.pages import Pages
from xapp_sem.notify.silenced import Silenced
from xapp_sem.settings.notify import NotifySettings
from xapp_sem.state.records import KEEP_S, IncidentRecord, Notice, Outage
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

    def __init__(
        self,
        settings: NotifySettings,
        state: SavedState,
        registry: CollectorRegistry | None = None,
        *,
        sender: str = "jamwatch",
        expects_nodes: bool = False,
    ) -> None:
        self.state = state
        self.has_failed = False
        self.unverified: dict[str, Incident] = {}
        self.destinations = Destinations(settings, state, sender, self._unended)
        self.pages = Pages(state, self.destinations, settings.remind_s)
        self.lapses = LapseWatch(self, settings.lapse_grace_s, expects_nodes)
        self._settings, self._tell = settings, self.destinations.tell
        self._open: dict[str, str] = {}  # cell -> id of its open incident
        self._heard: set[str] = set()  # cells that have telemetry now
        self._stores_resumed = -1
        self._exits = AsyncExitStack()
        if registry is not None:
            registry.register(NoticeMetrics(self))

    async def __aenter__(self) -> Self:
        await self._exits.enter_async_context(self.destinations)
        self.review(time.monotonic())
        await self._exits.enter_async_context(background(self._run()))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    @property
    def problems(self) -> dict[str, str]:
        return {outbox.destination: outbox.problem for outbox in self.destinations.outboxes if outbox.problem}

    @property
    def can_page(self) -> bool:
        """With no destination, people are told through the metrics.

        The alarm manager accepts what it passes on to nobody, so it counts only where there is nothing else.
        """
        outboxes = self.destinations.outboxes
        outboxes = [each for each in outboxes if not isinstance(each.receiver, AlarmManager)] or outboxes
        return not self.has_failed and (not outboxes or any(outbox.can_page for outbox in outboxes))

    def incident(self, incident: Incident) -> None:
        """Take an incident as it opens, and again as it ends."""
        if (earlier := self.unverified.pop(incident.cell, None)) and earlier.id != incident.id:
            self._supersede(earlier)
        self._record(incident)
        self.state.save_cell_now(incident.cell)

    def adopt(self, incident: Incident, page_id: str | None) -> None:
        """Take an open incident that an earlier run told people of, and of which nothing was saved.

        It is told again under the same id, since only the holder of its alarm is known to have got it.
        """
        self.pages.adopt(IncidentRecord(cell=incident.cell, incident=incident, page_id=page_id))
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
            if outage.notified:
                self._tell(trouble_notice(outage, "telemetry.restored"))

    def retire(self, cell: str) -> None:
        """Stop telling people about a cell in an outage. If its node ever returns, it is watched as before."""
        outage = self.state.outages[cell]
        self.lapses.retire(cell)
        self.state.outages.put(cell, outage.model_copy(update={"notified": False, "retired": True}))
        if outage.notified:
            self._tell(trouble_notice(outage, "telemetry.retired"))

    def acknowledge(self, incident_id: str, author: str) -> Acknowledgement:
        """Stop the reminders of an incident's page. The first to take it keeps it."""
        record = self.state.incidents[incident_id]
        taken = record.acknowledgement or Acknowledgement(author=author, time_s=time.time())
        if page := self.pages.of(record):
            self.pages.acknowledge(page, taken)
        self.state.incidents.update(incident_id, acknowledgement=taken)
        return taken

    def _record(self, incident: Incident) -> None:
        cell, incidents, is_open = incident.cell, self.state.incidents, incident.closed_s is None
        if incident.id not in incidents:
            incidents.put(incident.id, IncidentRecord(cell=cell, incident=incident, silenced_by=self._silence_of(cell)))
        record = incidents[incident.id]
        if not record.notified and not self._silence_of(cell) and (is_open or not record.silenced_by):
            self.pages.begin(record.model_copy(update={"incident": replace(incident, closed_s=None, outcome=None)}))
        record = incidents.update(incident.id, incident=incident)
        if is_open:
            self._open[cell] = incident.id
        else:
            if self._open.get(cell) == incident.id:
                del self._open[cell]
            if record.notified:
                self.pages.end(record)
        ended = (name for name, old in incidents.items() if old.incident.closed_s is not None and not old.page_shows)
        for name in list(islice(ended, max(0, len(incidents) - MAX_INCIDENTS))):
            incidents.remove(name)

    def _keep_open(self, incident: Incident) -> None:
        if earlier := self.unverified.get(incident.cell):
            self._supersede(earlier)
        self._open[incident.cell], self.unverified[incident.cell] = incident.id, incident
        self.list_cell(incident.cell)

    def list_cell(self, cell: str) -> None:
        """A cell that people were told about has to be listed, so that an operator can see its trouble and end it."""
        with suppress(InputError):
            self.state.cells.cell_index(cell)

    def _supersede(self, incident: Incident) -> None:
        """End an incident that a later one replaces. The cell's alarm stays raised."""
        record = self.state.incidents[incident.id].model_copy(update={"incident": _ended(incident, "unconfirmed")})
        self.state.incidents.put(incident.id, record)
        if record.notified:
            self.pages.end(record, keeps_alarm=True)

    def _silence_of(self, cell: str) -> str | None:
        now_s = time.time()
        return next((silence.id for silence in self.state.silences.values() if silence.covers(cell, now_s)), None)

    async def _run(self) -> None:
        """A fault in any task sets `has_failed`, for the liveness probe. The other tasks go on until the restart."""

        async def watched(job: Callable[[], Awaitable[None]]) -> None:
            try:
                await job()
            except Exception:
                self.has_failed = True
                log.exception("the notifier has lost a task; restart the xApp")

        outboxes = self.destinations.outboxes
        repairs = [
            AlarmRepair(self, each, each.receiver) for each in outboxes if isinstance(each.receiver, AlarmHolder)
        ]
        jobs = [self._keep_reviewing, *(outbox.run for outbox in outboxes), *(repair.run for repair in repairs)]
        await asyncio.gather(*map(watched, jobs))

    async def _keep_reviewing(self) -> None:
        while True:
            await asyncio.sleep(REVIEW_S)
            self.review(time.monotonic())
            if self.destinations.takes("cell.blind"):
                self.lapses.review(REVIEW_S)

    def review(self, now_s: float) -> None:
        """Tell what a silence or the grace period held back, and keep pages up to date. `now_s` is monotonic."""
        if self._stores_resumed != self.state.stores_restored:
            self._stores_resumed = self.state.stores_restored
            self._resume()
        silenced = Silenced(self.state.silences.values())
        for record in [self.state.incidents[name] for cell, name in self._open.items() if cell not in silenced]:
            if not record.notified:
                self._record(record.incident)
        self.pages.review(silenced, now_s)
        overdue_s = time.time() - self._settings.telemetry_grace_s
        for cell, outage in list(self.state.outages.items()):
            if not (outage.notified or outage.retired) and outage.since_s <= overdue_s and cell not in silenced:
                self.state.outages.put(cell, outage.model_copy(update={"notified": True}))
                self._tell(trouble_notice(outage, "telemetry.lost"))

    def _resume(self) -> None:
        """Make the saved records agree with the detector, whose saved cells may have been lost or unreadable."""
        state, detector = self.state, self.state.detector
        self.destinations.reload()
        self.pages.reload()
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
        for notice in self.standing():
            if notice.cell:
                self.list_cell(notice.cell)
        known, oldest_s = set(detector.cell_names), time.time() - KEEP_S
        state.outages.remove_where(lambda outage: outage.cell not in known and outage.since_s < oldest_s)

    def standing(self) -> list[Notice]:
        """The beginnings that have been told, and have not ended."""
        records = [self.state.incidents[name] for name in self._open.values()]
        return [
            *(incident_notice(record.incident, record.page_id) for record in records if record.notified),
            *(trouble_notice(outage, "telemetry.lost") for outage in self.state.outages.values() if outage.notified),
            *self.lapses.standing(),
        ]

    def _unended(self) -> Iterator[tuple[Trouble, float]]:
        return ((trouble_of(notice.event), notice.time_s) for notice in self.standing())


def _ended(incident: Incident, outcome: Outcome) -> Incident:
    return replace(incident, closed_s=max(time.time(), incident.opened_s), outcome=outcome)
