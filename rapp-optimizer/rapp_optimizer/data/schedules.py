"""Turns a file of intervals, such as a jammer's schedule, into labels."""

from pathlib import Path
from typing import Any

from jamwatch.errors import InputError
from jamwatch.logs.intervals import read_intervals
from jamwatch.logs.options import DateOrder, Limits, ReadOptions
from jamwatch.policy.documents import validated
from rapp_optimizer.data.labels import LABEL_CODES, LabelDraft
from rapp_optimizer.data.uploads import Upload

MAX_SCHEDULE_BYTES = 4 << 20
MAX_SCHEDULE_INTERVALS = 10_000
_LABEL_NAMES = {code: name for name, code in LABEL_CODES.items()}


def read_schedule(
    path: Path, upload: Upload | None, author: str, *, clean_between: bool, date_order: DateOrder | None
) -> list[LabelDraft]:
    """For an upload, only the intervals that touch it: one schedule often covers many logs.

    With `clean_between`, the rest of the schedule's span is clean in each cell that it names.
    """
    limits = Limits(MAX_SCHEDULE_BYTES, MAX_SCHEDULE_INTERVALS)
    intervals = read_intervals(path, ReadOptions(date_order=date_order, limits=limits, name="the schedule"))
    if not intervals:
        raise InputError("the schedule has no intervals")
    spans: list[dict[str, Any]] = []
    if clean_between:
        span = {"start_s": min(item.start_s for item in intervals), "end_s": max(item.end_s for item in intervals)}
        spans += [span | {"label": "clean", "cell": cell} for cell in dict.fromkeys(item.cell for item in intervals)]
    spans += [vars(item) | {"label": _LABEL_NAMES[item.label]} for item in intervals]
    drafts = [
        validated(LabelDraft, span | {"log_id": upload.id if upload else None, "author": author}) for span in spans
    ]
    # If none touches the upload, they go on as they are, to be refused with the log's own times and cells.
    return [draft for draft in drafts if upload is None or _touches(draft, upload)] or drafts


def _touches(draft: LabelDraft, upload: Upload) -> bool:
    return draft.end_s > upload.start_s and draft.start_s <= upload.end_s and draft.cell in (None, *upload.cells)
