"""Every place that the xApp tells, each with an outbox of its own."""

from collections import Counter
from contextlib import AsyncExitStack
from typing import Self

import httpx
import structlog

from jamwatch.api.on_call import DestinationView
from jamwatch.paging.events import Event
from jamwatch.paging.messages import Message
from jamwatch.paging.pagerduty import Unended
from jamwatch.paging.receiver import AlarmHolder
from jamwatch.paging.receivers import open_receivers, send_test_page
from xapp_sem.notify.alarm_manager import AlarmManager
from xapp_sem.notify.notices import message_of
from xapp_sem.notify.outbox import Outbox
from xapp_sem.settings.notify import NotifySettings
from xapp_sem.state.records import Notice
from xapp_sem.state.saved import SavedState

log = structlog.get_logger()


class Destinations:
    """An async context manager. `sender` is the name of this xApp."""

    def __init__(self, settings: NotifySettings, state: SavedState, sender: str, unended: Unended) -> None:
        self.outboxes: list[Outbox] = []
        self.notice_counts: Counter[Event] = Counter()
        self._settings, self._state, self._sender, self._unended = settings, state, sender, unended
        self._exits = AsyncExitStack()

    async def __aenter__(self) -> Self:
        receivers = await self._exits.enter_async_context(open_receivers(self._settings, self._unended))
        if self._settings.alarm_url:
            # The alarm manager is next door, so a proxy that the environment names is not for it.
            client = await self._exits.enter_async_context(httpx.AsyncClient(timeout=None, trust_env=False))
            receivers = {"alarm_manager": AlarmManager(client, self._settings.alarm_url), **receivers}
        self.outboxes = [Outbox(name, receiver, self._state, self._message) for name, receiver in receivers.items()]
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    def views(self) -> list[DestinationView]:
        return [
            DestinationView(
                sender=self._sender,
                destination=outbox.destination,
                waiting=len(outbox.backlog),
                refused=len(outbox.backlog.refused),
                problem=outbox.problem,
            )
            for outbox in self.outboxes
        ]

    def takes(self, event: Event) -> bool:
        return any(outbox.receiver.takes(event) for outbox in self.outboxes)

    def tell(self, notice: Notice, *, per_cell: bool | None = None, keeps_alarm: bool = False) -> None:
        """`per_cell` picks the receivers that are told of each cell, or those that are told of each page.

        With `keeps_alarm`, the holders of alarms are not told, as when an alarm passes to a later incident.
        """
        if per_cell is False:
            log.info("page", notice=notice.id, cells=len(notice.page.cells) if notice.page else 1)
        else:
            self.notice_counts[notice.event] += 1
            log.warning(notice.event, id=notice.id, cell=notice.cell)
        for outbox in self.outboxes:
            receiver = outbox.receiver
            is_meant = per_cell in (None, receiver.per_cell) and not (keeps_alarm and isinstance(receiver, AlarmHolder))
            if is_meant and receiver.takes(notice.event):
                outbox.add(notice)

    async def send_test_page(self, author: str) -> list[DestinationView]:
        page = Message.test_page(self._sender, author, self._settings.console_url)
        log.info("test page", author=author)
        return await send_test_page({outbox.destination: outbox.receiver for outbox in self.outboxes}, page)

    def reload(self) -> None:
        """Take in the saved notices, and forget those for destinations that the settings no longer have."""
        names = {outbox.destination for outbox in self.outboxes}
        waiting = Counter(notice.destination for notice in self._state.notices.values())
        for gone in waiting.keys() - names:
            log.error("a destination is no longer set; its notices are dropped", destination=gone, count=waiting[gone])
        self._state.notices.remove_where(lambda notice: notice.destination not in names)
        for outbox in self.outboxes:
            outbox.reload()

    def dismiss_refused(self) -> None:
        for outbox in self.outboxes:
            for notice in list(outbox.backlog.refused.values()):
                outbox.backlog.remove(notice)

    def _message(self, notice: Notice) -> Message:
        return message_of(notice, self._state.details, self._sender, self._settings.console_url)
