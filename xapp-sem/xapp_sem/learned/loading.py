"""From a hash to a working model. The event loop only waits: the rest is done in threads."""

import asyncio
import hashlib
import ssl
from pathlib import Path

import httpx
import numpy as np

from jamwatch.api.model_files import fetch_token
from jamwatch.errors import InputError
from jamwatch.learned.extras import require_extra
from jamwatch.learned.model import MAX_MODEL_BYTES, LearnedModel
from jamwatch.learned.runner import ModelRunner
from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.service.unreachable import why_unreachable

_DOWNLOAD_S = 120
_ADVICE = {
    401: "its xapp_token is not this xApp's admin token",
    404: "it has no such model",
}


class FetchError(InputError):
    """The right bytes did not arrive. Another try may bring them."""


async def load(sha256: str, rapp_url: str | None, ca_file: Path | None, admin_token: str) -> LearnedModel:
    """Nothing parses the bytes unless they have this hash. Raises InputError."""
    require_extra("serve", "running a learned model")
    if rapp_url is None:
        raise InputError("there is no rApp to fetch the model from: set JAMWATCH_XAPP_RAPP_URL")
    url = httpx.URL(f"{rapp_url}/api/v1/models/{sha256}").copy_with(userinfo=b"")
    try:
        trust = await asyncio.to_thread(ssl.create_default_context, cafile=ca_file)
        async with asyncio.timeout(_DOWNLOAD_S):
            chunks = await _download(url, fetch_token(admin_token, sha256), trust)
    except (httpx.HTTPError, OSError) as error:
        cause = why_unreachable(error)
        raise FetchError(f"cannot fetch the model from the rApp at {url.netloc.decode()}: {cause}") from None
    return await asyncio.to_thread(_checked_and_warm, chunks, sha256)


async def _download(url: httpx.URL, token: str, trust: ssl.SSLContext) -> list[bytes]:
    """No proxy, redirect or decompression, so that the bytes come from the rApp and the limit holds."""
    headers = {"Authorization": f"Bearer {token}", "Accept-Encoding": "identity"}
    client = await asyncio.to_thread(httpx.AsyncClient, verify=trust, trust_env=False, timeout=30)
    async with client, client.stream("GET", url, headers=headers) as answer:
        if (status := answer.status_code) != 200:
            raise FetchError(
                f"the rApp answered {status}: {_ADVICE.get(status, httpx.codes.get_reason_phrase(status))}"
            )
        chunks, size_bytes = [], 0
        async for chunk in answer.aiter_raw():
            if (size_bytes := size_bytes + len(chunk)) > MAX_MODEL_BYTES:
                raise FetchError(f"the rApp sent more than the limit of {MAX_MODEL_BYTES >> 20} MiB")
            chunks.append(chunk)
    return chunks


def _checked_and_warm(chunks: list[bytes], sha256: str) -> LearnedModel:
    content = b"".join(chunks)
    if (actual := hashlib.sha256(content).hexdigest()) != sha256:
        raise FetchError(f"the rApp sent a file with the wrong hash, {actual}")
    model = LearnedModel(content)
    # Every kernel is compiled by now, so that no report waits for one.
    ModelRunner(model).step(np.zeros(2), np.zeros(2, np.int32), np.arange(2), np.zeros((2, CHANNEL_COUNT)))
    return model
