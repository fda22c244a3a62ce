"""A measured figure, beside its peer from the same run."""

import math
from dataclasses import dataclass

from rich.console import Console
from rich.table import Table


@dataclass(frozen=True)
class Figure:
    """`target` bounds the ratio to the peer if there is one, else the value itself. `limit` always bounds the value.

    An infinite value stands for work that failed or was given up.
    """

    work: str
    value: float
    unit: str
    higher_is_better: bool
    target: float | None = None
    peer: str = ""
    peer_value: float | None = None
    limit: float | None = None

    @property
    def ratio(self) -> float | None:
        """How many times better than the peer."""
        if self.peer_value is None or not 0 < self.value * self.peer_value < math.inf:
            return None
        return self.value / self.peer_value if self.higher_is_better else self.peer_value / self.value

    @property
    def verdict(self) -> str:
        if self.target is not None and self.ratio is not None:
            return f"{self.target:g}x {'met' if self.ratio >= self.target else 'MISSED'}"
        if (bound := self.target if self.limit is None else self.limit) is None:
            return ""
        met = self.value >= bound if self.higher_is_better else self.value <= bound
        return f"{bound:,g} {'met' if met else 'MISSED'}"


def _number(value: float) -> str:
    if value == math.inf:
        return "failed or too slow"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def show(figures: list[Figure]) -> None:
    table = Table("Work", "Jamwatch", "Peer", "Ratio", "Target")
    for figure in figures:
        table.add_row(
            figure.work,
            f"{_number(figure.value)} {figure.unit}",
            "" if figure.peer_value is None else f"{_number(figure.peer_value)} ({figure.peer})",
            "" if figure.ratio is None else f"{_number(figure.ratio)}x",
            figure.verdict,
        )
    Console(width=160).print(table)
