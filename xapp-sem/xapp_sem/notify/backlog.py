"""The saved notices of one destination: a queue for each subject, and those that were refused."""

import time
from collections.abc import Mapping

import structlog

from jamwatch.paging.failures import Failure
from jamwatch.paging.receiver import AlarmKey, alarm_key
from xapp_sem.state.records import Notice
from xapp_sem.state.tables import CellTable

log = structlog.get_logger()

MAX_REFUSED = 1000
KEEP_REFUSED_S = 86_400
# An update counts as part of its page, since it may be all that names a cell.
_PAGE_AND_END = ("incident.opened", "incident.updated", "incident.closed")

Subject = AlarmKey


def subject_of(notice: Notice) -> Subject:
    """The kind of trouble, and the cell. Only the notices of one subject have to arrive in order."""
    return alarm_key(notice.event, notice.cell)


class Backlog:
    """An index of the state's table of notices, so that no send has to search it."""

    def __init__(self, destination: str, table: CellTable[Notice], limit: int) -> None:
        self.queues: dict[Subject, dict[str, Notice]] = {}
        self.refused: dict[str, Notice] = {}
        self.dropped = self.refusals = 0
        self._destination, self._table, self._limit = destination, table, limit
        self._of_incidents: dict[str, Notice] = {}
        self._others: dict[str, Notice] = {}
        # The refused notices that nothing has followed. To send any other again would undo a later one.
        self._last_refused: dict[Subject, Notice] = {}
        self._queued_ns = 0

    def __len__(self) -> int:
        return len(self._of_incidents) + len(self._others)

    def queued_or_refused(self) -> set[str]:
        """The ids of all that the destination has not acknowledged."""
        return {*self._of_incidents, *self._others, *self.refused}

    def name_of(self, notice: Notice) -> str:
        return f"{self._destination}/{notice.id}"

    def first(self, subject: Subject) -> Notice | None:
        return next(iter(self.queues.get(subject, {}).values()), None)

    def add(self, notice: Notice) -> None:
        self._queued_ns = max(time.time_ns(), self._queued_ns + 1)
        ours = notice.model_copy(update={"destination": self._destination, "queued_ns": self._queued_ns})
        if earlier := self._last_refused.pop(subject_of(ours), None):
            self._set_aside(earlier.model_copy(update={"superseded": True}))
        self.refused.pop(ours.id, None)
        self._table.put(self.name_of(ours), ours)
        self._enqueue(ours)
        while len(self) > self._limit:
            self._drop(next(iter((self._others or self._of_incidents).values())))

    def add_next(self, notice: Notice, after: Notice) -> None:
        """Put a notice at the head of its queue, in the place of one that has just left."""
        ours = notice.model_copy(update={"destination": self._destination, "queued_ns": after.queued_ns})
        self._table.put(self.name_of(ours), ours)
        self._enqueue(ours)
        self.queues[subject_of(ours)] = {ours.id: ours} | self.queues[subject_of(ours)]

    def reload(self) -> None:
        """Take in what an earlier run left in the table."""
        for index in self.queues, self.refused, self._of_incidents, self._others, self._last_refused:
            index.clear()
        for notice in list(self._table.values()):
            if notice.destination == self._destination:
                self._queued_ns = max(self._queued_ns, notice.queued_ns)
                self._last_refused.pop(subject_of(notice), None)
                (self._set_aside if notice.refusal else self._enqueue)(notice)

    def remove(self, notice: Notice) -> None:
        self._dequeue(notice)
        if self.refused.pop(notice.id, None) == self._last_refused.get(subject_of(notice)):
            self._last_refused.pop(subject_of(notice), None)
        self._table.remove(self.name_of(notice))

    def refuse(self, notice: Notice, failure: Failure) -> None:
        """What some recipients have is offered again only if it is a page or its end: a flood would merge anew."""
        self._dequeue(notice)
        cause = failure.cause
        if notice.refusal is None:
            self.refusals += 1
            log.error(
                "a notice was refused, and is set aside", destination=self._destination, id=notice.id, cause=cause
            )
        is_superseded = notice.superseded or failure.is_partial or subject_of(notice) in self.queues
        self._set_aside(notice.model_copy(update={"refusal": cause, "superseded": is_superseded}))
        if len(self.refused) > MAX_REFUSED:
            lesser = (each for each in self.refused.values() if each.event not in _PAGE_AND_END)
            self._drop(next(lesser, next(iter(self.refused.values()))))

    def offer_again(self, open_incidents: Mapping[str, str]) -> None:
        """Queue the refused notices that still matter, as the receiver may have been mended, and forget old ones.

        A jam's page and its end matter even after later notices have gone. They wait while their cell has a later
        incident, which a receiver that goes by the cell would take for ended. `open_incidents` has the ids by cell.
        """
        oldest_ns = time.time_ns() - KEEP_REFUSED_S * 10**9
        for notice in [notice for notice in self.refused.values() if notice.queued_ns < oldest_ns]:
            self._drop(notice)
        overtaken = [
            notice
            for notice in self.refused.values()
            if notice.incident
            and notice.event in _PAGE_AND_END
            and open_incidents.get(notice.cell) in (None, notice.incident.id)
            and subject_of(notice) not in self.queues
        ]
        for notice in sorted({*overtaken, *self._last_refused.values()}, key=lambda notice: notice.queued_ns):
            self._enqueue(notice)
        self._last_refused.clear()

    def _drop(self, notice: Notice) -> None:
        self.dropped += 1
        log.error("a notice is past a limit, and is dropped", destination=self._destination, id=notice.id)
        self.remove(notice)

    def _set_aside(self, notice: Notice) -> None:
        self.refused[notice.id] = notice
        if self._table.get(self.name_of(notice)) != notice:
            self._table.put(self.name_of(notice), notice)
        if not notice.superseded:
            self._last_refused[subject_of(notice)] = notice

    def _enqueue(self, notice: Notice) -> None:
        self.queues.setdefault(subject_of(notice), {})[notice.id] = notice
        (self._of_incidents if notice.incident else self._others)[notice.id] = notice

    def _dequeue(self, notice: Notice) -> None:
        if (self._of_incidents if notice.incident else self._others).pop(notice.id, None):
            queue = self.queues[subject_of(notice)]
            del queue[notice.id]
            if not queue:
                del self.queues[subject_of(notice)]
