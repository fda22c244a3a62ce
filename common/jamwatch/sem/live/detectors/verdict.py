"""Runs the three detectors on one report, and says whether what they find would page."""

from jamwatch.compiled import inlined
from jamwatch.sem import ensemble
from jamwatch.sem.live import rounds
from jamwatch.sem.live.detectors import abrupt, baseline, count, doubts, harm, paging, signs
from jamwatch.sem.live.gauges import CHANNEL_OF, COUNT, DOWN, UP, Values
from jamwatch.sem.live.records import (
    COARSE,
    IMPLAUSIBLE,
    JUDGED,
    STALLED,
    Cell,
    Evidence,
    Finding,
    Link,
    Records,
    Settings,
    Ue,
)
from jamwatch.sem.live.ues import ATTACHING_REPORTS, is_borrowing


@inlined
def _find(
    ue: Ue,
    tracks: Records,
    links: Records,
    readings: Records,
    report: Values,
    settings: Settings,
    findings: Records,
    evidence: Evidence,
) -> None:
    up, down = findings[UP], findings[DOWN]
    baseline.find_score(UP, links[UP], tracks, readings, settings, up)
    baseline.find_score(DOWN, links[DOWN], tracks, readings, settings, down)
    # A jammed uplink costs the gNB its feedback, and the downlink's rate takes seconds to climb back from that.
    if (
        down.score > 0
        and links[UP].is_struck
        and links[UP].has_fired
        and baseline.is_climbing(DOWN, tracks, readings, settings)
    ):
        down.is_judged = links[DOWN].is_firing = False
        down.score = down.depth_db = 0
    if up.score + down.score > settings.staying_score:
        harm.find_harm(UP, links[UP], tracks, readings, down, settings, up)
        harm.find_harm(DOWN, links[DOWN], tracks, readings, up, settings, down)
        signs.name_links(findings, readings, report, settings, evidence)

    # A UE that has just attached has not had time to send its samples.
    if ue.usual_count > 0 and report[COUNT] >= 0 and (ue.reports >= ATTACHING_REPORTS or ue.is_flagged):
        share = count.lost_share(ue, report[COUNT], settings, evidence)
        if share > 0:
            # Lost samples do not say which link failed, and a link that is cut off shows little else.
            if max(up.depth_db, down.depth_db) < settings.collapse_db:
                evidence.hit_links = evidence.spared_links = 0
            count.add_to_uplink(ue, share, tracks, links[UP], settings, up)
            evidence.signs |= 1 << COUNT
        # A healthy count clears a report only if the link has not fired on something that this report lacks.
        up.is_judged |= share > 0 or not links[UP].is_firing or ue.previous_count <= ue.usual_count / 2
        up.is_coarse = False


@inlined
def _test_link(
    ue: Ue, link: Link, finding: Finding, cell: Cell, step_s: float, settings: Settings, evidence: Evidence
) -> bool:
    """Add a judged report to a link's test. Return whether the link flags the report."""
    # When a jam ends, a UE that borrowed the baselines of a better one does not reach them. It is relearnt at once.
    if is_borrowing(ue) and link.depth_db - finding.depth_db >= settings.collapse_db:
        link.alone_s = settings.relearn_s
        return False
    baseline.accumulate(link, finding, paging.is_hard(ue, finding, cell, settings), step_s, settings)
    # A baseline goes stale as the UE moves. After a step that movement does not explain, it lasts for a window.
    is_still = ue.is_in_step or (finding.has_power and baseline.is_sudden(link, settings))
    link.held_s += step_s * (settings.stale_s / settings.window_s if is_still else 1.0)
    if not link.is_firing:
        link.alone_s = max(link.alone_s - step_s, 0.0)
        return False

    is_not_movement = baseline.is_sudden(link, settings) or finding.has_power or paging.is_on_a_crowd(cell)
    is_shared = is_not_movement and (rounds.is_hit(cell) or cell.last_witnesses == 0)
    # However slow the reports, the other UEs get a turn before this one is relearnt.
    link.alone_s = max(link.alone_s - step_s, 0.0) if is_shared else link.alone_s + min(step_s, settings.relearn_s / 3)
    gravity = paging.gravity(ue, link, finding, cell, evidence.time_s, settings)
    evidence.kind |= gravity
    if gravity:
        link.held_s = 0
    # A deep slope with no other UE to compare may be a walk or a ramp, which makes the cell suspect.
    return is_not_movement or (paging.is_on_everyone(cell) and paging.is_hard(ue, finding, cell, settings))


@inlined
def judge(
    ue: Ue,
    tracks: Records,
    links: Records,
    cell: Cell,
    readings: Records,
    report: Values,
    step_s: float,
    settings: Settings,
    findings: Records,
    evidence: Evidence,
) -> bool:
    """Fill in the evidence, and return whether the baseline detector flags the report."""
    traffic = doubts.follow_traffic(ue, tracks, readings, report, step_s, settings)
    evidence.kind |= traffic if doubts.has_steady_traffic(ue, settings) else traffic & ~STALLED
    _find(ue, tracks, links, readings, report, settings, findings, evidence)

    is_flagged = is_carried = is_fine = False
    for index in (UP, DOWN):
        link, finding = links[index], findings[index]
        # The values of a stalled UE are stale, and cannot show that it is clean.
        if finding.is_judged and (finding.score > settings.staying_score or not traffic & STALLED):
            evidence.kind |= JUDGED
            is_fine |= not finding.is_coarse
            evidence.score = max(evidence.score, finding.score)
            is_flagged |= _test_link(ue, link, finding, cell, step_s, settings, evidence)
        else:
            baseline.wait(link, step_s, settings)
            is_carried |= ue.is_flagged and link.is_firing
    # A report that lacks what the flag rose on neither bears it out nor clears it.
    if is_carried and not is_flagged:
        is_flagged, evidence.kind = True, evidence.kind & ~JUDGED
    if evidence.kind & JUDGED and not (is_fine or is_flagged):
        evidence.kind |= COARSE

    evidence.detectors |= ensemble.BASELINE * is_flagged | ensemble.ABRUPT * abrupt.fires(tracks, readings, settings)
    if evidence.score > settings.staying_score:
        signs.name_channels(ue, tracks, readings, report, settings, evidence)
    gauge = -1 if is_flagged or cell.is_known_poor else doubts.implausible_gauge(ue, tracks, readings, settings)
    if gauge >= 0:
        evidence.kind |= IMPLAUSIBLE
        evidence.lead = CHANNEL_OF[gauge]
    return is_flagged
