"""Which earlier events look like this one."""

import math
from collections.abc import Mapping
from typing import TypeVar

from jamwatch.events.signature import Signature

Key = TypeVar("Key")

# From this likeness on, two events look the same.
ALIKE = 0.6
_UNMEASURED_DB = 6.0


def rank_alike(signature: Signature, earlier: Mapping[Key, Signature]) -> list[tuple[Key, float]]:
    """Those that look the same, each with its likeness, the most alike first. Ties keep their order."""
    scored = ((key, likeness(signature, other)) for key, other in earlier.items())
    return sorted((pair for pair in scored if pair[1] >= ALIKE), key=lambda pair: -pair[1])


def likeness(first: Signature, second: Signature) -> float:
    """From 0 to 1: the product of how well the link, the shape in time and the strengths at the cells agree.

    The same pulses on other cells are alike, since a device can be taken elsewhere. A constant jam on other cells is
    not, since most jams are constant.
    """
    timing = _timing(first, second)
    elsewhere = 0.7 if first.is_regular and second.is_regular and timing > 0.9 else 0.3
    return round(_links(first, second) * timing * (elsewhere + (1 - elsewhere) * _footprints(first, second)), 3)


def _links(first: Signature, second: Signature) -> float:
    links = {first.link, second.link}
    return 1.0 if len(links) == 1 else 0.1 if links == {"uplink", "downlink"} else 0.8


def _timing(first: Signature, second: Signature) -> float:
    moves = 1.0 if first.is_moving == second.is_moving else 0.85
    if first.shape != second.shape:
        return 0.55 * moves
    if first.period_s and second.period_s and first.is_regular and second.is_regular:
        duties = 1 - abs((first.duty or 0) - (second.duty or 0))
        return moves * duties * (0.4 + 0.6 * _ratio(first.period_s, second.period_s) ** 3)
    lengths = _ratio(*(each.on_time_s / len(each.on_times_s) for each in (first, second)))
    return moves * (0.8 + 0.2 * math.sqrt(lengths))


def _footprints(first: Signature, second: Signature) -> float:
    """The share of their strength, in dB summed over the cells, that they have in common."""
    ours, theirs = (
        {cell.cell: max(cell.uplink_rise_db or 0, cell.downlink_loss_db or 0, _UNMEASURED_DB) for cell in each.cells}
        for each in (first, second)
    )
    common_db = sum(min(level_db, theirs.get(cell, 0.0)) for cell, level_db in ours.items())
    return 2 * common_db / (sum(ours.values()) + sum(theirs.values()))


def _ratio(first: float, second: float) -> float:
    return min(first, second) / max(first, second) if max(first, second) > 0 else 1.0
