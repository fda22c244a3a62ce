"""Evaluates the posterior on a grid whose lines crowd together where the jammer is likely to be.

The grid always covers the whole area of the search, so a long tail or a second peak is not lost by zooming in.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jamwatch.location.frame import Floats
from jamwatch.location.posterior import log_density
from jamwatch.location.sites import Sites

# The search reaches this many spacings beyond the sites that heard the jammer, or half their extent if that is more.
MARGIN_SPACINGS = 5.0
# The number of lines each way, in each pass.
LINES = (20, 24, 52)
# The share of the lines that stay evenly spread.
EVEN_SHARE = 0.2


@dataclass(frozen=True)
class Grid:
    """`log_density` has a row for each line of `north_m`, and a column for each of `east_m`."""

    east_m: Floats
    north_m: Floats
    log_density: Floats

    @cached_property
    def points_m(self) -> Floats:
        return _crossings_m(self.east_m, self.north_m)

    @cached_property
    def mass(self) -> Floats:
        """The probability around each crossing."""
        area_m2 = np.outer(_widths_m(self.north_m), _widths_m(self.east_m))
        mass: Floats = np.exp(self.log_density - self.log_density.max()) * area_m2
        mass /= mass.sum()
        return mass


def search_area_m(sites: Sites) -> Floats:
    """Its south-western and its north-eastern corner."""
    heard_m = sites.points_m[sites.heard]
    margin_m = max(MARGIN_SPACINGS * sites.spacing_m, np.ptp(heard_m, axis=0).max() / 2)
    return np.array([heard_m.min(axis=0) - margin_m, heard_m.max(axis=0) + margin_m])


def search(sites: Sites) -> Grid:
    """If east is 0 anywhere in the area, that is one of the lines, so that a region can be cut along it."""
    # At first the lines crowd around the sites that heard the jammer.
    heard_m = sites.points_m[sites.heard]
    reach_m = np.concatenate([search_area_m(sites), heard_m - sites.spacing_m, heard_m + sites.spacing_m])
    axes = [(lines_m, np.ones(len(lines_m) - 1)) for lines_m in map(np.unique, reach_m.T.round())]
    for count in LINES:
        east_m, north_m = (_spread(lines_m, shares, count) for lines_m, shares in axes)
        if east_m[0] < 0 < east_m[-1]:
            east_m[1 + np.abs(east_m[1:-1]).argmin()] = 0
        grid = Grid(east_m, north_m, log_density(sites, _crossings_m(east_m, north_m)).reshape(count, count))
        axes = [(east_m, _shares(east_m, grid.mass.sum(axis=0))), (north_m, _shares(north_m, grid.mass.sum(axis=1)))]
    return grid


def _crossings_m(east_m: Floats, north_m: Floats) -> Floats:
    return np.stack(np.meshgrid(east_m, north_m), axis=-1).reshape(-1, 2)


def _widths_m(lines_m: Floats) -> Floats:
    return np.convolve(np.diff(lines_m), [0.5, 0.5])


def _shares(lines_m: Floats, mass: Floats) -> Floats:
    """How many of the next pass's lines each gap deserves. The square root leaves enough for the outlines."""
    density = mass / _widths_m(lines_m)
    shares: Floats = np.sqrt(np.maximum(density[:-1], density[1:])) * np.diff(lines_m)
    return shares


def _spread(lines_m: Floats, shares: Floats, count: int) -> Floats:
    """New lines between the same ends, with about these shares of them in the gaps between the old ones."""
    mixed = (1 - EVEN_SHARE) * shares / shares.sum() + EVEN_SHARE * np.diff(lines_m) / np.ptp(lines_m)
    return np.interp(np.linspace(0, 1, count), np.concatenate([[0], mixed.cumsum()]), lines_m)
