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
    UP,
    is_measured,
)
from jamwatch.sem.live.records import Finding, Records, Settings
from jamwatch.sem.live.residuals.loss import has_steady_power, have_acknowledgements_thinned, walked_db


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
def find_harm(
    index: int, tracks: Records, readings: Records, other: Finding, settings: Settings, finding: Finding
) -> None:
    """Find a link's harm. `other` is what the UE's other link shows."""
    goodput_db = _goodput_loss_db(index, readings, settings)
    # Where the signal power is unknown, an obstruction is ruled out only by the other link, which it would hit too.
    is_path_steady = other.is_judged and other.score <= settings.staying_score
    for gauge in range(FIRST_GAUGE[index], FIRST_GAUGE[index + 1]):
        reading, role = readings[gauge], ROLE[gauge]
        if reading.z <= 0 or (
            gauge == EFFICIENCY_GAUGE[UP] and have_acknowledgements_thinned(tracks, readings, settings)
        ):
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
