"""Cuts the labelled time of the recordings into stretches that can each be read, and scored, on their own."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from operator import attrgetter

from sqlalchemy import select
from sqlalchemy.orm import Session

from jamwatch.keeping import LEAD_IN_S, LEAD_OUT_S
from rapp_optimizer.store.tables.labels import LabelRow
from rapp_optimizer.store.tables.recordings import SegmentRow

# An hour of a cell with 50 UEs is 180,000 reports, so that many such stretches fit in one search.
HOUR_S = 3600
_JOINED_WITHIN_S = LEAD_IN_S + LEAD_OUT_S
_START, _END = attrgetter("start_s"), attrgetter("end_s")


@dataclass(slots=True)
class LabelledStretch:
    """From the start of a label to the end of a nearby one. No report is in two stretches.

    With no `cell`, it is for every cell but those `left_out`, which have labels and a stretch of their own there.
    `jams_s` are its labels of jamming. `version` changes when one of its labels does.
    """

    cell: str | None
    start_s: float
    end_s: float
    jams_s: list[tuple[float, float]]
    version: int
    left_out: frozenset[str] = frozenset()

    def name(self, cell: str | None) -> str:
        lead_in_from = datetime.fromtimestamp(self.start_s - LEAD_IN_S, UTC)
        return f"{cell or 'every cell'} from {lead_in_from:%Y-%m-%d %H:%M:%S} UTC"


def labelled_stretches(session: Session) -> list[LabelledStretch]:
    """Those of every cell come first. Then they are by cell, and by time."""
    row = LabelRow
    query = select(row.cell, row.start_s, row.end_s, row.label, row.sequence, row.created_s)
    standing = query.where(row.latest, ~row.withdrawn, row.log_id.is_(None), row.label != "unknown")
    by_cell: defaultdict[str | None, list[LabelledStretch]] = defaultdict(list)
    for cell, start_s, end_s, label, sequence, created_s in session.connection().execute(standing).all():
        jams_s = [(start_s, end_s)] if label == "jammed" else []
        by_cell[cell].append(LabelledStretch(cell, start_s, end_s, jams_s, hash((sequence, created_s))))

    cutter = _Cutter(session)
    shared = cutter.cut(_joined(by_cell.pop(None, []), None))
    stretches: list[LabelledStretch] = []
    left_out: list[list[str]] = [[] for _ in shared]
    for cell in sorted(filter(None, by_cell)):
        own = _joined(by_cell[cell], cell)
        if taken_over := {place for each in own for place in _near(shared, each)} if shared else None:
            for place in taken_over:
                left_out[place].append(cell)
            copies = (replace(shared[at], jams_s=list(shared[at].jams_s)) for at in taken_over)
            own = _joined([*own, *copies], cell)
        stretches += cutter.cut(own)
    return [replace(each, left_out=frozenset(cells)) for each, cells in zip(shared, left_out, strict=True)] + stretches


def _joined(stretches: Iterable[LabelledStretch], cell: str | None) -> list[LabelledStretch]:
    """Joins those whose margins meet. It changes the stretches that it is given."""
    joined: list[LabelledStretch] = []
    for stretch in sorted(stretches, key=_START):
        if joined and stretch.start_s <= (last := joined[-1]).end_s + _JOINED_WITHIN_S:
            last.end_s = max(last.end_s, stretch.end_s)
            last.jams_s += stretch.jams_s
            last.version += stretch.version
        else:
            stretch.cell = cell
            joined.append(stretch)
    return joined


def _near(shared: Sequence[LabelledStretch], own: LabelledStretch) -> range:
    first = bisect_left(shared, own.start_s - _JOINED_WITHIN_S, key=_END)
    return range(first, bisect_right(shared, own.end_s + _JOINED_WITHIN_S, key=_START))


class _Cutter:
    """Cuts long stretches on the hour. Only recorded hours count, since a label may reach back for years."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._hours_s: list[int] | None = None

    def cut(self, stretches: Iterable[LabelledStretch]) -> list[LabelledStretch]:
        pieces: list[LabelledStretch] = []
        for stretch in stretches:
            pieces += self._pieces(stretch) if stretch.end_s - stretch.start_s > HOUR_S else [stretch]
        return pieces

    def _pieces(self, stretch: LabelledStretch) -> Iterator[LabelledStretch]:
        hours_s, jams_s, start_s = self._recorded_hours_s(), without_overlaps(stretch.jams_s), stretch.start_s

        def piece(end_s: float) -> LabelledStretch:
            its_jams_s = jams_s[bisect_left(jams_s, (start_s,)) : bisect_left(jams_s, (end_s,))]
            return replace(stretch, start_s=start_s, end_s=end_s, jams_s=its_jams_s)

        for hour_s in hours_s[bisect_left(hours_s, stretch.start_s) : bisect_left(hours_s, stretch.end_s)]:
            if start_s + HOUR_S / 2 <= (cut_s := _clear_of_jams_s(hour_s, jams_s)) < stretch.end_s - _JOINED_WITHIN_S:
                yield piece(cut_s)
                start_s = cut_s
        yield piece(stretch.end_s)

    def _recorded_hours_s(self) -> list[int]:
        if self._hours_s is None:
            spans_s = self._session.connection().execute(select(SegmentRow.start_s, SegmentRow.end_s)).all()
            hours = {(int(start_s // HOUR_S), int(end_s // HOUR_S)) for start_s, end_s in spans_s}
            self._hours_s = sorted({hour * HOUR_S for first, last in hours for hour in range(first, last + 1)})
        return self._hours_s


def without_overlaps(spans_s: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    apart: list[tuple[float, float]] = []
    for start_s, end_s in sorted(spans_s):
        if apart and start_s <= apart[-1][1]:
            apart[-1] = apart[-1][0], max(apart[-1][1], end_s)
        else:
            apart.append((start_s, end_s))
    return apart


def _clear_of_jams_s(time_s: float, jams_s: Sequence[tuple[float, float]]) -> float:
    """The first time from then on that parts no jam, nor a jam from the time in which its incident closes."""
    following = bisect_left(jams_s, (time_s,))
    cleared_s = jams_s[following - 1][1] + LEAD_OUT_S if following else -math.inf
    return min(max(time_s, cleared_s), jams_s[following][0] if following < len(jams_s) else math.inf)
