"""Finds the holes in an xApp's stream, from the row counts that its batches carry."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from rapp_optimizer.store.tables.recordings import GapRow, StreamRow

GapReason = Literal["not_received", "not_written", "xapp_restarted", "shed_by_xapp", "withheld", "retention", "damaged"]
_PAUSE_THAT_ENDS_A_GAP_S = 60.0


@dataclass(frozen=True)
class Advance:
    """The rows of an xApp's stream that one message accounts for."""

    run_id: str
    first_row: int
    dropped_indications: int
    rows: int
    start_s: float
    end_s: float
    is_withheld: bool


def follow(
    xapp: str, stored: StreamRow | None, advances: Sequence[Advance], skip_reason: GapReason
) -> tuple[StreamRow | None, list[GapRow]]:
    """Where the stream stands afterwards, and its gaps on the way: at most one for each reason."""
    gaps: dict[GapReason, GapRow] = {}
    for advance in advances:
        if stored and (found := _break_before(advance, stored, skip_reason)):
            reason, lost_reports = found
            start_s, end_s = sorted((stored.end_s, advance.start_s))
            gap = gaps.setdefault(reason, GapRow(xapp=xapp, start_s=start_s, end_s=end_s, reason=reason))
            gap.start_s, gap.end_s = min(gap.start_s, start_s), max(gap.end_s, end_s)
            if lost_reports is not None:
                gap.lost_reports = (gap.lost_reports or 0) + lost_reports
        stored = StreamRow(
            xapp=xapp,
            run_id=advance.run_id,
            next_row=advance.first_row + advance.rows,
            dropped_indications=advance.dropped_indications,
            end_s=advance.end_s,
        )
    return stored, list(gaps.values())


def note_withheld(session: Session, xapp: str, advances: Sequence[Advance]) -> None:
    """One gap grows for as long as an xApp sends only a sample of its quiet time."""
    if withheld := [advance for advance in advances if advance.is_withheld]:
        start_s, end_s = min(each.start_s for each in withheld), max(each.end_s for each in withheld)
        near = (GapRow.end_s >= start_s - _PAUSE_THAT_ENDS_A_GAP_S) & (GapRow.start_s <= end_s)
        if gap := session.scalar(select(GapRow).where(near, GapRow.xapp == xapp, GapRow.reason == "withheld")):
            gap.start_s, gap.end_s = min(gap.start_s, start_s), max(gap.end_s, end_s)
        else:
            session.add(GapRow(xapp=xapp, start_s=start_s, end_s=end_s, reason="withheld"))


def _break_before(advance: Advance, stored: StreamRow, skip_reason: GapReason) -> tuple[GapReason, int | None] | None:
    if advance.run_id != stored.run_id:
        return "xapp_restarted", None
    if advance.first_row > stored.next_row:
        return skip_reason, advance.first_row - stored.next_row
    if advance.dropped_indications > stored.dropped_indications:
        return "shed_by_xapp", None
    return None
