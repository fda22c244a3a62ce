"""Tier 1: what each report shows, and whether to learn from it."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import compiled, kernel
from jamwatch.sem import ensemble
from jamwatch.sem.live import baseline, rounds
from jamwatch.sem.live.outliers import judge
from jamwatch.sem.live.records import JUDGED, LATE, NEW_ROUND, NEW_UE, REPORT, Record, Records
from jamwatch.sem.live.signals import (
    CHANNEL_OF,
    COUNT,
    DL_LOAD,
    HARM,
    NOISE_FLOOR,
    RSRP,
    SIGNAL_COUNT,
    read_signals,
)
from jamwatch.sem.live.ue_table import REFUSED, admit, find_slot, has_expired

# A lull this short inside a jam is not clean enough to learn from.
_SETTLE_S = 2.0
_MATCHES_TO_TRUST = 3
_REFERENCE_ROUNDS = 5


@compiled
def _start_afresh(ue: Record, tracks: Records, cell: Record) -> None:
    ue.generation, ue.fired_s = cell.generation, -math.inf
    ue.shifted_s = ue.score = ue.matches = 0
    ue.heard = ue.borrowed = ue.firing = False
    for signal in range(SIGNAL_COUNT):
        baseline.forget(tracks[signal])


@compiled
def _test_count(ue: Record, track: Record, count: float, settings: Record, evidence: Record) -> None:
    """A zero count fires once the UE has been heard. Tier 2 holds the least threshold for a fall."""
    if math.isnan(count) or not (ue.heard or ue.borrowed):
        return
    if count == 0:
        evidence.kind |= JUDGED
        evidence.detectors |= ensemble.COUNT
        evidence.signs |= 1 << CHANNEL_OF[COUNT]
        evidence.lead, evidence.lead_change = COUNT, -track.level
    elif baseline.is_ready(track):
        evidence.kind |= JUDGED
        fall = min(track.previous, track.level) - count
        if ensemble.count_stepped(fall, track.spread / ensemble.MAD_PER_SIGMA, 0.0):
            evidence.count_step = fall


@compiled
def _is_abrupt(tracks: Records, signals: NDArray[np.float32], margins: NDArray[np.float32], settings: Record) -> bool:
    """A harmful step that is large beside both the range so far and the noise."""
    for signal in range(DL_LOAD):
        track = tracks[signal]
        step = HARM[signal] * (signals[signal] - track.previous)
        if step > margins[signal] and ensemble.is_abrupt(step, track.highest - track.lowest, settings.abrupt_fraction):
            return True
    return False


@compiled
def _learn(
    ue: Record,
    tracks: Records,
    cell: Record,
    reference: Records,
    signals: NDArray[np.float32],
    settings: Record,
    step_s: float,
) -> None:
    clean = not ue.borrowed and ue.last_s - ue.fired_s > _SETTLE_S and not rounds.cell_fires(cell)
    weight = 1 / (_REFERENCE_ROUNDS * max(cell.last_ues, 1))
    for signal in range(SIGNAL_COUNT):
        track, value = tracks[signal], signals[signal]
        if math.isnan(value):
            continue
        if abs(value - track.previous) > 0:
            cell.moved |= 1 << signal
        if clean or not (baseline.is_ready(track) or ue.borrowed or ue.firing):
            baseline.learn(track, value, NOISE_FLOOR[signal] * settings.noise_floor_scale, step_s, settings.window_s)
        if clean and baseline.is_ready(track):
            baseline.summarise(reference[signal], track, weight)
        baseline.remember(track, value)


@compiled
def _follow_ue(ue: Record, tracks: Records, cell: Record, settings: Record, evidence: Record, step_s: float) -> None:
    """Count the UE's say in its cell, and end a hold that the rest of the cell does not bear out."""
    ue.firing = evidence.detectors & (ensemble.BASELINE | ensemble.COUNT) != 0
    cell.ues += 1
    if evidence.kind & JUDGED:
        cell.voters += 1
        cell.judged_s = ue.last_s
    elif evidence.kind & NEW_UE:
        cell.warming_s = ue.last_s + baseline.WARMUP_REPORTS * cell.period_s
    if ue.firing:
        cell.firing += 1
        ue.fired_s, ue.matches = ue.last_s, 0
        ue.shifted_s = 0 if rounds.cell_fires(cell) else ue.shifted_s + step_s
        if ue.shifted_s >= settings.relearn_s:
            _start_afresh(ue, tracks, cell)
    else:
        ue.shifted_s = max(ue.shifted_s - step_s, 0.0)
        ue.matches = min(ue.matches + 1, _MATCHES_TO_TRUST)
        if ue.borrowed and ue.matches == _MATCHES_TO_TRUST and not rounds.cell_fires(cell):
            ue.borrowed = False


@kernel
def observe(
    time_s: NDArray[np.float64],
    cell_of: NDArray[np.int32],
    key_of: NDArray[np.int64],
    values: NDArray[np.float64],
    settings_of: Records,
    cells: Records,
    references: Records,
    tables: Records,
    buckets: NDArray[np.int32],
    owners: NDArray[np.int32],
    ues: Records,
    ue_tracks: Records,
    scratch: NDArray[np.float32],
    evidence_of: Records,
    trace: NDArray[np.float32],
) -> None:
    """Fill a zeroed evidence record for each row and, if `trace` has rows, each signal's level and margin."""
    signals, margins = scratch[0], scratch[1]
    for row in range(len(time_s)):
        index, evidence = cell_of[row], evidence_of[row]
        cell, settings = cells[index], settings_of[index]
        now_s = rounds.cell_time_s(cell, time_s[row])
        cell.last_s = max(cell.last_s, now_s)
        evidence.time_s, evidence.offset_s, evidence.cell = now_s, cell.offset_s, index

        slot = find_slot(ues, owners, buckets, index, key_of[row])
        is_new = slot < 0 or has_expired(ues[slot], cell, settings)
        if slot < 0:
            slot = admit(tables[0], ues, owners, buckets, cells, settings_of, index, key_of[row])
            if slot == REFUSED:
                continue
        ue, tracks = ues[slot], ue_tracks[slot]
        evidence.slot = slot
        if is_new or ue.generation != cell.generation:
            evidence.kind |= NEW_UE
            _start_afresh(ue, tracks, cell)
            ue.last_s, ue.round = now_s - cell.period_s, 0
        is_late = not evidence.kind & NEW_UE and now_s <= ue.last_s
        if not is_late and rounds.is_round_over(cell, now_s, ue.round == cell.round):
            evidence.kind |= NEW_ROUND
            rounds.start_round(cell, settings, cell.last_s)
        if evidence.kind & NEW_UE:
            ue.borrowed = now_s <= cell.wary_until_s

        present = read_signals(values, row, signals)
        cell.channels |= present
        judged_against = references[index] if ue.borrowed else tracks
        for signal in range(SIGNAL_COUNT):
            margins[signal] = math.nan
        judge(judged_against, signals, settings, evidence, margins)
        if evidence.score > 1:
            evidence.detectors |= ensemble.BASELINE
        _test_count(ue, tracks[COUNT], signals[COUNT], settings, evidence)
        if _is_abrupt(tracks, signals, margins, settings) or (present == 0 and baseline.is_ready(tracks[RSRP])):
            evidence.detectors |= ensemble.ABRUPT
        if len(trace):
            for signal in range(SIGNAL_COUNT):
                track = judged_against[signal]
                trace[row, 0, signal] = track.level if baseline.is_ready(track) else math.nan
                trace[row, 1, signal] = margins[signal]

        # A late or repeated report gets a verdict of its own, and changes nothing.
        evidence.kind |= LATE if is_late else REPORT
        if not is_late:
            step_s = min(now_s - ue.last_s, 2 * cell.period_s)
            ue.last_s, ue.round = now_s, cell.round
            ue.heard |= signals[COUNT] > 0
            _follow_ue(ue, tracks, cell, settings, evidence, step_s)
            _learn(ue, tracks, cell, references[index], signals, settings, max(step_s, 1e-3))
        evidence.period_s, evidence.ues, evidence.quorum = cell.period_s, cell.ues, rounds.quorum(cell, settings)
