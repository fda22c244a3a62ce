"""When a UE's baselines learn, hold, borrow the cell's reference, or start again."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import compiled
from jamwatch.sem.live import baseline, rounds
from jamwatch.sem.live import signals as table
from jamwatch.sem.live.records import Record, Records
from jamwatch.sem.live.signals import DL_LOAD, LOAD_OFFSET, RSRP, SIGNAL_COUNT

# A lull this short inside a jam is not clean enough to learn from.
_SETTLE_S = 2.0
# While quality creeps down, learning slows to this pace, so that a jammer cannot turn itself up unseen.
_CREEPING_PACE = 0.05
_NEW_TRAFFIC_DB = 3.0
_REFERENCE_ROUNDS = 5


@compiled
def start_afresh(ue: Record, tracks: Records, cell: Record) -> None:
    ue.generation = cell.generation
    ue.fired_s = ue.sure_s = ue.uplink_hit_s = -math.inf
    ue.shifted_s = ue.sure_for_s = ue.score = ue.learnt_reports = 0
    ue.heard = ue.borrowed = ue.firing = False
    for signal in range(SIGNAL_COUNT):
        baseline.forget(tracks[signal])


@compiled
def review_hold(ue: Record, tracks: Records, cell: Record, settings: Record, step_s: float) -> None:
    """Relearn a UE whose trouble the cell does not share."""
    if ue.firing:
        ue.fired_s = ue.last_s
        ue.shifted_s = 0 if rounds.cell_fires(cell) else ue.shifted_s + step_s
        if ue.shifted_s >= settings.relearn_s:
            start_afresh(ue, tracks, cell)
    else:
        ue.shifted_s = max(ue.shifted_s - step_s, 0.0)


@compiled
def _is_clean(ue: Record, cell: Record) -> bool:
    return ue.last_s - ue.fired_s > _SETTLE_S and not rounds.cell_fires(cell)


@compiled
def learn_report(
    ue: Record,
    tracks: Records,
    cell: Record,
    reference: Records,
    signals: NDArray[np.float32],
    settings: Record,
    step_s: float,
    creeping: bool,
) -> None:
    clean = _is_clean(ue, cell)
    ue.learnt_reports = min(ue.learnt_reports + clean, baseline.WARMUP_REPORTS)
    ue.borrowed &= ue.learnt_reports < baseline.WARMUP_REPORTS
    pace, weight = _CREEPING_PACE if creeping else 1.0, 1 / (_REFERENCE_ROUNDS * max(cell.last_ues, 1))
    for signal in range(SIGNAL_COUNT):
        track, value = tracks[signal], signals[signal]
        if math.isnan(value):
            continue
        cell.moved |= (abs(value - track.previous) > 0) << signal
        if clean and not table.is_idle(signals, signal):
            if baseline.is_ready(track):
                floor = table.NOISE_FLOOR[signal] * settings.noise_floor_scale
                floor *= max(track.level, 1) if signal == table.COUNT else 1
                baseline.learn(track, value, table.HARM[signal], floor, step_s, pace, settings.window_s)
            else:
                baseline.warm_up(track, value, step_s)
            if signal >= DL_LOAD and abs(track.drift) > _NEW_TRAFFIC_DB:
                baseline.forget(track)
                baseline.forget(tracks[signal - LOAD_OFFSET])
            if baseline.is_ready(track):
                # UEs differ in RSRP by where they are, which is no unsteadiness.
                baseline.summarise(reference[signal], track, weight, signal != RSRP)
        baseline.remember(track, value)
