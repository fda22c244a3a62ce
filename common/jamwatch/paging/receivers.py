"""Builds the receivers that the settings name, and sends a test page through them."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

import httpx

from jamwatch.api.on_call import DestinationView
from jamwatch.paging.alertmanager import Alertmanager
from jamwatch.paging.failures import attempt
from jamwatch.paging.messages import Message
from jamwatch.paging.pagerduty import PagerDuty, Unended
from jamwatch.paging.receiver import Receiver
from jamwatch.paging.settings import PagingSettings
from jamwatch.paging.webhook import Webhook


@asynccontextmanager
async def open_receivers(settings: PagingSettings, unended: Unended) -> AsyncIterator[dict[str, Receiver]]:
    """By name. Saved notices go by the name and not the address, so they still go out once an address is mended."""
    receivers: dict[str, Receiver] = {}
    async with AsyncExitStack() as exits:

        async def client() -> httpx.AsyncClient:
            """One each, so that no destination can use up another's connections. `attempt` sets the time limit."""
            return await exits.enter_async_context(httpx.AsyncClient(timeout=None))

        if url := settings.webhook_url:
            token = settings.webhook_token.get_secret_value().strip() if settings.webhook_token else None
            receivers["webhook"] = Webhook(
                await client(), str(url.get_secret_value()), token, settings.webhook_per_cell
            )
        for number, url in enumerate(settings.alertmanager_urls, 1):
            receivers["alertmanager" if number == 1 else f"alertmanager-{number}"] = Alertmanager(
                await client(), str(url.get_secret_value()), settings.alertmanager_service, settings.alertmanager_hold_s
            )
        if url := settings.pagerduty_url:
            receivers["pagerduty"] = PagerDuty(await client(), str(url.get_secret_value()), unended)
        for name, secret in settings.apprise_urls.items():
            from jamwatch.paging.apprise_service import AppriseService

            receivers[name] = service = AppriseService(name, secret.get_secret_value().strip())
            exits.callback(service.close)
        yield receivers


async def send_test_page(receivers: Mapping[str, Receiver], page: Message) -> list[DestinationView]:
    """One attempt at each destination, past its queue, so that the answer says whether it works now."""
    failures = await asyncio.gather(*(attempt(partial(receiver.send, page)) for receiver in receivers.values()))
    return [
        DestinationView(sender=page.xapp, destination=name, problem=failure and failure.cause)
        for name, failure in zip(receivers, failures, strict=True)
    ]
