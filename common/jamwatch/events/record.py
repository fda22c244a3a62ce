"""An event as a line of STEM.events.jsonl."""

from dataclasses import asdict
from typing import Any

from jamwatch.events.event import Event
from jamwatch.events.minutes import CellMinutes
from jamwatch.events.nearness import Positions
from jamwatch.events.quiet import quiet_cells
from jamwatch.events.readings import located_at_s, readings
from jamwatch.location import feature_collection, locate

EVENT_FORMAT_VERSION = 1


def event_record(event: Event, positions: Positions | None, minutes: CellMinutes) -> dict[str, Any]:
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
        **_whereabouts(event, positions, minutes),
    }


def _whereabouts(event: Event, positions: Positions | None, minutes: CellMinutes) -> dict[str, Any]:
    if not positions:
        return {"region": None, "region_at_s": None, "no_region_reason": "No cell has coordinates."}
    location = locate(readings(event, positions, quiet_cells(event, minutes), minutes))
    if location.estimate is None:
        return {"region": None, "region_at_s": None, "no_region_reason": location.reason}
    return {"region": feature_collection(location), "region_at_s": located_at_s(event), "no_region_reason": None}
