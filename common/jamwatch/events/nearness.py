"""Which cells are near enough to hear one jammer. Distances count in spacings between sites, as cells' ranges do."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from jamwatch.location.frame import EARTH_RADIUS_M

# The latitude and longitude of each cell that has them, in degrees.
Positions = Mapping[str, tuple[float, float]]

# With 8 dB of shadowing a cell can hear a jammer that several nearer sites miss.
REACH_SPACINGS = 5.0
_LEAST_REACH_M = 2_000.0
_SAME_SITE_M = 50.0


class Nearness:
    """A cell with no coordinates is near every other."""

    def __init__(self, positions: Positions | None = None, most_reach_m: float = 50_000.0) -> None:
        self._most_reach_m = most_reach_m
        positions = positions or {}
        self._rows = {cell: row for row, cell in enumerate(positions)}
        latitude, longitude = np.radians(np.array(list(positions.values()), float).reshape(-1, 2)).T
        self._points_m = EARTH_RADIUS_M * np.column_stack(
            [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
        )
        self._reach_m: dict[int, float] = {}

    def is_near(self, cell: str, others: Iterable[str]) -> bool:
        """Whether it is within reach of any of them."""
        rows = self._rows_of(others)
        return cell not in self._rows or not len(rows) or bool(self._within_reach(self._rows[cell], rows).any())

    def share_as_near(self, cell: str, centre: str) -> float:
        """The share of all cells that are no further from `centre` than this one is."""
        if cell not in self._rows or centre not in self._rows:
            return 1.0
        distances_m = self._distances_m(self._rows[centre], slice(None))
        return float(np.mean(distances_m <= distances_m[self._rows[cell]] + _SAME_SITE_M))

    def districts(self, cells: Iterable[str]) -> list[set[str]]:
        """Parts with no cell in reach of another part, the largest first. Cells with no coordinates join that one."""
        cells = sorted(set(cells))
        names = {self._rows[cell]: cell for cell in cells if cell in self._rows}
        left, parts = self._rows_of(cells), []
        while len(left):
            part, left = [int(left[0])], left[1:]
            for row in part:  # The list grows as it is walked.
                if len(left):
                    is_reached = self._within_reach(row, left)
                    part += left[is_reached].tolist()
                    left = left[~is_reached]
            parts.append({names[row] for row in part})
        largest, *rest = sorted(parts, key=len, reverse=True) or [set()]
        return [largest | {cell for cell in cells if cell not in self._rows}, *rest]

    def _rows_of(self, cells: Iterable[str]) -> NDArray[np.intp]:
        return np.array([self._rows[cell] for cell in cells if cell in self._rows], np.intp)

    def _distances_m(self, row: int, rows: NDArray[np.intp] | slice) -> NDArray[np.float64]:
        return np.asarray(np.linalg.norm(self._points_m[rows] - self._points_m[row], axis=1))

    def _within_reach(self, row: int, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        reaches_m = np.maximum([self._reach_of(other) for other in rows.tolist()], self._reach_of(row))
        return np.asarray(self._distances_m(row, rows) <= reaches_m)

    def _reach_of(self, row: int) -> float:
        """The spacing at a cell is the distance to the third nearest cell of other sites."""
        if row not in self._reach_m:
            distances_m = self._distances_m(row, slice(None))
            others_m = distances_m[distances_m > _SAME_SITE_M]
            spacing_m = np.partition(others_m, 2)[2] if len(others_m) > 2 else others_m.max(initial=0) or math.inf
            self._reach_m[row] = min(max(REACH_SPACINGS * float(spacing_m), _LEAST_REACH_M), self._most_reach_m)
        return self._reach_m[row]
