"""When a UE's baselines learn, hold, borrow the cell's reference, or start again."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import compiled
from jamwatch.sem.live import baseline, reference, rounds
from jamwatch.sem.live import signals as table
from jamwatch.sem.live.records import Record, Records
from jamwatch.sem.live.signals import DL_LOAD, LOAD_OFFSET, RSRP, SIGNAL_COUNT

# A lull this short inside a jam is not clean enough to learn from.
_SETTLE_S = 2.0
# While quality creeps down, learning slows to this pace, so that a jammer cannot turn itself up unseen.
_CREEPING_PACE = 0.05
_NEW_TRAFFIC_DB = 3.0
_REFERENCE_ROUNDS = 5
_ATTACHING_REPORTS, _RECONNECT_S, _SAME_PLACE_DB = 2, 30.0, 3.0


@compiled
def start_afresh(ue: Record, tracks: Records, cell: Record) -> None:
    ue.generation = cell.generation
    ue.fired_s = ue.sure_s = ue.uplink_hit_s = ue.heard_s = -math.inf
    ue.shifted_s = ue.sure_for_s = ue.score = ue.learnt_reports = 0
    ue.borrowed = ue.firing = False
    for signal in range(SIGNAL_COUNT):
        baseline.forget(tracks[signal])


@compiled
def baselines_for(
    ue: Record, tracks: Records, cell: Record, references: Records, rsrp_dbm: float, is_new: bool
) -> Records:
    """The UE's own baselines or, while it has none and may be starting under a jammer, its cell's reference."""
    if ue.learnt_reports == baseline.WARMUP_REPORTS:
        return tracks
    band = reference.nearest_band(references, tracks[RSRP].previous if math.isnan(rsrp_dbm) else rsrp_dbm, cell.band)
    if is_new or rounds.cell_fires(cell):
        ue.borrowed = cell.last_s <= cell.wary_until_s
    elif (
        ue.learnt_reports >= _ATTACHING_REPORTS and cell.last_voters == 0 and cell.last_s - cell.judged_s < _RECONNECT_S
    ):
        # A UE that appears where the last one was just lost is likely that one, cut off before a report showed why.
        ue.borrowed |= abs(references[band, RSRP].level - rsrp_dbm) < _SAME_PLACE_DB
    return references[band] if ue.borrowed else tracks


@compiled
def review_hold(ue: Record, tracks: Records, cell: Record, settings: Record, step_s: float) -> None:
    """Relearn a UE whose trouble the cell does not share."""
    if ue.firing:
        ue.fired_s = ue.last_s
        is_shared = rounds.cell_fires(cell) or cell.last_suspects >= rounds.quorum(cell, settings)
        ue.shifted_s = 0 if is_shared else ue.shifted_s + step_s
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
    references: Records,
    signals: NDArray[np.float32],
    settings: Record,
    step_s: float,
    creeping: bool,
) -> None:
    clean = _is_clean(ue, cell)
    pace, weight = _CREEPING_PACE if creeping else 1.0, 1 / (_REFERENCE_ROUNDS * max(cell.last_ues, 1))
    is_settled = clean and ue.learnt_reports == baseline.WARMUP_REPORTS
    if is_settled:
        cell.band = reference.band_of(tracks[RSRP])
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
            if is_settled and baseline.is_ready(track):
                reference.summarise(references[cell.band, signal], track, table.HARM[signal] * (signal != RSRP), weight)
        baseline.remember(track, value)
    ue.learnt_reports = min(ue.learnt_reports + clean, baseline.WARMUP_REPORTS)
    ue.borrowed &= ue.learnt_reports < baseline.WARMUP_REPORTS
