"""What was found at one hop."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class Finding:
    hop: str
    verdict: Verdict
    text: str
    remedy: str = ""


def variable(setting: str) -> str:
    return f"JAMWATCH_XAPP_{setting.upper()}"
