"""Makes the alarm manager agree with the xApp, which either may have forgotten. Only evidence clears an alarm."""

import time
from typing import TYPE_CHECKING

import structlog

from jamwatch.sem.results import Incident
from xapp_sem.notify.alarm_manager import JAMMING, SUBJECTS, AlarmManager, alarm_key
from xapp_sem.notify.outbox import Outbox
from xapp_sem.state.records import Outage

if TYPE_CHECKING:
    from xapp_sem.notify.notifier import Notifier

log = structlog.get_logger()

_REASON = "known only from its alarm, as the xApp lost its saved state"
# An alarm's time is kept to the millisecond.
_SAME_TIME_S = 0.001


class AlarmRepair:
    def __init__(self, notifier: "Notifier", alarms: AlarmManager) -> None:
        self._notifier, self._state, self._alarms = notifier, notifier.state, alarms

    async def __call__(self, outbox: Outbox) -> None:
        active = await self._alarms.active()
        standing = {alarm_key(notice): notice for notice in self._notifier.standing()}
        for key in standing.keys() - active.keys():
            if outbox.backlog.name_of(standing[key]) not in self._state.notices:
                outbox.add(standing[key])
        for key in active.keys() - standing.keys():
            kind, cell = key
            is_over = self._jam_is_over if kind == JAMMING else self._outage_is_over
            is_on_its_way = (cell, SUBJECTS[kind]) in outbox.backlog.queues
            if self._state.owns(cell) and not is_on_its_way and is_over(cell, active[key]):
                await self._alarms.clear(key, "The xApp no longer holds this alarm", time.time())

    def _jam_is_over(self, cell: str, raised_s: float) -> bool:
        """If nothing says so, the alarm becomes an open incident again."""
        notifier = self._notifier
        if notifier.has_open_incident(cell):
            return False
        incidents = (record.incident for record in self._state.incidents.values() if record.cell == cell)
        if any(incident.opened_s >= raised_s - _SAME_TIME_S for incident in incidents):
            return True
        log.warning("an alarm from an earlier run stays raised", cell=cell)
        notifier.adopt(Incident(cell, raised_s, raised_s, 0, 0, "unknown", _REASON, ()))
        return False

    def _outage_is_over(self, cell: str, raised_s: float) -> bool:
        """If nothing says so, the alarm becomes an outage that people have been told of."""
        outage = self._state.outages.get(cell)
        if self._notifier.has_telemetry(cell) or (outage and outage.retired):
            return True
        if self._state.loaded.is_set() and not (outage and outage.told):
            self._state.outages.put(cell, Outage(cell=cell, since_s=raised_s, told=True))
        return False
