"""What a notice says, in words and as the webhook's JSON."""

from typing import Any

from jamwatch.api.views import IncidentView
from xapp_sem.state.records import Notice

WEBHOOK_FORMAT_VERSION = 1

_TELEMETRY = {
    "telemetry.lost": "is lost, so jamming there would go unseen",
    "telemetry.restored": "is back",
    "telemetry.retired": "is no longer expected: an operator retired the cell",
}
_ENDINGS = {
    "cleared": "has cleared",
    "accepted": "has ended: an operator accepted the new level",
    "unconfirmed": "has ended unconfirmed: no reports showed that it cleared",
}


def summary(notice: Notice) -> str:
    incident = notice.incident
    if incident is None:
        return f"Telemetry from {notice.cell} {_TELEMETRY.get(notice.event)}"
    if incident.outcome:
        return f"Incident {incident.id} on {notice.cell} {_ENDINGS[incident.outcome]}"
    return (
        f"Jamming suspected on {notice.cell}, {incident.affected_ues} of {incident.total_ues} UEs, "
        f"direction {incident.direction}: {incident.reason} (incident {incident.id})"
    )


def webhook_body(notice: Notice) -> dict[str, Any]:
    return {
        "format_version": WEBHOOK_FORMAT_VERSION,
        "id": notice.id,
        "event": notice.event,
        "cell": notice.cell,
        "time_s": notice.time_s,
        "text": summary(notice),
        "incident": IncidentView.of(notice.incident).model_dump(mode="json") if notice.incident else None,
    }
