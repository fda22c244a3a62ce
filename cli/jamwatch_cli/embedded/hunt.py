"""The demo's last part: one jammer among the cells of a simulated town becomes one event, with a region to search."""

import math
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from e2_sim.scenarios.truth import cell_places, jammer_truths
from jamwatch.location import LocalFrame
from jamwatch.logs.log import Log

HUNT_S = SCENARIOS["hunt"].duration_s
# It goes on for as long as the demo stays up, in laps of this length.
_TOWN = replace(SCENARIOS["hunt"], duration_s=1200)
# The first cells are too far north to have any part in the town's event.
_NORTH_OF_TOWN_DEG = 0.5


def with_room_for_the_town(log: Log) -> Log:
    """The town's nodes connect from the start, and report only when their part begins."""
    return replace(log, cell_names=[*log.cell_names, *_TOWN.cell_names])


def with_the_town(log: Log, from_s: float) -> Log:
    """A log from `with_room_for_the_town` goes on from this many seconds after its start, and the town joins in."""
    town, start_s = generate(_TOWN), log.time_s[0] + math.ceil(from_s)
    rest = log.take((log.time_s >= start_s) & (log.time_s < start_s + _TOWN.duration_s))
    return replace(
        rest,
        time_s=np.append(rest.time_s, town.time_s - town.time_s[0] + start_s),
        cell=np.append(rest.cell, town.cell + len(log.cell_names) - len(town.cell_names)),
        ue=np.append(rest.ue, town.ue),
        values=np.vstack([rest.values, town.values]),
        label=np.append(rest.label, town.label),
        ue_names=max(rest.ue_names, town.ue_names, key=len),
    )


def cell_details(nodes: list[str], first_names: tuple[str, ...]) -> list[dict[str, Any]]:
    """For every node: the first few have these names, and the rest are the town's."""
    places = cell_places(_TOWN)
    town = [asdict(place) | {"name": f"{place.site} {place.cell[-2:]}"} for place in places]
    north_deg, east_deg = places[0].latitude_deg + _NORTH_OF_TOWN_DEG, places[0].longitude_deg
    first = [
        {"name": name, "latitude_deg": round(north_deg + rank / 100, 5), "longitude_deg": east_deg}
        for rank, name in enumerate(first_names)
    ]
    return [details | {"cell": node} for node, details in zip(nodes, first + town, strict=True)]


def miss_m(latitude_deg: float, longitude_deg: float) -> float:
    """How far from this point the simulator has put the jammer."""
    _, *place = jammer_truths(_TOWN)[0].track[0]
    return math.hypot(*LocalFrame(latitude_deg, longitude_deg).to_metres(*place))
