"""Notices on their way to one destination: saved first, sent in each cell's order, and kept until acknowledged."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import httpx
import structlog

from xapp_sem.state.records import Destination, Notice
from xapp_sem.state.saved import SavedState

log = structlog.get_logger()

MAX_PENDING = 10_000
SEND_TIMEOUT_S = 10.0
FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 10.0
IDLE_S = 2.0
# Answers that are about the destination as a whole, so that sending the other cells' notices would only add load.
_BUSY = (401, 403, 404, 408, 429, 502, 503, 504)


class Outbox:
    """`when_idle` runs, between sends, while nothing is pending."""

    def __init__(
        self,
        destination: Destination,
        state: SavedState,
        send: Callable[[Notice], Awaitable[None]],
        when_idle: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self.destination = destination
        self.problem: str | None = None
        self.dropped = 0
        self._state, self._send, self._when_idle = state, send, when_idle
        self._queued_ns = 0
        self._wake = asyncio.Event()

    def pending(self) -> dict[str, Notice]:
        return {name: notice for name, notice in self._state.notices.items() if notice.destination == self.destination}

    def add(self, notice: Notice) -> None:
        self._queued_ns = max(time.time_ns(), self._queued_ns + 1)
        ours = notice.model_copy(update={"destination": self.destination, "queued_ns": self._queued_ns})
        self._state.notices.put(f"{self.destination}/{notice.id}", ours)
        self._wake.set()

    async def run(self) -> None:
        retry_s = FIRST_RETRY_S
        while True:
            self._wake.clear()
            problem = await self._deliver()
            if problem and not self.problem:
                log.error("cannot tell people; retrying", destination=self.destination, cause=problem)
            self.problem = problem
            with suppress(TimeoutError):
                async with asyncio.timeout(retry_s if problem else IDLE_S):
                    await self._wake.wait()
            retry_s = min(2 * retry_s, LONGEST_RETRY_S) if problem else FIRST_RETRY_S

    async def _deliver(self) -> str | None:
        """Send what is pending, and return what went wrong."""
        pending = self._within_limit()
        # What people have been told must survive a crash, or a restart would tell them of a second incident.
        await self._state.flush()
        problem, held_cells = None, set()
        try:
            for name, notice in pending.items():
                if notice.cell in held_cells:
                    continue
                try:
                    async with asyncio.timeout(SEND_TIMEOUT_S):
                        await self._send(notice)
                    self._state.notices.remove(name)
                except httpx.HTTPStatusError as error:
                    if error.response.status_code in _BUSY:
                        raise
                    problem = _explained(error)
                    held_cells.add(notice.cell)
            if self._when_idle and not pending:
                await self._when_idle()
        except (httpx.HTTPError, TimeoutError, ValueError) as error:
            return _explained(error)
        return problem

    def _within_limit(self) -> dict[str, Notice]:
        pending = self.pending()
        if oldest := list(pending)[:-MAX_PENDING]:
            self.dropped += len(oldest)
            log.error("too many notices wait; dropping the oldest", destination=self.destination, dropped=len(oldest))
        for name in oldest:
            del pending[name]
            self._state.notices.remove(name)
        return pending


def _explained(error: Exception) -> str:
    """Never the URL or a header, which may hold a secret."""
    if isinstance(error, httpx.HTTPStatusError):
        return f"it answered {error.response.status_code} {error.response.reason_phrase}"
    if isinstance(error, TimeoutError | httpx.TimeoutException):
        return f"no answer within {SEND_TIMEOUT_S:g} s"
    return f"cannot connect: {error}" if isinstance(error, httpx.ConnectError) else f"failed: {type(error).__name__}"
