"""What `jamwatch watch` prints on its terminal."""

import asyncio
import time
from contextlib import suppress

from rich.console import Console

from jamwatch.api.views import FeedState
from jamwatch.sem.results import Incident
from xapp_sem.doctor.feeds import remedy_for
from xapp_sem.feeds.feed import Feed

_LOOK_EVERY_S = 0.5
# Long enough for a gNB that is already running to be heard.
_ADVISE_AFTER_S = 5.0


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would end the process."""
        self.quiet = True


_console = _Console(highlight=False, markup=False, emoji=False, soft_wrap=True)


def say(text: str, style: str) -> None:
    """Pages must go on when the terminal, or the program that reads our output, has gone."""
    with suppress(OSError):
        _console.print(text, style=style)


def print_incident(incident: Incident) -> None:
    if incident.closed_s is None:
        _say_with_time(f"JAMMED   {incident.cell}: {incident.reason}", "bold red")
    else:
        _say_with_time(f"{str(incident.outcome).upper():8} {incident.cell}", "green")


async def print_feeds(feeds: list[Feed]) -> None:
    """Say when a feed begins to give metrics, and what to do when it gives none."""
    advise_from_s = time.monotonic() + _ADVISE_AFTER_S
    printed: dict[Feed, FeedState] = {}
    while True:
        await asyncio.sleep(_LOOK_EVERY_S)
        for feed in feeds:
            state = feed.state
            if state != printed.get(feed) and (state != "waiting" or time.monotonic() > advise_from_s):
                printed[feed] = state
                if state == "receiving":
                    _say_with_time(f"Receiving {feed.address}", "")
                elif state == "waiting":
                    advice = remedy_for(feed.address)
                    _say_with_time(f"Waiting for {feed.address}: {feed.problem!r}\n{advice}", "yellow")


def _say_with_time(text: str, style: str) -> None:
    say(f"{time.strftime('%X')}  {text}", style)
