"""A REST part of the platform. Every way in which it can fail becomes one kind of error, with a readable cause."""

from collections.abc import Awaitable
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from jamwatch.service.unreachable import why_unreachable
from xapp_sem.problems import Problems

TIMEOUT_S = 5.0

Answer = TypeVar("Answer")


class CamelCased(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class PeerError(Exception):
    """`status` is None if no answer came."""

    def __init__(self, text: str, status: int | None = None) -> None:
        super().__init__(text)
        self.status = status


class Peer:
    def __init__(self, name: str, url: str, client: httpx.AsyncClient, problems: Problems) -> None:
        self.name, self._url, self._client, self._problems = name, url, client, problems
        self._shown_url = httpx.URL(url).copy_with(userinfo=b"")

    def on_port(self, port: int) -> "Peer":
        """The same part, at another port of its host."""
        return Peer(self.name, str(httpx.URL(self._url).copy_with(port=port)).rstrip("/"), self._client, self._problems)

    async def call(self, method: str, path: str, body: Any = None) -> bytes:
        try:
            response = await self._client.request(method, self._url + path, json=body, timeout=TIMEOUT_S)
        except httpx.HTTPError as error:
            raise PeerError(f"{self.name} does not answer at {self._shown_url}: {why_unreachable(error)}") from error
        if not response.is_success:
            status = response.status_code
            raise PeerError(f"{self.name} answered {method} {path} with {status} {response.text[:200]}".strip(), status)
        return response.content

    async def read(self, path: str, shape: TypeAdapter[Answer], post: Any = None) -> Answer:
        """GET, or POST if given a body, and parse the answer."""
        content = await self.call("GET" if post is None else "POST", path, post)
        try:
            return shape.validate_json(content)
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
            raise PeerError(f"{self._shown_url}{path} does not answer as {self.name} would: {cause}") from error

    async def watch(self, routine: Awaitable[Answer]) -> Answer | None:
        """Run a routine exchange. Its failure gives None, and stands as this part's problem until one succeeds."""
        try:
            answer = await routine
        except PeerError as error:
            self._problems.report(self.name, str(error))
            return None
        self._problems.report(self.name, None)
        return answer
