"""What was found at one hop."""

from dataclasses import dataclass, replace
from typing import Literal

from jamwatch.wording import some_of

Verdict = Literal["ok", "warning", "failed"]


@dataclass(frozen=True)
class Finding:
    hop: str
    verdict: Verdict
    text: str
    remedy: str = ""

    def about(self, nodes: list[str]) -> "Finding":
        """The same finding, as one line for all the nodes that share it."""
        return replace(self, text=f"{some_of(sorted(nodes))}: {self.text}")


def variable(setting: str) -> str:
    return f"JAMWATCH_XAPP_{setting.upper()}"
