"""HTTP and TLS towards the xApps and the A1 services."""

import ssl
from collections.abc import Container
from typing import Any

import httpx

from jamwatch.service.unreachable import why_unreachable
from rapp_optimizer.errors import PeerError
from rapp_optimizer.settings import RappSettings

TIMEOUT_S = 5.0
_MAX_ANSWER_SHOWN = 300


class Peers:
    def __init__(self, settings: RappSettings) -> None:
        self._settings = settings
        trust = ssl.create_default_context(cafile=settings.ca_file)
        # Peers are in the cluster: a proxy from the environment must not get their tokens.
        self._client = httpx.Client(timeout=TIMEOUT_S, verify=trust, trust_env=False)

    def xapp_authorization(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self.xapp_token()}"}

    def xapp_token(self) -> str:
        """Read at each use, as an xApp that starts later writes its token later."""
        settings = self._settings
        try:
            token = (
                settings.xapp_token.get_secret_value() if settings.xapp_token else settings.xapp_token_file.read_text()
            )
        except OSError as error:
            raise PeerError(f"set JAMWATCH_RAPP_XAPP_TOKEN: {settings.xapp_token_file}: {error.strerror}") from None
        return token.strip()

    def ask(self, part: str, method: str, url: str, *, tolerate: Container[int] = (), **options: Any) -> httpx.Response:
        """Any status but 2xx and those tolerated is a PeerError, which names the `part`, as in "the xApp"."""
        address = httpx.URL(url)
        peer = f"{part} at {address.scheme}://{address.netloc.decode()}"
        try:
            answer = self._client.request(method, url, **options)
        except httpx.HTTPError as error:
            raise PeerError(f"cannot reach {peer}: {why_unreachable(error)}") from None
        if not answer.is_success and answer.status_code not in tolerate:
            cause = " ".join(answer.text[:_MAX_ANSWER_SHOWN].replace("\0", "").split())
            raise PeerError(f"{peer} answered {method} {address.path} with {answer.status_code} {cause}".strip())
        return answer

    def close(self) -> None:
        self._client.close()
