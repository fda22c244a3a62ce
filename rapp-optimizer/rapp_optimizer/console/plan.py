"""Lays out an event's plan: the likelihood regions among the cells, with a graticule and a scale."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from jamwatch.api.on_call import CellDetails
from jamwatch.location import Estimate, Region
from jamwatch.location.frame import Floats
from rapp_optimizer.events.models import EventCell
from rapp_optimizer.events.wording import distance

SIZE = 480
_MARGIN_SHARE = 0.13
# The plan is made to hold the region and this many of the strongest sites. More would leave the region too small.
_MOST_NAMED = 12
_NAME_CHARACTERS = 18
# A name takes no more room than this on a phone, where text is largest.
_CHARACTER_WIDTH, _LINE_HEIGHT = 7.5, 15
_LEAST_RADIUS, _MOST_RADIUS = 8, 12


@dataclass(frozen=True)
class Site:
    """The cells at one place share a mark, which has the rank of the strongest."""

    x: float
    y: float
    radius: float
    rank: int
    cells: list[EventCell]


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    text: str


class Plan:
    """Positions are in the units of an SVG square of `SIZE`, with north at the top."""

    def __init__(self, estimate: Estimate, cells: Sequence[EventCell], quiet: Sequence[CellDetails]) -> None:
        self._frame = estimate.frame
        by_place: defaultdict[tuple[float, float], list[EventCell]] = defaultdict(list)
        for cell in cells:
            if (place := _place(cell.details)) and cell.cell not in estimate.too_far:
                by_place[place].append(cell)
        sites_m = self._metres(list(by_place))
        outlines_m = [polygon[0] for polygon in estimate.regions[-1].polygons_m]
        shown_m = np.concatenate([sites_m[:_MOST_NAMED], *outlines_m])
        self._centre_m = (shown_m.min(axis=0) + shown_m.max(axis=0)) / 2
        self._width_m = float(np.ptp(shown_m, axis=0).max()) / (1 - 2 * _MARGIN_SHARE)

        self.regions = [self._path(region) for region in reversed(estimate.regions)]
        self.best = self._points(estimate.best_m).tolist()
        radii = np.linspace(_MOST_RADIUS, _LEAST_RADIUS, len(by_place)).round(1).tolist()
        sites = [
            Site(x, y, radius, own[0].rank, own)
            for (x, y), radius, own in zip(self._points(sites_m).tolist(), radii, by_place.values(), strict=True)
        ]
        self.sites = [site for site in sites if 0 < site.x < SIZE and 0 < site.y < SIZE]
        self.sites_outside = len(sites) - len(self.sites)
        placed = {place: each for each in quiet if (place := _place(each)) and place not in by_place}
        self.quiet = [
            Text(x, y, each.name or each.cell)
            for (x, y), each in zip(self._points(self._metres(list(placed))).tolist(), placed.values(), strict=True)
            if 0 < x < SIZE and 0 < y < SIZE
        ]
        self.names = self._names()
        scale_m = _round_step(self._width_m / 4)
        self.scale_length, self.scale_text = round(scale_m / self._width_m * SIZE, 1), distance(scale_m)
        self.parallels, self.meridians = self._graticule(0), self._graticule(1)

    def _metres(self, places: Sequence[tuple[float, float]]) -> Floats:
        return self._frame.to_metres(*np.reshape(places, (-1, 2)).T)

    def _points(self, points_m: ArrayLike) -> Floats:
        shares: Floats = (np.asarray(points_m) - self._centre_m) / self._width_m
        return np.round(shares * [SIZE, -SIZE] + SIZE / 2, 1)

    def _path(self, region: Region) -> str:
        rings = (self._points(ring).tolist() for polygon in region.polygons_m for ring in polygon)
        return "".join(f"M{' '.join(f'{x},{y}' for x, y in ring)}Z" for ring in rings)

    def _names(self) -> list[Text]:
        """Under or over the strongest sites, where a name covers no mark and no other name."""
        taken = [(site.x, site.y, site.radius, site.radius) for site in self.sites] + [(*self.best, 7, 7)]
        names = []
        for site in self.sites[:_MOST_NAMED]:
            text = site.cells[0].name
            text = text if len(text) <= _NAME_CHARACTERS else f"{text[:8]}\N{HORIZONTAL ELLIPSIS}{text[-9:]}"
            half_width, half_height = len(text) * _CHARACTER_WIDTH / 2, _LINE_HEIGHT / 2
            x = min(max(site.x, half_width), SIZE - half_width)
            for y in (site.y + side * (site.radius + half_height + 0.5) for side in (1, -1)):
                if all(abs(x - a) >= half_width + w or abs(y - b) >= half_height + h for a, b, w, h in taken):
                    taken.append((x, y, half_width, half_height))
                    names.append(Text(x, y, text))
                    break
        return names

    def _graticule(self, axis: int) -> list[Text]:
        """Round latitudes (axis 0) or longitudes (axis 1), each where it crosses the middle of the plan."""
        reach_m = np.array([(0, 1), (1, 0)][axis]) * self._width_m * 0.4
        middle = np.array(self._frame.to_degrees(self._centre_m))
        low, high = self._frame.to_degrees([self._centre_m - reach_m, self._centre_m + reach_m])[axis]
        high = low + (high - low) % 360
        step = _round_step((high - low) / 2)
        decimals, lines = max(0, -math.floor(math.log10(step))), []
        for value in np.arange(math.ceil(low / step), high / step) * step:
            degrees = (value + 180) % 360 - 180
            x, y = self._points(self._frame.to_metres(*np.where(np.arange(2) == axis, degrees, middle))).tolist()
            lines.append(
                Text(x, y, f"{abs(degrees):.{decimals}f}\N{DEGREE SIGN}{('NS', 'EW')[axis][int(degrees < 0)]}")
            )
        return lines


def _place(details: CellDetails | None) -> tuple[float, float] | None:
    if details is None or details.latitude_deg is None or details.longitude_deg is None:
        return None
    return details.latitude_deg, details.longitude_deg


def _round_step(most: float) -> float:
    """The largest of 1, 2 and 5 times a power of ten that is no more than this."""
    power = 10.0 ** math.floor(math.log10(most))
    return max(factor * power for factor in (1, 2, 5) if factor == 1 or factor * power <= most)
