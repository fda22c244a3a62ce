"""From cells' readings to where to look."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from jamwatch.location.frame import Floats, LocalFrame
from jamwatch.location.readings import HEARD_RISE_DB, Reading, strongest_first
from jamwatch.location.regions import Region, region, threshold
from jamwatch.location.search import Grid, search, search_area_m
from jamwatch.location.sites import AT_LEAST, Sites, distances_m, sites_of
from jamwatch.wording import some_of

LEAST_SITES = 3
PROBABILITIES = (0.5, 0.9)
ANTIMERIDIAN_DEG = 180.0


@dataclass(frozen=True)
class Estimate:
    """Points are metres east and north in `frame`. The `regions` are the 50% and the 90% one, and both hold `best_m`.

    `too_far` names the cells that heard the jammer but were left out, because they are far from all the others.
    """

    frame: LocalFrame
    best_m: tuple[float, float]
    regions: tuple[Region, ...]
    sites_heard: int
    sites_quiet: int
    too_far: tuple[str, ...]

    @property
    def best_deg(self) -> tuple[float, float]:
        """The latitude and the longitude."""
        latitude_deg, longitude_deg = self.frame.to_degrees(self.best_m)
        return float(latitude_deg), float(longitude_deg)


@dataclass(frozen=True)
class Location:
    """`strongest` lists the cells that heard the jammer. There is either an `estimate`, or the `reason` for none."""

    strongest: tuple[Reading, ...]
    estimate: Estimate | None = None
    reason: str | None = None


def locate(readings: Iterable[Reading]) -> Location:
    """Give one reading for each cell, all from the same time. The quiet cells of a whole fleet may be included."""
    readings = list(readings)
    strongest = strongest_first(readings)
    if not strongest:
        return Location(strongest, reason=f"No cell measured a rise of {HEARD_RISE_DB:g} dB in its uplink noise.")
    sites, too_far = sites_of(readings)
    heard = 0 if sites is None else int(sites.heard.sum())
    if sites is None or heard < LEAST_SITES:
        return Location(strongest, reason=_too_few(strongest, heard, too_far))
    if (sites.kind == AT_LEAST).all():
        return Location(strongest, reason="No site could measure the rise, so none is known to be nearer than another.")

    longitudes_deg = _corner_longitudes_deg(sites)
    if crosses_antimeridian := bool(np.ptp(longitudes_deg) > 180):
        # GeoJSON must be cut at the antimeridian. With the origin on it, the cut is a straight line of the grid.
        sites = sites.in_frame(LocalFrame(sites.frame.latitude_deg, ANTIMERIDIAN_DEG))
    if _reaches_a_pole(sites):
        return Location(strongest, reason="The cells are too near a pole for a region to be drawn.")
    grid = search(sites)
    regions = tuple(region(grid, probability, crosses_antimeridian) for probability in PROBABILITIES)
    estimate = Estimate(sites.frame, _best_m(grid), regions, heard, len(sites.kind) - heard, tuple(too_far))
    return Location(strongest, estimate)


def _too_few(strongest: tuple[Reading, ...], sites_heard: int, too_far: list[str]) -> str:
    unplaced = sum(not each.is_placed for each in strongest)
    reason = f"A region needs a rise of the uplink noise at {LEAST_SITES} sites with coordinates, and this has"
    reason += f" {sites_heard or 'none'}."
    if unplaced:
        reason += f" Coordinates are missing for {unplaced:,} of the cells that heard it."
    if too_far:
        reason += f" Check the coordinates of {some_of(too_far)}: they are far from the other cells."
    return reason


def _corner_longitudes_deg(sites: Sites) -> Floats:
    return sites.frame.to_degrees(np.stack(np.meshgrid(*search_area_m(sites).T), axis=-1))[1]


def _reaches_a_pole(sites: Sites) -> bool:
    south_west_m, north_east_m = search_area_m(sites)
    poles_m = sites.frame.to_metres([-90, 90], [0, 0])
    return bool(((south_west_m <= poles_m) & (poles_m <= north_east_m)).all(axis=1).any())


def _best_m(grid: Grid) -> tuple[float, float]:
    """The point of the smallest region from which the expected distance to the jammer is least."""
    candidates_m = grid.points_m[grid.log_density.ravel() > threshold(grid, PROBABILITIES[0])]
    expected_m = distances_m(candidates_m.astype(np.float32), grid.points_m.astype(np.float32)) @ grid.mass.ravel()
    east_m, north_m = candidates_m[expected_m.argmin()].tolist()
    return east_m, north_m
