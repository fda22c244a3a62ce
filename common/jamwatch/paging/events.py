"""The events that people are told of. Each is named for its trouble, and then for what happened to it."""

from typing import Literal, cast

Event = Literal[
    "incident.opened",
    "incident.updated",
    "incident.separated",
    "incident.reminder",
    "incident.acknowledged",
    "incident.closed",
    "telemetry.lost",
    "telemetry.restored",
    "telemetry.retired",
    "cell.blind",
    "cell.judged",
    "cell.retired",
    "reports.missing",
    "reports.resumed",
    "reports.retired",
    "nodes.missing",
    "nodes.subscribed",
    "xapp.lost",
    "xapp.restored",
    "xapp.retired",
    "test.page",
]
Trouble = Literal["incident", "telemetry", "cell", "reports", "nodes", "xapp", "test"]
Phase = Literal["beginning", "update", "reminder", "acknowledgement", "end"]

BEGINNINGS: dict[Trouble, Event] = {
    "incident": "incident.opened",
    "telemetry": "telemetry.lost",
    "cell": "cell.blind",
    "reports": "reports.missing",
    "nodes": "nodes.missing",
    "xapp": "xapp.lost",
    "test": "test.page",
}
_PHASES: dict[Event, Phase] = {
    **dict.fromkeys(BEGINNINGS.values(), "beginning"),
    "incident.updated": "update",
    "incident.separated": "update",
    "incident.reminder": "reminder",
    "incident.acknowledged": "acknowledgement",
}


def trouble_of(event: Event) -> Trouble:
    return cast(Trouble, event.partition(".")[0])


def phase_of(event: Event) -> Phase:
    return _PHASES.get(event, "end")


def is_critical(event: Event) -> bool:
    """A test page has to take the same route as a jam's, or it would prove nothing."""
    return trouble_of(event) in ("incident", "test")
