"""What a notice says, in words and as the webhook's JSON."""

import hashlib
from collections.abc import Sequence
from typing import Any

from jamwatch.api.views import IncidentView
from jamwatch.wording import some_of
from xapp_sem.state.records import Notice

WEBHOOK_FORMAT_VERSION = 1
_MAX_NAMES_SHOWN = 5

_ABOUT_CELLS = {
    "telemetry.lost": "Telemetry from {} is lost, so jamming there would go unseen",
    "telemetry.restored": "Telemetry from {} is back",
    "telemetry.retired": "Telemetry from {} is no longer expected: an operator retired the cell",
    "cell.blind": "Reports from {} have nothing that could show jamming, so it would go unseen",
    "cell.judged": "Reports from {} can show jamming again",
    "reports.missing": "No UE is reported from {}, or any other cell of its xApp: if UEs are attached, check the slice",
    "reports.resumed": "The xApp that watches {} hears of UEs again",
}
_ENDINGS = {
    "cleared": "has cleared",
    "accepted": "has ended: an operator accepted the new level",
    "unconfirmed": "has ended unconfirmed: no reports showed that it cleared",
}


def summary(notice: Notice) -> str:
    incident = notice.incident
    if incident is None:
        return _ABOUT_CELLS.get(notice.event, "{}").format(notice.cell)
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
        "cells": [notice.cell],
        "time_s": notice.time_s,
        "text": summary(notice),
        "incident": IncidentView.of(notice.incident).model_dump(mode="json") if notice.incident else None,
    }


def merged_webhook_body(notices: Sequence[Notice]) -> dict[str, Any]:
    """For notices of one event, and of no incident. The same notices give the same id."""
    notices = sorted(notices, key=lambda notice: notice.cell)
    event, cells = notices[0].event, [notice.cell for notice in notices]
    digest = hashlib.sha256("\n".join(notice.id for notice in notices).encode()).hexdigest()[:16]
    return webhook_body(notices[0]) | {
        "id": f"{digest}/{event}",
        "cells": cells,
        "time_s": min(notice.time_s for notice in notices),
        "text": _ABOUT_CELLS.get(event, "{}").format(f"{len(cells):,} cells ({some_of(cells, _MAX_NAMES_SHOWN)})"),
    }
