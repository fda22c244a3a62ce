"""Finds the harm in a link's loss: the part that is sure, costs throughput, and has no likely innocent cause.

Any lasting loss flags a report, but only harm counts towards a page.
"""

import math

from jamwatch.compiled import inlined
from jamwatch.sem.live.gauges import (
    EFFICIENCY,
    EFFICIENCY_GAUGE,
    ERRORS,
    FIRST_GAUGE,
    MCS,
    QUALITY,
    ROLE,
    SINR_DB_PER_RATE_DB,
    UP,
    is_measured,
)
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import Finding, Reading
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import Link
from jamwatch.sem.live.residuals.loss import has_download_ended, has_steady_power, unseen_fade_db

_UPLINK_SHARE_OF_SLOTS = 0.25


@inlined
def _goodput_loss_db(index: int, readings: Records, settings: Settings) -> float:
    """The loss of MCS and errors together, if it stands out from how both usually move."""
    mcs_db = errors_db = sigma_db = 0.0
    does_mcs_count = False
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        reading, role = readings[gauge], ROLE[gauge]
        if math.isnan(reading.sigma_db):
            continue
        # MCS also changes with the size of the grants. So its loss counts only if the load is known, or if a
        # measurement of quality shows a loss too.
        does_mcs_count |= reading.has_load or (role == QUALITY and reading.z > settings.z_threshold)
        if role in (MCS, ERRORS):
            mcs_db, errors_db = (reading.loss_db, errors_db) if role == MCS else (mcs_db, reading.loss_db)
            sigma_db = max(sigma_db, reading.sigma_db)
    loss_db = errors_db + mcs_db * does_mcs_count
    return loss_db if loss_db > settings.z_threshold * sigma_db else 0.0


@inlined
def _may_be_load(index: int, link: Link, reading: Reading, settings: Settings) -> bool:
    """Whether traffic alone could cause this loss of bits per PRB.

    A gNB that follows the standard divides a UE's data by the duration of its bursts. More traffic from the UE then
    takes more PRBs at the same throughput, and traffic from other UEs lowers the throughput. But neither can bring a
    good link under `poor_kbps_per_prb`.
    """
    own_rise_prbs, others_rise_prbs = reading.prbs - reading.baseline_prbs, reading.others_prbs - link.others_prbs
    min_rise_prbs: float = settings.busier_share * (reading.baseline_prbs + link.others_prbs)
    has_kept_throughput = reading.throughput_loss_db < float(settings.harm_db)
    poor_kbps: float = settings.poor_kbps_per_prb * (_UPLINK_SHARE_OF_SLOTS if index == UP else 1.0)
    if reading.db < SINR_DB_PER_RATE_DB * 10 * math.log10(poor_kbps):
        # The link reads as poor. That is innocent only if the UE has gained PRBs while its cell has not, which suggests
        # that they are another UE's.
        return has_kept_throughput and own_rise_prbs + others_rise_prbs <= min_rise_prbs
    return has_kept_throughput or others_rise_prbs > min_rise_prbs


@inlined
def _has_innocent_cause(index: int, link: Link, histories: Records, readings: Records, settings: Settings) -> bool:
    """Whether a loss of bits per PRB has an innocent cause. A loss on another gauge rules out load and mix-ups."""
    if index == UP and has_download_ended(histories, readings, settings):
        return True
    efficiency = EFFICIENCY_GAUGE[index]
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        if gauge != efficiency and readings[gauge].z > settings.z_threshold:
            return False
    return bool(readings[efficiency].may_be_mixed_up) or _may_be_load(index, link, readings[efficiency], settings)


@inlined
def find_harm(
    index: int, link: Link, histories: Records, readings: Records, other: Finding, settings: Settings, finding: Finding
) -> None:
    """Find a link's harm. `other` is what the UE's other link shows."""
    goodput_db = _goodput_loss_db(index, readings, settings)
    # An obstruction would hit both links. So where the signal power is unknown, a clean other link rules it out.
    is_path_steady = other.is_judged and other.score <= settings.sustain_score
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        reading, role = readings[gauge], ROLE[gauge]
        if reading.z <= 0 or (role == EFFICIENCY and _has_innocent_cause(index, link, histories, readings, settings)):
            continue
        harm_db = reading.loss_db if reading.loss_db > settings.z_threshold * reading.sigma_db else 0.0
        if is_measured(role):
            harm_db -= settings.link_margin_db
        elif role != EFFICIENCY:
            harm_db = max(goodput_db, harm_db if role == ERRORS else 0.0)
        if has_steady_power(histories[gauge], reading, settings):
            finding.harm_at_steady_power_db = max(finding.harm_at_steady_power_db, harm_db)
        if not reading.has_power:
            # Take off what an obstruction or a walk could explain. `loss.measure` has already taken off the walk, up to
            # `shadowing_db`.
            fade_db = unseen_fade_db(histories[gauge], settings)
            harm_db -= max(fade_db, 0.0 if is_path_steady else settings.shadowing_db) - min(
                fade_db, settings.shadowing_db
            )
        finding.harm_db = max(finding.harm_db, harm_db)
        if index == UP and not (reading.has_power or reading.has_load):
            # An upload's wide grant can cost half of the link's SNR range, and any amount of MCS, but causes no errors.
            upload_db = settings.collapse_db + settings.link_margin_db if is_measured(role) else math.inf
            harm_db = min(harm_db, reading.loss_db if role == ERRORS else reading.loss_db - upload_db)
        finding.harm_beyond_upload_db = max(finding.harm_beyond_upload_db, harm_db)
