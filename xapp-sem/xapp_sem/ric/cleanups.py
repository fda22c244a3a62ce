"""Holds our requests back while the subscription manager may be cleaning up a route.

It does so for 5 s after a node answers a request and is then found to be gone. A new request in that time locks the
same subscription, and the manager hangs for every xApp.
"""

import asyncio
import time
from collections.abc import Mapping

from xapp_sem.ric.subscription_list import ListedRequest

# The manager's three tries of 2 s, and then the clean-up.
_LONGEST_S = 12.0


class Cleanups:
    """`none_under_way` is set while it is safe to post a request."""

    def __init__(self) -> None:
        self.none_under_way = asyncio.Event()
        self._ours: dict[str, float] = {}  # by REST id: when it must be over, on the monotonic clock
        self._listed: dict[str, float] = {}

    def expect(self, rest_id: str, posted_s: float) -> None:
        """A node is lost with our request unanswered. The manager does not list a repeated request as ongoing."""
        self._ours[rest_id] = posted_s + _LONGEST_S
        self.none_under_way.clear()

    def answered(self, rest_id: str) -> None:
        self._ours.pop(rest_id, None)

    def update(self, requests: Mapping[str, ListedRequest], connected: set[str]) -> None:
        """Any xApp's ongoing request to a lost node counts, but one that is stuck does not count for ever."""
        now_s = time.monotonic()
        self._ours = {rest_id: over_s for rest_id, over_s in self._ours.items() if over_s > now_s}
        self._listed = {
            rest_id: self._listed.get(rest_id, now_s + _LONGEST_S)
            for rest_id, request in requests.items()
            if request["SubReqOngoing"] and request["Meid"] not in connected
        }
        if self._ours or any(over_s > now_s for over_s in self._listed.values()):
            self.none_under_way.clear()
        else:
            self.none_under_way.set()
