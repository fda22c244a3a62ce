"""An event as a line of STEM.events.jsonl."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from jamwatch.events.event import Event
from jamwatch.events.groups import TimeIndex
from jamwatch.events.nearness import Positions
from jamwatch.events.readings import located_at_s, readings
from jamwatch.location import feature_collection, locate

EVENT_FORMAT_VERSION = 1


def event_records(
    events: Sequence[Event], positions: Positions | None, listening: Callable[[float, float], Iterable[str]]
) -> Iterator[dict[str, Any]]:
    """`listening` gives the cells that would have heard a jammer between two times, as `SpellCollector` does."""
    index: TimeIndex[int] = TimeIndex(600.0)
    for number, event in enumerate(events if positions else ()):
        index.add(number, event.start_s, event.last_on_s)
    for event in events:
        quiet: list[str] = []
        if positions:
            others = (events[number] for number in index.near([(event.start_s, event.last_on_s)]))
            at_once = [
                other for other in others if other.start_s <= event.last_on_s and other.last_on_s >= event.start_s
            ]
            busy = {cell for other in at_once for cell in other.cells}
            quiet = [cell for cell in listening(event.start_s, event.last_on_s) if cell not in busy]
        yield event_record(event, positions, quiet)


def event_record(event: Event, positions: Positions | None = None, quiet_cells: Iterable[str] = ()) -> dict[str, Any]:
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
        **_whereabouts(event, positions, quiet_cells),
    }


def _whereabouts(event: Event, positions: Positions | None, quiet_cells: Iterable[str]) -> dict[str, Any]:
    if not positions:
        return {"region": None, "region_at_s": None, "no_region_reason": "No cell has coordinates."}
    location = locate(readings(event, positions, quiet_cells))
    if location.estimate is None:
        return {"region": None, "region_at_s": None, "no_region_reason": location.reason}
    return {"region": feature_collection(location), "region_at_s": located_at_s(event), "no_region_reason": None}
