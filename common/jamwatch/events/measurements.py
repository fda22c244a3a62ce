"""What one cell's reports show of one spell. It is small enough to store, and events are made from nothing else."""

from dataclasses import dataclass
from typing import Literal

from jamwatch.events.spells import Spell
from jamwatch.sem.results import Direction

# What the noise rise was worked out from. The SNR alone misses what power control made up for.
RiseBasis = Literal["received_power", "headroom", "snr"]

_LEAST_CLIMB_DB = 4.0


@dataclass(frozen=True)
class Burst:
    """A time for which the interference was on.

    A step is how far the link's quality changed across an edge: large at a switch, small at a fade, and None if the
    edge was not seen. With `ends_broken` the links were down at the end, so the jammer may have stopped before `off_s`.
    `climb_db` is how much the loss grew while it was on.
    """

    on_s: float
    off_s: float
    on_step_db: float | None = None
    off_step_db: float | None = None
    ends_broken: bool = False
    climb_db: float = 0.0

    @property
    def is_ramp(self) -> bool:
        """It climbed by a good deal, and by more than it began with."""
        return self.climb_db >= max(_LEAST_CLIMB_DB, self.on_step_db or 0.0)


@dataclass(frozen=True)
class Swing:
    """How far the loss typically moved, while on, from one round to the next and over four, in so many samples."""

    jitter_db: float
    drift_db: float
    samples: int


@dataclass(frozen=True)
class Throughput:
    """What a link would have carried during the bursts at its earlier rate, and how much of that it did not."""

    expected_mbit: float
    lost_mbit: float


@dataclass(frozen=True)
class Measurement:
    """There is at least one burst. A figure is None where the reports cannot show it.

    `uplink_rise_db` is the rise of the noise at the gNB while the jammer was on. With `rise_is_bound` the links broke,
    and it was at least that. `rise_track` holds pairs of a time and the rise about then. `downlink_loss_db` is the fall
    of the SINR or CQI that the UEs reported. `ues_hit` names the worst hit of the `ues_hit_count`.

    Where the loss stepped between two levels, as under two jammers, `peaks` are the times at the higher one.
    """

    spell: Spell
    bursts: tuple[Burst, ...]
    link: Direction
    report_period_s: float | None = None
    uplink_rise_db: float | None = None
    rise_is_bound: bool = False
    rise_basis: RiseBasis | None = None
    rise_track: tuple[tuple[float, float], ...] = ()
    downlink_loss_db: float | None = None
    ues_hit: tuple[str, ...] = ()
    ues_hit_count: int = 0
    ues_seen_count: int = 0
    uplink_throughput: Throughput | None = None
    downlink_throughput: Throughput | None = None
    peaks: tuple[Burst, ...] = ()
    swing: Swing | None = None

    @property
    def cell(self) -> str:
        return self.spell.cell

    @property
    def on_s(self) -> float:
        return self.bursts[0].on_s

    @property
    def off_s(self) -> float:
        return self.bursts[-1].off_s


# The detector ends a spell after this much clean time.
CLEARING_S = 5.0


def unmeasured(spell: Spell, now_s: float | None = None) -> Measurement:
    """For a spell whose reports were not kept: the detector's own times and link. An open one lasts until `now_s`."""
    # An incident's onset is the time of a report, but a suspect spell's start is only an estimate.
    step_db = 6.0 if spell.is_incident else 3.0
    if spell.end_s is None:
        burst = Burst(spell.start_s, max(spell.declared_s, now_s or 0.0), step_db)
    else:
        burst = Burst(spell.start_s, max(spell.declared_s, spell.end_s - CLEARING_S), step_db, step_db)
    return Measurement(spell, (burst,), spell.direction)
