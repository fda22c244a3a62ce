"""How well decisions match labels: per sample, as the paper scores, and per burst, as an operator feels it."""

from dataclasses import astuple, dataclass
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.log import UNKNOWN, Log

# An incident waits for sustained evidence, so a short burst can open one just after it ends.
LATE_INCIDENT_S = 10.0
# A longer pause between a cell's reports is time in which nothing was watched.
LONGEST_PERIOD_S = 10.0


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@dataclass(frozen=True)
class SampleMetrics:
    """Counts of labelled rows, which add up over logs. A ratio with nothing to divide by is None."""

    true_positives: int = 0
    false_positives: int = 0
    false_negatives: int = 0
    true_negatives: int = 0

    def __add__(self, other: "SampleMetrics") -> "SampleMetrics":
        return SampleMetrics(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def f1(self) -> float | None:
        return _share(2 * self.true_positives, 2 * self.true_positives + self.false_positives + self.false_negatives)

    @property
    def precision(self) -> float | None:
        return _share(self.true_positives, self.true_positives + self.false_positives)

    @property
    def recall(self) -> float | None:
        return _share(self.true_positives, self.true_positives + self.false_negatives)

    @property
    def accuracy(self) -> float | None:
        return _share(self.true_positives + self.true_negatives, sum(astuple(self)))

    @property
    def specificity(self) -> float | None:
        return _share(self.true_negatives, self.true_negatives + self.false_positives)

    def summary(self) -> dict[str, float | None]:
        ratios = ("f1", "precision", "recall", "accuracy", "specificity")
        return {name: getattr(self, name) for name in ratios} | vars(self)


def sample_metrics(label: NDArray[np.int8], jammed: NDArray[Any]) -> SampleMetrics:
    """Rows whose label is unknown are not scored."""
    flagged, on, off = jammed != 0, label == 1, label == 0
    hits, false = int(np.count_nonzero(flagged & on)), int(np.count_nonzero(flagged & off))
    return SampleMetrics(hits, false, int(np.count_nonzero(on)) - hits, int(np.count_nonzero(off)) - false)


@dataclass(frozen=True)
class EventMetrics:
    """Bursts and incidents, which add up over logs. Only bursts that were flagged, caught or cleared have delays."""

    bursts: int = 0
    flag_delays_s: tuple[float, ...] = ()
    incident_delays_s: tuple[float, ...] = ()
    clear_delays_s: tuple[float, ...] = ()
    incidents: int = 0
    false_incidents: int = 0
    clean_cell_hours: float = 0.0
    bursts_noticed: int = 0  # those in which the cell was suspect or in an incident
    clean_suspect_cell_hours: float = 0.0

    def __add__(self, other: "EventMetrics") -> "EventMetrics":
        return EventMetrics(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def bursts_flagged(self) -> int:
        return len(self.flag_delays_s)

    @property
    def bursts_caught(self) -> int:
        """Bursts that someone was paged for."""
        return len(self.incident_delays_s)

    @property
    def false_incidents_per_cell_hour(self) -> float | None:
        return _share(self.false_incidents, self.clean_cell_hours)

    def summary(self) -> dict[str, float | None]:
        delays = {"flag": self.flag_delays_s, "incident": self.incident_delays_s, "clear": self.clear_delays_s}
        return {
            "bursts": self.bursts,
            "bursts_flagged": self.bursts_flagged,
            "bursts_noticed": self.bursts_noticed,
            "bursts_caught": self.bursts_caught,
            "bursts_cleared": len(self.clear_delays_s),
            **{f"median_time_to_{name}_s": round(median(each), 6) if each else None for name, each in delays.items()},
            "incidents": self.incidents,
            "false_incidents": self.false_incidents,
            "clean_cell_hours": self.clean_cell_hours,
            "false_incidents_per_cell_hour": self.false_incidents_per_cell_hour,
            "suspect_share_of_clean_time": _share(self.clean_suspect_cell_hours, self.clean_cell_hours),
        }


class EventScorer:
    """Finds a log's bursts once, then scores any number of decisions against them in a few passes each.

    A burst is a stretch of one cell's rows labelled 1. `order` sorts the rows by cell, then time;
    `first` and `last` (each burst's rows) and `near_burst` (in one, or just after) are in that order.
    """

    def __init__(self, log: Log) -> None:
        self.order = np.lexsort((log.time_s, log.cell))
        self._time_s, cell, label = log.time_s[self.order], log.cell[self.order], log.label[self.order]
        self._starts_cell = np.diff(cell, prepend=-1) != 0
        self._on, self._off = label == 1, label == 0
        self.first, self.last = _bursts(self._time_s, cell, log.ue[self.order], label)

        cell_end = np.searchsorted(cell, cell[self.last], side="right")
        self._clear_before = np.minimum(cell_end, np.append(self.first[1:], len(log)))
        latest_on = np.maximum.accumulate(np.where(self._on, np.arange(len(log)), -1))
        just_after = (cell[latest_on] == cell) & (self._time_s - self._time_s[latest_on] <= LATE_INCIDENT_S)
        self.near_burst = (latest_on >= 0) & just_after

        step_s = np.diff(self._time_s, prepend=0.0)
        watched = self._off & ~self._starts_cell & (step_s <= LONGEST_PERIOD_S)
        self._clean_step_s = step_s * watched
        self.clean_cell_hours = float(step_s[watched].sum()) / 3600

    def score(
        self, jammed: NDArray[Any], incident_opened_s: NDArray[np.float64], suspect: NDArray[Any] | None = None
    ) -> EventMetrics:
        """The arrays are in the log's row order. With no `suspect`, no cell ever was."""
        opened_s = incident_opened_s[self.order]
        paged = ~np.isnan(opened_s)
        suspected = np.zeros_like(paged) if suspect is None else suspect[self.order] != 0
        noticed_at = _next_row((paged | suspected) & self._on, self.first)
        flagged_at = _next_row((jammed[self.order] != 0) & self._on, self.first)
        paged_at = _next_row(paged & self._on, self.first)
        clear_at = _next_row(~paged, self.last)
        caught = paged_at <= self.last
        # An incident that closes while the jammer is still on is no quick recovery.
        cleared = caught & paged[self.last] & (clear_at < self._clear_before)

        rows = np.flatnonzero(paged)
        new_cell = np.diff(np.cumsum(self._starts_cell)[rows], prepend=0) != 0
        starts = np.flatnonzero(new_cell | (np.diff(opened_s[rows], prepend=np.nan) != 0))
        real = np.logical_or.reduceat(self.near_burst[rows], starts)
        known_clean = np.logical_or.reduceat(self._off[rows], starts)
        return EventMetrics(
            bursts=len(self.first),
            flag_delays_s=self._delays_s(self.first, flagged_at, flagged_at <= self.last),
            incident_delays_s=self._delays_s(self.first, paged_at, caught),
            clear_delays_s=self._delays_s(self.last, clear_at, cleared),
            incidents=len(starts),
            false_incidents=int(np.count_nonzero(known_clean & ~real)),
            clean_cell_hours=self.clean_cell_hours,
            bursts_noticed=int(np.count_nonzero(noticed_at <= self.last)),
            clean_suspect_cell_hours=float(self._clean_step_s[suspected].sum()) / 3600,
        )

    def _delays_s(self, since: NDArray[np.intp], until: NDArray[np.intp], kept: NDArray[np.bool_]) -> tuple[float, ...]:
        return tuple((self._time_s[until[kept]] - self._time_s[since[kept]]).tolist())


def _next_row(mask: NDArray[np.bool_], rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each of `rows`, the first row from it on where the mask is set, or one past the end."""
    candidates = np.append(np.flatnonzero(mask), len(mask))
    return candidates[np.searchsorted(candidates, rows)]


def _bursts(
    time_s: NDArray[np.float64], cell: NDArray[np.int32], ue: NDArray[np.int64], label: NDArray[np.int8]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first and last row of each burst.

    A row labelled 0 ends one, unless some UE is jammed across that row. So does a long run of unknown labels.
    Silence does not: a jammer can cause it.
    """
    known = np.flatnonzero(label != UNKNOWN)
    by_ue = known[np.lexsort((ue[known], cell[known]))]
    row, following = by_ue[:-1], by_ue[1:]
    stays_on = (label[row] == 1) & (label[following] == 1) & (ue[row] == ue[following]) & (cell[row] == cell[following])
    jammed_until = np.zeros(len(label), np.intp)
    jammed_until[row[stays_on]] = following[stays_on]
    all_clear = (label == 0) & (np.maximum.accumulate(jammed_until) <= np.arange(len(label)))

    on = np.flatnonzero(label == 1)
    lapsed = (np.diff(on, prepend=0) > 1) & (np.diff(time_s[on], prepend=0) > LONGEST_PERIOD_S)
    stretch = (np.cumsum(all_clear) + cell)[on] + np.cumsum(lapsed)
    return on[np.diff(stretch, prepend=-1) != 0], on[np.diff(stretch, append=-1) != 0]
