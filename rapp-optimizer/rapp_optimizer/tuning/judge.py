"""Ranks candidates: first by the limits that they keep, then by F1, then by nearness to the current parameters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rapp_optimizer.tuning.folds import Folds
from rapp_optimizer.tuning.kernels import codes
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
            clean = np.count_nonzero(truth & codes.CLEAN)
            hours = each.clean_hours * clean / max(int(np.count_nonzero(each.log.label == 0)), 1)
            rows.append((np.count_nonzero(truth & codes.JAMMED), clean, np.count_nonzero(truth == codes.CLEAN), hours))
        return cls(*np.array(rows, float).T)


@dataclass(frozen=True)
class Shortfalls:
    """By how much each candidate misses each limit; zero where it keeps it. The first is per log."""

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
        hits, false = tallies[:, jamming, codes.HITS], tallies[:, jamming, codes.FALSE_FLAGS]
        elsewhere = tallies[:, ~jamming, codes.FALSE_FLAGS].sum(axis=1, keepdims=True)
        borne = elsewhere * reports[jamming] / max(reports[jamming].sum(), reports[~jamming].sum())
        return np.asarray(np.mean(2 * hits / (hits + self.labels.jammed[jamming] + false + borne), axis=1))

    def shortfalls(self, tallies: Tallies) -> Shortfalls:
        request, labels = self.request, self.labels
        # An alarm that never ends counts as one false incident, so the time spent in false alarm is limited too.
        more_alarms = (tallies - self.cold)[..., codes.FALSE_ALARMS] / np.maximum(labels.settled, 1)
        incidents_allowed = request.false_incidents_per_hour * labels.clean_hours.sum()
        # Without this limit, a candidate could avoid false incidents by never opening an incident at all.
        bursts_wanted = request.recall_floor * self.cold[:, codes.BURSTS_CAUGHT].sum()
        excesses = (
            request.recall_floor * labels.jammed - tallies[..., codes.HITS],
            more_alarms.sum(axis=1) / max(np.count_nonzero(labels.settled), 1) - request.false_alarm_share,
            tallies[..., codes.FALSE_INCIDENTS].sum(axis=1) - incidents_allowed,
            bursts_wanted - tallies[..., codes.BURSTS_CAUGHT].sum(axis=1),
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
        grade, other_grade = self.grade(np.stack([one, other]))
        if grade < other_grade:
            # Accept a lower F1 only from a candidate that keeps every limit.
            return bool(grade == 0) or not self._gains(other, one)
        return bool(grade == other_grade) and self._gains(one, other)

    def holds_up(self, held_out: Tallies, other: Tallies) -> bool:
        """Whether a choice is still better on unseen data. A gain in F1 is not lost to a limit missed by chance."""
        if self.is_better(held_out, other):
            return True
        # Chance is taken as one standard deviation of a count: its square root.
        forgiven = held_out.copy()
        forgiven[:, codes.HITS] += np.sqrt(self.labels.jammed - held_out[:, codes.HITS]).astype(forgiven.dtype)
        for column in (codes.FALSE_INCIDENTS, codes.FALSE_ALARMS):
            forgiven[np.argmax(held_out[:, column]), column] -= int(np.sqrt(held_out[:, column].sum()))
        grade, other_grade = self.grade(np.stack([forgiven, other]))
        return bool(grade <= other_grade) and self._gains(held_out, other)

    def is_no_worse(self, one: Tallies, other: Tallies) -> bool:
        pair = np.stack([one, other])
        totals = pair.sum(axis=1)
        costs = [self.grade(pair), -self.merit(pair), totals[:, codes.FALSE_INCIDENTS], -totals[:, codes.BURSTS_CAUGHT]]
        return all(cost <= other_cost for cost, other_cost in costs)

    def _gains(self, one: Tallies, other: Tallies) -> bool:
        merit, other_merit = self.merit(np.stack([one, other]))
        return bool(merit - other_merit >= max(self.request.least_gain, _ROUNDING))
