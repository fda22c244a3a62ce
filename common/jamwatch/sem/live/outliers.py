"""The baseline detector: how far a report has moved the harmful way, beyond what its RSRP explains."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import compiled
from jamwatch.sem.live.baseline import is_ready
from jamwatch.sem.live.records import JUDGED, Record, Records
from jamwatch.sem.live.signals import CHANNEL_OF, DL_EFFICIENCY, HARM, NOISE_FLOOR, RSRP, UL_SNR


@compiled
def judge(
    tracks: Records, signals: NDArray[np.float32], settings: Record, evidence: Record, margins: NDArray[np.float32]
) -> None:
    fade_db, evidence.rsrp_change = 0.0, math.nan
    if is_ready(tracks[RSRP]) and not math.isnan(signals[RSRP]):
        evidence.rsrp_change = signals[RSRP] - tracks[RSRP].level
        fade_db = max(-evidence.rsrp_change - 1, 0.0) + 2 * tracks[RSRP].spread
    lead_z = 0.0
    for signal in range(UL_SNR, DL_EFFICIENCY):
        track = tracks[signal]
        if not is_ready(track) or math.isnan(signals[signal]):
            continue
        evidence.kind |= JUDGED
        sigma = max(1.5 * track.spread, NOISE_FLOOR[signal] * settings.noise_floor_scale) * (1 + fade_db)
        margins[signal] = sigma * settings.z_threshold
        change = signals[signal] - track.level
        z = HARM[signal] * change / margins[signal]
        if z > 1:
            evidence.signs |= 1 << CHANNEL_OF[signal]
            evidence.score += z / 3 if signal == UL_SNR else 0.51
            if z > lead_z:
                lead_z, evidence.lead, evidence.lead_change = z, signal, change
