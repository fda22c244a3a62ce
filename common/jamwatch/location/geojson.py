"""A location as GeoJSON (RFC 7946)."""

from typing import Any

import numpy as np

from jamwatch.location.estimate import Estimate, Location
from jamwatch.location.frame import LocalFrame
from jamwatch.location.readings import Reading
from jamwatch.location.regions import Polygon, Region

# About a millimetre, so that rounding does not fold the smallest part of a region.
DEGREE_DECIMALS = 8


def feature_collection(location: Location) -> dict[str, Any]:
    """The regions, largest first, then the best point and the cells that heard the jammer. Each has a `kind`."""
    features = []
    if estimate := location.estimate:
        features += [_region_feature(estimate, region) for region in reversed(estimate.regions)]
        features.append(_feature(_point(*estimate.best_deg), kind="best_point"))
    features += [_cell_feature(rank, reading) for rank, reading in enumerate(location.strongest, 1)]
    return {"type": "FeatureCollection", "features": features}


def _feature(geometry: dict[str, Any] | None, **properties: object) -> dict[str, Any]:
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _point(latitude_deg: float | None, longitude_deg: float | None) -> dict[str, Any] | None:
    if latitude_deg is None or longitude_deg is None:
        return None
    return {"type": "Point", "coordinates": np.round([longitude_deg, latitude_deg], DEGREE_DECIMALS).tolist()}


def _cell_feature(rank: int, reading: Reading) -> dict[str, Any]:
    point = _point(reading.latitude_deg, reading.longitude_deg)
    rise_db = round(float(reading.rise_db), 1)
    return _feature(point, kind="cell", cell=reading.cell, rank=rank, rise_db=rise_db, bound=reading.bound)


def _region_feature(estimate: Estimate, region: Region) -> dict[str, Any]:
    coordinates = [_rings_deg(estimate.frame, polygon) for polygon in region.polygons_m]
    return _feature(
        {"type": "MultiPolygon", "coordinates": coordinates},
        kind="region",
        probability=region.probability,
        area_m2=round(region.area_m2),
        is_open=region.is_open,
    )


def _rings_deg(frame: LocalFrame, polygon: Polygon) -> list[list[list[float]]]:
    """A point on the antimeridian is at 180 or at -180 degrees, whichever is on its polygon's side."""
    _, inner_longitude_deg = frame.to_degrees(polygon[0].mean(axis=0))
    rings = []
    for ring_m in polygon:
        latitude_deg, longitude_deg = frame.to_degrees(ring_m)
        longitude_deg += 360 * np.round((inner_longitude_deg - longitude_deg) / 360)
        rings.append(np.column_stack([longitude_deg, latitude_deg]).round(DEGREE_DECIMALS).tolist())
    return rings
