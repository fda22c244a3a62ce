"""Notes what an incident's reason is made from: which channels got worse, which shows it best, and on which link."""

import math

from jamwatch.compiled import inlined
from jamwatch.logs.channels import DOWNLINK, UPLINK
from jamwatch.sem.live.gauges import (
    BLER,
    CHANNEL_OF,
    COUNT,
    DOWN,
    FIRST_GAUGE,
    GAUGE_COUNT,
    QUALITY,
    ROLE,
    UP,
    Values,
    is_measured,
)
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import Evidence
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import Ue


@inlined
def name_channels(
    ue: Ue, histories: Records, readings: Records, report: Values, settings: Settings, evidence: Evidence
) -> None:
    """Note the degraded channels in the evidence, and the one that shows the loss best."""
    if evidence.degraded_channels >> COUNT & 1:
        evidence.main_channel, evidence.power_change_db = COUNT, math.nan
        evidence.main_channel_fall = ue.usual_count - report[COUNT] if report[COUNT] > 0 else math.nan
    max_db = 0.0
    for gauge in range(GAUGE_COUNT):
        reading = readings[gauge]
        if reading.z > settings.ignored_sigmas + settings.sustain_score * settings.z_threshold:
            evidence.degraded_channels |= 1 << CHANNEL_OF[gauge]
            # A measurement counts double, since it tells a reader more than the scheduler's response does.
            weighted_db = reading.loss_db * (2 if is_measured(ROLE[gauge]) else 1)
            if weighted_db > max_db:
                max_db, evidence.main_channel = weighted_db, CHANNEL_OF[gauge]
                evidence.main_channel_fall = reading.baseline_db - reading.db
                evidence.power_change_db = reading.power_db - histories[gauge].recent_power_db


@inlined
def _loss_db(index: int, readings: Records, measured_only: bool) -> float:
    loss_db = 0.0
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        if readings[gauge].z > 1 and (ROLE[gauge] == QUALITY or not measured_only):
            loss_db = max(loss_db, readings[gauge].loss_db)
    return loss_db


@inlined
def name_links(findings: Records, readings: Records, report: Values, settings: Settings, evidence: Evidence) -> None:
    """Note which links are hit. One link's loss leaks into the other's figures, so a link needs half the other's loss.

    Call it before lost RSRP samples are added to the findings, since those do not say which link failed.
    """
    up, down = findings[UP], findings[DOWN]
    uplink_db = _loss_db(UP, readings, False) * (up.score > settings.sustain_score)
    downlink_db = _loss_db(DOWN, readings, False) * (down.score > settings.sustain_score)
    # A jammed uplink loses the downlink's acknowledgements, which the scheduler takes for errors on the downlink.
    has_lost_feedback = uplink_db >= settings.harm_db and report[BLER[DOWN]] > 2 * settings.target_bler
    if has_lost_feedback:
        downlink_db = _loss_db(DOWN, readings, True)
    if uplink_db > 0 or downlink_db > 0:
        evidence.hit_links = UPLINK * (uplink_db > downlink_db / 2) | DOWNLINK * (downlink_db > uplink_db / 2)
        judged_links = UPLINK * up.is_judged | DOWNLINK * (down.is_judged and not has_lost_feedback)
        evidence.spared_links = judged_links & ~evidence.hit_links
