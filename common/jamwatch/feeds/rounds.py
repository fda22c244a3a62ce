"""Times the rows of a text that lists every UE once a period, and may say nothing of when."""

import math

MAX_UES_PER_ROUND = 10_000
# The lines of one round are stamped one by one, but well within this of each other.
_SAME_ROUND_S = 0.5


class Rounds:
    """A round ends when a UE comes again. Its time is its stamp, or else one period after the round before."""

    def __init__(self, period_s: float) -> None:
        self.period_s = period_s
        self.time_s = 0.0
        self._listed: set[tuple[int, int]] = set()

    def start(self, time_s: float) -> None:
        self.time_s = time_s
        self._listed.clear()

    def has_ues(self) -> bool:
        return bool(self._listed)

    def time_of(self, cell: int, rnti: int, stamp_s: float = math.nan) -> float:
        is_over = (cell, rnti) in self._listed or len(self._listed) >= MAX_UES_PER_ROUND
        if not math.isnan(stamp_s) and (is_over or abs(stamp_s - self.time_s) > _SAME_ROUND_S):
            self.start(stamp_s)
        elif is_over:
            self.start(self.time_s + self.period_s)
        self._listed.add((cell, rnti))
        return self.time_s
