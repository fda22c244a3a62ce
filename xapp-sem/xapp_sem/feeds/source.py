"""All the feeds as one source."""

import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import ExitStack, closing
from typing import Any, Self

from jamwatch.feeds.address import FeedAddress
from xapp_sem.detection.intake import Intake
from xapp_sem.detection.monitor import Floats
from xapp_sem.feeds.cells import FeedCells
from xapp_sem.feeds.feed import Feed
from xapp_sem.feeds.files import LogFeed, SnapshotFeed
from xapp_sem.feeds.gnb import Gnb
from xapp_sem.feeds.udp import UdpFeed
from xapp_sem.feeds.websocket import WebSocketFeed
from xapp_sem.problems import Problems
from xapp_sem.settings import XappSettings


class FeedSource:
    def __init__(self, settings: XappSettings, intake: Intake, owns: Callable[[str], bool], problems: Problems) -> None:
        self.feeds: list[Feed] = []
        self._addresses = settings.feed_addresses
        self._shared = FeedCells(settings, intake, owns, problems)

    async def __aenter__(self) -> Self:
        with ExitStack() as exits:
            self.feeds = [exits.enter_context(closing(self._open(address))) for address in self._addresses]
            self._exits = exits.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._shared.batch.decide()
        self._exits.close()

    @property
    def clock_steps(self) -> int:
        return sum(gnb.clock.steps for gnb in self._gnbs())

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        return [self._shared.batch.keep_deciding(), *(feed.read() for feed in self.feeds)]

    def review(self, heard_until_s: Floats) -> None:
        self._shared.batch.decide()
        for gnb in self._gnbs():
            gnb.review(heard_until_s)
        for feed in self.feeds:
            feed.log_any_change()

    def cell_now_s(self, cell: int) -> float:
        self._shared.batch.decide()
        steady_s = time.monotonic()
        heard = (gnb.last_report for gnb in self._gnbs() if cell in gnb.watched)
        return next((each.time_s + steady_s - each.steady_s for each in heard), time.time())

    def _gnbs(self) -> Iterator[Gnb]:
        return (gnb for feed in self.feeds for gnb in feed.gnbs.values())

    def _open(self, address: FeedAddress) -> Feed:
        if address.kind == "oai+file":
            return (SnapshotFeed if address.is_snapshot else LogFeed)(address, self._shared)
        return (UdpFeed if address.kind == "srsran+udp" else WebSocketFeed)(address, self._shared)
