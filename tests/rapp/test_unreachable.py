"""An error names the part that failed and says why, in words."""

import asyncio

import httpx
import pytest

from jamwatch.errors import InputError
from jamwatch.service.unreachable import why_unreachable
from rapp_optimizer.a1.sender import policy_sender
from rapp_optimizer.client import RappClient
from rapp_optimizer.errors import PeerError
from rapp_optimizer.peers import Peers
from rapp_optimizer.settings import RappSettings
from tests.support.programs import free_port
from tests.support.rapp import ADMIN_TOKEN

PARTS = {"mediator": "the A1 mediator", "xapp": "the xApp", "pms-v2": "the Policy Management Service"}


@pytest.mark.parametrize(("a1_via", "part"), PARTS.items())
def test_a_push_that_fails_names_the_part_that_is_down(a1_via, part):
    url = f"http://127.0.0.1:{free_port()}"
    addresses = {"mediator_url": url, "pms_url": url, "xapp_urls": [url], "xapp_grpc": [url.removeprefix("http://")]}
    settings = RappSettings(a1_via=a1_via, xapp_token=ADMIN_TOKEN, **addresses)
    with pytest.raises(PeerError) as failure:
        policy_sender(settings, Peers(settings)).delete(1, "any")
    assert str(failure.value) == f"cannot reach {part} at {url}: nothing is listening there"


def test_a_command_says_that_the_rapp_is_down():
    with pytest.raises(InputError, match=r"cannot reach the rApp at \S+: nothing is listening there$"):
        RappClient(f"http://127.0.0.1:{free_port()}", ADMIN_TOKEN).get("/cells")


@pytest.mark.parametrize(("scheme", "words"), [("http", "does not speak HTTP"), ("https", "TLS failed")])
async def test_a_port_that_speaks_something_else_is_told_from_one_that_is_closed(scheme, words):
    async def greet(reader, writer):
        await reader.read(1)
        writer.write(b"a greeting in another protocol\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1") as server, httpx.AsyncClient(trust_env=False) as client:
        with pytest.raises(httpx.HTTPError) as failure:
            await client.get(f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}")
    assert words in why_unreachable(failure.value)
