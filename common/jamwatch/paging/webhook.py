"""The operator's webhook."""

from typing import Any
from urllib.parse import quote

import httpx

from jamwatch.paging.messages import Message
from jamwatch.paging.receiver import Receiver


async def post(client: httpx.AsyncClient, url: str | httpx.URL, **request: Any) -> None:
    """Streamed, so that the body of the answer is never read, however large it is."""
    async with client.stream("POST", url, **request) as answer:
        answer.raise_for_status()


class Webhook(Receiver):
    def __init__(self, client: httpx.AsyncClient, url: str, token: str | None, per_cell: bool) -> None:
        self._client, self._url, self.per_cell = client, url, per_cell
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    async def send(self, message: Message) -> None:
        headers = {**self._headers, "Idempotency-Key": quote(message.id, safe="/")}
        await post(self._client, self._url, json=message.model_dump(mode="json"), headers=headers)
