"""Whether a source moves. Shadowing then makes its level wander at every cell, and cells fade in and out."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from jamwatch.events.groups import strength_db
from jamwatch.events.measurements import Measurement

# The level of a source that stays in one place drifts by less than this.
_STEADY_DB = 2.2
# Near the noise floor every level looks steady, so a cell counts fully only from this strength on.
_CLEAR_DB = 8.0
_LEAST_SAMPLES, _SAMPLES_TO_BE_STEADY = 3, 25
# A choppy waveform drifts too, but cells hear it switch. Of a moving source's edges, at least this share are fades.
_LEAST_FADED_SHARE, _FADE_DB = 0.3, 10.0


@dataclass(frozen=True)
class Motion:
    """Sums over spells, so two can be added."""

    samples: float = 0.0
    summed_drift_db: float = 0.0
    edges: int = 0
    fades: int = 0

    def __add__(self, other: "Motion") -> "Motion":
        return Motion(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def drifts(self) -> bool:
        if self.samples < _LEAST_SAMPLES:
            return False
        return self.summed_drift_db / self.samples >= _STEADY_DB + 1 / math.sqrt(self.samples)

    @property
    def is_moving(self) -> bool:
        return self.drifts and self.fades >= _LEAST_FADED_SHARE * self.edges

    @property
    def is_steady(self) -> bool:
        return self.samples >= _SAMPLES_TO_BE_STEADY and self.summed_drift_db / self.samples < _STEADY_DB


def motion_of(measurements: Iterable[Measurement]) -> Motion:
    total = Motion()
    for each in measurements:
        samples = each.swing.samples * min(strength_db(each) / _CLEAR_DB, 1) ** 2 if each.swing else 0.0
        steps_db = [db for burst in each.bursts for db in (burst.on_step_db, burst.off_step_db) if db is not None]
        fades = sum(step_db < _FADE_DB for step_db in steps_db)
        total += Motion(samples, samples * each.swing.drift_db if each.swing else 0.0, len(steps_db), fades)
    return total
