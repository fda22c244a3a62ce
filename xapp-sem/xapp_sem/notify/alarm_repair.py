"""Makes a holder of alarms agree with the xApp, which either may have forgotten. Only evidence clears an alarm."""

import asyncio
from typing import TYPE_CHECKING

import structlog

from jamwatch.paging.events import Trouble
from jamwatch.paging.receiver import Alarm, AlarmHolder, alarm_key
from jamwatch.sem.results import Incident
from xapp_sem.notify.lapses import LAPSE_KINDS
from xapp_sem.notify.outbox import Outbox
from xapp_sem.state.records import Outage

if TYPE_CHECKING:
    from xapp_sem.notify.notifier import Notifier

log = structlog.get_logger()

_REASON = "known only from its alarm, as the xApp lost its saved state"
# An alarm's time is kept to the millisecond.
_SAME_TIME_S = 0.001


class AlarmRepair:
    def __init__(self, notifier: "Notifier", outbox: Outbox, holder: AlarmHolder) -> None:
        self._notifier, self._state, self._outbox, self._holder = notifier, notifier.state, outbox, holder

    async def run(self) -> None:
        while True:
            await self._outbox.check(self._repair)
            await asyncio.sleep(self._holder.check_s)

    async def _repair(self) -> None:
        backlog, holder = self._outbox.backlog, self._holder
        # An end that is delivered while the list is on its way would look like an alarm that nobody knows of.
        were_on_their_way = set(backlog.queues)
        active = await holder.active()
        standing = {alarm_key(each.event, each.cell): each for each in self._notifier.standing()}
        for key in standing.keys() - active.keys() - were_on_their_way:
            if holder.takes(standing[key].event) and backlog.name_of(standing[key]) not in self._state.notices:
                self._outbox.add(standing[key])
        for key in active.keys() - standing.keys() - were_on_their_way:
            if key not in backlog.queues and self._is_ours(key[1]) and self._is_over(*key, active[key]):
                await holder.clear(key, "The xApp no longer holds this alarm")

    def _is_ours(self, cell: str) -> bool:
        """A holder that serves other RICs too may have an alarm for a cell that this xApp has never seen."""
        is_known = self._holder.serves_one_ric or not cell or cell in self._state.detector.cell_names
        return is_known and self._state.owns(cell)

    def _is_over(self, trouble: Trouble, cell: str, alarm: Alarm) -> bool:
        """If nothing says so, the alarm becomes a trouble that people have been told of."""
        if trouble == "incident":
            return self._jam_is_over(cell, alarm)
        outage = self._state.outages.get(cell)
        if outage and outage.retired:
            return True
        if trouble == "telemetry":
            if self._notifier.has_telemetry(cell):
                return True
            if self._state.loaded.is_set() and not (outage and outage.notified):
                self._state.outages.put(cell, Outage(cell=cell, since_s=alarm.since_s, notified=True))
                self._notifier.list_cell(cell)
        elif trouble in LAPSE_KINDS and self._state.loaded.is_set():
            self._notifier.lapses.adopt(LAPSE_KINDS[trouble], cell, alarm.since_s)
        return False

    def _jam_is_over(self, cell: str, alarm: Alarm) -> bool:
        notifier, raised_s = self._notifier, alarm.since_s
        if notifier.has_open_incident(cell):
            return False
        incidents = (record.incident for record in self._state.incidents.values() if record.cell == cell)
        if any(incident.opened_s >= raised_s - _SAME_TIME_S for incident in incidents):
            return True
        log.warning("an alarm from an earlier run stays raised", cell=cell)
        notifier.adopt(Incident(cell, raised_s, raised_s, 0, 0, "unknown", _REASON, ()), alarm.page_id)
        return False
