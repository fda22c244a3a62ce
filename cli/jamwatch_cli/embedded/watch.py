"""The xApp and the rApp in one process, on their usual ports, settings and data folders, with no RIC."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import SecretStr

from jamwatch.errors import InputError
from jamwatch.feeds.address import FORMS, FeedAddress
from jamwatch.service.lifecycle import background
from jamwatch.service.logging import configure_logging
from jamwatch.service.settings import load_settings
from jamwatch_cli.embedded.watch_output import print_feeds, print_incident, say
from rapp_optimizer.console.serving import sign_in_link
from rapp_optimizer.service import Rapp
from rapp_optimizer.settings import RappSettings
from xapp_sem.service import Xapp, as_own_process
from xapp_sem.settings import XappSettings


@asynccontextmanager
async def watching(
    feeds: list[str] | None, host: str | None, port: int | None, data_dir: Path | None
) -> AsyncIterator[tuple[Xapp, Rapp]]:
    for feed in feeds or ():
        FeedAddress.parse(feed)  # A mistake on the command line must not be blamed on a variable.
    if not (feeds or os.environ.get("JAMWATCH_XAPP_FEEDS")):
        raise InputError(f"name at least one feed: {FORMS}")
    of_xapp = load_settings(XappSettings, profile="none", feeds=feeds, data_dir=data_dir and data_dir / "xapp")
    of_rapp = load_settings(RappSettings, host=host, port=port, data_dir=data_dir and data_dir / "rapp")
    configure_logging(of_xapp.log_level if "log_level" in of_xapp.model_fields_set else "warning")
    async with AsyncExitStack() as exits:
        say("Starting; the first run also compiles the kernels.", "dim")
        xapp = await exits.enter_async_context(as_own_process(of_xapp))
        rapp = await exits.enter_async_context(Rapp(_beside(xapp, of_rapp)))
        xapp.models.rapp_url = rapp.url
        if "console_url" not in of_xapp.model_fields_set:
            of_xapp.console_url = rapp.settings.console_url = rapp.url
        if not xapp.notifier.destinations.outboxes:
            say("Nobody will be paged: set JAMWATCH_XAPP_WEBHOOK_URL, or another destination.", "dim")
        say(f"Open the console: {sign_in_link(rapp.url, rapp.tokens.admin)}", "bold")
        for incident in xapp.incidents():
            if incident.closed_s is None:
                print_incident(incident)
        xapp.monitor.incident_listeners.append(print_incident)
        async with background(print_feeds(xapp.feeds), _stop_if_a_job_dies(xapp)):
            yield xapp, rapp
    if not xapp.is_alive:
        raise ChildProcessError("a background job has died, so jamming could go unseen; the log above says why")


async def _stop_if_a_job_dies(xapp: Xapp) -> None:
    """No liveness probe restarts this process, and it must not look as if it were still watching."""
    while xapp.is_alive:  # noqa: ASYNC110
        await asyncio.sleep(1)
    signal.raise_signal(signal.SIGTERM)


def _beside(xapp: Xapp, settings: RappSettings) -> RappSettings:
    """With no A1 mediator, the rApp hands its policies to the xApp itself."""
    wiring = {
        "xapp_urls": [xapp.url],
        "xapp_grpc": [urlsplit(xapp.settings.url(xapp.grpc_port)).netloc],
        "xapp_token": SecretStr(xapp.tokens.admin),
        "a1_via": "xapp",
    }
    return settings.model_copy(update=wiring)
