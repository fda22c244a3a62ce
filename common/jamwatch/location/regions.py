"""The smallest region that holds the jammer with a given probability, as polygons."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike, NDArray

from jamwatch.location.frame import Floats
from jamwatch.location.search import Grid

# Closed rings of points east and north. The first is the outline, anticlockwise, and the rest are holes, clockwise.
Polygon = tuple[Floats, ...]


@dataclass(frozen=True, eq=False)
class Region:
    """A region that `is_open` reaches the edge of the search: the jammer may well be further out on that side."""

    probability: float
    polygons_m: tuple[Polygon, ...]
    is_open: bool

    @property
    def area_m2(self) -> float:
        return sum(_signed_area_m2(ring) for polygon in self.polygons_m for ring in polygon)

    def holds(self, point_m: ArrayLike) -> bool:
        """A point is inside if a ray from it to the east crosses an odd number of edges."""
        crossings = 0
        for ring in (ring for polygon in self.polygons_m for ring in polygon):
            east, north = (ring - np.asarray(point_m)).T
            straddles = (north[:-1] > 0) != (north[1:] > 0)
            to_the_east = (east[:-1] * north[1:] - east[1:] * north[:-1]) * np.diff(north) > 0
            crossings += int((straddles & to_the_east).sum())
        return bool(crossings % 2)


def threshold(grid: Grid, probability: float) -> float:
    """The log density above which the grid holds this probability."""
    falling = np.argsort(-grid.log_density, axis=None)
    last = min(int(np.searchsorted(grid.mass.ravel()[falling].cumsum(), probability)), len(falling) - 2)
    # An outline that went exactly through a crossing could touch itself there, so the level is a little lower.
    return float(grid.log_density.ravel()[falling[last : last + 2]].mean()) - 1e-4


def region(grid: Grid, probability: float, cut_at_origin: bool) -> Region:
    """With `cut_at_origin`, no polygon crosses the line where east is 0."""
    level = threshold(grid, probability)
    sides = (grid.east_m <= 0, grid.east_m >= 0) if cut_at_origin else (np.ones(len(grid.east_m), bool),)
    polygons: list[Polygon] = []
    for side in (side for side in sides if side.sum() > 1):
        contours = contour_generator(
            grid.east_m[side], grid.north_m, grid.log_density[:, side], fill_type="OuterOffset"
        )
        outlines = cast("tuple[list[Floats], list[NDArray[np.uint32]]]", contours.filled(level, np.inf))
        polygons += [tuple(np.split(points_m, starts[1:-1])) for points_m, starts in zip(*outlines, strict=True)]
    inside = grid.log_density > level
    is_open = bool(inside[[0, -1]].any() or inside[:, [0, -1]].any())
    return Region(probability, tuple(sorted(polygons, key=lambda polygon: -_signed_area_m2(polygon[0]))), is_open)


def _signed_area_m2(ring: Floats) -> float:
    east, north = ring.T
    return float(east[:-1] @ north[1:] - east[1:] @ north[:-1]) / 2
