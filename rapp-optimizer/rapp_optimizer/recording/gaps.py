"""Finds the holes in an xApp's stream, from the row counts that its batches carry."""

from collections.abc import Sequence
from typing import Literal

from jamwatch.api.conversions import Batch
from rapp_optimizer.store.tables.recordings import GapRow, StreamRow

GapReason = Literal["not_received", "not_written", "xapp_restarted", "shed_by_xapp", "retention"]


def follow(
    xapp: str, stored: StreamRow | None, batches: Sequence[Batch], skip_reason: GapReason
) -> tuple[StreamRow, list[GapRow]]:
    """Where the stream stands after these batches, and its gaps among them: at most one for each reason."""
    gaps: dict[GapReason, GapRow] = {}
    for batch in batches:
        if stored and (found := _break_before(batch, stored, skip_reason)):
            reason, lost_reports = found
            start_s, end_s = sorted((stored.end_s, float(batch.time_s.min())))
            gap = gaps.setdefault(reason, GapRow(xapp=xapp, start_s=start_s, end_s=end_s, reason=reason))
            gap.start_s, gap.end_s = min(gap.start_s, start_s), max(gap.end_s, end_s)
            if lost_reports is not None:
                gap.lost_reports = (gap.lost_reports or 0) + lost_reports
        stored = StreamRow(
            xapp=xapp,
            run_id=batch.run_id,
            next_row=batch.first_row + len(batch),
            dropped_indications=batch.dropped_indications,
            end_s=float(batch.time_s.max()),
        )
    assert stored, "there is at least one batch"
    return stored, list(gaps.values())


def _break_before(batch: Batch, stored: StreamRow, skip_reason: GapReason) -> tuple[GapReason, int | None] | None:
    if batch.run_id != stored.run_id:
        return "xapp_restarted", None
    if batch.first_row > stored.next_row:
        return skip_reason, batch.first_row - stored.next_row
    if batch.dropped_indications > stored.dropped_indications:
        return "shed_by_xapp", None
    return None
