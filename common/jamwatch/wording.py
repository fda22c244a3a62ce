"""Phrases that messages share."""

from collections.abc import Sequence
from urllib.parse import urlencode


def some_of(names: Sequence[object], most: int = 3, separator: str = ", ") -> str:
    """The first few, and a count of the rest: a RIC can have a thousand nodes with the same thing to say."""
    shown = separator.join(map(str, names[:most]))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def incident_link(console_url: str, incident_id: str) -> str:
    return f"{console_url}/#/incident?{urlencode({'id': incident_id})}"
