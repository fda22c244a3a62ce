"""The baseline detector: how far a report has moved the harmful way, beyond what fading or traffic explains.

Each signal's harm is measured in margins, a margin being `z_threshold` times its spread or its noise floor. The
score passes 1 when one telling signal is far out alone, or when several are out together.
"""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import compiled
from jamwatch.sem import ensemble
from jamwatch.sem.live import signals as table
from jamwatch.sem.live.baseline import is_ready
from jamwatch.sem.live.records import JUDGED, Record, Records
from jamwatch.sem.live.signals import COUNT, CQI, DL_EFFICIENCY, DL_LOAD, DL_MCS, RSRP, UL_MCS, UL_SNR

# RSRP comes in whole dB, so a still UE wobbles by this much.
_STILL_FALL_DB, _STILL_SPREAD_DB = 1.0, 0.3
_MOST_UNSTEADINESS_DB = 8.0
# A spread learnt over this short a time is doubled, and less so as it ages.
_YOUNG_S = 3.0
# Far under its usual load a link carries small packets, whose bits per PRB say nothing.
_LIGHT_LOAD_DB, _STRUGGLING_LOAD_DB = 6.0, 3.0
# Each signal adds its margins past _IGNORED, up to _MOST; since _MOST < _TOGETHER, it takes two.
_IGNORED, _MOST, _TOGETHER = 1 / 3, 1.3, 2.0
# MCS and BLER also follow traffic. They count for a third until a direct measure is half a margin out.
_BACKING, _UNBACKED_WEIGHT = 0.5, 1 / 3


@compiled
def _harm(signal: int, change: float) -> float:
    harm: float = table.HARM[signal] * change
    return harm


@compiled
def _fading_db(fall_db: float, spread_db: float) -> float:
    """The loss of quality that fading could explain: RSRP's own fall, and more if RSRP is unsteady."""
    unsteadiness_db = min(2 * max(spread_db - _STILL_SPREAD_DB, 0.0), _MOST_UNSTEADINESS_DB)
    return unsteadiness_db + (fall_db - _STILL_FALL_DB if fall_db > _STILL_FALL_DB else 0.0)


@compiled
def _is_efficiency_telling(baselines: Records, signals: NDArray[np.float32], signal: int) -> bool:
    """Bits per PRB stand in for an MCS that the node does not report, while the link is under load."""
    mcs, load = baselines[DL_MCS if signal == DL_EFFICIENCY else UL_MCS], signal + table.LOAD_OFFSET
    if is_ready(mcs) and mcs.highest > 0:
        return False
    # Next to no throughput tells of a jammer only if the scheduler is spending more PRBs on it.
    least_rise_db = _STRUGGLING_LOAD_DB if table.is_idle(signals, signal) else -_LIGHT_LOAD_DB
    telling: bool = signals[load] - baselines[load].level >= least_rise_db
    return telling


@compiled
def _is_climbing_back(tracks: Records, signals: NDArray[np.float32]) -> bool:
    signal = DL_EFFICIENCY if math.isnan(signals[DL_MCS]) else DL_MCS
    climbing: bool = signals[signal] - tracks[signal].previous > table.NOISE_FLOOR[signal]
    return climbing


@compiled
def judge(
    baselines: Records,
    tracks: Records,
    signals: NDArray[np.float32],
    settings: Record,
    is_backed: bool,
    after_uplink: bool,
    evidence: Record,
    margins: NDArray[np.float32],
) -> bool:
    """Fill in the evidence and each signal's margin. Return whether quality is creeping down.

    `baselines` are the UE's own `tracks`, or its cell's reference. `is_backed` says that earlier reports already
    bear out MCS and BLER, and `after_uplink` that the uplink was hit moments ago.
    """
    rsrp, fading_db, recent_fading_db, evidence.rsrp_change = baselines[RSRP], 0.0, 0.0, math.nan
    if is_ready(rsrp):
        evidence.rsrp_change = signals[RSRP] - rsrp.recent
        fading_db = _fading_db(rsrp.level - signals[RSRP], rsrp.spread)
        recent_fading_db = _fading_db(abs(evidence.rsrp_change), rsrp.jitter)
    # An uplink jam costs the gNB its feedback, and the downlink's rate takes seconds to climb back from that.
    recovering = after_uplink and _is_climbing_back(tracks, signals)
    alone = backed = unbacked = uplink_db = downlink_db = 0.0
    witnesses, has_holes, creeping = 0, False, False
    for signal in range(COUNT, DL_LOAD):
        baseline, value = baselines[signal], signals[signal]
        if not is_ready(baseline):
            continue
        if math.isnan(value):
            has_holes |= signal < DL_EFFICIENCY
            continue
        floor = table.NOISE_FLOOR[signal] * settings.noise_floor_scale
        explained = table.PER_DB[signal] * fading_db
        if signal == COUNT:
            # Counts scale with the period, and healthy ones dip for a report or two.
            floor = max(floor * baseline.level, 0.5)
            value = max(value, tracks[signal].previous, tracks[signal].older)
            if baseline.highest <= 0:
                continue
        elif signal >= DL_EFFICIENCY:
            if not _is_efficiency_telling(baselines, signals, signal):
                continue
            load = signal + table.LOAD_OFFSET
            floor += baselines[load].spread / 2
            # Fewer PRBs, or more throughput, mean other traffic.
            load_rise_db = signals[load] - baselines[load].level
            explained += max(-load_rise_db, load_rise_db + value - baseline.level, 0.0)
            explained += signals[load + table.LOAD_OFFSET]
        if signal != COUNT:
            witnesses += 2 if table.ALONE_FLOORS[signal] else 1
        if recovering and signal in (CQI, DL_MCS, DL_EFFICIENCY):
            continue

        youth = 1 + _YOUNG_S / max(baseline.learnt_s, _YOUNG_S)
        mad = max(baseline.spread, ensemble.MAD_PER_SIGMA * floor) * youth
        harm = _harm(signal, value - baseline.level) - explained
        margins[signal] = settings.z_threshold * mad / ensemble.MAD_PER_SIGMA + explained
        if table.IS_DIRECT[signal]:
            creeping |= ensemble.modified_z(_harm(signal, baseline.drift) - explained, mad) > 1
        if signal == UL_SNR:
            # A moving UE's long baseline is wide and stale, so a sudden loss is also measured from the last seconds.
            recent_harm = min(baseline.level, baseline.recent) - value - recent_fading_db
            recent_mad = max(baseline.jitter, ensemble.MAD_PER_SIGMA * floor) * youth
            if recent_harm / recent_mad > harm / mad:
                harm, mad = recent_harm, recent_mad
        if harm <= 0:
            continue
        out = ensemble.modified_z(harm, mad) / settings.z_threshold
        if table.ALONE_FLOORS[signal]:
            alone = max(alone, min(out, harm / (settings.z_threshold * table.ALONE_FLOORS[signal] * floor * youth)))
        if signal != COUNT:
            backed += min(max(out - _IGNORED, 0.0), _MOST)
            unbacked += min(max(out * _UNBACKED_WEIGHT - _IGNORED, 0.0), _MOST)
        is_backed |= table.IS_DIRECT[signal] and out > _BACKING
        if out > 1:
            evidence.signs |= 1 << table.CHANNEL_OF[signal]
            weight_db = table.SAY_DB[signal] * harm
            if weight_db >= max(uplink_db, downlink_db):
                evidence.lead, evidence.lead_change = signal, value - baseline.level
            if table.IS_UPLINK[signal]:
                uplink_db = max(uplink_db, weight_db)
            else:
                downlink_db = max(downlink_db, weight_db)

    # A healthy count clears a report only if the UE has nothing better that is missing from it.
    evidence.kind |= JUDGED * (witnesses >= 2 or alone > 1 or (margins[COUNT] > 0 and not has_holes))
    evidence.score = max(alone, (backed if is_backed else unbacked) / _TOGETHER)
    # Each link's trouble leaks into the other's figures, so a link is named only if it has a good part of the harm.
    evidence.links = table.UPLINK * (uplink_db > downlink_db / 2) + table.DOWNLINK * (downlink_db > uplink_db / 2)
    return creeping
