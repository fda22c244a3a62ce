"""Turns cells' readings into one level for each site that matters.

The cells of a site share most of their shadowing, so they are not separate evidence. Their sector antennas are
unknown, but the strongest sector faces the jammer, and hears about what an omnidirectional antenna would. So the
strongest cell stands for its site.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from jamwatch.location.frame import Floats, LocalFrame
from jamwatch.location.readings import HEARD_RISE_DB, LEAST_RISE_DB, Reading

Indices = NDArray[np.intp]

MEASURED, AT_LEAST, AT_MOST = range(3)
_KINDS = {"measured": MEASURED, "at_least": AT_LEAST, "at_most": AT_MOST}

SAME_SITE_M = 30.0
# A cell that is further than this from the others is beyond the radio horizon, or has the wrong coordinates.
HORIZON_M = 100_000.0
# These bound the work. Past the first the sites are thinned, and past the second the furthest are left out.
MOST_HEARD_SITES, MOST_QUIET_SITES = 130, 250
THINNING_SQUARE_M = 100.0


@dataclass(frozen=True)
class Sites:
    """`level_db` is the jammer's power over the receiver's own noise, and `kind` says whether that is a bound."""

    frame: LocalFrame
    points_m: Floats
    level_db: Floats
    kind: Indices
    heard: NDArray[np.bool_]

    @property
    def spacing_m(self) -> float:
        """The usual distance from a site that heard the jammer to the next site."""
        return float(np.median(np.sort(distances_m(self.points_m[self.heard], self.points_m), axis=1)[:, 1]))

    def in_frame(self, frame: LocalFrame) -> Self:
        return replace(self, frame=frame, points_m=frame.to_metres(*self.frame.to_degrees(self.points_m)))


def distances_m(from_m: Floats, to_m: Floats) -> Floats:
    """Between each point of the first array and each of the second."""
    east_m, north_m = from_m[:, :1] - to_m[:, 0], from_m[:, 1:] - to_m[:, 1]
    return np.sqrt(east_m**2 + north_m**2)


def sites_of(readings: list[Reading]) -> tuple[Sites | None, list[str]]:
    """The sites, unless no placed cell heard the jammer. Then the cells that heard it from beyond the horizon."""
    rows = [(each.latitude_deg, each.longitude_deg, each.rise_db, _KINDS[each.bound]) for each in readings]
    table = np.array(rows, np.float64).reshape(-1, 4)
    latitude_deg, longitude_deg, rise_db, kind = table.T
    kind[(kind == MEASURED) & (rise_db < LEAST_RISE_DB)] = AT_MOST
    # The strongest come first. Ties are broken by position, so that the order of the readings does not matter.
    order = np.lexsort((longitude_deg, latitude_deg, -rise_db, kind == AT_MOST))
    order = order[np.isfinite(table[order]).all(axis=1)]
    latitude_deg, longitude_deg, rise_db, kind = table[order].T
    if not (heard := (kind != AT_MOST) & (rise_db >= HEARD_RISE_DB)).any():
        return None, []

    frame = _central_frame(latitude_deg[heard], longitude_deg[heard])
    points_m = frame.to_metres(latitude_deg, longitude_deg)
    near = np.hypot(*points_m.T) <= HORIZON_M
    kept = near & _thinned(points_m, heard & near)
    loud = _gathered(points_m, np.flatnonzero(kept & heard))
    quiet = _nearest_quiet(points_m, np.flatnonzero(kept & ~heard), points_m[[site[0] for site in loud]])

    strongest = [site.min() for site in loud + quiet]
    kinds = [AT_LEAST if (kind[site] == AT_LEAST).any() else kind[site.min()] for site in loud + quiet]
    sites = Sites(
        frame, points_m[strongest], _over_noise_db(rise_db[strongest]), np.array(kinds, np.intp), heard[strongest]
    )
    return sites, [readings[index].cell for index in order[heard & ~near]]


def _over_noise_db(rise_db: Floats) -> Floats:
    """The rise is that of the jammer and the receiver's own noise together. This takes the noise out."""
    rise_db = np.maximum(rise_db, LEAST_RISE_DB)
    level_db: Floats = rise_db + 10 * np.log10(1 - 10 ** (-rise_db / 10))
    return level_db


def _central_frame(latitude_deg: Floats, longitude_deg: Floats) -> LocalFrame:
    """Its origin is about the most central of these places, which a few wrong coordinates cannot move far."""
    sample = slice(None, None, 1 + len(latitude_deg) // MOST_HEARD_SITES)
    latitude_deg, longitude_deg = latitude_deg[sample], longitude_deg[sample]
    points_m = LocalFrame(latitude_deg[0], longitude_deg[0]).to_metres(latitude_deg, longitude_deg)
    central = distances_m(points_m, points_m).sum(axis=1).argmin()
    return LocalFrame(float(latitude_deg[central]), float(longitude_deg[central]))


def _thinned(points_m: Floats, heard: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which cells to use. If too many sites heard the jammer, those in a fixed random choice of small squares.

    A choice that does not look at the levels widens the region, but does not shift it.
    """
    share = MOST_HEARD_SITES / len(np.unique(np.rint(points_m[heard] / SAME_SITE_M) @ (1, 1j)))
    squares, square_of_cell = np.unique(np.rint(points_m / THINNING_SQUARE_M) @ (1, 1j), return_inverse=True)
    return np.random.default_rng(0).random(len(squares))[square_of_cell] < share


def _nearest_quiet(points_m: Floats, cells: Indices, loud_m: Floats) -> list[Indices]:
    """The sites nearest to the origin on which no cell heard the jammer more than faintly."""
    cells = cells[np.argsort(np.hypot(*points_m[cells].T), kind="stable")]
    apart_m = distances_m(points_m[cells].astype(np.float32), loud_m.astype(np.float32)).min(axis=1)
    return _gathered(points_m, cells[apart_m > SAME_SITE_M], MOST_QUIET_SITES)


def _gathered(points_m: Floats, cells: Indices, most: float = math.inf) -> list[Indices]:
    """The cells of each site. The first cell that has no site yet starts the next."""
    sites: list[Indices] = []
    east_m, north_m = points_m[cells].T
    free = np.ones(len(cells), bool)
    while free.any() and len(sites) < most:
        first = free.argmax()
        together = free & ((east_m - east_m[first]) ** 2 + (north_m - north_m[first]) ** 2 <= SAME_SITE_M**2)
        sites.append(cells[together])
        free &= ~together
    return sites
