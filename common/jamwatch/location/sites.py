"""Turns cells' readings into one level for each site that matters.

The cells of a site share most of their shadowing, so they are not separate evidence. Their sector antennas are
unknown, but the strongest sector faces the jammer, and hears about what an omnidirectional antenna would. So the
strongest cell stands for its site.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from jamwatch.location.frame import Floats, LocalFrame
from jamwatch.location.readings import Reading

MEASURED, AT_LEAST, AT_MOST = range(3)
_KINDS = {"measured": MEASURED, "at_least": AT_LEAST, "at_most": AT_MOST}

SAME_SITE_M = 30.0
# A smaller rise is within the error of measuring it, and says only that the jammer was no stronger than this.
LEAST_RISE_DB = 2.0
# A cell that is further than this from the others is beyond the radio horizon, or has the wrong coordinates.
HORIZON_M = 100_000.0
# These bound the work. Weaker sites count as no stronger than the last of the strongest, and further ones are left out.
MOST_HEARD_SITES, MOST_QUIET_SITES = 100, 100


@dataclass(frozen=True)
class Sites:
    """`level_db` is the jammer's power over the receiver's own noise, and `kind` says whether that is a bound."""

    frame: LocalFrame
    points_m: Floats
    level_db: Floats
    kind: NDArray[np.intp]

    @property
    def heard(self) -> NDArray[np.bool_]:
        heard: NDArray[np.bool_] = self.kind != AT_MOST
        return heard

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


def sites_of(readings: list[Reading]) -> tuple[Sites, list[str]] | None:
    """The sites, and the cells that heard the jammer from beyond the horizon. None if no placed cell heard it."""
    rows = [(each.latitude_deg, each.longitude_deg, each.rise_db, _KINDS[each.bound]) for each in readings]
    table = np.array(rows, np.float64).reshape(-1, 4)
    usable = np.flatnonzero(np.isfinite(table).all(axis=1))
    latitude_deg, longitude_deg, rise_db, kind = table[usable].T
    kind = np.where((kind == MEASURED) & (rise_db < LEAST_RISE_DB), AT_MOST, kind).astype(np.intp)
    rise_db = np.maximum(rise_db, LEAST_RISE_DB)
    level_db = rise_db + 10 * np.log10(1 - 10 ** (-rise_db / 10))
    heard = np.flatnonzero(kind != AT_MOST)
    if not len(heard):
        return None

    # The order of the readings must not matter, so ties are broken by position.
    heard = heard[np.lexsort((longitude_deg[heard], latitude_deg[heard], -level_db[heard]))]
    frame = _central_frame(latitude_deg[heard[:MOST_HEARD_SITES]], longitude_deg[heard[:MOST_HEARD_SITES]])
    points_m = frame.to_metres(latitude_deg, longitude_deg)
    near = np.hypot(*points_m.T) <= HORIZON_M
    too_far = [readings[index].cell for index in usable[heard[~near[heard]]]]

    loud, weaker = _gathered(points_m, heard[near[heard]], MOST_HEARD_SITES)
    loud_level_db = level_db[[site[0] for site in loud]]
    loud_kind = [AT_LEAST if (kind[site] == AT_LEAST).any() else MEASURED for site in loud]
    loud_m = points_m[[site[0] for site in loud]]

    level_db[weaker] = loud_level_db[-1]
    others = np.concatenate([weaker[kind[weaker] == MEASURED], np.flatnonzero(near & (kind == AT_MOST))])
    apart_m = distances_m(points_m[others].astype(np.float32), loud_m.astype(np.float32)).min(axis=1)
    order = np.lexsort((*points_m[others].T, apart_m))
    quiet, _ = _gathered(points_m, others[order][apart_m[order] > SAME_SITE_M], MOST_QUIET_SITES)
    sites = Sites(
        frame,
        np.concatenate([loud_m, points_m[[site[0] for site in quiet]]]),
        np.concatenate([loud_level_db, [level_db[site].max() for site in quiet]]),
        np.array(loud_kind + [AT_MOST] * len(quiet)),
    )
    return sites, too_far


def _central_frame(latitude_deg: Floats, longitude_deg: Floats) -> LocalFrame:
    """Its origin is the most central of these places, which a few wrong coordinates cannot move far."""
    points_m = LocalFrame(latitude_deg[0], longitude_deg[0]).to_metres(latitude_deg, longitude_deg)
    central = distances_m(points_m, points_m).sum(axis=1).argmin()
    return LocalFrame(float(latitude_deg[central]), float(longitude_deg[central]))


def _gathered(points_m: Floats, cells: NDArray[np.intp], most: int) -> tuple[list[NDArray[np.intp]], NDArray[np.intp]]:
    """The cells of each site, and those that are left over. The first cell that has no site yet starts the next."""
    sites: list[NDArray[np.intp]] = []
    east_m, north_m = points_m[cells].T
    free = np.ones(len(cells), bool)
    while free.any() and len(sites) < most:
        first = free.argmax()
        together = free & ((east_m - east_m[first]) ** 2 + (north_m - north_m[first]) ** 2 <= SAME_SITE_M**2)
        sites.append(cells[together])
        free &= ~together
    return sites, cells[free]
