"""PagerDuty's Events API v2. Apprise can only trigger and resolve, and one of its URLs has one deduplication key."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import httpx

from jamwatch.paging.events import Event, Phase, Trouble, is_critical, phase_of, trouble_of
from jamwatch.paging.messages import Message
from jamwatch.paging.receiver import Receiver
from jamwatch.paging.webhook import post

_MAX_SUMMARY_CHARACTERS = 1024
_MAX_CELLS_LISTED = 100
# Like troubles that begin in the same span share an alert. A thousand would use up the rate limit that pages need.
_SHARED_SPAN_S = 10
_ACTIONS: dict[Phase, str] = {
    "beginning": "trigger",
    "update": "trigger",  # With the key of an open alert, this adds to that alert and calls nobody.
    "acknowledgement": "acknowledge",
    "end": "resolve",
}

Unended = Callable[[], Iterable[tuple[Trouble, float]]]
"""Lists the sender's troubles that have not ended, and when each began."""


class PagerDuty(Receiver):
    """The routing key is the user name in `url`."""

    def __init__(self, client: httpx.AsyncClient, url: str, unended: Unended) -> None:
        address = httpx.URL(url)
        self._client, self._unended = client, unended
        self._routing_key, self._url = address.username, address.copy_with(userinfo=b"", path="/v2/enqueue")

    def takes(self, event: Event) -> bool:
        """PagerDuty escalates by itself, and a reminder would reopen what somebody has resolved there."""
        return phase_of(event) in _ACTIONS

    async def send(self, message: Message) -> None:
        action = _ACTIONS[phase_of(message.event)]
        alerts: dict[str, list[Message]] = defaultdict(list)
        for part in message.each:
            alerts[_dedup_key(part)].append(part)
        if action == "resolve" and not message.incident:
            for trouble, since_s in self._unended():
                alerts.pop(_shared_key(message.xapp, trouble, since_s), None)
        for key, parts in alerts.items():
            body = {"routing_key": self._routing_key, "event_action": action, "dedup_key": key}
            described = _description(Message.merged(parts)) if action == "trigger" else {}
            await post(self._client, self._url, json=body | described)


def _dedup_key(message: Message) -> str:
    """At most 255 characters, which a page's id can exceed."""
    if message.page_id or message.event == "test.page":
        return hashlib.sha256((message.page_id or message.id).encode()).hexdigest()
    return _shared_key(message.xapp, trouble_of(message.event), message.since_s)


def _shared_key(xapp: str, trouble: Trouble, since_s: float) -> str:
    return f"{trouble}/{since_s // _SHARED_SPAN_S:.0f}/{xapp}"[:255]


def _description(message: Message) -> dict[str, Any]:
    details = message.model_dump(mode="json", include={"incident", "details"}, exclude_none=True)
    return {
        "payload": {
            "summary": message.summary[:_MAX_SUMMARY_CHARACTERS],
            "source": message.xapp if message.parts else message.cell or message.xapp,
            "severity": "critical" if is_critical(message.event) else "warning",
            "class": message.event,
            "custom_details": details | {"cells": message.cells[:_MAX_CELLS_LISTED]},
        },
        "client": "Jamwatch",
        "links": [{"href": message.link, "text": "Open in Jamwatch"}],
    }
