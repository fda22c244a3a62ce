"""An event as a line of STEM.events.jsonl."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from jamwatch.events.event import Event
from jamwatch.events.faint import NoiseMinutes
from jamwatch.events.groups import TimeIndex
from jamwatch.events.nearness import Positions
from jamwatch.events.readings import located_at_s, readings
from jamwatch.location import feature_collection, locate

EVENT_FORMAT_VERSION = 1

Listening = Callable[[float, float], Iterable[str]]


def event_records(
    events: Sequence[Event], positions: Positions | None, listening: Listening, noise: NoiseMinutes | None = None
) -> Iterator[dict[str, Any]]:
    """`listening` gives the cells that would have heard a jammer between two times, as `SpellCollector` does."""
    quiet = quiet_cells_of(events, listening) if positions else ([] for _ in events)
    for event, cells in zip(events, quiet, strict=True):
        yield event_record(event, positions, cells, noise)


def quiet_cells_of(events: Sequence[Event], listening: Listening) -> Iterator[list[str]]:
    """For each event, the cells that were listening and were in no event at the time."""
    index: TimeIndex[int] = TimeIndex(600.0)
    for number, event in enumerate(events):
        index.add(number, event.start_s, event.last_on_s)
    for event in events:
        others = (events[number] for number in index.near([(event.start_s, event.last_on_s)]))
        at_once = [other for other in others if other.start_s <= event.last_on_s and other.last_on_s >= event.start_s]
        busy = {cell for other in at_once for cell in other.cells}
        yield [cell for cell in listening(event.start_s, event.last_on_s) if cell not in busy]


def event_record(
    event: Event, positions: Positions | None = None, quiet_cells: Iterable[str] = (), noise: NoiseMinutes | None = None
) -> dict[str, Any]:
    signature = asdict(event.signature)
    return {
        "format_version": EVENT_FORMAT_VERSION,
        "id": event.id,
        "cells": event.cells,
        "start_s": event.start_s,
        "end_s": event.end_s,
        "incidents": event.incident_ids,
        "summary": event.signature.words,
        "by_cell": signature.pop("cells"),
        **signature,
        **_whereabouts(event, positions, quiet_cells, noise),
    }


def _whereabouts(
    event: Event, positions: Positions | None, quiet_cells: Iterable[str], noise: NoiseMinutes | None
) -> dict[str, Any]:
    if not positions:
        return {"region": None, "region_at_s": None, "no_region_reason": "No cell has coordinates."}
    location = locate(readings(event, positions, quiet_cells, noise))
    if location.estimate is None:
        return {"region": None, "region_at_s": None, "no_region_reason": location.reason}
    return {"region": feature_collection(location), "region_at_s": located_at_s(event), "no_region_reason": None}
