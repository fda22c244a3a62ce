"""The count detector: a UE sends RSRP samples at a steady rate, and the gNB counts those that it decodes."""

import math

from jamwatch.compiled import inlined
from jamwatch.logs.channels import LINK_SPAN_DB
from jamwatch.sem import ensemble
from jamwatch.sem.live.gauges import GAUGE_COUNT, QUALITY, ROLE
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import Evidence, Finding
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import Link, Ue


@inlined
def forget(ue: Ue) -> None:
    ue.usual_count = ue.count_spread = ue.count_learnt_s = ue.missed_samples = 0


@inlined
def lost_share(ue: Ue, count: float, settings: Settings, evidence: Evidence) -> float:
    """The share of the UE's samples that is being lost, or 0 if a healthy UE could lose as much.

    It also notes in the evidence whether the count is zero, or has just fallen.
    """
    if count == 0 and ue.missed_samples + ue.usual_count >= settings.missed_samples:
        evidence.detectors |= ensemble.COUNT
        return 1.0
    # Only the test against the count's own spread is made here. Tier 2 applies `count_threshold`.
    fall = min(ue.previous_count, ue.usual_count) - count
    if ensemble.count_stepped(fall, ue.count_spread / ensemble.MAD_PER_SIGMA, 0.0):
        evidence.count_step = fall
    # A healthy count can dip for a report or two, so the best of the last three is used.
    share = 1 - max(count, ue.previous_count, ue.older_count) / ue.usual_count
    return share if share > 0.5 and ue.usual_count >= settings.missed_samples else 0.0


@inlined
def _faded_db(histories: Records) -> float:
    """How far the UE's signal power or quality had already fallen before its samples were lost."""
    faded_db = 0.0
    for gauge in range(GAUGE_COUNT):
        history = histories[gauge]
        if history.reports > 0 and ROLE[gauge] == QUALITY:
            faded_db = max(
                faded_db, history.normal_db - history.recent_db, history.normal_power_db - history.recent_power_db
            )
    return faded_db


@inlined
def add_to_uplink(ue: Ue, share: float, histories: Records, link: Link, settings: Settings, finding: Finding) -> None:
    """Count a share of lost samples as the loss of that share of the uplink.

    The harm is smaller if the UE had faded first, since it has then probably moved out of range.
    """
    loss_db = share * LINK_SPAN_DB
    harm_db = loss_db - settings.link_margin_db - 2 * _faded_db(histories)
    # Fewer samples on an uplink that measures clean may only mean that the UE was told to send fewer.
    if share < 1 and finding.is_judged and finding.score <= settings.sustain_score:
        harm_db = 0.0
        if link.held_s > settings.stale_s:
            forget(ue)
    finding.has_power = True
    finding.score = max(finding.score, loss_db / settings.quality_floor_db / settings.z_threshold)
    finding.harm_beyond_upload_db = max(finding.harm_beyond_upload_db, harm_db)
    finding.depth_db = max(finding.depth_db, loss_db)
    finding.harm_db = max(finding.harm_db, harm_db)
    finding.harm_at_steady_power_db = max(finding.harm_at_steady_power_db, harm_db)


@inlined
def learn(ue: Ue, count: float, is_clean: bool, elapsed_s: float, settings: Settings) -> None:
    if math.isnan(count):
        return
    ue.older_count, ue.previous_count = ue.previous_count, count
    ue.missed_samples = 0 if count > 0 else ue.missed_samples + ue.usual_count
    # Zeros from a UE that has never been heard say nothing about how many samples it sends.
    if is_clean and (count > 0 or ue.usual_count > 0):
        ue.count_learnt_s = min(ue.count_learnt_s + elapsed_s, settings.window_s)
        weight = min(elapsed_s / ue.count_learnt_s, 1.0)
        ue.usual_count += weight * (count - ue.usual_count)
        ue.count_spread += weight * (abs(count - ue.usual_count) - ue.count_spread)
