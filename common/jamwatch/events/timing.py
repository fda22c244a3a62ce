"""Whether cells switch on and off together, given that their clocks and report periods differ."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from jamwatch.events.measurements import Measurement

# How far two cells' clocks may be apart.
CLOCK_ERROR_S = 3.0
# How far an edge may be misjudged, beyond the half of a report period that it is blurred by.
EDGE_ERROR_S = 0.6
# A link that broke is usually back within this time after the jammer stops.
RECOVERY_S = 8.0
# A step of this size is a switch, and not a fade or noise.
SWITCH_DB = 5.5


class Edge(NamedTuple):
    """The switch was between `early_s` and `late_s` on the cell's own clock. Unless `is_sharp`, it may be a fade."""

    time_s: float
    early_s: float
    late_s: float
    is_on: bool
    is_sharp: bool


def blur_s(report_period_s: float | None) -> float:
    return max(report_period_s or 1.0, 1.0) / 2 + EDGE_ERROR_S / 2


def edges_of(measurement: Measurement) -> list[Edge]:
    """The edges that were seen, in time order."""
    edges, error_s = [], blur_s(measurement.report_period_s)
    for burst in measurement.peaks or measurement.bursts:
        if burst.on_step_db is not None:
            is_sharp = burst.on_step_db >= max(SWITCH_DB, 2 * burst.climb_db)
            edges.append(Edge(burst.on_s, burst.on_s - error_s, burst.on_s + error_s, True, is_sharp))
        if burst.off_step_db is not None:
            early_s = burst.off_s - error_s - RECOVERY_S * burst.ends_broken
            is_sharp = burst.off_step_db >= SWITCH_DB and not burst.ends_broken
            edges.append(Edge(burst.off_s, early_s, burst.off_s + error_s, False, is_sharp))
    return edges


def around(edges: Iterable[Edge]) -> list[tuple[float, float]]:
    """When another cell's clock could show the same switches."""
    return [(edge.early_s - CLOCK_ERROR_S, edge.late_s + CLOCK_ERROR_S) for edge in edges]


@dataclass(frozen=True)
class Agreement:
    """Which of a cell's edges are a schedule's too, once the cell's clock is moved by `shift_s`."""

    shift_s: float
    matched: tuple[Edge, ...]
    unmatched: tuple[Edge, ...]

    @property
    def has_both_ends(self) -> bool:
        return len({edge.is_on for edge in self.matched}) == 2


class Schedule:
    """When a jammer switched, as some cells saw it."""

    def __init__(self, measurements: Iterable[Measurement] = ()) -> None:
        self.edges: list[Edge] = []
        self.on_spans_s: list[tuple[float, float]] = []
        self._widest_s = 0.0
        for each in measurements:
            self.extend(edges_of(each), [(burst.on_s, burst.off_s) for burst in each.peaks or each.bursts])

    def extend(self, edges: Iterable[Edge], spans_s: Iterable[tuple[float, float]]) -> None:
        """An edge that is known already keeps its time, unless the new one is the sharper."""
        for edge in edges:
            known = self.find(edge, 0.0)
            if known is None or (edge.is_sharp and not known.is_sharp):
                if known is not None:
                    del self.edges[bisect_left(self.edges, known)]
                insort(self.edges, edge)
                self._widest_s = max(self._widest_s, edge.late_s - edge.early_s)
        for span_s in spans_s:
            self.add_span(*span_s)

    def between(self, start_s: float, end_s: float) -> list[Edge]:
        return self.edges[bisect_left(self.edges, (start_s,)) : bisect_left(self.edges, (end_s,))]

    def find(self, edge: Edge, shift_s: float, slack_s: float = 0.0) -> Edge | None:
        """The nearest edge of the same sense that could be the same switch."""
        early_s, late_s = edge.early_s + shift_s - slack_s, edge.late_s + shift_s + slack_s
        same = [
            other
            for other in self.between(early_s - self._widest_s, late_s + self._widest_s)
            if other.is_on == edge.is_on and other.early_s <= late_s and other.late_s >= early_s
        ]
        return min(same, key=lambda other: abs(other.time_s - edge.time_s - shift_s), default=None)

    def agreement(self, edges: list[Edge]) -> Agreement:
        """A clock is wrong by the same amount at every edge, so the one shift that matches the most is taken."""
        shifts_s = [0.0]
        for edge in edges[:2] + edges[-1:]:
            if other := self.find(edge, 0.0, CLOCK_ERROR_S):
                shifts_s.append(max(min(other.time_s - edge.time_s, CLOCK_ERROR_S), -CLOCK_ERROR_S))
        best = Agreement(0.0, (), tuple(edges))
        for shift_s in sorted(set(shifts_s), key=lambda each: (abs(each), each)) if shifts_s[1:] or edges[3:] else ():
            matched = tuple(edge for edge in edges if self.find(edge, shift_s))
            if len(matched) > len(best.matched):
                best = Agreement(shift_s, matched, tuple(sorted(set(edges) - set(matched))))
            if not best.unmatched:
                break
        return best

    def missed_by(self, other: "Schedule", shift_s: float = 0.0) -> list[Edge]:
        """The edges through which the other stayed on."""
        spans_s = other.spans_between(self.on_spans_s[0][0] - CLOCK_ERROR_S, self.on_spans_s[-1][1] + CLOCK_ERROR_S)
        within = (edge for on_s, off_s in spans_s for edge in self.between(on_s + shift_s, off_s + shift_s))
        return [edge for edge in within if not other.find(edge, -shift_s, EDGE_ERROR_S)]

    def spans_between(self, start_s: float, end_s: float) -> list[tuple[float, float]]:
        first = max(bisect_right(self.on_spans_s, (start_s,)) - 1, 0)
        return self.on_spans_s[first : bisect_left(self.on_spans_s, (end_s,))]

    def on_time_s(self, start_s: float, end_s: float) -> float:
        spans_s = self.spans_between(start_s, end_s)
        return sum(max(min(off_s, end_s) - max(on_s, start_s), 0.0) for on_s, off_s in spans_s)

    def share_covered(self, other: "Schedule") -> float:
        """The share of the other's time on during which this one was on too."""
        on_s = sum(off_s - on_s for on_s, off_s in other.on_spans_s)
        return sum(self.on_time_s(*span_s) for span_s in other.on_spans_s) / on_s if on_s else 0.0

    def add_span(self, on_s: float, off_s: float) -> None:
        spans_s = self.on_spans_s
        first, end = bisect_left(spans_s, (on_s,)), bisect_right(spans_s, (off_s, float("inf")))
        first -= first > 0 and spans_s[first - 1][1] >= on_s
        if first < end:
            on_s, off_s = min(on_s, spans_s[first][0]), max(off_s, spans_s[end - 1][1])
        spans_s[first:end] = [(on_s, off_s)]
