"""The operator's webhook."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import httpx

from xapp_sem.notify.messages import merged_webhook_body, webhook_body
from xapp_sem.state.records import Notice


class Webhook:
    def __init__(self, client: httpx.AsyncClient, url: str, token: str | None) -> None:
        self._client, self._url = client, url
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    async def send(self, notice: Notice) -> None:
        await self._post(webhook_body(notice))

    async def send_merged(self, notices: Sequence[Notice]) -> None:
        await self._post(merged_webhook_body(notices))

    async def _post(self, body: dict[str, Any]) -> None:
        headers = {**self._headers, "Idempotency-Key": quote(body["id"], safe="/")}
        # Streamed, so that the body of the answer is never read, however large it is.
        async with self._client.stream("POST", self._url, json=body, headers=headers) as answer:
            answer.raise_for_status()
