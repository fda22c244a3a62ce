"""What was found at one hop."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    hop: str
    verdict: Literal["ok", "warning", "failed"]
    text: str
    remedy: str = ""


def variable(setting: str) -> str:
    return f"JAMWATCH_XAPP_{setting.upper()}"
