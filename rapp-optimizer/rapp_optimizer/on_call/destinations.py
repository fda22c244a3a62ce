"""Where every xApp's notices go, and the rApp's own; and a test page to all of them."""

import asyncio
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError

from jamwatch.api.on_call import DestinationView
from jamwatch.paging.failures import SEND_TIMEOUT_S
from rapp_optimizer.errors import NotFoundError, PeerError
from rapp_optimizer.fleet.link import XappLink
from rapp_optimizer.on_call.watchdog import SENDER, Watchdog

_VIEWS = TypeAdapter(list[DestinationView])


class Destinations:
    """An xApp that cannot be asked has one row, with no destination."""

    def __init__(self, links: Sequence[XappLink], watchdog: Watchdog) -> None:
        self._links, self._watchdog = links, watchdog

    async def all(self) -> list[DestinationView]:
        return [*await _ask_each(self._links, "GET", "destinations"), *self._watchdog.views()]

    async def send_test_page(self, author: str, sender: str | None) -> list[DestinationView]:
        links = [link for link in self._links if sender in (None, link.name)]
        if not links and sender not in (None, SENDER):
            raise NotFoundError(f"there is no sender {sender!r}")
        theirs = await _ask_each(links, "POST", "test-page", {"author": author})
        return [*theirs, *(await self._watchdog.send_test_page(author) if sender in (None, SENDER) else ())]


async def _ask_each(links: Sequence[XappLink], method: str, resource: str, body: Any = None) -> list[DestinationView]:
    def ask(link: XappLink) -> list[DestinationView]:
        problem = link.problem
        try:
            if not problem:
                views = _VIEWS.validate_json(link.ask(method, resource, body, timeout=SEND_TIMEOUT_S + 5))
                return [view.model_copy(update={"sender": link.name}) for view in views]
        except (PeerError, ValidationError) as error:
            problem = str(error).partition("\n")[0]
        return [DestinationView(sender=link.name, destination="", problem=problem)]

    answers = await asyncio.gather(*(asyncio.to_thread(ask, link) for link in links))
    return [view for views in answers for view in views]
