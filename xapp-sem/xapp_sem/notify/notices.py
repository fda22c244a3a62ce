"""The notice for each thing that can happen, and the message that it becomes. An id is the same after a restart."""

import time

from jamwatch.api.on_call import CellDetails
from jamwatch.api.views import IncidentView
from jamwatch.paging.events import Event, phase_of
from jamwatch.paging.messages import Message
from jamwatch.sem.results import Incident, incident_id
from xapp_sem.state.records import Lapse, Notice, Outage


def incident_notice(incident: Incident) -> Notice:
    event: Event = "incident.opened" if incident.closed_s is None else "incident.closed"
    time_s = incident.opened_s if incident.closed_s is None else incident.closed_s
    return Notice(id=f"{incident.id}/{event}", event=event, cell=incident.cell, time_s=time_s, incident=incident)


def follow_up_notice(incident: Incident, event: Event, time_s: float, author: str | None = None) -> Notice:
    """For a reminder or an acknowledgement."""
    name = f"{incident.id}/{round(time_s * 1000)}/{event}"
    return Notice(id=name, event=event, cell=incident.cell, time_s=time_s, incident=incident, author=author)


def trouble_notice(trouble: Outage | Lapse, event: Event) -> Notice:
    cell, since_s = trouble.cell, trouble.since_s
    time_s = since_s if phase_of(event) == "beginning" else time.time()
    return Notice(id=f"{incident_id(cell, since_s)}/{event}", event=event, cell=cell, time_s=time_s, since_s=since_s)


def message_of(notice: Notice, details: CellDetails | None, sender: str, console_url: str) -> Message:
    incident = notice.incident
    return Message(
        id=notice.id,
        event=notice.event,
        xapp=sender,
        cell=notice.cell or None,
        cells=(notice.cell,) if notice.cell else (),
        time_s=notice.time_s,
        incident=incident and IncidentView.of(incident),
        author=notice.author,
        details=None if details is None or details.is_empty else details,
        since_s=incident.opened_s if incident else notice.since_s or notice.time_s,
        console_url=console_url,
    )
