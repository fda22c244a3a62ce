"""The disk space that labels keep, and its limit. Nothing labelled is removed for it: further labels are refused."""

import time
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from jamwatch.keeping import LEAD_IN_S, LEAD_OUT_S
from rapp_optimizer.recording.labelled_time import LabelledTime, LabelledTimeCache
from rapp_optimizer.recording.spans import Span, merged
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.fleet import CellSpanRow
from rapp_optimizer.store.tables.recordings import SegmentRow

GIB = 1 << 30
HOW_TO_MAKE_ROOM = "withdraw or shorten long labels, above all those on every cell, or raise JAMWATCH_RAPP_LABELLED_GIB"
_WARNING_SHARE = 0.7


class LabelledSpace:
    def __init__(self, database: Database, max_bytes: float) -> None:
        self.max_bytes = max_bytes
        self._database = database
        self._labels = LabelledTimeCache()
        self._used: tuple[object, int] = None, 0

    def used_bytes(self) -> int:
        """Every open console asks for this all the time, so it is worked out only after a change."""
        with self._database.reading() as session:
            labels = self._labels.get(session, time.time())
            sums = func.sum(SegmentRow.id), func.sum(SegmentRow.labelled_rows)
            state = labels, tuple(session.execute(select(*sums)).one())
            if (used := self._used)[0] != state:
                self._used = used = state, _Files(session, labels).kept_bytes(labels.standing())
            return used[1]

    def warning(self, used_bytes: int) -> str | None:
        if used_bytes < _WARNING_SHARE * self.max_bytes:
            return None
        when = "are refused" if used_bytes >= self.max_bytes else "will be refused at the limit"
        return (
            f"labelled reports take {self._of_limit(used_bytes)}, and labels that keep more {when}; {HOW_TO_MAKE_ROOM}"
        )

    def refusal(self, new: Sequence[Span], replacing: int | None = None) -> str | None:
        """Why these labels on the recordings, in place of the one with that id, cannot be stored."""
        with self._database.reading() as session:
            if not new or (session.scalar(select(func.sum(SegmentRow.size_bytes))) or 0) <= self.max_bytes:
                return None
            labels = self._labels.get(session, time.time())
            files = _Files(session, labels)
        added = [(cell, start_s - LEAD_IN_S, end_s + LEAD_OUT_S) for cell, start_s, end_s in new]
        standing, wanted = labels.standing(), [*labels.standing(without=replacing), *added]
        more_bytes = files.estimated_bytes(wanted) - files.estimated_bytes(standing)
        if more_bytes < 1 or (total_bytes := files.kept_bytes(standing) + more_bytes) <= self.max_bytes:
            return None
        return f"labelled reports would then take about {self._of_limit(total_bytes)}; {HOW_TO_MAKE_ROOM}"

    def _of_limit(self, size_bytes: float) -> str:
        return f"{size_bytes / GIB:,.3g} GiB of the {self.max_bytes / GIB:,.3g} that they may"


class _Files:
    """Housekeeping counts a file's labelled reports as it rewrites it. Until then all cells are taken to be alike."""

    def __init__(self, session: Session, labels: LabelledTime) -> None:
        row = SegmentRow
        query = select(row.start_s, row.end_s, row.size_bytes, row.labelled_rows, row.rows, row.labels_checksum)
        rows = session.connection().execute(query).all()
        columns = np.array([each[:5] for each in rows], np.float64).reshape(-1, 5).T
        self._start_s, self._end_s, self._size_bytes, labelled_rows, all_rows = columns
        self._counted_share = labelled_rows / all_rows
        self._is_counted = labels.checksums(self._start_s, self._end_s) == [each[5] for each in rows]
        self._cells = session.scalar(select(func.count()).where(CellSpanRow.ongoing)) or 1

    def kept_bytes(self, standing: Sequence[Span]) -> int:
        shares = np.where(self._is_counted, 0, self._estimated_shares(standing))
        return round(float(self._size_bytes @ np.maximum(shares, self._counted_share)))

    def estimated_bytes(self, spans: Sequence[Span]) -> float:
        return float(self._size_bytes @ self._estimated_shares(spans))

    def _estimated_shares(self, spans: Sequence[Span]) -> NDArray[np.float64]:
        if not spans:
            return np.zeros_like(self._size_bytes)
        cells, starts_s, ends_s = zip(*merged(spans), strict=True)
        weights = np.array([1 if cell is None else 1 / self._cells for cell in cells])
        time_s = np.array([*starts_s, *ends_s])
        order = np.argsort(time_s)
        # The share of the cells that is labelled after each start or end, and then its integral over time.
        shares = np.cumsum(np.concatenate([weights, -weights])[order]).clip(0, 1)
        labelled_s = np.concatenate([[0], np.cumsum(shares[:-1] * np.diff(time_s[order]))])
        end_s = np.maximum(self._end_s, self._start_s + 1)
        before, after = (np.interp(bound_s, time_s[order], labelled_s) for bound_s in (self._start_s, end_s))
        return np.asarray((after - before) / (end_s - self._start_s))
