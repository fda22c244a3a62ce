"""A small client of the rApp's API. It loads nothing of the service."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from jamwatch.errors import InputError
from jamwatch.option_names import as_flags
from jamwatch.service.files import replacing
from jamwatch.service.unreachable import why_unreachable

# Reading a large upload takes a while, and the answer comes only after that.
_TIMEOUT = httpx.Timeout(600, connect=10)
_PAGE = 1000


class RappClient:
    """Paths are relative to /api/v1. Values of None are left out, and a refusal is an InputError."""

    def __init__(self, url: str, token: str, ca_file: Path | None = None) -> None:
        self.url = url.rstrip("/")
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {token}"},
            timeout=_TIMEOUT,
            verify=ssl.create_default_context(cafile=ca_file),
            trust_env=False,
        )

    def get(self, path: str, **query: Any) -> Any:
        return self._send("GET", path, query).json()

    def every(self, path: str, **query: Any) -> list[Any]:
        """All the pages of a list."""
        items: list[Any] = []
        while len(page := self.get(path, **query, limit=_PAGE, offset=len(items))) == _PAGE:
            items += page
        return [*items, *page]

    def post(self, path: str, body: dict[str, Any] | None = None, **query: Any) -> Any:
        answer = self._send("POST", path, query, json=_given(body or {}))
        return answer.json() if answer.content else None

    def put(self, path: str, body: dict[str, Any], **query: Any) -> Any:
        return self._send("PUT", path, query, json=_given(body)).json()

    def delete(self, path: str, **query: Any) -> Any:
        answer = self._send("DELETE", path, query)
        return answer.json() if answer.content else None

    def upload(self, path: str, file: Path, **query: Any) -> Any:
        with file.open("rb") as content:
            return self._send("POST", path, query, content=content).json()

    def download(self, path: str, file: Path, **query: Any) -> None:
        """The file appears whole or not at all."""
        with self._answer("GET", path, query) as answer, replacing(file) as partial, partial.open("wb") as out:
            out.writelines(answer.iter_bytes())

    def close(self) -> None:
        self._http.close()

    def _send(self, method: str, path: str, query: dict[str, Any], **body: Any) -> httpx.Response:
        with self._answer(method, path, query, **body) as answer:
            answer.read()
        return answer

    @contextmanager
    def _answer(self, method: str, path: str, query: dict[str, Any], **body: Any) -> Iterator[httpx.Response]:
        """A success, whose body is still to be read."""
        try:
            with self._http.stream(method, f"{self.url}/api/v1{path}", params=_given(query), **body) as answer:
                if answer.is_success:
                    yield answer
                    return
                answer.read()
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise InputError(f"cannot reach the rApp at {self.url}: {why_unreachable(error)}") from None
        is_ours = answer.headers.get("content-type") == "application/json" and "detail" in answer.json()
        raise InputError(
            as_flags(answer.json()["detail"]) if is_ours else f"{answer.status_code} {answer.reason_phrase}"
        )


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
