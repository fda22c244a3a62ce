"""Holds our requests back while the subscription manager may be cleaning up a route.

A clean-up keeps one subscription locked for 5 s. A new request in that time locks every subscription in turn, and the
manager hangs for every xApp. One follows an xApp's deletion or failed request over RMR, a node's "delete required", and
the answer of a node that is then found to be gone. The manager's counters show the first three, and its list the last.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from xapp_sem.ric.subscription_list import ListedRequest, SubscriptionList

# By default, the manager tries a request and then a deletion twice each, 2 s apart, and cleans up for 5 s.
LONGEST_S = 14.0


class HeldBackError(Exception):
    """Posting now could hang the manager."""


class Cleanups:
    """Times are when a clean-up must be over, on the monotonic clock."""

    def __init__(self, pages: SubscriptionList) -> None:
        self._pages = pages
        self._ours: dict[str, float] = {}  # by REST id
        self._listed: dict[str, float] = {}
        self._counted_s = 0.0
        self._causes, self._deletions = (0, 0, 0), 0
        self._turn = asyncio.Lock()

    @asynccontextmanager
    async def turn_to_post(self) -> AsyncIterator[None]:
        """One request at a time, each just after a look at the counters. Raises HeldBackError or PeerError."""
        async with self._turn:
            await self._read_counters()
            if max(self._counted_s, *self._ours.values(), *self._listed.values(), 0.0) > time.monotonic():
                raise HeldBackError("the subscription manager may be cleaning up a route, and a request would hang it")
            yield

    async def keep_up(self) -> None:
        """Read the counters regularly. An old change that is only now seen would be taken for a new clean-up."""
        if not self._turn.locked():
            async with self._turn:
                await self._read_counters()

    def expect(self, rest_id: str) -> None:
        """A node is lost with our request unanswered. The manager does not list a repeated request as ongoing."""
        self._ours[rest_id] = time.monotonic() + LONGEST_S

    def answered(self, rest_id: str) -> None:
        self._ours.pop(rest_id, None)

    def update(self, requests: Mapping[str, ListedRequest], connected: set[str]) -> None:
        """Any xApp's ongoing request to a lost node counts, but one that is stuck does not count for ever."""
        now_s = time.monotonic()
        self._ours = {rest_id: over_s for rest_id, over_s in self._ours.items() if over_s > now_s}
        self._listed = {
            rest_id: self._listed.get(rest_id, now_s + LONGEST_S)
            for rest_id, request in requests.items()
            if request["SubReqOngoing"] and request["Meid"] not in connected
        }

    async def _read_counters(self) -> None:
        counts, now_s = await self._pages.counters(), time.monotonic()
        unanswered = counts["SubReqFromXapp"] - counts["SubRespToXapp"]
        causes, deletions = (
            (counts["SubDelReqFromXapp"], counts["SubDelRequiredFromE2"], unanswered),
            counts["SubDelReqToE2"],
        )
        # One "delete required" can name many subscriptions, and each is deleted when the last has been cleaned up.
        goes_on = now_s < self._counted_s and deletions != self._deletions
        if goes_on or (causes != self._causes and any(causes)):
            self._counted_s = now_s + LONGEST_S
        self._causes, self._deletions = causes, deletions
