"""Adds up a round's reports into its level, and into the story that an incident or a suspicion will tell."""

from jamwatch.compiled import inlined
from jamwatch.logs.channels import DOWNLINK, UPLINK
from jamwatch.sem.live.gauges import COUNT
from jamwatch.sem.live.records import (
    COLLAPSED,
    HARMFUL,
    IDLE,
    IMPLAUSIBLE,
    JUDGED,
    NEW_UE,
    STALLED,
    Evidence,
    Run,
    Watch,
)
from jamwatch.sem.live.rounds import WHOLE

# A round's level: a quorum of its UEs is none of these, in doubt or worse, flagged or worse, or harmed.
QUIET, DOUBTFUL, FLAGGED, HARMED = range(4)
DOUBTS = STALLED | IMPLAUSIBLE


@inlined
def start_round(watch: Watch) -> None:
    """A UE's verdict stands until its next report, so that a burst that straddles two rounds is not split."""
    watch.round, watch.last_level, watch.level, watch.is_judged = watch.round + 1, watch.level, QUIET, False
    watch.standing_flagged, watch.standing_flag_weight = watch.flagged, watch.flag_weight
    watch.standing_harm_weight = watch.harm_weight
    watch.flagged = watch.doubted = watch.active = 0
    watch.flag_weight = watch.harm_weight = watch.doubt_weight = 0


@inlined
def end_collapse(watch: Watch) -> None:
    watch.collapse, watch.collapse_weight = watch.collapse + 1, 0


@inlined
def _replace_verdict(watch: Watch, run: Run, kind: int, weight: float, now_s: float) -> None:
    is_known = not kind & NEW_UE
    if is_known and run.round == watch.round - 1 and run.flag_weight > 0:
        watch.standing_flagged = max(watch.standing_flagged - 1, 0)
        watch.standing_flag_weight -= run.flag_weight
        watch.standing_harm_weight -= run.harm_weight
    run.round, run.flag_weight, run.harm_weight = watch.round, weight, weight * (kind & HARMFUL != 0)
    if kind & JUDGED or not is_known:
        if is_known and run.collapse == watch.collapse:
            watch.collapse_weight -= run.collapse_weight
        run.collapse, run.collapse_weight = watch.collapse, weight * (kind & COLLAPSED != 0)
        if run.collapse_weight > 0:
            watch.collapse_weight, watch.collapsed_s = watch.collapse_weight + run.collapse_weight, now_s


@inlined
def count_report(watch: Watch, run: Run, evidence: Evidence, kind: int, is_flagged: bool) -> int:
    """Count a report in its round, and return the level to which it raises the round."""
    _replace_verdict(watch, run, kind, evidence.weight * is_flagged, evidence.time_s)
    watch.is_judged |= kind & JUDGED != 0
    watch.active += not kind & IDLE
    if not (is_flagged or kind & DOUBTS):
        return QUIET
    watch.flagged, watch.doubted = watch.flagged + is_flagged, watch.doubted + 1
    watch.flag_weight += run.flag_weight
    watch.harm_weight += run.harm_weight
    watch.doubt_weight += evidence.weight
    if run.harm_weight > 0 and watch.harm_weight + watch.standing_harm_weight >= WHOLE:
        return HARMED
    if is_flagged and watch.flag_weight + watch.standing_flag_weight >= WHOLE:
        return FLAGGED
    return DOUBTFUL if watch.doubt_weight >= WHOLE else QUIET


@inlined
def _vote(evidence: Evidence, link: int) -> int:
    return (evidence.hit_links & link != 0) - (evidence.spared_links & link != 0)


@inlined
def add_to_story(watch: Watch, evidence: Evidence, is_flagged: bool) -> None:
    """Keep the channel that leads most reports (a running majority vote), as its latest report shows it."""
    watch.total = watch.ues
    watch.affected = min(max(watch.flagged + watch.standing_flagged, watch.doubted, watch.affected), watch.ues)
    if not (is_flagged and evidence.signs):
        watch.doubts |= evidence.kind & DOUBTS
        if watch.signs == 0 and evidence.kind & IMPLAUSIBLE:
            watch.lead = evidence.lead
        return
    watch.signs |= evidence.signs
    watch.uplink_votes += _vote(evidence, UPLINK)
    watch.downlink_votes += _vote(evidence, DOWNLINK)
    # A bare count does not say which link failed, so any other lead outvotes it.
    votes = 0.25 if evidence.lead == COUNT else 1.0
    if evidence.lead != watch.lead and watch.lead_votes >= votes:
        watch.lead_votes -= votes
        return
    watch.lead_votes = votes + (watch.lead_votes if evidence.lead == watch.lead else 0)
    watch.lead, watch.lead_fall, watch.power_change_db = evidence.lead, evidence.lead_fall, evidence.power_change_db
