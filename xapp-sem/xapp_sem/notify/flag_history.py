"""How hard each cell was hit in each second of the last two minutes, which shows how its jammer switches."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from jamwatch.sem.live.rule import RULE
from jamwatch.sem.results import Decisions
from xapp_sem.detection.monitor import Cells, Floats, Ues

KEPT_S = 120
_LEAST_PAUSE_S = 3
_LONGEST_FLICKER_S = 5
# A pause counts only between sure hits this close to it. A weak cell's flags come and go by themselves.
_EDGE_S = 2


class FlagHistory:
    """Keeps the highest score among a cell's flagged reports, or 0 for a second of an incident in which none was.

    Other clean reports are left out, so a quiet network costs next to nothing. Times are the reports' own.
    """

    def __init__(self, cell_names: Sequence[str]) -> None:
        self._cell_names = cell_names
        self._scores: defaultdict[str, dict[int, float]] = defaultdict(dict)

    def add(self, time_s: Floats, cell: Cells, _ue: Ues, _values: Floats, decisions: Decisions) -> None:
        """A batch listener of the monitor."""
        is_flagged = decisions["jammed"] != 0
        rows = np.flatnonzero(is_flagged | (np.isfinite(decisions["incident_opened_s"]) & (decisions["judged"] != 0)))
        if not len(rows):
            return
        # A flag with no score, as from the count detector or a learned model, is still a flag.
        score = np.fmax(decisions["score"][rows], 0.1) * is_flagged[rows]
        index, second = cell[rows], np.floor(time_s[rows])
        order = np.lexsort((score, second, index))
        is_highest = np.append((np.diff(index[order]) != 0) | (np.diff(second[order]) != 0), True)
        highest = order[is_highest]
        for each, at_s, value in zip(*(column[highest].tolist() for column in (index, second, score)), strict=True):
            self._note(self._scores[self._cell_names[each]], int(at_s), value)

    def level(self, cell: str, from_s: float, seconds: int) -> float:
        """The median score of the flagged seconds in a span, or NaN if there are none."""
        scores = self._scores.get(cell, {})
        flagged = [score for second in range(int(from_s), int(from_s) + seconds) if (score := scores.get(second))]
        return statistics.median(flagged) if flagged else math.nan

    def flagged_since_s(self, cell: str) -> float:
        """The start of the cell's latest run of flags, or NaN."""
        since_s = math.nan
        for second in (second for second, score in reversed(self._scores.get(cell, {}).items()) if score):
            if since_s - second > _LONGEST_FLICKER_S:
                break
            since_s = second
        return since_s

    def last_hit_s(self, cell: str) -> float:
        scores = self._scores.get(cell, {})
        return next((second for second in reversed(scores) if scores[second] >= RULE.paging_score), -math.inf)

    def is_hit(self, cell: str, second: int) -> bool:
        return self._scores.get(cell, {}).get(second, 0.0) >= RULE.paging_score

    def pauses(self, cell: str) -> list[range]:
        """The runs of clean seconds between two hits in one incident."""
        scores, pauses = self._scores.get(cell, {}), []
        for first in [second for second, score in scores.items() if score == 0 and scores.get(second - 1) != 0]:
            end = first + 1
            while scores.get(end) == 0:
                end += 1
            edges = range(first - _EDGE_S, first), range(end, end + _EDGE_S)
            if end - first >= _LEAST_PAUSE_S and all(any(self.is_hit(cell, at) for at in edge) for edge in edges):
                pauses.append(range(first, end))
        return pauses

    @staticmethod
    def _note(scores: dict[int, float], second: int, score: float) -> None:
        scores[second] = max(score, scores.get(second, 0.0))
        # After a clock is set back, the oldest entries have later times than this one, so distance counts both ways.
        while abs(second - (oldest := next(iter(scores)))) > KEPT_S:
            del scores[oldest]
