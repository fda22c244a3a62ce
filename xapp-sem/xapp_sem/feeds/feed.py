"""What every kind of feed has: its gNBs, its counts, and what it says of itself."""

import math
import time
from abc import ABC, abstractmethod

import structlog

from jamwatch.api.views import FeedState, FeedView
from jamwatch.feeds.address import FeedAddress
from jamwatch.feeds.names import gnb_name
from jamwatch.feeds.reports import Parser
from xapp_sem.feeds.cells import FeedCells
from xapp_sem.feeds.gnb import Gnb

log = structlog.get_logger()


class Feed(ABC):
    """`failure` says why it cannot be read at all. `shed` counts the messages that came faster than we read them."""

    def __init__(self, address: FeedAddress, shared: FeedCells) -> None:
        self.address = address
        self.gnbs: dict[str, Gnb] = {}
        self.failure: str | None = None
        self.shed = 0
        self._shared = shared
        self._latest_fault: str | None = None
        self._logged_state: FeedState = "waiting"

    @abstractmethod
    async def read(self) -> None:
        """Read until cancelled, and try again after any failure."""

    @abstractmethod
    def why_unheard(self) -> str:
        """What has come in place of metrics, while there is no failure."""

    def close(self) -> None:  # noqa: B027
        """Give back what was opened with the feed."""

    @property
    def state(self) -> FeedState:
        steady_s = time.monotonic()
        if not self.failure and any(gnb.last_report.is_recent(steady_s) for gnb in self.gnbs.values()):
            return "receiving"
        return "lost" if any(gnb.last_report.steady_s > -math.inf for gnb in self.gnbs.values()) else "waiting"

    @property
    def problem(self) -> str | None:
        by_state = {"receiving": None, "lost": "its metrics have stopped", "waiting": self.why_unheard()}
        return self.failure or by_state[self.state]

    def log_any_change(self) -> None:
        if (state := self.state) != self._logged_state:
            self._logged_state = state
            if state == "lost":
                log.warning("a feed is lost", feed=str(self.address), reason=self.problem)
            else:
                log.info("a feed is receiving", feed=str(self.address))

    def view(self) -> FeedView:
        gnbs = self.gnbs.values()
        names = self._shared.intake.monitor.cell_names
        return FeedView(
            feed=str(self.address),
            state=self.state,
            problem=self.problem,
            cells=sorted({names[index] for gnb in gnbs for index in gnb.watched}),
            reports=sum(gnb.reports for gnb in gnbs),
            malformed_messages=sum(gnb.dropped for gnb in gnbs),
            dropped_messages=self.shed,
            latest_fault=self._latest_fault,
        )

    def _take(self, parser: Parser, sender: str = "") -> None:
        if parser.faults.count:
            self._latest_fault = parser.faults.latest
        if sender not in self.gnbs:
            self.gnbs[sender] = Gnb(gnb_name(self.address, sender), self.address.kind == "oai+file", self._shared)
        self.gnbs[sender].take(parser)
