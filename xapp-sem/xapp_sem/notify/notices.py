"""The notice for each thing that can happen, and the message that it becomes. An id is the same after a restart."""

import time
from collections.abc import Mapping

from jamwatch.api.views import IncidentView
from jamwatch.paging.events import Event, phase_of
from jamwatch.paging.messages import Message
from jamwatch.sem.results import Incident, incident_id
from xapp_sem.notify.page import Page
from xapp_sem.state.records import Details, Lapse, Notice, Outage


def incident_notice(incident: Incident, page_id: str | None) -> Notice:
    """The beginning or the end of one cell's incident."""
    event: Event = "incident.opened" if incident.closed_s is None else "incident.closed"
    time_s = incident.opened_s if incident.closed_s is None else incident.closed_s
    name = f"{incident.id}/{event}"
    return Notice(id=name, event=event, cell=incident.cell, time_s=time_s, incident=incident, page_id=page_id)


def separation_notice(incident: Incident, page_id: str) -> Notice:
    """One cell's incident has moved to another page."""
    event: Event = "incident.separated"
    name = f"{incident.id}/{page_id}/{event}"
    return Notice(id=name, event=event, cell=incident.cell, time_s=time.time(), incident=incident, page_id=page_id)


def page_notice(page: Page, event: Event, *, author: str | None = None, separated_from: str | None = None) -> Notice:
    """About all the cells of a page. It describes the first incident that is still open or, at the end, the first."""
    incident, state = page.leading.incident, page.state(separated_from)
    if event == "incident.opened":
        name, time_s = f"{page.id}/{event}", incident.opened_s
    elif event == "incident.closed":
        name, time_s = f"{page.id}/{event}", page.last_end_s
    else:
        time_s = time.time()
        name = f"{page.id}/{round(time_s * 1000)}/{event}"
    return Notice(
        id=name,
        event=event,
        cell=page.first_cell,
        time_s=time_s,
        incident=incident,
        page_id=page.id,
        page=state,
        author=author,
    )


def trouble_notice(trouble: Outage | Lapse, event: Event) -> Notice:
    cell, since_s = trouble.cell, trouble.since_s
    time_s = since_s if phase_of(event) == "beginning" else time.time()
    return Notice(id=f"{incident_id(cell, since_s)}/{event}", event=event, cell=cell, time_s=time_s, since_s=since_s)


def message_of(notice: Notice, details: Mapping[str, Details], sender: str, console_url: str) -> Message:
    incident = notice.incident
    cell = incident.cell if incident else notice.cell
    cells = notice.page.cells if notice.page else (cell,) if cell else ()
    described = {each: saved.details for each in cells if (saved := details.get(each)) and not saved.details.is_empty}
    return Message(
        id=notice.id,
        event=notice.event,
        xapp=sender,
        cell=cell or None,
        cells=cells,
        time_s=notice.time_s,
        incident=incident and IncidentView.of(incident),
        page_id=incident and (notice.page_id or incident.id),
        page=notice.page,
        author=notice.author,
        details=described.get(cell),
        details_by_cell=described,
        since_s=incident.opened_s if incident else notice.since_s or notice.time_s,
        console_url=console_url,
    )
