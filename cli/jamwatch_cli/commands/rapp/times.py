"""Times and spans as people type them."""

import re
import time
from datetime import datetime
from typing import Annotated

import typer

_UNIT_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_UNIT_WORDS = "s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?"
_PART = re.compile(rf"(\d{{1,9}}(?:\.\d{{1,9}})?)({_UNIT_WORDS})(?![a-z])")
_RELATIVE = re.compile(r"(?:now)?([-+])(.+)")


def duration_s(text: str) -> float:
    """As in 90s, 30m, 1h30m or 2 days."""
    plain = "".join(text.lower().split())
    if not plain or _PART.sub("", plain):
        raise typer.BadParameter("give a span with its unit, as in 90s, 30m, 1h30m or 2d")
    return sum(float(count) * _UNIT_S[unit[0]] for count, unit in _PART.findall(plain))


def seconds(text: str) -> float:
    """A date has to give its zone: a label that is hours off is worse than none."""
    plain = "".join(text.lower().split())
    if plain == "now":
        return time.time()
    if relative := _RELATIVE.fullmatch(plain):
        return time.time() + duration_s(relative[2]) * (-1 if relative[1] == "-" else 1)
    try:
        if plain.replace(".", "", 1).isdecimal():
            return float(plain)
        if (moment := datetime.fromisoformat(text.strip())).tzinfo:
            return moment.timestamp()
    except ValueError:
        pass
    raise typer.BadParameter("give now, -2h, +30m, Unix seconds, or a date with its zone, as in 2025-03-01T14:30:00Z")


_FORMS = "now, -2h, +30m, a date with its zone, or Unix seconds"
Start = Annotated[float | None, typer.Option("--start", parser=seconds, metavar="TIME", help=f"From: {_FORMS}.")]
End = Annotated[float | None, typer.Option("--end", parser=seconds, metavar="TIME", help="Up to this time.")]
