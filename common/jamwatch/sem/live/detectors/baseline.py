"""The baseline detector: a cumulative sum (CUSUM) of evidence on each link of each UE.

    score = sum over gauges of max(z - ignored_sigmas, 0) / z_threshold
    cusum = max(cusum + (score - threshold) * seconds, 0)

The threshold is 1, and `sustain_score` once the link has fired. While the CUSUM is above zero the link is in an
excursion, and learns no level. It fires while the CUSUM is 1 s or more and the score is above `sustain_score`.
"""

import math

from jamwatch.compiled import inlined
from jamwatch.sem.live.gauges import EFFICIENCY, ERRORS, FIRST_GAUGE, MCS, ROLE
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import Finding
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import Link
from jamwatch.sem.live.residuals import loss

FIRING_S = 1.0


@inlined
def end_excursion(link: Link) -> None:
    link.cusum_s = link.held_s = link.isolated_s = link.step_db = 0
    link.has_fired = link.is_firing = link.has_harmful_step = False


@inlined
def max_cusum_s(settings: Settings) -> float:
    """The CUSUM's upper limit, chosen so that `clean_gap_s` of clean reports bring it back to zero."""
    return float(settings.sustain_score * settings.clean_gap_s)


@inlined
def find_score(
    index: int, link: Link, histories: Records, readings: Records, settings: Settings, finding: Finding
) -> None:
    """Measure a link's gauges, and find its score and its loss."""
    finding.is_judged = finding.has_power = False
    finding.is_coarse = True
    finding.score = finding.depth_db = 0
    finding.harm_db = finding.harm_at_steady_power_db = finding.harm_beyond_upload_db = 0
    scheduler_db = 0.0
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        reading, role = readings[gauge], ROLE[gauge]
        if math.isnan(reading.db):
            continue
        loss.measure(histories[gauge], reading, role, link.held_s, settings)
        if math.isnan(reading.sigma_db):
            continue
        # OAI lets an idle link's MCS decay. So such a fall counts only if the link's measurements, which come earlier
        # in this loop, show a loss too.
        if reading.may_be_idle and finding.score == 0:
            reading.z = reading.loss_db = reading.depth_db = 0
        finding.is_judged |= not reading.may_be_idle
        finding.is_coarse &= reading.is_coarse or reading.may_be_idle
        finding.has_power |= loss.has_steady_power(histories[gauge], reading, settings)
        finding.score += max(reading.z - settings.ignored_sigmas, 0.0) / settings.z_threshold
        # The scheduler trades MCS against errors, so the link's loss is the sum of the two.
        scheduler_db += reading.depth_db if role in (MCS, ERRORS) else 0.0
        finding.depth_db = max(finding.depth_db, reading.depth_db, scheduler_db)


@inlined
def is_climbing(index: int, histories: Records, readings: Records, settings: Settings) -> bool:
    """Whether the link's MCS or bits per PRB have risen since the previous report by more than their usual noise."""
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        is_rate = ROLE[gauge] == MCS or ROLE[gauge] == EFFICIENCY
        if is_rate and readings[gauge].db - histories[gauge].previous_db > 2 * settings.scheduler_floor_db:
            return True
    return False


@inlined
def accumulate(link: Link, finding: Finding, is_harmful: bool, elapsed_s: float, settings: Settings) -> None:
    """Add a judged report to the CUSUM, and note whether its loss came as a step."""
    excess = finding.score - (settings.sustain_score if link.has_fired else 1.0)
    # Real links have outliers, so it takes two seconds of reports to fire, unless the link has collapsed.
    if finding.depth_db < settings.collapse_db:
        excess = min(excess, FIRING_S / 2)
    gain_s = excess * (min(elapsed_s, 1.0) if excess > 0 else elapsed_s)
    link.cusum_s = min(max(link.cusum_s + gain_s, 0.0), max_cusum_s(settings))
    link.is_firing = link.cusum_s >= FIRING_S and finding.score > settings.sustain_score
    link.has_fired |= link.is_firing

    if link.depth_db <= (1 - settings.step_share) * finding.depth_db and finding.score > settings.sustain_score:
        link.step_db = max(link.step_db, finding.depth_db)
        link.has_harmful_step |= is_harmful
    link.depth_db += min(2 * elapsed_s / settings.recent_s, 0.5) * (finding.depth_db - link.depth_db)


@inlined
def pass_unjudged(link: Link, elapsed_s: float, settings: Settings) -> None:
    """Evidence fades only slowly in a report that cannot be judged, since a jam can stop the traffic that shows it."""
    link.cusum_s = max(link.cusum_s - (max_cusum_s(settings) - FIRING_S) * elapsed_s / settings.stall_s, 0.0)
    link.is_firing &= link.cusum_s >= FIRING_S
    if link.cusum_s == 0:
        link.depth_db = 0


@inlined
def is_sudden(link: Link, settings: Settings) -> bool:
    """Whether the loss came mostly as a step. A jammer switches on at once, while a moving UE fades gradually."""
    return link.has_harmful_step or (link.step_db > 0 and link.step_db >= float(settings.step_share) * link.depth_db)
