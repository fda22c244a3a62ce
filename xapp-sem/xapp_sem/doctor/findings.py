"""What was found at one hop."""

from dataclasses import dataclass
from typing import Literal

MOST_NAMES_SHOWN = 3


@dataclass(frozen=True)
class Finding:
    hop: str
    verdict: Literal["ok", "warning", "failed"]
    text: str
    remedy: str = ""


def some_of(names: list[str]) -> str:
    """A RIC can have a thousand nodes with the same thing to say."""
    more = len(names) - MOST_NAMES_SHOWN
    return ", ".join(sorted(names)[:MOST_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def variable(setting: str) -> str:
    return f"JAMWATCH_XAPP_{setting.upper()}"
