"""The xApp and the rApp in one process, on their usual ports, settings and data folders, with no RIC."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import SecretStr
from rich.console import Console

from jamwatch.api.views import FeedState
from jamwatch.errors import InputError
from jamwatch.feeds.address import FORMS, FeedAddress
from jamwatch.sem.results import Incident
from jamwatch.service.lifecycle import background
from jamwatch.service.logging import configure_logging
from jamwatch.service.settings import load_settings
from rapp_optimizer.console.serving import sign_in_link
from rapp_optimizer.service import Rapp
from rapp_optimizer.settings import RappSettings
from xapp_sem.doctor.feeds import remedy_for
from xapp_sem.feeds.feed import Feed
from xapp_sem.service import Xapp, as_own_process
from xapp_sem.settings import XappSettings

_LOOK_EVERY_S = 0.5
# Long enough for a gNB that is already running to be heard.
_ADVISE_AFTER_S = 5.0

console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)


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
    console.print("Starting; the first run also compiles the kernels.", style="dim")
    async with as_own_process(of_xapp) as xapp, Rapp(_beside(xapp, of_rapp)) as rapp:
        xapp.handover.rapp_url = rapp.url
        if "console_url" not in of_xapp.model_fields_set:
            of_xapp.console_url = rapp.settings.console_url = rapp.url
        if not xapp.notifier.destinations.outboxes:
            console.print("Nobody will be paged: set JAMWATCH_XAPP_WEBHOOK_URL, or another destination.", style="dim")
        console.print(f"Open the console: {sign_in_link(rapp.url, rapp.tokens.admin)}", style="bold")
        xapp.monitor.incident_listeners.append(_print_incident)
        async with background(_print_feeds(xapp)):
            yield xapp, rapp


def _beside(xapp: Xapp, settings: RappSettings) -> RappSettings:
    """With no A1 mediator, the rApp hands its policies to the xApp itself."""
    wiring = {
        "xapp_urls": [xapp.url],
        "xapp_grpc": [urlsplit(xapp.settings.url(xapp.grpc_port)).netloc],
        "xapp_token": SecretStr(xapp.tokens.admin),
        "a1_via": "xapp",
    }
    return settings.model_copy(update=wiring)


def _print_incident(incident: Incident) -> None:
    if incident.closed_s is None:
        _print(f"JAMMED   {incident.cell}: {incident.reason}", "bold red")
    else:
        _print(f"{str(incident.outcome).upper():8} {incident.cell}", "green")


async def _print_feeds(xapp: Xapp) -> None:
    """Say when a feed begins to give metrics, and what to do when it gives none."""
    advise_from_s = time.monotonic() + _ADVISE_AFTER_S
    printed: dict[Feed, FeedState] = {}
    while True:
        await asyncio.sleep(_LOOK_EVERY_S)
        for feed in xapp.feeds:
            state = feed.state
            if state != printed.get(feed) and (state != "waiting" or time.monotonic() > advise_from_s):
                printed[feed] = state
                if state == "receiving":
                    _print(f"Receiving {feed.address}", "")
                elif state == "waiting":
                    _print(f"Waiting for {feed.address}: {feed.problem!r}\n{remedy_for(feed.address)}", "yellow")


def _print(text: str, style: str) -> None:
    console.print(f"{time.strftime('%X')}  {text}", style=style)
