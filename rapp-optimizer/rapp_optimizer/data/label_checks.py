"""Checks drafts of labels without storing them: what each touches, what it contradicts, and whether it is a slip."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import Field
from sqlalchemy import select

from jamwatch.logs.intervals import Interval
from jamwatch.wording import some_of, utc_date, utc_span
from rapp_optimizer.data.conflicts import Conflict, conflicts_of
from rapp_optimizer.data.labels import LabelDraft, content_of, labels_on
from rapp_optimizer.data.library import Library
from rapp_optimizer.data.report_counts import ReportCounts
from rapp_optimizer.data.uploads import Upload
from rapp_optimizer.fields import LAST_TIME_S, View
from rapp_optimizer.recording.labelled_space import LabelledSpace
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.fleet import CellSpanRow

_HOUR_S = 3600
# A jam that is still on is labelled ahead. Labelled time is never removed, so that must have an end.
MAX_AHEAD_S = _HOUR_S
# A gNB's clock, an operator's and ours can differ by this much.
CLOCK_SKEW_S = 300
# Half of what a slip between AM and PM adds.
LONG_JAM_S = 6 * _HOUR_S
# The count only shows that a label is no slip, and whoever labels is waiting.
MAX_REPORTS_COUNTED = 1_000_000


class Refusal(View):
    reason: Literal["unknown_cell", "no_reports", "future", "no_room"]
    message: str


class LabelCheck(View):
    reports: int = Field(description="How many it touches.")
    all_counted: bool = Field(description="False if there are more, as counting stops at about a million.")
    refusal: Refusal | None = Field(description="Why it cannot be stored.")
    doubts: list[str] = Field(description="Why it is stored only with `anyway`.")
    conflicts: list[Conflict] = Field(description="The labels and verdicts that say something else of its time.")
    same_as: int | None = Field(description="A label that stands, and has the same value, bounds, cell and UE.")


class LabelChecker:
    def __init__(
        self,
        database: Database,
        library: Library,
        space: LabelledSpace,
        flush_recordings: Callable[[], None],
        max_rows: int,
    ) -> None:
        self._database = database
        self._library = library
        self._space = space
        self._flush_recordings = flush_recordings
        self._max_rows = min(max_rows, MAX_REPORTS_COUNTED)

    def check(self, drafts: Sequence[LabelDraft], replacing: int | None = None) -> list[LabelCheck]:
        """One check for each draft, as if they were added in this order, and the label `replacing` were gone.

        Only a log that does not exist raises an error.
        """
        by_source: defaultdict[int | None, list[LabelDraft]] = defaultdict(list)
        for draft in drafts:
            by_source[draft.log_id].append(draft)
        checks = {log_id: iter(self._check_on(log_id, group, replacing)) for log_id, group in by_source.items()}
        return [next(checks[draft.log_id]) for draft in drafts]

    def _check_on(self, log_id: int | None, drafts: list[LabelDraft], replacing: int | None) -> list[LabelCheck]:
        now_s = time.time()
        upload = None if log_id is None else self._library.uploads.get(log_id)
        counts = ReportCounts(drafts)
        if upload:
            counts.count_upload(self._library.uploads.report_keys(upload.id))
        else:
            self._flush_recordings()
            counts.count_recordings(self._library.archive, self._max_rows)
        empty = [place for place in range(len(drafts)) if not counts.reports[place]]
        if upload is None:
            empty = self._not_awaiting_reports(drafts, empty, now_s)
        why_empty = dict(zip(empty, self._why_empty([drafts[place] for place in empty], upload), strict=True))

        span_s = min(draft.start_s for draft in drafts), max(draft.end_s for draft in drafts)
        cells = {draft.cell for draft in drafts if draft.cell} if all(draft.cell for draft in drafts) else None
        with self._database.reading() as session:
            standing = [row for row in labels_on(session, log_id, *span_s, cells) if row.id != replacing]
        ids = {content_of(row): row.id for row in standing}
        no_room = None if upload else self._no_room([each for each in drafts if content_of(each) not in ids], replacing)
        checks = []
        for place, (draft, conflicts) in enumerate(zip(drafts, conflicts_of(drafts, standing), strict=True)):
            # A feed or a replay can date its reports ahead of our clock.
            present_s = max(now_s, counts.last_s[place], upload.end_s if upload else 0)
            checks.append(
                LabelCheck(
                    reports=counts.reports[place],
                    all_counted=counts.is_complete[place],
                    refusal=_too_far_ahead(draft, present_s, now_s) or why_empty.get(place) or no_room,
                    doubts=_doubts(draft, conflicts),
                    conflicts=conflicts,
                    same_as=ids.get(content_of(draft)),
                )
            )
        return checks

    def _no_room(self, drafts: list[LabelDraft], replacing: int | None) -> Refusal | None:
        """Drafts that come together are stored together, so they are refused together."""
        keeping = [(draft.cell, draft.start_s, draft.end_s) for draft in drafts if draft.label != "unknown"]
        message = self._space.refusal(keeping, replacing)
        return Refusal(reason="no_room", message=message) if message else None

    def _not_awaiting_reports(self, drafts: list[LabelDraft], empty: list[int], now_s: float) -> list[int]:
        """A label that starts about now has no report yet. It will have, if its cell and UE are reporting."""
        current = [
            place
            for place in empty
            if abs(drafts[place].start_s - now_s) < CLOCK_SKEW_S and drafts[place].end_s > now_s
        ]
        if not current:
            return empty
        around_now = now_s - CLOCK_SKEW_S, now_s + CLOCK_SKEW_S
        lately = ReportCounts([Interval(*around_now, cell=drafts[at].cell, ue=drafts[at].ue) for at in current])
        lately.count_recordings(self._library.archive, 0)
        awaiting = {place for place, reports in zip(current, lately.reports, strict=True) if reports}
        return [place for place in empty if place not in awaiting]

    def _why_empty(self, drafts: list[LabelDraft], upload: Upload | None) -> list[Refusal]:
        """A label that touches no report is a slip, most often of the cell's name or the time zone."""
        if not drafts:
            return []
        if upload:
            cells = set(upload.cells)
            stranger = f"log {upload.id} has no cell {{}}; it has "
            extent = f"log {upload.id} runs {utc_span(upload.start_s, upload.end_s)}"
        else:
            with self._database.reading() as session:
                cells = set(session.scalars(select(CellSpanRow.cell).distinct()))
            stranger = "no xApp has reported a cell {}; its cells are "
            extent = "nothing has been recorded"
            if segments := self._library.archive.segments(0, LAST_TIME_S):
                first_s, last_s = min(each.start_s for each in segments), max(each.end_s for each in segments)
                extent = f"the recordings run {utc_span(first_s, last_s)}"
        examples = some_of(sorted(cells), 5)

        def refusal(draft: LabelDraft) -> Refusal:
            if cells and draft.cell is not None and draft.cell not in cells:
                return Refusal(reason="unknown_cell", message=stranger.format(repr(draft.cell)) + examples)
            whose = "".join(f" of {kind} {name!r}" for kind, name in (("UE", draft.ue), ("cell", draft.cell)) if name)
            span = utc_span(draft.start_s, draft.end_s)
            return Refusal(reason="no_reports", message=f"the label {span} touches no report{whose}; {extent}")

        return [refusal(draft) for draft in drafts]


def _too_far_ahead(draft: LabelDraft, present_s: float, now_s: float) -> Refusal | None:
    if draft.end_s <= present_s + MAX_AHEAD_S + CLOCK_SKEW_S:
        return None
    message = f"the label ends at {utc_date(draft.end_s)}, but it is now {utc_date(now_s)}"
    return Refusal(reason="future", message=f"{message}, and a label may reach at most an hour ahead")


def _doubts(draft: LabelDraft, conflicts: list[Conflict]) -> list[str]:
    doubts = [f"{each.message}, and a verdict outranks a label" for each in conflicts if each.label.incident_id]
    if draft.label == "jammed" and (length_s := draft.end_s - draft.start_s) > LONG_JAM_S:
        span = utc_span(draft.start_s, draft.end_s)
        doubts.append(f"a jam of {length_s / _HOUR_S:,.1f} hours, {span}, may be a slip of the day or of AM and PM")
    return doubts
