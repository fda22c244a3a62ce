"""Ranks candidates: first by the limits that they keep, then by F1, then by nearness to the current parameters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapp_optimizer.tuning.folds import Folds
from rapp_optimizer.tuning.kernels import tally
from rapp_optimizer.tuning.labelled import LabelledLog
from rapp_optimizer.tuning.request import SearchRequest

# Candidates this close in F1 are equals.
SAME_F1 = 0.001
_ROUNDING = 1e-9

Floats = NDArray[np.float64]
Tallies = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Labels:
    """What is labelled, per log. `settled` counts the clean reports away from jamming."""

    jammed: Floats
    clean: Floats
    settled: Floats
    clean_hours: Floats

    @classmethod
    def of(cls, logs: list[LabelledLog], folds: Folds, without_fold: int | None = None) -> "Labels":
        rows = []
        for index, each in enumerate(logs):
            kept = folds.fold_of_part[folds.parts_of(index)] != without_fold
            truth = each.truth[kept[folds.part_of_row[index]]]
            clean = np.count_nonzero(truth & tally.CLEAN)
            hours = each.clean_hours * clean / max(np.count_nonzero(each.log.label == 0), 1)
            rows.append((np.count_nonzero(truth & tally.JAMMED), clean, np.count_nonzero(truth == tally.CLEAN), hours))
        return cls(*np.array(rows, float).T)


@dataclass(frozen=True)
class Shortfalls:
    """By how much each candidate misses each limit; zero where it keeps it. The first two are per log."""

    recall: Floats
    false_alarms: Floats
    false_incidents: Floats
    bursts_caught: Floats

    def table(self) -> Floats:
        return np.column_stack(list(vars(self).values()))


@dataclass(frozen=True)
class Judge:
    """Judges tallies shaped (candidate, log, column), beside those of the cold start and the current parameters."""

    request: SearchRequest
    labels: Labels
    cold: Tallies
    current: Tallies

    def merit(self, tallies: Tallies) -> Floats:
        """Mean F1 of the logs with jamming, which also bear the false flags of the clean logs.

        Clean logs count for no more reports than the others have, or hours of them would outweigh every burst.
        """
        jamming, reports = self.labels.jammed > 0, self.labels.jammed + self.labels.clean
        hits, false = tallies[:, jamming, tally.HITS], tallies[:, jamming, tally.FALSE_FLAGS]
        elsewhere = tallies[:, ~jamming, tally.FALSE_FLAGS].sum(axis=1, keepdims=True)
        borne = elsewhere * reports[jamming] / max(reports[jamming].sum(), reports[~jamming].sum())
        return np.asarray(np.mean(2 * hits / (hits + self.labels.jammed[jamming] + false + borne), axis=1))

    def shortfalls(self, tallies: Tallies) -> Shortfalls:
        request, labels = self.request, self.labels
        alarms_allowed = self.cold[:, tally.FALSE_ALARMS] + request.false_alarm_share * labels.settled
        incidents_allowed = request.false_incidents_per_hour * labels.clean_hours.sum()
        # Else the cheapest way to keep the budget would be never to open an incident.
        bursts_wanted = request.recall_floor * self.cold[:, tally.BURSTS_CAUGHT].sum()
        excesses = (
            request.recall_floor * labels.jammed - tallies[..., tally.HITS],
            tallies[..., tally.FALSE_ALARMS] - alarms_allowed,
            tallies[..., tally.FALSE_INCIDENTS].sum(axis=1) - incidents_allowed,
            bursts_wanted - tallies[..., tally.BURSTS_CAUGHT].sum(axis=1),
        )
        return Shortfalls(*(np.maximum(excess - _ROUNDING, 0) for excess in excesses))

    def grade(self, tallies: Tallies) -> NDArray[np.intp]:
        """0 keeps every limit; 1 misses none by more than the cold start; 2, than that or the current; 3 is the rest.

        Labels can put a limit out of reach, and chasing it would then trade everything else away.
        """
        missed = self.shortfalls(tallies).table()
        cold, current = self.shortfalls(np.stack([self.cold, self.current])).table()
        past = [(missed > allowed).any(axis=1) for allowed in (0, cold, np.maximum(cold, current))]
        return np.asarray(np.sum(past, axis=0))

    def best(self, tallies: Tallies, distances: Floats) -> int:
        grade = self.grade(tallies)
        merit = np.where(grade == grade.min(), self.merit(tallies), -np.inf)
        return int(np.argmin(np.where(merit >= merit.max() - SAME_F1, distances, np.inf)))

    def is_better(self, one: Tallies, other: Tallies) -> bool:
        """Whether the step from `other` to `one` is worth a change of policy."""
        pair = np.stack([one, other])
        (grade, other_grade), gain = self.grade(pair), -np.diff(self.merit(pair))[0]
        return bool(grade < other_grade or (grade == other_grade and gain >= max(self.request.least_gain, _ROUNDING)))

    def is_no_worse(self, one: Tallies, other: Tallies) -> bool:
        pair = np.stack([one, other])
        totals = pair.sum(axis=1)
        costs = [self.grade(pair), -self.merit(pair), totals[:, tally.FALSE_INCIDENTS], -totals[:, tally.BURSTS_CAUGHT]]
        return all(cost <= other_cost for cost, other_cost in costs)
