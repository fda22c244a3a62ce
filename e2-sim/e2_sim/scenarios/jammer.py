"""When the jammer is on, and how far it raises the noise at each receiver."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from e2_sim.scenarios.randomness import Flags, Floats, held, normal, wander
from e2_sim.scenarios.scenario import Jammer
from jamwatch.logs.log import UNKNOWN

# A UE reports its RSRP 16 times a second, as in NIST's logs.
OCCASIONS = 16
# A gain says nothing without the room. 48 dB is tied to the median fall of SNR under real strong bursts, 33 dB.
GAIN_OVER_NOISE_RISE_DB = 15.0
RAMP_DEPTH_DB = 45.0
# The spread in dB, and the memory in seconds, of the fading between a jammer and a receiver.
FAST_FADING = (1.5, 1)


@dataclass(frozen=True)
class Interference:
    """`on` is per report and occasion. The rises, at the gNB and at the UE, are per report and UE while it is on."""

    on: Flags
    gnb_rise_db: Floats
    ue_rise_db: Floats
    label: NDArray[np.int8]


@dataclass(frozen=True)
class Emission:
    """What a jammer sends. `switches_s` are the times of switching on and off, in turn.

    `on` is per report and occasion. The number of the latest `burst`, and its level over the noise, are per report.
    """

    switches_s: NDArray[np.float64]
    on: Flags
    burst: NDArray[np.intp]
    level_db: Floats


def emission(rng: np.random.Generator, jammer: Jammer, reports: int) -> Emission:
    switches_s = _switches_s(rng, jammer, reports)
    occasion_s = np.arange(1, reports * OCCASIONS + 1).reshape(reports, OCCASIONS) / OCCASIONS
    switched = np.searchsorted(switches_s, occasion_s)
    burst = np.maximum(switched[:, -1] - 1, 0) // 2
    level_db = np.full(reports, jammer.gain_db - GAIN_OVER_NOISE_RISE_DB, np.float32)
    if jammer.ramp_s:
        level_db -= RAMP_DEPTH_DB * np.clip(1 - (occasion_s[:, -1] - switches_s[2 * burst]) / jammer.ramp_s, 0, 1)
    return Emission(switches_s, switched % 2 == 1, burst, level_db)


def interference(rng: np.random.Generator, jammer: Jammer | None, reports: int, ues: int) -> Interference:
    """A jammer that only this cell hears."""
    if jammer is None:
        nothing, never = np.zeros((reports, ues), np.float32), np.zeros((reports, OCCASIONS), bool)
        return Interference(never, nothing, nothing, labels(never, never))
    sent = emission(rng, jammer, reports)

    # Each receiver has its own path from the jammer, which drifts over hours and differs from burst to burst.
    shape = (reports, 1 + ues)
    new_burst = np.broadcast_to((np.diff(sent.burst, prepend=-1) > 0)[:, None], shape)
    over_noise_db = sent.level_db[:, None] + wander(rng, shape, 2.5, 7200) + held(2 * normal(rng, shape), new_burst)
    over_noise_db += wander(rng, shape, *FAST_FADING)
    rise_db = noise_rise_db(10 ** (over_noise_db / 10))
    uplink, downlink = ues_reached(jammer, ues)
    return Interference(sent.on, rise_db[:, :1] * uplink, rise_db[:, 1:] * downlink, labels(sent.on, sent.on))


def noise_rise_db(over_noise: Floats) -> Floats:
    """`over_noise` is the jammer's power as a multiple of the receiver's own noise."""
    return 10 * np.log10(1 + over_noise)


def ues_reached(jammer: Jammer, ues: int) -> tuple[Flags, Flags]:
    """Whose uplink, and whose downlink, the jammer reaches."""
    reached = np.arange(ues) < math.ceil(jammer.ue_share * ues)
    return reached & (jammer.links != "downlink"), reached & (jammer.links != "uplink")


def labels(jammed: Flags, disturbed: Flags) -> NDArray[np.int8]:
    """A report is jammed if all its occasions are, and clean if none is disturbed. Otherwise it is neither."""
    return np.select([jammed.all(axis=1), disturbed.any(axis=1)], [1, UNKNOWN], 0).astype(np.int8)


def _switches_s(rng: np.random.Generator, jammer: Jammer, duration_s: int) -> NDArray[np.float64]:
    """The times of switching on and off, in turn."""
    bursts = int(duration_s / (jammer.burst_s[0] + jammer.pause_s[0])) + 2
    lengths_s = np.column_stack([rng.uniform(*jammer.pause_s, bursts), rng.uniform(*jammer.burst_s, bursts)])
    if jammer.first_burst_s is not None:
        lengths_s[0, 0] = jammer.first_burst_s
    return lengths_s.cumsum()
