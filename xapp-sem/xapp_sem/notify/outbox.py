"""Sends one destination's notices until they are acknowledged.

Each subject has a task of its own, so a notice waits only for earlier ones about the same cell and trouble. Pages have
connections that nothing else may use.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import structlog

from jamwatch.paging.events import Event
from jamwatch.paging.failures import Failure, attempt
from jamwatch.paging.messages import Message
from jamwatch.paging.receiver import Receiver
from xapp_sem.backoff import retry_wait_s
from xapp_sem.notify.backlog import Backlog, Subject, subject_of
from xapp_sem.notify.notices import incident_notice, page_notice
from xapp_sem.notify.page import Page
from xapp_sem.state.records import Notice
from xapp_sem.state.saved import SavedState

log = structlog.get_logger()

MAX_PENDING = 10_000
SAVE_WAIT_S = 0.25
FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 10.0
OFFER_AGAIN_S = 60.0
STUCK_S = 600.0
GATHER_S = 1.0
LEAST_FLOOD = 5
# Requests at a time. The last is small, since a receiver that takes one at a time keeps a page waiting behind them.
NEW_PAGES_AT_ONCE, OTHER_INCIDENT_NOTICES_AT_ONCE, OTHER_NOTICES_AT_ONCE = 32, 8, 2

Flood = tuple[list[Notice], asyncio.Task[Failure | None]]
_TOO_FEW = Failure("too few to merge", is_refusal=True)


class Outbox:
    def __init__(
        self, destination: str, receiver: Receiver, state: SavedState, message_of: Callable[[Notice], Message]
    ) -> None:
        self.destination, self.receiver = destination, receiver
        self.backlog = Backlog(destination, state.notices, MAX_PENDING)
        self._state, self._message_of = state, message_of
        self._new_pages = asyncio.Semaphore(NEW_PAGES_AT_ONCE)
        self._incident_notices = asyncio.Semaphore(OTHER_INCIDENT_NOTICES_AT_ONCE)
        self._other_notices = asyncio.Semaphore(OTHER_NOTICES_AT_ONCE)
        self._tasks = asyncio.TaskGroup()
        self._sending: dict[Subject, asyncio.Event] = {}  # set when a page joins the queue
        self._floods: dict[Event, Flood] = {}
        self._causes: dict[Subject | None, str] = {}  # of each subject's last failure; None is the check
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

    @property
    def can_page(self) -> bool:
        """A receiver that refuses only lesser notices, such as those of an event that it does not know, still can."""
        return not (self._causes or any(each.event == "incident.opened" for each in self.backlog.refused.values()))

    def add(self, notice: Notice) -> None:
        subject = subject_of(notice)
        if notice.event == "incident.reminder" and subject in self.backlog.queues:
            return  # What waits says the same, and a long outage must not end in a burst of reminders.
        self.backlog.add(notice)
        if notice.event == "incident.opened" and subject in self._sending:
            self._sending[subject].set()
        self._wake.set()

    def reload(self) -> None:
        self.backlog.reload()
        self._wake.set()

    async def check(self, request: Callable[[], Awaitable[None]]) -> None:
        """Make a request that is no notice. It keeps to the destination's pauses, and a failure is its problem."""
        self._note(None, await self._request(request))

    async def run(self) -> None:
        async with self._tasks:
            self._tasks.create_task(self._keep_offering())
            while True:
                await self._wake.wait()
                self._wake.clear()
                for subject in [subject for subject in self.backlog.queues if subject not in self._sending]:
                    self._sending[subject] = asyncio.Event()
                    self._tasks.create_task(self._send_in_order(subject))

    async def _keep_offering(self) -> None:
        while True:
            await asyncio.sleep(OFFER_AGAIN_S)
            self.backlog.offer_again(self._state.open_incidents())
            self._wake.set()

    async def _send_in_order(self, subject: Subject) -> None:
        failures, began_s, has_new_page = 0, time.monotonic(), self._sending[subject]
        while notice := self.backlog.first(subject):
            has_new_page.clear()
            failure = await self._attempt(notice, is_retry=failures > 0 or notice.refusal is not None)
            if failure is None:
                self.backlog.remove(notice)
                self._end_again_if_late(notice)
            elif failure.is_refusal or self._is_in_the_way(notice, failure, time.monotonic() - began_s):
                self.backlog.refuse(notice, failure)
                failure = None
            self._note(subject, failure)
            if failure:
                retry_s, failures = retry_wait_s(failures, FIRST_RETRY_S, LONGEST_RETRY_S), failures + 1
                with suppress(TimeoutError):
                    await asyncio.wait_for(has_new_page.wait(), retry_s)
            else:
                failures, began_s = 0, time.monotonic()
        self._note(subject, None)
        del self._sending[subject]

    def _is_in_the_way(self, notice: Notice, failure: Failure, failing_s: float) -> bool:
        """An error or a stall may be about this one notice, and would then hold up those behind it for ever."""
        behind = [each for each in self.backlog.queues.get(subject_of(notice), {}).values() if each.id != notice.id]
        holds_a_page = any(each.event == "incident.opened" and not each.refusal for each in behind)
        return not (failure.is_unavailable or failure.pause_s) and (
            holds_a_page or (failing_s > STUCK_S and bool(behind))
        )

    def _end_again_if_late(self, sent: Notice) -> None:
        """A page that arrives after its end would stay open. The new id gets past a receiver that drops repeats."""
        if sent.superseded and sent.event in ("incident.opened", "incident.updated") and sent.incident:
            end = self._end_of(sent.incident.id, sent.page_id)
            if end and end.id not in self.backlog.queues.get(subject_of(end), ()):
                again = f"{sent.id.removesuffix(sent.event)}again/{end.event}"
                self.backlog.add_next(end.model_copy(update={"id": again}), sent)

    def _end_of(self, incident_id: str, page_id: str | None) -> Notice | None:
        """The end of the incident or of its page, whichever this receiver is told of, if it has come."""
        if self.receiver.per_cell:
            record = self._state.incidents.get(incident_id)
            has_ended = record and record.incident.closed_s is not None
            return incident_notice(record.incident, record.page_id) if record and has_ended else None
        page = Page.from_records(page_id or incident_id, self._state.incidents)
        return page_notice(page, "incident.closed") if page.ended and not page.jammed else None

    async def _attempt(self, notice: Notice, is_retry: bool) -> Failure | None:
        send = partial(self._send, [notice])
        if notice.incident:
            if not is_retry:
                # What people are told should survive a crash, or a restart would tell them of a second incident.
                await self._state.flush(SAVE_WAIT_S)
            is_new_page = notice.event == "incident.opened" and not is_retry
            async with self._new_pages if is_new_page else self._incident_notices:
                return await self._request(send)
        if self.receiver.takes_merged:
            failure = await self._join_flood(notice)
            if not (failure and failure.is_refusal) or failure.is_partial:
                return failure
        async with self._other_notices:
            # Thousands may wait, and must not all try a destination that has just said it is unavailable.
            await asyncio.sleep(self._unavailable_until_s - time.monotonic())
            return await self._request(send)

    async def _join_flood(self, notice: Notice) -> Failure | None:
        """A refusal means that the notice is to be sent by itself."""

        async def gather_and_send() -> Failure | None:
            await asyncio.sleep(GATHER_S)
            gathered, _ = self._floods.pop(notice.event)
            if len(gathered) < LEAST_FLOOD:
                return _TOO_FEW
            async with self._other_notices:
                return await self._request(partial(self._send, gathered))

        if notice.event not in self._floods:
            self._floods[notice.event] = [], self._tasks.create_task(gather_and_send())
        notices, sent = self._floods[notice.event]
        notices.append(notice)
        return await sent

    async def _request(self, request: Callable[[], Awaitable[None]]) -> Failure | None:
        while (pause_s := self._paused_until_s - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(pause_s)
        if failure := await attempt(request):
            now_s = time.monotonic()
            self._paused_until_s = max(self._paused_until_s, now_s + failure.pause_s)
            if failure.is_unavailable:
                self._unavailable_until_s = now_s + FIRST_RETRY_S
        return failure

    async def _send(self, notices: list[Notice]) -> None:
        await self.receiver.send(Message.merged([self._message_of(notice) for notice in notices]))

    def _note(self, subject: Subject | None, failure: Failure | None) -> None:
        if failure and not self._causes:
            log.error("cannot tell people; retrying", destination=self.destination, cause=failure.cause)
        self._causes.pop(subject, None)
        if failure:
            self._causes[subject] = failure.cause
