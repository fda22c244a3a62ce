"""Scores bursts and false incidents on simulated logs of one cell, where a jam may leave no report to label."""

from dataclasses import replace

import numpy as np

from jamwatch.logs.channels import CHANNEL_INDEX, CHANNEL_NAMES, TRAFFIC_CHANNELS
from jamwatch.sem.live import detect_log

HARD_SCENARIOS = ("mobility", "churn", "traffic-changes", "reattach")
WITHIN_S = 20
# An incident that opens later than this after any jammed report is false.
AFTERMATH_S = 12
LOADED_KBPS, LOADED_S = 500, 10


def only(log, channels):
    return replace(log, values=np.where(np.isin(CHANNEL_NAMES, channels), log.values, np.nan))


def _onsets_s(log):
    jammed = log.label == 1
    return log.time_s[jammed & ~np.roll(jammed, 1)]


def _has_a_loaded_ue(log, onset_s):
    before = (log.time_s >= onset_s - LOADED_S - 2) & (log.time_s < onset_s - 1)
    kbps = log.values[before][:, [CHANNEL_INDEX["dl_kbps"], CHANNEL_INDEX["ul_kbps"]]]
    return np.bincount(log.ue[before], (kbps > LOADED_KBPS).any(axis=1)).max(initial=0) >= LOADED_S


def _covers(spans, onset_s):
    return any(start_s <= onset_s + WITHIN_S and (end_s is None or end_s > onset_s) for start_s, end_s in spans)


def burst_figures(logs, channels, detect=detect_log):
    """On traffic channels, only the bursts that find a loaded UE count."""
    paged, noticed, false_incidents = [], [], 0
    for log in logs:
        detection = detect(only(log, channels))
        incidents = [(each.opened_s, each.closed_s) for each in detection.incidents]
        spells = [(each.since_s, each.ended_s) for each in detection.suspicions]
        for onset_s in _onsets_s(log):
            if set(channels) != set(TRAFFIC_CHANNELS) or _has_a_loaded_ue(log, onset_s):
                paged.append(_covers(incidents, onset_s))
                noticed.append(_covers(incidents + spells, onset_s))
        jammed_s = log.time_s[log.label != 0]
        for opened_s, _ in incidents:
            false_incidents += not np.any((jammed_s <= opened_s) & (jammed_s >= opened_s - AFTERMATH_S))
    shares = {"paged": np.mean(paged), "noticed": np.mean(noticed)} if paged else {}
    return {"bursts": len(paged), **shares, "false": false_incidents}
