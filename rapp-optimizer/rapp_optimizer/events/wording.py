"""An event in words, for the console, the commands and the evidence pack alike."""

import math
from collections.abc import Sequence
from datetime import datetime, tzinfo

import numpy as np

from jamwatch.events.measurements import Throughput
from jamwatch.events.recurrence import Pattern
from jamwatch.events.signature import CellImpact, Signature
from jamwatch.location import LocalFrame
from jamwatch.wording import some_of
from rapp_optimizer.events.models import EventCell, Source

_LINKS = {
    "uplink": "Uplink: the gNBs' receivers hear it",
    "downlink": "Downlink: the UEs hear it",
    "both": "Uplink and downlink",
    "unknown": "Not known",
}
_DB = "\N{NO-BREAK SPACE}dB"
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    # No unit is rounded away, so that a column adds up to its total.
    parts = {"h": hours, "min": minute, "s": second}
    return " ".join(f"{count:,} {unit}" for unit, count in parts.items() if count) or "0 s"


def distance(metres: float) -> str:
    return f"{_two_digits(metres)} m" if metres < 995 else f"{_two_digits(metres / 1000)} km"


def strength(impact: CellImpact) -> str:
    parts = []
    if impact.uplink_rise_db is not None and (impact.link != "downlink" or impact.downlink_loss_db is None):
        parts.append(f"uplink noise {'at least ' * impact.rise_is_bound}+{impact.uplink_rise_db:.0f}{_DB}")
    if impact.downlink_loss_db is not None and (impact.link in ("downlink", "both") or not parts):
        parts.append(f"downlink \N{MINUS SIGN}{impact.downlink_loss_db:.0f}{_DB}")
    return ", ".join(parts) or "not measured"


def ues(impact: CellImpact) -> str:
    return f"{impact.ues_hit_count:,} of {impact.ues_seen_count:,}" if impact.ues_seen_count else "not known"


def loss(uplink: Throughput | None, downlink: Throughput | None) -> str:
    known = {link: each for link, each in (("uplink", uplink), ("downlink", downlink)) if each}
    parts = [
        f"{_two_digits(each.lost_mbit)} Mbit {link} ({each.lost_mbit / each.expected_mbit:.0%})"
        for link, each in known.items()
        if each.lost_mbit >= max(0.005 * each.expected_mbit, 0.01)
    ]
    return ", ".join(parts) or ("none" if known else "not known")


def what(signature: Signature, cells: Sequence[EventCell], pattern: Pattern | None, zone: tzinfo) -> dict[str, str]:
    jammed = sum(bool(cell.incident_ids) for cell in cells)
    seen = sum(cell.impact.ues_seen_count for cell in cells)
    shape = signature.words.partition(", ")[2]
    said = {
        "Link": _LINKS[signature.link],
        "Shape": shape if any(cell.is_measured for cell in cells) else f"{shape}, by the detector's times",
        "Time on": f"{duration(signature.on_time_s)}, in {counted(len(signature.on_times_s), 'burst')}",
        "Strongest": f"{cells[0].name}: {cells[0].strength}",
        "Cells": f"{jammed:,} jammed, {len(cells) - jammed:,} suspect",
        "UEs hit": f"{signature.ues_hit_count:,} of {seen:,} in those cells" if seen else "not known",
        "Throughput lost": loss(signature.uplink_throughput, signature.downlink_throughput),
    }
    if pattern:
        said["Pattern"] = f"{pattern.words}, in {zone}"
    return {heading: text if heading == "Strongest" else text[0].upper() + text[1:] for heading, text in said.items()}


def where(source: Source, cells: Sequence[EventCell], zone: tzinfo) -> dict[str, str]:
    inner, outer = source.regions
    said = {
        "Search": f"The {outer.probability:.0%} region, of {_area(outer.area_m2)}, which reaches "
        f"{distance(outer.reach_m)} from the best guess",
        "Begin in": f"The {inner.probability:.0%} region, of {_area(inner.area_m2)}",
        "Best guess": f"{source.latitude_deg:.4f}, {source.longitude_deg:.4f}: {_from_nearest(source, cells)}",
        "Based on": f"{counted(source.sites_heard, 'site')} that heard it, and {source.sites_quiet:,} that did not",
    }
    if source.at_s is not None:
        said["As of"] = f"{datetime.fromtimestamp(source.at_s, zone):%Y-%m-%d %H:%M:%S} {zone}; it seems to move"
    return said


def nowhere(reason: str, cells: Sequence[EventCell]) -> dict[str, str]:
    """Cells that were not measured have no order."""
    said = {"No region": reason}
    if measured := [cell.name for cell in cells if cell.is_measured]:
        said["Strongest first"] = some_of(measured, 5)
    return said


def _from_nearest(source: Source, cells: Sequence[EventCell]) -> str:
    frame = LocalFrame(source.latitude_deg, source.longitude_deg)
    placed = [(cell, each) for cell in cells if (each := cell.details) and each.latitude_deg is not None]
    offsets_m = -frame.to_metres(*np.array([(each.latitude_deg, each.longitude_deg) for _, each in placed]).T)
    nearest = int(np.hypot(*offsets_m.T).argmin())
    east_m, north_m = offsets_m[nearest]
    point = _COMPASS[round(math.degrees(math.atan2(east_m, north_m)) / 45) % len(_COMPASS)]
    return f"{distance(math.hypot(east_m, north_m))} {point} of {placed[nearest][0].name}"


def _area(square_metres: float) -> str:
    return f"{_two_digits(square_metres / 1e6)} km\N{SUPERSCRIPT TWO}"


def _two_digits(value: float) -> str:
    rounded = float(f"{value:.2g}")
    return f"{rounded:,.0f}" if rounded >= 10 else np.format_float_positional(rounded, trim="-")
