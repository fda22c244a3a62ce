"""What each cell says about a jammer."""

import math
from typing import Literal, NamedTuple

Bound = Literal["measured", "at_least", "at_most"]

# A rise under the first is within the error of measuring it. One under the second is used, but is too faint to say
# by itself that the cell heard this jammer.
LEAST_RISE_DB, HEARD_RISE_DB = 1.0, 3.0


class Reading(NamedTuple):
    """The rise of a cell's uplink noise while the jammer was on.

    If its links broke, the rise was `at_least` this. If it noticed nothing, the rise was `at_most` the least that it
    would have noticed. A cell that could not have noticed anything, such as one with no UE, has no reading.
    """

    cell: str
    latitude_deg: float | None
    longitude_deg: float | None
    rise_db: float
    bound: Bound = "measured"

    @property
    def heard(self) -> bool:
        return self.bound != "at_most" and self.rise_db >= HEARD_RISE_DB

    @property
    def is_placed(self) -> bool:
        return self.latitude_deg is not None and self.longitude_deg is not None


def strongest_first(readings: list[Reading]) -> tuple[Reading, ...]:
    """The cells that heard the jammer."""
    heard = (each for each in readings if each.heard and math.isfinite(each.rise_db))
    return tuple(sorted(heard, key=lambda each: (-each.rise_db, each.bound != "at_least", each.cell)))
