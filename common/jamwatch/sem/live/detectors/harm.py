"""The harm in a link's loss: the part that is sure, costs throughput, and has no innocent cause that we cannot see.

Evidence flags a report. Only harm can page.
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
from jamwatch.sem.live.records import Finding, Link, Reading, Records, Settings
from jamwatch.sem.live.residuals.loss import has_steady_power, have_acknowledgements_thinned, walked_db

_UPLINK_SHARE_OF_SLOTS = 0.25


@inlined
def _goodput_loss_db(index: int, readings: Records, settings: Settings) -> float:
    """The loss of MCS and errors together, if it stands out from how both usually move."""
    mcs_db = errors_db = sigma_db = 0.0
    is_backed = False
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        reading, role = readings[gauge], ROLE[gauge]
        if math.isnan(reading.sigma_db):
            continue
        # MCS also follows the size of the grants, so it needs a known load or a measurement to bear it out.
        is_backed |= reading.has_load or (role == QUALITY and reading.z > settings.z_threshold)
        if role in (MCS, ERRORS):
            mcs_db, errors_db = (reading.loss_db, errors_db) if role == MCS else (mcs_db, reading.loss_db)
            sigma_db = max(sigma_db, reading.sigma_db)
    loss_db = errors_db + mcs_db * is_backed
    return loss_db if loss_db > settings.z_threshold * sigma_db else 0.0


@inlined
def _may_be_load(index: int, link: Link, reading: Reading, settings: Settings) -> bool:
    """Whether traffic alone could cause this loss of bits per PRB.

    A standard node divides a UE's data by the time of its bursts. Then more traffic takes more PRBs at the same
    throughput, and other UEs' traffic lowers the throughput; but neither can make a good link read as a poor one.
    """
    own_rise_prbs, others_rise_prbs = reading.prbs - reading.baseline_prbs, reading.others_prbs - link.others_prbs
    least_prbs: float = settings.busier_share * (reading.baseline_prbs + link.others_prbs)
    has_kept_throughput = reading.throughput_loss_db < float(settings.harm_db)
    poor_kbps: float = settings.poor_kbps_per_prb * (_UPLINK_SHARE_OF_SLOTS if index == UP else 1.0)
    if reading.db < SINR_DB_PER_RATE_DB * 10 * math.log10(poor_kbps):
        # PRBs that a UE gains while its cell gains none may be another UE's.
        return has_kept_throughput and own_rise_prbs + others_rise_prbs <= least_prbs
    return has_kept_throughput or others_rise_prbs > least_prbs


@inlined
def _says_nothing(index: int, link: Link, tracks: Records, readings: Records, settings: Settings) -> bool:
    """Whether a link's loss of bits per PRB has an innocent cause. Its other gauges may rule that out."""
    if index == UP and have_acknowledgements_thinned(tracks, readings, settings):
        return True
    efficiency = EFFICIENCY_GAUGE[index]
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        if gauge != efficiency and readings[gauge].z > settings.z_threshold:
            return False
    return bool(readings[efficiency].may_be_mixed_up) or _may_be_load(index, link, readings[efficiency], settings)


@inlined
def find_harm(
    index: int, link: Link, tracks: Records, readings: Records, other: Finding, settings: Settings, finding: Finding
) -> None:
    """Find a link's harm. `other` is what the UE's other link shows."""
    goodput_db = _goodput_loss_db(index, readings, settings)
    # Where the signal power is unknown, an obstruction is ruled out only by the other link, which it would hit too.
    is_path_steady = other.is_judged and other.score <= settings.staying_score
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        reading, role = readings[gauge], ROLE[gauge]
        if reading.z <= 0 or (role == EFFICIENCY and _says_nothing(index, link, tracks, readings, settings)):
            continue
        harm_db = reading.loss_db if reading.loss_db > settings.z_threshold * reading.sigma_db else 0.0
        if is_measured(role):
            harm_db -= settings.spare_db
        elif role != EFFICIENCY:
            harm_db = max(goodput_db, harm_db if role == ERRORS else 0.0)
        if has_steady_power(tracks[gauge], reading, settings):
            finding.powered_harm_db = max(finding.powered_harm_db, harm_db)
        if not reading.has_power:
            # The loss has had up to `shadow_db` of the walk taken off already.
            walk_db = walked_db(tracks[gauge], settings)
            harm_db -= max(walk_db, 0.0 if is_path_steady else settings.shadow_db) - min(walk_db, settings.shadow_db)
        finding.harm_db = max(finding.harm_db, harm_db)
        if index == UP and not (reading.has_power or reading.has_load):
            # A wide grant lowers the SNR by up to half of the link, and the MCS with it. It causes no errors.
            upload_db = settings.collapse_db + settings.spare_db if is_measured(role) else math.inf
            harm_db = min(harm_db, reading.loss_db if role == ERRORS else reading.loss_db - upload_db)
        finding.beyond_upload_db = max(finding.beyond_upload_db, harm_db)
