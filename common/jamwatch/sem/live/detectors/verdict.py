"""Runs the three detectors on one report, and says whether what they find would page."""

from jamwatch.compiled import inlined
from jamwatch.sem import ensemble
from jamwatch.sem.live import rounds
from jamwatch.sem.live.detectors import abrupt, baseline, count, doubts, explanation, harm, paging
from jamwatch.sem.live.gauges import CHANNEL_OF, COUNT, DOWN, UP, Values
from jamwatch.sem.live.records.cell import Cell
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import COARSE, IMPLAUSIBLE, JUDGED, STALLED, Evidence, Finding
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import Link, Ue
from jamwatch.sem.live.ues import ATTACHING_REPORTS, is_borrowing


@inlined
def _fill_findings(
    ue: Ue,
    histories: Records,
    links: Records,
    readings: Records,
    report: Values,
    settings: Settings,
    findings: Records,
    evidence: Evidence,
) -> None:
    """Fill in each link's finding: its score, the depth of its loss, and its harm."""
    up, down = findings[UP], findings[DOWN]
    baseline.find_score(UP, links[UP], histories, readings, settings, up)
    baseline.find_score(DOWN, links[DOWN], histories, readings, settings, down)
    # While the uplink is jammed the gNB gets no feedback, and lowers the downlink's rate. That rate takes seconds to
    # climb back, and is not judged meanwhile.
    if (
        down.score > 0
        and links[UP].has_harmful_step
        and links[UP].has_fired
        and baseline.is_climbing(DOWN, histories, readings, settings)
    ):
        down.is_judged = links[DOWN].is_firing = False
        down.score = down.depth_db = 0
    if up.score + down.score > settings.sustain_score:
        harm.find_harm(UP, links[UP], histories, readings, down, settings, up)
        harm.find_harm(DOWN, links[DOWN], histories, readings, up, settings, down)
        explanation.name_links(findings, readings, report, settings, evidence)

    # A UE that has just attached has not had time to send its samples.
    if ue.usual_count > 0 and report[COUNT] >= 0 and (ue.reports >= ATTACHING_REPORTS or ue.is_flagged):
        share = count.lost_share(ue, report[COUNT], settings, evidence)
        if share > 0:
            # Lost samples do not say which link failed. So no link is named, unless its gauges show a collapse.
            if max(up.depth_db, down.depth_db) < settings.collapse_db:
                evidence.hit_links = evidence.spared_links = 0
            count.add_to_uplink(ue, share, histories, links[UP], settings, up)
            evidence.degraded_channels |= 1 << COUNT
        # The count makes the uplink judged. But a healthy count cannot clear a link that is firing on another channel,
        # which this report lacks.
        up.is_judged |= share > 0 or not links[UP].is_firing or ue.previous_count <= ue.usual_count / 2
        up.is_coarse = False


@inlined
def _update_link_test(
    ue: Ue, link: Link, finding: Finding, cell: Cell, elapsed_s: float, settings: Settings, evidence: Evidence
) -> bool:
    """Add a judged report to a link's test. Return whether the link flags the report."""
    # If a borrowing UE's loss shrinks a lot, a jam has ended. What is left is only the difference between this phone
    # and the one whose baselines it borrowed, so it is relearnt at once.
    if is_borrowing(ue) and link.depth_db - finding.depth_db >= settings.collapse_db:
        link.isolated_s = settings.relearn_s
        return False
    baseline.accumulate(link, finding, paging.is_harmful_if_shared(ue, finding, cell, settings), elapsed_s, settings)
    # A held baseline goes stale because the UE may move. If the UE seems to be still, it ages more slowly: it takes
    # `window_s` in place of `stale_s`.
    is_still = ue.has_joint_onset or (finding.has_power and baseline.is_sudden(link, settings))
    link.held_s += elapsed_s * (settings.stale_s / settings.window_s if is_still else 1.0)
    if not link.is_firing:
        link.isolated_s = max(link.isolated_s - elapsed_s, 0.0)
        return False

    is_not_movement = baseline.is_sudden(link, settings) or finding.has_power or paging.a_whole_group_fires(cell)
    is_shared = is_not_movement and (rounds.is_quorum_flagged(cell) or cell.previous_clean_ues == 0)
    if is_shared:
        link.isolated_s = max(link.isolated_s - elapsed_s, 0.0)
    else:
        # A report adds at most a third of `relearn_s`, so that the other UEs report before this one is relearnt.
        link.isolated_s += min(elapsed_s, settings.relearn_s / 3)
    severity = paging.severity(ue, link, finding, cell, evidence.time_s, settings)
    evidence.facts |= severity
    if severity:
        link.held_s = 0
    if is_not_movement:
        return True
    # A deep ramp with no clean UE to compare may be a walk, or a jammer that raises its power. It is flagged, so that
    # the cell becomes suspect.
    return paging.nearly_all_ues_fire(cell) and paging.is_harmful_if_shared(ue, finding, cell, settings)


@inlined
def judge(
    ue: Ue,
    histories: Records,
    links: Records,
    cell: Cell,
    readings: Records,
    report: Values,
    elapsed_s: float,
    settings: Settings,
    findings: Records,
    evidence: Evidence,
) -> bool:
    """Fill in the evidence, and return whether the baseline detector flags the report."""
    traffic = doubts.follow_traffic(ue, histories, readings, report, elapsed_s, settings)
    evidence.facts |= traffic if doubts.has_steady_traffic(ue, settings) else traffic & ~STALLED
    _fill_findings(ue, histories, links, readings, report, settings, findings, evidence)

    is_flagged = is_flag_carried_over = is_precise = False
    for index in (UP, DOWN):
        link, finding = links[index], findings[index]
        # The values of a stalled UE are stale, and cannot show that it is clean.
        if finding.is_judged and (finding.score > settings.sustain_score or not traffic & STALLED):
            evidence.facts |= JUDGED
            is_precise |= not finding.is_coarse
            evidence.score = max(evidence.score, finding.score)
            is_flagged |= _update_link_test(ue, link, finding, cell, elapsed_s, settings, evidence)
        else:
            baseline.pass_unjudged(link, elapsed_s, settings)
            is_flag_carried_over |= ue.is_flagged and link.is_firing
    # If the report lacks the channel that raised the flag, the flag stays up and the report counts as not judged.
    if is_flag_carried_over and not is_flagged:
        is_flagged, evidence.facts = True, evidence.facts & ~JUDGED
    if evidence.facts & JUDGED and not (is_precise or is_flagged):
        evidence.facts |= COARSE

    evidence.detectors |= ensemble.BASELINE * is_flagged | ensemble.ABRUPT * abrupt.fires(histories, readings, settings)
    if evidence.score > settings.sustain_score:
        explanation.name_channels(ue, histories, readings, report, settings, evidence)
    gauge = -1 if is_flagged or cell.is_known_poor else doubts.implausible_gauge(ue, histories, readings, settings)
    if gauge >= 0:
        evidence.facts |= IMPLAUSIBLE
        evidence.main_channel = CHANNEL_OF[gauge]
    return is_flagged
