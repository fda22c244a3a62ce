"""Sends one destination's notices until they are acknowledged.

Each subject has a task of its own, so a notice waits only for earlier ones about the same cell and trouble. Pages have
connections that nothing else may use.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

import structlog

from xapp_sem.notify.backlog import Backlog, Subject
from xapp_sem.notify.failures import SEND_ERRORS, Failure, failure_of
from xapp_sem.state.records import Destination, Event, Notice
from xapp_sem.state.saved import SavedState

log = structlog.get_logger()

MAX_PENDING = 10_000
SEND_TIMEOUT_S = 10.0
SAVE_WAIT_S = 0.25
FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 10.0
OFFER_AGAIN_S = 60.0
REPAIR_S = 2.0
GATHER_S = 1.0
LEAST_FLOOD = 5
# Requests at a time. The last is small, since a receiver that takes one at a time keeps a page waiting behind them.
NEW_PAGES_AT_ONCE, OTHER_INCIDENT_NOTICES_AT_ONCE, OTHER_NOTICES_AT_ONCE = 32, 8, 2

Flood = tuple[list[Notice], asyncio.Task[Failure | None]]
_TOO_FEW = Failure("too few to merge", is_refusal=True)


class Outbox:
    """`send_merged` sends many notices of one event as one. `repair` runs every few seconds."""

    def __init__(
        self,
        destination: Destination,
        state: SavedState,
        send: Callable[[Notice], Awaitable[None]],
        *,
        send_merged: Callable[[Sequence[Notice]], Awaitable[None]] | None = None,
        repair: Callable[["Outbox"], Awaitable[None]] | None = None,
    ) -> None:
        self.destination = destination
        self.backlog = Backlog(destination, state.notices, MAX_PENDING)
        self._state, self._send, self._send_merged, self._repair = state, send, send_merged, repair
        self._new_pages = asyncio.Semaphore(NEW_PAGES_AT_ONCE)
        self._incident_notices = asyncio.Semaphore(OTHER_INCIDENT_NOTICES_AT_ONCE)
        self._other_notices = asyncio.Semaphore(OTHER_NOTICES_AT_ONCE)
        self._tasks = asyncio.TaskGroup()
        self._sending: set[Subject] = set()
        self._floods: dict[Event, Flood] = {}
        self._causes: dict[Subject | None, str] = {}  # of each subject's last failure; None is the repair
        self._paused_until_s = self._unavailable_until_s = 0.0  # on the monotonic clock
        self._wake = asyncio.Event()

    @property
    def problem(self) -> str | None:
        if self._causes:
            return next(reversed(self._causes.values()))
        if refused := self.backlog.refused:
            cause = next(reversed(refused.values())).refusal
            return f"{cause}; {len(refused):,} set aside, see /api/v1/notices?refused=true"
        return None

    def add(self, notice: Notice) -> None:
        self.backlog.add(notice)
        self._wake.set()

    def reload(self) -> None:
        self.backlog.reload()
        self._wake.set()

    async def run(self) -> None:
        async with self._tasks:
            self._tasks.create_task(self._keep_offering())
            if self._repair:
                self._tasks.create_task(self._keep_repairing(self._repair))
            while True:
                await self._wake.wait()
                self._wake.clear()
                for subject in [subject for subject in self.backlog.queues if subject not in self._sending]:
                    self._sending.add(subject)
                    self._tasks.create_task(self._send_in_order(subject))

    async def _keep_offering(self) -> None:
        while True:
            await asyncio.sleep(OFFER_AGAIN_S)
            self.backlog.offer_again()
            self._wake.set()

    async def _keep_repairing(self, repair: Callable[["Outbox"], Awaitable[None]]) -> None:
        while True:
            self._note(None, await self._request(partial(repair, self)))
            await asyncio.sleep(REPAIR_S)

    async def _send_in_order(self, subject: Subject) -> None:
        retry_s = 0.0
        while notice := self.backlog.first(subject):
            failure = await self._attempt(notice, is_retry=retry_s > 0 or notice.refusal is not None)
            if failure is None:
                self.backlog.remove(notice)
            elif failure.is_refusal:
                self.backlog.refuse(notice, failure.cause)
                failure = None
            self._note(subject, failure)
            retry_s = min(2 * retry_s or FIRST_RETRY_S, LONGEST_RETRY_S) if failure else 0.0
            await asyncio.sleep(retry_s)
        self._note(subject, None)
        self._sending.remove(subject)

    async def _attempt(self, notice: Notice, is_retry: bool) -> Failure | None:
        send = partial(self._send, notice)
        if notice.incident:
            if not is_retry:
                # What people are told should survive a crash, or a restart would tell them of a second incident.
                await self._state.flush(SAVE_WAIT_S)
            is_new_page = notice.event == "incident.opened" and not is_retry
            async with self._new_pages if is_new_page else self._incident_notices:
                return await self._request(send)
        if self._send_merged:
            failure = await self._join_flood(notice, self._send_merged)
            if not (failure and failure.is_refusal):
                return failure
        async with self._other_notices:
            # Thousands may wait, and must not all try a destination that has just said it is unavailable.
            await asyncio.sleep(self._unavailable_until_s - time.monotonic())
            return await self._request(send)

    async def _join_flood(self, notice: Notice, send: Callable[[Sequence[Notice]], Awaitable[None]]) -> Failure | None:
        """A refusal means that the notice is to be sent by itself."""

        async def gather_and_send() -> Failure | None:
            await asyncio.sleep(GATHER_S)
            gathered, _ = self._floods.pop(notice.event)
            if len(gathered) < LEAST_FLOOD:
                return _TOO_FEW
            async with self._other_notices:
                return await self._request(partial(send, gathered))

        if notice.event not in self._floods:
            self._floods[notice.event] = [], self._tasks.create_task(gather_and_send())
        notices, sent = self._floods[notice.event]
        notices.append(notice)
        return await sent

    async def _request(self, request: Callable[[], Awaitable[None]]) -> Failure | None:
        while (pause_s := self._paused_until_s - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(pause_s)
        try:
            async with asyncio.timeout(SEND_TIMEOUT_S):
                await request()
        except SEND_ERRORS as error:
            failure, now_s = failure_of(error, SEND_TIMEOUT_S), time.monotonic()
            self._paused_until_s = max(self._paused_until_s, now_s + failure.pause_s)
            if failure.is_unavailable:
                self._unavailable_until_s = now_s + FIRST_RETRY_S
            return failure
        return None

    def _note(self, subject: Subject | None, failure: Failure | None) -> None:
        if failure and not self._causes:
            log.error("cannot tell people; retrying", destination=self.destination, cause=failure.cause)
        self._causes.pop(subject, None)
        if failure:
            self._causes[subject] = failure.cause
