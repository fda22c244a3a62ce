"""Keeps one page for each jammer: opens it, adds cells, gathers updates, reminds, and ends it with its last cell.

Receivers that are told `per_cell` get each incident's beginning and end at once, with its page's id. The others get
only what is said of the whole page.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from jamwatch.api.on_call import Acknowledgement
from xapp_sem.notify.destinations import Destinations
from xapp_sem.notify.flag_history import FlagHistory
from xapp_sem.notify.notices import incident_notice, page_notice, separation_notice
from xapp_sem.notify.page import Page, first_cell_of, oldest_first, page_id_of
from xapp_sem.notify.same_jammer import ENDS_TOGETHER_S, SameJammer, has_stopped, last_to_clear
from xapp_sem.notify.silenced import Silenced
from xapp_sem.state.records import IncidentRecord
from xapp_sem.state.saved import SavedState

# How long the first update waits for more cells, then the second, and so on. The last holds for all later ones.
UPDATE_WAITS_S = (5.0, 30.0, 60.0, 120.0, 300.0)
COMPARE_EVERY_S = 5.0
# A new incident is compared with this many of the newest pages, so that a thousand open ones do not hold up reports.
MOST_PAGES_TRIED = 64


@dataclass
class _Timers:
    """For one page, on the monotonic clock. A restart begins them again."""

    updates_sent: int = 0
    update_due_s: float = math.inf
    comparison_due_s: float = -math.inf
    last_end_s: float | None = None  # the latest end of one of its cells, but by the reports' clock
    ends_settle_s: float = math.inf  # by then, the other cells of the same jammer should have ended too


class Pages:
    """Every change is saved in the incidents' records, in the same transaction as the notices that tell of it."""

    def __init__(self, state: SavedState, destinations: Destinations, remind_s: float) -> None:
        self.flags = FlagHistory(state.detector.cell_names)
        self._records, self._owns = state.incidents, state.owns
        self._tell, self._remind_s = destinations.tell, remind_s
        self._same_jammer = SameJammer(self.flags, state.details, state.detector)
        self._open: dict[str, Page] = {}
        self._timers: dict[str, _Timers] = {}

    def of(self, record: IncidentRecord) -> Page | None:
        """The incident's page, while that is open."""
        return self._open.get(page_id_of(record) or "")

    def begin(self, record: IncidentRecord) -> None:
        """Tell of an open incident, in the page of its jammer or in a new one."""
        newest = islice(reversed(self._open.values()), MOST_PAGES_TRIED)
        page = self._same_jammer.page_for(record.incident, newest)
        self._begin(record, page.id if page else record.incident.id)

    def adopt(self, record: IncidentRecord) -> None:
        """Tell again of an incident that is known only from its alarm. It keeps the page that the alarm names."""
        page_id = record.page_id or record.incident.id
        self._begin(record, page_id if self._owns(first_cell_of(page_id)) else record.incident.id, keeps_alarm=True)

    def end(self, record: IncidentRecord, keeps_alarm: bool = False) -> None:
        self._tell(incident_notice(record.incident, record.page_id), per_cell=True, keeps_alarm=keeps_alarm)
        if (page := self.of(record)) and page.jammed.get(record.cell) == record.incident.id:
            page.put(record)
            self._close_if_over(page)

    def acknowledge(self, page: Page, taken: Acknowledgement) -> None:
        if page.acknowledgement is None:
            for record in page.records():
                self._records.update(record.incident.id, acknowledgement=record.acknowledgement or taken)
            self._tell(page_notice(page, "incident.acknowledged", author=taken.author))

    def review(self, silenced: Silenced, now_s: float) -> None:
        """Send what has come due. `now_s` is on the monotonic clock."""
        for page in list(self._open.values()):
            if len(page.jammed) + len(page.ended) > 1:
                timers = self._timers.setdefault(page.id, _Timers())
                self._separate(page, self._of_other_jammers(page, timers, now_s), silenced)
                if page.jammed:
                    self._update_if_due(page, timers, now_s)
            if self._remind_s and not page.acknowledgement and any(cell not in silenced for cell in page.jammed):
                self._remind_if_due(page)

    def reload(self) -> None:
        """Rebuild the open pages from the records. A change in the number of shards may have split some."""
        self._open.clear()
        told = [record for record in self._records.values() if record.notified]
        for record in oldest_first(each for each in told if each.page_shows or each.incident.closed_s is None):
            page_id = record.page_id or record.incident.id
            self._records.update(record.incident.id, page_id=page_id, page_shows=record.page_shows or "jammed")
            self._put(self._open.setdefault(page_id, Page(page_id, self._records)), record)
        for page in list(self._open.values()):
            if self._owns(page.first_cell):
                self._close_if_over(page)
            else:
                # The shard that has its first cell will end that page, so the cells here need one of their own.
                self._move_to_a_new_page(page, page.jammed_records())
                self._forget(page)

    def _begin(self, record: IncidentRecord, page_id: str, keeps_alarm: bool = False) -> None:
        is_new = page_id not in self._open
        page = self._open.setdefault(page_id, Page(page_id, self._records))
        returns = record.cell in page.ended and self._records[page.ended[record.cell]].page_shows == "jammed"
        changes = {
            "notified": True,
            "last_notified_s": time.time() if is_new else page.leading.last_notified_s,
            "acknowledgement": record.acknowledgement or (None if is_new else page.acknowledgement),
            "page_id": page_id,
            "page_shows": "jammed" if is_new or returns else "nothing",
        }
        record = record.model_copy(update=changes)
        self._records.put(record.incident.id, record)
        self._put(page, record)
        self._tell(incident_notice(record.incident, page_id), per_cell=True, keeps_alarm=keeps_alarm)
        if is_new:
            self._tell(page_notice(page, "incident.opened"), per_cell=False)

    def _put(self, page: Page, record: IncidentRecord) -> None:
        if earlier := page.put(record):
            self._records.update(earlier, page_shows=None)

    def _close_if_over(self, page: Page) -> None:
        if not page.jammed:
            if _has_unnamed_cells(page):
                self._update(page)  # PagerDuty shows no text for an end, so these cells are named first.
            self._tell(page_notice(page, "incident.closed"), per_cell=False)
            self._forget(page)

    def _forget(self, page: Page) -> None:
        for name in page.ended.values():
            self._records.update(name, page_shows=None)
        del self._open[page.id]
        self._timers.pop(page.id, None)

    def _of_other_jammers(self, page: Page, timers: _Timers, now_s: float) -> list[IncidentRecord]:
        if page.ended:
            if timers.last_end_s != page.last_end_s:
                timers.last_end_s, timers.ends_settle_s = page.last_end_s, now_s + ENDS_TOGETHER_S
            # In a fast replay the reports show this before the timer runs out. The timer is for cells with no reports.
            if self._same_jammer.is_hit_after_the_others_ended(page):
                timers.ends_settle_s = now_s
            if now_s >= timers.ends_settle_s and has_stopped(page):
                return page.jammed_records()
        if now_s < timers.comparison_due_s:
            return []
        timers.comparison_due_s = now_s + COMPARE_EVERY_S
        return self._same_jammer.switching_otherwise(page)

    def _separate(self, page: Page, records: Sequence[IncidentRecord], silenced: Silenced) -> None:
        """A silenced cell stays where it is, and holds that page open, until its silence ends."""
        if moving := [record for record in records if record.cell not in silenced and record.incident.id != page.id]:
            self._move_to_a_new_page(page, moving)
            self._close_if_over(page)

    def _move_to_a_new_page(self, old: Page, records: Sequence[IncidentRecord]) -> None:
        """Whoever took the old page was not looking for this jammer, so the new one has to be taken again."""
        if not records:
            return
        page_id = records[0].incident.id
        page = self._open[page_id] = Page(page_id, self._records)
        for record in records:
            del old.jammed[record.cell]
            changes = {
                "page_id": page_id,
                "page_shows": "jammed",
                "acknowledgement": None,
                "last_notified_s": time.time(),
            }
            page.put(self._records.update(record.incident.id, **changes))
            self._tell(separation_notice(record.incident, page_id), per_cell=True)
        self._tell(page_notice(page, "incident.opened", separated_from=old.id), per_cell=False)

    def _update_if_due(self, page: Page, timers: _Timers, now_s: float) -> None:
        if not (_has_unnamed_cells(page) or (now_s >= timers.ends_settle_s and _has_notable_ends(page))):
            return
        wait_s = UPDATE_WAITS_S[min(timers.updates_sent, len(UPDATE_WAITS_S) - 1)]
        timers.update_due_s = min(timers.update_due_s, now_s + wait_s)
        if now_s >= timers.update_due_s:
            timers.updates_sent, timers.update_due_s = timers.updates_sent + 1, math.inf
            self._update(page)

    def _update(self, page: Page) -> None:
        self._tell(page_notice(page, "incident.updated"), per_cell=False)
        for name in page.jammed.values():
            self._records.update(name, page_shows="jammed")
        for name in page.ended.values():
            self._records.update(name, page_shows="ended")

    def _remind_if_due(self, page: Page) -> None:
        now_s, last_s = time.time(), page.leading.last_notified_s
        is_due = last_s is not None and now_s - last_s >= self._remind_s
        # With no time saved, or one that is ahead since the clock was set back, the wait begins now.
        if is_due or last_s is None or last_s > now_s:
            for name in page.jammed.values():
                self._records.update(name, last_notified_s=now_s)
        if is_due:
            self._tell(page_notice(page, "incident.reminder"))


def _has_unnamed_cells(page: Page) -> bool:
    return any(record.page_shows == "nothing" for record in page.records())


def _has_notable_ends(page: Page) -> bool:
    """Whether the cell that people were paged for has ended, or most cells have, and the page has yet to say so."""
    unsaid = {record.incident.id for record in page.ended_records() if record.page_shows != "ended"}
    return page.id in unsaid or sum(each.id in unsaid for each in last_to_clear(page)) >= len(page.jammed)
