"""The least that must be labelled for a search."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from jamwatch.events.held_out import LabelledJams, event_numbers

# One burst to choose by, and one to check the choice on.
LEAST_BURSTS = 2
LEAST_JAMMED_REPORTS = 20
LEAST_CLEAN_REPORTS = 30


def needs_of(bursts: int, jammed_reports: int, clean_reports: int, jams: Sequence[LabelledJams]) -> list[str]:
    """What is missing, in words. `jams` are those of each log that has any."""
    short_of = (
        (LEAST_BURSTS - bursts, "more burst{} of jamming"),
        (LEAST_JAMMED_REPORTS - jammed_reports, "more report{} labelled jammed"),
        (LEAST_CLEAN_REPORTS - clean_reports, "more report{} labelled clean"),
    )
    needs = [f"{count} {what.format('s' * (count > 1))}" for count, what in short_of if count > 0]
    return needs if needs or _can_be_split(jams) else ["1 more burst of jamming, at another time"]


def quiet_times_s(burst_spans_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """The middle of each time between bursts. Bursts that overlap, in several cells, are one event."""
    starts_s, ends_s = burst_spans_s[np.argsort(burst_spans_s[:, 0])].T
    ended_s, next_s = np.maximum.accumulate(ends_s)[:-1], starts_s[1:]
    return np.asarray((ended_s + next_s)[next_s > ended_s] / 2)


def _can_be_split(jams: Sequence[LabelledJams]) -> bool:
    """A burst counts once, however many cells heard it."""
    spans_s = np.concatenate([each.bursts_s for each in jams])
    return len(quiet_times_s(spans_s)) > 0 or max(event_numbers(jams)) > 0
