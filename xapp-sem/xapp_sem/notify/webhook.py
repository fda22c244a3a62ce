"""The operator's webhook."""

from urllib.parse import quote

import httpx

from xapp_sem.notify.messages import webhook_body
from xapp_sem.state.records import Notice


class Webhook:
    def __init__(self, client: httpx.AsyncClient, url: str, token: str | None) -> None:
        self._client, self._url = client, url
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    async def send(self, notice: Notice) -> None:
        headers = {**self._headers, "Idempotency-Key": quote(notice.id, safe="/")}
        # Streamed, so that the body of the answer is never read, however large it is.
        async with self._client.stream("POST", self._url, json=webhook_body(notice), headers=headers) as answer:
            answer.raise_for_status()
