"""Makes a simulated layout harder: cells whose clocks and periods differ, and a fleet that is suspect by chance."""

from dataclasses import replace
from functools import cache

import numpy as np

from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import START_S, generate
from jamwatch.events.collector import collect
from jamwatch.events.measurements import Burst, Measurement
from jamwatch.location import LocalFrame
from jamwatch.logs.channels import GNB_CHANNELS
from jamwatch.logs.log import Log
from jamwatch.sem.live import detect_log

FLEET_CELLS = 1000
SUSPECT_SHARE = 0.02
CLOCK_SPREAD_S = 1.5
SLOW_SHARE = 1 / 3
Positions = dict[str, tuple[float, float]]


def with_uneven_clocks(log: Log, seed: int) -> Log:
    """Each clock is up to 1.5 s out either way, and a third of the cells report only every other second."""
    rng, cells = np.random.default_rng(seed), len(log.cell_names)
    error_s, is_slow = rng.uniform(-CLOCK_SPREAD_S, CLOCK_SPREAD_S, cells).round(3), rng.random(cells) < SLOW_SHARE
    log = log.take(~is_slow[log.cell] | ((log.time_s + log.cell) % 2 == 0))
    return replace(log, time_s=log.time_s + error_s[log.cell])


@cache
def _chance_spells() -> list[Measurement]:
    """What the detector makes of UEs that drive, where no signal power tells their fades from a jammer."""
    channels = [name for name in GNB_CHANNELS if name not in ("ul_rsrp", "phr")]
    log = generate(replace(SCENARIOS["mobility"], jammer=None, cells=120, duration_s=1800), 0, channels)
    return [each for each in collect(log, detect_log(log))[0] if not each.spell.is_incident and each.spell.end_s]


def chance_spells(duration_s: float, seed: int) -> list[Measurement]:
    """As many of them, at random times and cells, as keep 2% of a fleet of 1,000 cells suspect."""
    rng, pool = np.random.default_rng(seed), _chance_spells()
    mean_s = np.mean([each.spell.end_s - each.spell.declared_s for each in pool])
    count = round(FLEET_CELLS * SUSPECT_SHARE * duration_s / mean_s)
    drawn = (
        rng.integers(len(pool), size=count),
        rng.integers(FLEET_CELLS, size=count),
        rng.uniform(0, duration_s, count),
    )
    return [
        moved(pool[index], f"fleet-{cell}", round(START_S + at_s - pool[index].on_s))
        for index, cell, at_s in zip(*(each.tolist() for each in drawn), strict=True)
    ]


def moved(measurement: Measurement, cell: str, by_s: float) -> Measurement:
    def later(bursts: tuple[Burst, ...]) -> tuple[Burst, ...]:
        return tuple(replace(each, on_s=each.on_s + by_s, off_s=each.off_s + by_s) for each in bursts)

    spell = measurement.spell
    times_s = {name: getattr(spell, name) + by_s for name in ("start_s", "declared_s", "end_s") if getattr(spell, name)}
    return replace(
        measurement,
        spell=replace(spell, cell=cell, **times_s),
        bursts=later(measurement.bursts),
        peaks=later(measurement.peaks),
        rise_track=tuple((at_s + by_s, rise_db) for at_s, rise_db in measurement.rise_track),
    )


def fleet_positions(frame: LocalFrame, layout: Positions, seed: int) -> Positions:
    """The fleet lies among and around the layout's cells, at about their density."""
    rng = np.random.default_rng(seed)
    radius_m = np.hypot(*frame.to_metres(*np.transpose(list(layout.values()))).T).max()
    half_side_m = radius_m * np.sqrt(np.pi * FLEET_CELLS / len(layout)) / 2
    degrees = np.transpose(frame.to_degrees(rng.uniform(-half_side_m, half_side_m, (FLEET_CELLS, 2))))
    return layout | {f"fleet-{cell}": tuple(place) for cell, place in enumerate(degrees.tolist())}
