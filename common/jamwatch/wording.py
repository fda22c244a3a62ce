"""Phrases that messages share."""

from collections.abc import Sequence
from datetime import UTC, datetime
from urllib.parse import urlencode


def some_of(names: Sequence[object], most: int = 3, separator: str = ", ") -> str:
    """The first few, and a count of the rest: a RIC can have a thousand nodes with the same thing to say."""
    shown = separator.join(map(str, names[:most]))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def incident_link(console_url: str, incident_id: str) -> str:
    return f"{console_url}/#/incident?{urlencode({'id': incident_id})}"


def utc_date(time_s: float) -> str:
    return f"{datetime.fromtimestamp(time_s, UTC):%Y-%m-%d %H:%M:%S} UTC"


def utc_span(start_s: float, end_s: float) -> str:
    """As in "from 2025-06-15 09:00:00 to 09:00:21 UTC". The day is repeated only if it changes."""
    (day, clock, _), end = utc_date(start_s).split(), utc_date(end_s)
    return f"from {day} {clock} to {end.removeprefix(f'{day} ')}"
