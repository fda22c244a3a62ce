"""The baseline detector: a sequential test (CUSUM) on each link of each UE.

    score = sum over gauges of max(z - ignored_sigmas, 0) / z_threshold
    sum   = max(sum + (score - bar) * seconds, 0)

A gauge can only add to the score. While the sum is above zero the link is in a spell, and learns no level. It fires
while the sum is 1 s or more and the score stays up. The bar is 1, and `staying_score` once the link has fired.
"""

import math

from jamwatch.compiled import inlined
from jamwatch.sem.live.gauges import EFFICIENCY, ERRORS, FIRST_GAUGE, MCS, ROLE
from jamwatch.sem.live.records import Finding, Link, Records, Settings
from jamwatch.sem.live.residuals import loss

FIRING_S = 1.0


@inlined
def end_spell(link: Link) -> None:
    link.sum_s = link.held_s = link.alone_s = link.step_db = 0
    link.has_fired = link.is_firing = link.is_struck = False


@inlined
def full_sum_s(settings: Settings) -> float:
    """The most evidence that is kept, which a clean lull uses up."""
    return float(settings.staying_score * settings.lull_s)


@inlined
def find_score(
    index: int, link: Link, tracks: Records, readings: Records, settings: Settings, finding: Finding
) -> None:
    """Measure a link's gauges, and find its score and its loss."""
    finding.is_judged = finding.has_power = False
    finding.is_coarse = True
    finding.score = finding.depth_db = finding.harm_db = finding.powered_harm_db = finding.beyond_upload_db = 0
    scheduler_db = 0.0
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        reading, role = readings[gauge], ROLE[gauge]
        if math.isnan(reading.db):
            continue
        loss.measure(tracks[gauge], reading, role, link.held_s, settings)
        if math.isnan(reading.sigma_db):
            continue
        # OAI lets an idle link's MCS decay. The link's gauges of quality come first, and may bear it out.
        if reading.may_be_idle and finding.score == 0:
            reading.z = reading.loss_db = reading.depth_db = 0
        finding.is_judged |= not reading.may_be_idle
        finding.is_coarse &= reading.is_coarse or reading.may_be_idle
        finding.has_power |= loss.has_steady_power(tracks[gauge], reading, settings)
        finding.score += max(reading.z - settings.ignored_sigmas, 0.0) / settings.z_threshold
        # The scheduler trades MCS for errors, so the link has lost their sum.
        scheduler_db += reading.depth_db if role in (MCS, ERRORS) else 0.0
        finding.depth_db = max(finding.depth_db, reading.depth_db, scheduler_db)


@inlined
def is_climbing(index: int, tracks: Records, readings: Records, settings: Settings) -> bool:
    """Whether the link's rate has risen since the last report by more than it flickers."""
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        is_rate = ROLE[gauge] == MCS or ROLE[gauge] == EFFICIENCY
        if is_rate and readings[gauge].db - tracks[gauge].previous_db > 2 * settings.scheduler_floor_db:
            return True
    return False


@inlined
def accumulate(link: Link, finding: Finding, is_harmful: bool, step_s: float, settings: Settings) -> None:
    """Add a judged report to the test."""
    excess = finding.score - (settings.staying_score if link.has_fired else 1.0)
    # Real links have odd reports, so it takes two seconds of them to fire, unless the link has collapsed.
    if finding.depth_db < settings.collapse_db:
        excess = min(excess, FIRING_S / 2)
    gain_s = excess * (min(step_s, 1.0) if excess > 0 else step_s)
    link.sum_s = min(max(link.sum_s + gain_s, 0.0), full_sum_s(settings))
    link.is_firing = link.sum_s >= FIRING_S and finding.score > settings.staying_score
    link.has_fired |= link.is_firing

    if link.depth_db <= (1 - settings.step_share) * finding.depth_db and finding.score > settings.staying_score:
        link.step_db = max(link.step_db, finding.depth_db)
        link.is_struck |= is_harmful
    link.depth_db += min(2 * step_s / settings.recent_s, 0.5) * (finding.depth_db - link.depth_db)


@inlined
def wait(link: Link, step_s: float, settings: Settings) -> None:
    """Pass a report that shows nothing. A jam can stall the traffic that shows it, so the evidence fades slowly."""
    link.sum_s = max(link.sum_s - (full_sum_s(settings) - FIRING_S) * step_s / settings.stall_s, 0.0)
    link.is_firing &= link.sum_s >= FIRING_S
    if link.sum_s == 0:
        link.depth_db = 0


@inlined
def is_sudden(link: Link, settings: Settings) -> bool:
    """A jammer is a step; movement is a slope."""
    return link.is_struck or (link.step_db > 0 and link.step_db >= float(settings.step_share) * link.depth_db)
