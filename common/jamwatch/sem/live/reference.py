"""A cell's reference: its UEs' last clean baselines, summarised by RSRP, for judging a UE that has none of its own.

A UE that comes back under a new id has its old RSRP, so it meets the baselines of UEs placed as it is.
"""

import math

from jamwatch.compiled import compiled
from jamwatch.sem.live.baseline import WARMUP_REPORTS, is_ready
from jamwatch.sem.live.records import Record, Records
from jamwatch.sem.live.signals import RSRP

BANDS = 8
_LOWEST_BAND_DBM, _BAND_DB = -132.0, 8.0
_WORSE_WEIGHT = 10


@compiled
def band_of(rsrp: Record) -> int:
    return min(max(int((rsrp.level - _LOWEST_BAND_DBM) / _BAND_DB), 0), BANDS - 1) if is_ready(rsrp) else 0


@compiled
def nearest_band(references: Records, rsrp_dbm: float, latest_band: int) -> int:
    """The band whose RSRP is nearest. Without RSRP, it is the one that was last learnt from."""
    nearest, least_db = latest_band, math.inf
    for band in range(BANDS):
        distance_db = abs(references[band, RSRP].level - rsrp_dbm)
        if is_ready(references[band, RSRP]) and distance_db < least_db:
            nearest, least_db = band, distance_db
    return nearest


@compiled
def summarise(reference: Record, track: Record, harm: float, weight: float) -> None:
    """Move the reference towards one UE's baseline. It leans to the worse UEs, so that they can match it too."""
    if not is_ready(reference):
        reference.reports, reference.level, weight = WARMUP_REPORTS, track.level, 1.0
    error = track.level - reference.level
    reference.level += error * weight / (1 if harm * error >= 0 else _WORSE_WEIGHT)
    reference.spread += weight * (track.spread - reference.spread)
    reference.recent, reference.jitter = reference.level, reference.spread
    reference.learnt_s, reference.highest = max(reference.learnt_s, track.learnt_s), track.highest
