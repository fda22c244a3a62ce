"""Adds up a round's reports into the round's level, and into the reason of an incident or a suspect spell."""

from jamwatch.compiled import inlined
from jamwatch.logs.channels import DOWNLINK, UPLINK
from jamwatch.sem.live.gauges import COUNT
from jamwatch.sem.live.records.cell import Alert
from jamwatch.sem.live.records.report import COLLAPSED, HARMFUL, IDLE, IMPLAUSIBLE, JUDGED, NEW_UE, STALLED, Evidence
from jamwatch.sem.live.records.ue import UeFlag
from jamwatch.sem.live.rounds import QUORUM_WEIGHT

# A round's level is the worst that holds for a quorum of its UEs: nothing, in doubt, flagged, or harmed.
QUIET, DOUBTFUL, FLAGGED, HARMED = range(4)
DOUBTS = STALLED | IMPLAUSIBLE


@inlined
def start_round(alert: Alert) -> None:
    """Begin a round. A UE's flag stands until its next report, so a burst that straddles two rounds is not split."""
    alert.round, alert.previous_level, alert.level, alert.is_judged = alert.round + 1, alert.level, QUIET, False
    alert.standing_flagged_ues, alert.standing_flag_weight = alert.flagged_ues, alert.flag_weight
    alert.standing_harm_weight = alert.harm_weight
    alert.flagged_ues = alert.doubted_ues = alert.active_ues = 0
    alert.flag_weight = alert.harm_weight = alert.doubt_weight = 0


@inlined
def end_collapse(alert: Alert) -> None:
    alert.collapse_number, alert.collapse_weight = alert.collapse_number + 1, 0


@inlined
def _replace_verdict(alert: Alert, ue_flag: UeFlag, facts: int, weight: float, now_s: float) -> None:
    """Take the weights of the UE's previous report out of the cell's sums, and note those of this one."""
    is_known = not facts & NEW_UE
    if is_known and ue_flag.round == alert.round - 1 and ue_flag.flag_weight > 0:
        alert.standing_flagged_ues = max(alert.standing_flagged_ues - 1, 0)
        alert.standing_flag_weight -= ue_flag.flag_weight
        alert.standing_harm_weight -= ue_flag.harm_weight
    ue_flag.round, ue_flag.flag_weight, ue_flag.harm_weight = alert.round, weight, weight * (facts & HARMFUL != 0)
    if facts & JUDGED or not is_known:
        if is_known and ue_flag.collapse_number == alert.collapse_number:
            alert.collapse_weight -= ue_flag.collapse_weight
        ue_flag.collapse_number, ue_flag.collapse_weight = alert.collapse_number, weight * (facts & COLLAPSED != 0)
        if ue_flag.collapse_weight > 0:
            alert.collapse_weight, alert.collapsed_s = alert.collapse_weight + ue_flag.collapse_weight, now_s


@inlined
def count_report(alert: Alert, ue_flag: UeFlag, evidence: Evidence, facts: int, is_flagged: bool) -> int:
    """Count a report in its round, and return the level to which it raises the round."""
    _replace_verdict(alert, ue_flag, facts, evidence.weight * is_flagged, evidence.time_s)
    alert.is_judged |= facts & JUDGED != 0
    alert.active_ues += not facts & IDLE
    if not (is_flagged or facts & DOUBTS):
        return QUIET
    alert.flagged_ues, alert.doubted_ues = alert.flagged_ues + is_flagged, alert.doubted_ues + 1
    alert.flag_weight += ue_flag.flag_weight
    alert.harm_weight += ue_flag.harm_weight
    alert.doubt_weight += evidence.weight
    if ue_flag.harm_weight > 0 and alert.harm_weight + alert.standing_harm_weight >= QUORUM_WEIGHT:
        return HARMED
    if is_flagged and alert.flag_weight + alert.standing_flag_weight >= QUORUM_WEIGHT:
        return FLAGGED
    return DOUBTFUL if alert.doubt_weight >= QUORUM_WEIGHT else QUIET


@inlined
def _vote(evidence: Evidence, link: int) -> int:
    return (evidence.hit_links & link != 0) - (evidence.spared_links & link != 0)


@inlined
def add_to_reason(alert: Alert, evidence: Evidence, is_flagged: bool) -> None:
    """Add a report to the cell's reason. The main channel is chosen by a running majority vote among the reports."""
    alert.total_ues = alert.ues
    alert.affected_ues = min(
        max(alert.flagged_ues + alert.standing_flagged_ues, alert.doubted_ues, alert.affected_ues), alert.ues
    )
    if not (is_flagged and evidence.degraded_channels):
        alert.doubts |= evidence.facts & DOUBTS
        if alert.degraded_channels == 0 and evidence.facts & IMPLAUSIBLE:
            alert.main_channel = evidence.main_channel
        return
    alert.degraded_channels |= evidence.degraded_channels
    alert.uplink_votes += _vote(evidence, UPLINK)
    alert.downlink_votes += _vote(evidence, DOWNLINK)
    # The RSRP count does not say which link failed, so any other channel outvotes it.
    votes = 0.25 if evidence.main_channel == COUNT else 1.0
    if evidence.main_channel != alert.main_channel and alert.main_channel_votes >= votes:
        alert.main_channel_votes -= votes
        return
    alert.main_channel_votes = votes + (alert.main_channel_votes if evidence.main_channel == alert.main_channel else 0)
    alert.main_channel, alert.main_channel_fall = evidence.main_channel, evidence.main_channel_fall
    alert.power_change_db = evidence.power_change_db
