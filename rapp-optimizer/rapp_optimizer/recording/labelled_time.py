"""The time that labels keep in the recordings, with its lead-in and lead-out."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from jamwatch.keeping import LEAD_IN_S, LEAD_OUT_S
from rapp_optimizer.recording.spans import Span
from rapp_optimizer.store.tables.labels import LabelRow

# What a label covered before a correction or a withdrawal is kept for this long, so that a slip can be undone.
UNDO_S = 86_400.0
# More than any sum of sequence numbers, so that a checksum holds both that sum and a count.
_ONE_LABEL = 1 << 40


class LabelledTime:
    """The labels as they stood when it was made. It is out of date once `is_current` says so."""

    def __init__(self, session: Session, now_s: float) -> None:
        self._sequence, self._made_s = _newest_sequence(session), now_s
        version, latest = LabelRow, aliased(LabelRow)
        keeping = select(version.cell, version.start_s, version.end_s, version.id)
        keeping = keeping.where(version.log_id.is_(None), version.label != "unknown")
        run = session.connection().execute
        standing = run(keeping.add_columns(version.sequence).where(version.latest, ~version.withdrawn)).all()
        changed = keeping.add_columns(latest.sequence, latest.created_s).join(latest, latest.id == version.id)
        former = run(changed.where(~version.latest, latest.latest, latest.created_s > now_s - UNDO_S)).all()
        self._undo_ends_s = min((row[5] + UNDO_S for row in former), default=math.inf)

        rows = [*standing, *former]
        self._cells: list[str | None] = [row[0] for row in rows]
        self._start_s = np.array([row[1] for row in rows], np.float64) - LEAD_IN_S
        self._end_s = np.array([row[2] for row in rows], np.float64) + LEAD_OUT_S
        self._ids = np.array([row[3] for row in rows], np.int64)
        self._is_standing = np.arange(len(rows)) < len(standing)
        weights = np.array([row[4] for row in rows], np.int64) + _ONE_LABEL
        self._started, self._ended = (_RunningSum(time_s, weights) for time_s in (self._start_s, self._end_s))

    def is_current(self, session: Session, now_s: float) -> bool:
        return self._made_s <= now_s < self._undo_ends_s and _newest_sequence(session) == self._sequence

    def pinned(self, start_s: float, end_s: float) -> list[Span]:
        """What must stay of the reports from `start_s` to `end_s`, both included."""
        return self._spans((self._start_s <= end_s) & (self._end_s > start_s))

    def standing(self, start_s: float = -math.inf, end_s: float = math.inf, without: int | None = None) -> list[Span]:
        """Like `pinned`, but only for the labels that stand, and not for the one with the id `without`."""
        overlaps = (self._start_s <= end_s) & (self._end_s > start_s)
        return self._spans(overlaps & self._is_standing & (self._ids != without))

    def checksums(self, start_s: ArrayLike, end_s: ArrayLike) -> NDArray[np.int64]:
        """For each time range, a number that changes whenever its `pinned` spans do. It is 0 if there are none.

        It is their count and the sum of their sequence numbers. A change always brings a higher sequence number than
        any before, so it cannot leave both as they were.
        """
        return self._started.up_to(end_s) - self._ended.up_to(start_s)

    def _spans(self, chosen: NDArray[np.bool_]) -> list[Span]:
        cells = [self._cells[place] for place in np.flatnonzero(chosen).tolist()]
        return list(zip(cells, self._start_s[chosen].tolist(), self._end_s[chosen].tolist(), strict=True))


class LabelledTimeCache:
    """Reading 10,000 labels is too slow to repeat for each file, and they seldom change."""

    def __init__(self) -> None:
        self._last: LabelledTime | None = None

    def get(self, session: Session, now_s: float) -> LabelledTime:
        if (found := self._last) is None or not found.is_current(session, now_s):
            self._last = found = LabelledTime(session, now_s)
        return found


class _RunningSum:
    def __init__(self, time_s: NDArray[np.float64], weights: NDArray[np.int64]) -> None:
        order = np.argsort(time_s)
        self._time_s, self._sums = time_s[order], np.concatenate([[0], np.cumsum(weights[order])])

    def up_to(self, time_s: ArrayLike) -> NDArray[np.int64]:
        return np.asarray(self._sums[self._time_s.searchsorted(np.asarray(time_s, np.float64), "right")])


def _newest_sequence(session: Session) -> int | None:
    return session.scalar(select(func.max(LabelRow.sequence)))
