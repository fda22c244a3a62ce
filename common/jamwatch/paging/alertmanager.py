"""Prometheus Alertmanager's API v2.

Each cell has an alert of its own, so that routes and silences can go by the cell. Alertmanager makes one page of those
that share a `page_id`. Labels cannot change, so a cell that moves to another page gets a new alert.
"""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from pydantic import AwareDatetime, BaseModel, TypeAdapter

from jamwatch.paging.events import BEGINNINGS, Event, Trouble, is_critical, phase_of, trouble_of
from jamwatch.paging.messages import Message
from jamwatch.paging.receiver import Alarm, AlarmHolder, AlarmKey
from jamwatch.paging.webhook import post

# Prometheus lets an alert lapse within minutes of its last repeat. Ours must not read as resolved when the xApp dies.
_LIFETIME = timedelta(days=7)
# Releases differ in how a filter is escaped, so only a name that needs no escape goes into one.
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_.-]+")
_ALERT_NAMES: dict[Trouble, str] = {
    "incident": "JamwatchCellJammed",
    "telemetry": "JamwatchCellTelemetryLost",
    "cell": "JamwatchCellBlind",
    "reports": "JamwatchCellUnheard",
    "nodes": "JamwatchNoNodes",
    "xapp": "JamwatchXappLost",
    "test": "JamwatchTestPage",
}
_TROUBLES = {name: trouble for trouble, name in _ALERT_NAMES.items()}


class _Alert(BaseModel):
    labels: dict[str, str]
    annotations: dict[str, str] = {}
    startsAt: AwareDatetime
    generatorURL: str = ""

    @property
    def key(self) -> AlarmKey:
        return _TROUBLES[self.labels["alertname"]], self.labels.get("cell") or self.labels.get("xapp", "")

    def until(self, ends_at: datetime) -> dict[str, Any]:
        return self.model_dump(mode="json") | {"endsAt": ends_at.isoformat()}


_ALERTS = TypeAdapter(list[_Alert])


class Alertmanager(AlarmHolder):
    """Alertmanager tells nobody of an alert that resolves before its group's next turn, so each fires for `hold_s`."""

    check_s = 10.0
    serves_one_ric = False

    def __init__(self, client: httpx.AsyncClient, url: str, service: str, hold_s: float) -> None:
        self._client, self._url = client, f"{url.rstrip('/')}/api/v2/alerts"
        self._service, self._hold = service, timedelta(seconds=hold_s)

    def takes(self, event: Event) -> bool:
        """Alertmanager repeats by itself, and has silences in place of acknowledgements."""
        return phase_of(event) in ("beginning", "update", "end")

    async def send(self, message: Message) -> None:
        if phase_of(message.event) == "end":
            alerts = [(self._alert(part), part) for part in message.each]
            for alert, part in alerts:
                alert.startsAt = min(alert.startsAt, datetime.fromtimestamp(int(part.since_s), UTC))
            await self._resolve({alert.key: part.summary for alert, part in alerts}, [alert for alert, _ in alerts])
        else:
            lifetime = self._hold + timedelta(seconds=1) if message.event == "test.page" else _LIFETIME
            await self._post(alert.until(alert.startsAt + lifetime) for alert in map(self._alert, message.each))
            if message.event == "incident.separated":
                await self._resolve({self._alert(message).key: message.summary}, spared_page=message.page_id)

    async def active(self) -> dict[AlarmKey, Alarm]:
        alerts, _ = await self._firing()
        return {
            alert.key: Alarm(float(alert.annotations["since_s"]), alert.labels.get("page_id"))
            for alert in alerts
            if "since_s" in alert.annotations and "ended" not in alert.annotations
        }

    async def clear(self, key: AlarmKey, text: str) -> None:
        await self._resolve({key: text})

    def _alert(self, message: Message) -> _Alert:
        trouble, details = trouble_of(message.event), message.details
        labels = {
            "alertname": _ALERT_NAMES[trouble],
            "service": self._service,
            "severity": "critical" if is_critical(BEGINNINGS[trouble]) else "warning",
            "cell": message.cell,
            "page_id": message.page_id,
            "xapp": message.xapp if trouble in ("xapp", "test") else None,
            "test": message.id if trouble == "test" else None,
        }
        annotations = {
            "summary": message.title,
            "description": message.summary,
            "link": message.link,
            "name": details and details.name,
            "site": details and details.site,
            "since_s": repr(message.since_s),
        }
        return _Alert(
            labels={name: value for name, value in labels.items() if value},
            annotations={name: value for name, value in annotations.items() if value},
            startsAt=datetime.now(UTC).replace(microsecond=0),
            generatorURL=message.link,
        )

    async def _resolve(
        self, texts: Mapping[AlarmKey, str], stand_ins: Iterable[_Alert] = (), spared_page: str | None = None
    ) -> None:
        """A firing alert's end can be moved only later, or into the past. So a held one is ended and raised again.

        Alertmanager forgets its alerts in a restart, and would then tell nobody of the end, or of a short trouble at
        all. `stand_ins` take the place of those that it lacks. The alerts of `spared_page` go on firing.
        """
        trouble, cell = next(iter(texts))
        firing, their_now = await self._firing(cell if len(texts) == 1 and trouble != "xapp" else "")
        ended = [alert for alert in firing if alert.key in texts and "ended" not in alert.annotations]
        if spared_page:
            ended = [alert for alert in ended if alert.labels.get("page_id") != spared_page]
        held = {alert.key for alert in ended}
        ended += [alert for alert in stand_ins if alert.key not in held]
        for alert in ended:
            alert.annotations["description"] = alert.annotations["ended"] = texts[alert.key]
        await self._post(alert.until(max(their_now, alert.startsAt)) for alert in ended)
        await self._post(alert.until(end) for alert in ended if (end := alert.startsAt + self._hold) > their_now)

    async def _firing(self, cell: str = "") -> tuple[list[_Alert], datetime]:
        """Our alerts, and the time by Alertmanager's clock, which is the one that says whether an end is past.

        With `cell`, those of other cells may be left out, or each end of a wide jam would read all of its alerts.
        """
        filters = [f'service="{self._service}"']
        if _PLAIN_NAME.fullmatch(cell):
            filters.append(f'cell="{cell}"')
        answer = await self._client.get(self._url, params={"filter": filters})
        alerts = _ALERTS.validate_json(answer.raise_for_status().content)
        ours = [alert for alert in alerts if alert.labels.get("alertname") in _TROUBLES]
        return ours, parsedate_to_datetime(answer.headers.get("Date", "")).replace(tzinfo=UTC)

    async def _post(self, alerts: Iterable[dict[str, Any]]) -> None:
        if listed := list(alerts):
            await post(self._client, self._url, json=listed)
