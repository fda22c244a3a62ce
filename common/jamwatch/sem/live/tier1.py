"""Tier 1: what each report shows to the three detectors."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import compiled, kernel
from jamwatch.sem import ensemble
from jamwatch.sem.live import baseline, learning, rounds
from jamwatch.sem.live.outliers import judge
from jamwatch.sem.live.records import CARRIED, JUDGED, LATE, NEW_ROUND, NEW_UE, REPORT, Record, Records
from jamwatch.sem.live.signals import (
    CHANNEL_OF,
    COUNT,
    DL_LOAD,
    HARM,
    IS_DIRECT,
    RSRP,
    SIGNAL_COUNT,
    UPLINK_HIT_SIGNS,
    read_signals,
)
from jamwatch.sem.live.ue_table import REFUSED, admit, find_slot, has_expired

# Once firing, a UE stays so on this share of the evidence, for this long after the evidence was last in full.
_STAYING_SHARE, _STAYING_S = 0.4, 10.0
# A jam can stall traffic, which leaves nothing to judge. The UE then stays firing for a multiple of the time that
# it had full evidence, so that one odd report before a pause pages nobody; or, if its reports are empty, for the most.
_STALL_MULTIPLE, _MOST_STALL_S = 3.0, 20.0
_UPLINK_ECHO_S = 6.0
_REPEAT_S = 0.02
# With fewer samples in a report than this, a healthy UE has zeros too, and it takes a run of them.
_FEW_SAMPLES, _UNHEARD_S = 3.0, 0.7


@compiled
def _test_count(ue: Record, track: Record, count: float, evidence: Record) -> None:
    """A zero count fires once the UE has been heard. Tier 2 holds the least threshold for a fall."""
    is_overdue = track.level >= _FEW_SAMPLES or evidence.time_s - ue.heard_s >= _UNHEARD_S
    if count == 0 and is_overdue and (ue.heard_s > -math.inf or ue.borrowed):
        evidence.kind |= JUDGED
        evidence.detectors |= ensemble.COUNT
        evidence.signs |= 1 << CHANNEL_OF[COUNT]
        if not IS_DIRECT[evidence.lead]:
            evidence.lead, evidence.lead_change, evidence.links = COUNT, math.nan, 0
    elif baseline.is_ready(track):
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
def _test_report(
    ue: Record,
    tracks: Records,
    baselines: Records,
    signals: NDArray[np.float32],
    is_empty: bool,
    settings: Record,
    evidence: Record,
    margins: NDArray[np.float32],
) -> tuple[bool, bool]:
    """Run the three detectors. Return whether the evidence is in full, and whether quality is creeping down."""
    unsure_s = evidence.time_s - ue.sure_s
    staying = ue.firing and unsure_s < _STAYING_S
    after_uplink = evidence.time_s - ue.uplink_hit_s < _UPLINK_ECHO_S
    for signal in range(SIGNAL_COUNT):
        margins[signal] = math.nan
    creeping = judge(baselines, tracks, signals, settings, staying, after_uplink, evidence, margins)
    _test_count(ue, tracks[COUNT], signals[COUNT], evidence)
    is_sure = evidence.score > 1 or evidence.detectors != 0

    is_stalled = is_empty or (not evidence.kind & JUDGED and unsure_s <= _STALL_MULTIPLE * ue.sure_for_s)
    if is_stalled and unsure_s <= _MOST_STALL_S:
        evidence.score = ue.score
    elif staying:
        evidence.score /= _STAYING_SHARE
    if evidence.score > 1:
        evidence.detectors |= ensemble.BASELINE
        evidence.kind |= CARRIED * (not is_sure)
    is_gap = is_empty and ue.learnt_reports == baseline.WARMUP_REPORTS
    if is_gap or _is_abrupt(tracks, signals, margins, settings):
        evidence.detectors |= ensemble.ABRUPT
    return is_sure, creeping


@compiled
def _take_note(ue: Record, cell: Record, evidence: Record, is_sure: bool, creeping: bool) -> None:
    now_s = ue.last_s = evidence.time_s
    ue.round = cell.round
    ue.firing = evidence.detectors & (ensemble.BASELINE | ensemble.COUNT) != 0
    ue.sure_for_s = ue.sure_for_s + cell.period_s * is_sure if ue.firing else 0
    if is_sure:
        ue.sure_s, ue.score = now_s, evidence.score
    if evidence.signs & UPLINK_HIT_SIGNS:
        ue.uplink_hit_s = now_s
    cell.ues += 1
    cell.firing += ue.firing
    cell.suspects += ue.firing or creeping
    if evidence.kind & JUDGED:
        cell.voters += 1
        cell.judged_s = now_s
    elif ue.learnt_reports < baseline.WARMUP_REPORTS:
        cell.warming_s = now_s + cell.period_s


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
        is_new = slot < 0 or ues[slot].generation != cell.generation or has_expired(ues[slot], cell, settings)
        if slot < 0:
            slot = admit(tables[0], ues, owners, buckets, cells, settings_of, index, key_of[row])
            if slot == REFUSED:
                continue
        ue, tracks = ues[slot], ue_tracks[slot]
        if is_new:
            learning.start_afresh(ue, tracks, cell)
            ue.last_s, ue.round = now_s - cell.period_s, 0
        # A late or repeated report gets a verdict of its own, and changes nothing.
        is_late = not is_new and now_s < ue.last_s + _REPEAT_S
        evidence.slot, evidence.kind = slot, LATE if is_late else REPORT + NEW_UE * is_new
        if not is_late and rounds.is_round_over(cell, now_s, ue.round == cell.round):
            evidence.kind |= NEW_ROUND
            rounds.start_round(cell, settings, cell.last_s)

        present = read_signals(values, row, signals)
        baselines = learning.baselines_for(ue, tracks, cell, references[index], signals[RSRP], is_new)
        is_sure, creeping = _test_report(ue, tracks, baselines, signals, present == 0, settings, evidence, margins)
        if len(trace):
            for signal in range(SIGNAL_COUNT):
                trace[row, 0, signal] = baselines[signal].level if baseline.is_ready(baselines[signal]) else math.nan
                trace[row, 1, signal] = margins[signal]

        if not is_late:
            step_s = max(min(now_s - ue.last_s, 2 * cell.period_s), 1e-3)
            cell.channels |= present
            if signals[COUNT] > 0:
                ue.heard_s = now_s
            _take_note(ue, cell, evidence, is_sure, creeping)
            learning.review_hold(ue, tracks, cell, settings, step_s)
            learning.learn_report(ue, tracks, cell, references[index], signals, settings, step_s, creeping)
        evidence.period_s, evidence.ues = cell.period_s, rounds.recent_ues(cell)
        evidence.quorum = rounds.quorum(cell, settings)
