"""Where a jammer is, from how far it raises the uplink noise at each cell. See docs/location.md."""

from jamwatch.location.estimate import Estimate, Location, locate
from jamwatch.location.frame import LocalFrame
from jamwatch.location.geojson import feature_collection
from jamwatch.location.readings import Bound, Reading
from jamwatch.location.regions import Region

__all__ = ["Bound", "Estimate", "LocalFrame", "Location", "Reading", "Region", "feature_collection", "locate"]
