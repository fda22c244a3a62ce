"""The count detector: a UE sends RSRP samples at a steady rate, and the gNB counts those that it decodes."""

import math

from jamwatch.compiled import inlined
from jamwatch.logs.channels import LINK_SPAN_DB
from jamwatch.sem import ensemble
from jamwatch.sem.live.gauges import GAUGE_COUNT, QUALITY, ROLE
from jamwatch.sem.live.records import Evidence, Finding, Link, Records, Settings, Ue


@inlined
def forget(ue: Ue) -> None:
    ue.usual_count = ue.count_spread = ue.count_learnt_s = ue.missed_samples = 0


@inlined
def lost_share(ue: Ue, count: float, settings: Settings, evidence: Evidence) -> float:
    """The share of the UE's samples that is being lost, if that is more than a healthy UE loses; else 0."""
    if count == 0 and ue.missed_samples + ue.usual_count >= settings.missed_samples:
        evidence.detectors |= ensemble.COUNT
        return 1.0
    # Tier 2 holds the least threshold for a fall.
    fall = min(ue.previous_count, ue.usual_count) - count
    if ensemble.count_stepped(fall, ue.count_spread / ensemble.MAD_PER_SIGMA, 0.0):
        evidence.count_step = fall
    # Healthy counts dip for a report or two.
    share = 1 - max(count, ue.previous_count, ue.older_count) / ue.usual_count
    return share if share > 0.5 and ue.usual_count >= settings.missed_samples else 0.0


@inlined
def _faded_db(tracks: Records) -> float:
    """How far the UE's signal or quality had slid before its samples were lost."""
    faded_db = 0.0
    for gauge in range(GAUGE_COUNT):
        track = tracks[gauge]
        if track.reports > 0 and ROLE[gauge] == QUALITY:
            faded_db = max(faded_db, track.normal_db - track.recent_db, track.normal_power_db - track.recent_power_db)
    return faded_db


@inlined
def add_to_uplink(ue: Ue, share: float, tracks: Records, link: Link, settings: Settings, finding: Finding) -> None:
    """Add lost samples to the uplink's finding, as that share of the link. A UE that faded first is out of range."""
    loss_db = share * LINK_SPAN_DB
    harm_db = loss_db - settings.spare_db - 2 * _faded_db(tracks)
    # Fewer samples on an uplink that measures clean may only mean that the UE was told to send fewer.
    if share < 1 and finding.is_judged and finding.score <= settings.staying_score:
        harm_db = 0.0
        if link.held_s > settings.stale_s:
            forget(ue)
    finding.has_power = True
    finding.score = max(finding.score, loss_db / settings.quality_floor_db / settings.z_threshold)
    finding.beyond_upload_db = max(finding.beyond_upload_db, harm_db)
    finding.depth_db = max(finding.depth_db, loss_db)
    finding.harm_db, finding.powered_harm_db = max(finding.harm_db, harm_db), max(finding.powered_harm_db, harm_db)


@inlined
def learn(ue: Ue, count: float, is_clean: bool, step_s: float, settings: Settings) -> None:
    if math.isnan(count):
        return
    ue.older_count, ue.previous_count = ue.previous_count, count
    ue.missed_samples = 0 if count > 0 else ue.missed_samples + ue.usual_count
    # Zeros from a UE that has never been heard say nothing of its rate.
    if is_clean and (count > 0 or ue.usual_count > 0):
        ue.count_learnt_s = min(ue.count_learnt_s + step_s, settings.window_s)
        weight = min(step_s / ue.count_learnt_s, 1.0)
        ue.usual_count += weight * (count - ue.usual_count)
        ue.count_spread += weight * (abs(count - ue.usual_count) - ue.count_spread)
