"""Metres east and north of a place on the Earth.

The projection is the azimuthal equidistant one, on a sphere. It has no seam at the antimeridian and works at the
poles. Its distances are within 0.6% of those on WGS 84, which is far finer than a jammer can be located.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

EARTH_RADIUS_M = 6_371_008.8


@dataclass(frozen=True)
class LocalFrame:
    """A flat map whose origin is at these coordinates."""

    latitude_deg: float
    longitude_deg: float

    def to_metres(self, latitude_deg: ArrayLike, longitude_deg: ArrayLike) -> Floats:
        """The last axis of the result is east and north."""
        latitude, longitude = np.radians(latitude_deg), np.radians(longitude_deg)
        direction = [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
        east, north, up = self._axes() @ np.reshape(direction, (3, -1))
        distance_m, bearing = EARTH_RADIUS_M * np.arctan2(np.hypot(east, north), up), np.arctan2(east, north)
        points_m = np.column_stack([distance_m * np.sin(bearing), distance_m * np.cos(bearing)])
        return points_m.reshape(*np.shape(latitude), 2)

    def to_degrees(self, points_m: ArrayLike) -> tuple[Floats, Floats]:
        """The latitudes and longitudes of points whose last axis is east and north."""
        east, north = np.moveaxis(np.asarray(points_m, np.float64), -1, 0) / EARTH_RADIUS_M
        angle = np.hypot(east, north)
        shrink = np.sinc(angle / np.pi)
        x, y, z = np.moveaxis(np.stack([east * shrink, north * shrink, np.cos(angle)], axis=-1) @ self._axes(), -1, 0)
        return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))

    def _axes(self) -> Floats:
        """East, north and up at the origin, as rows, in coordinates that are fixed to the Earth."""
        angles = np.radians([self.latitude_deg, self.longitude_deg])
        (sin_lat, sin_lon), (cos_lat, cos_lon) = np.sin(angles), np.cos(angles)
        return np.array(
            [
                [-sin_lon, cos_lon, 0],
                [-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat],
                [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat],
            ]
        )
