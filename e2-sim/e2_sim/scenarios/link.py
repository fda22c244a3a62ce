"""The radio link of each UE: fading, power control, outages and recovery.

Arrays are per report and UE. The constants were fitted to the real logs that docs/simulator.md names.
"""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from e2_sim.scenarios.jammer import OCCASIONS, Interference
from e2_sim.scenarios.randomness import Flags, Floats, last_step_where, logistic, normal, uniform, wander
from e2_sim.scenarios.scenario import Scenario, Span

Values = TypeVar("Values", Floats, Flags)

# Pairs of a spread in dB and a memory in seconds.
STATIC_FADING = ((0.7, 3.0), (0.5, 600.0))
MOVING_FADING = ((2.2, 2.0), (10.0, 80.0))
# A walk goes from place to place in this time, and each place adds a path loss from this span.
WALK_LEG_S, WALK_LOSS_DB = (30.0, 90.0), (0.0, 18.0)
LEAST_GRANT_PRBS = 5
# OAI misses HARQ feedback when the noise rise is above the first level and the SNR on the least grant is below the
# second. The same SNR from path loss alone does no such harm. The third is the width of both slopes.
FEEDBACK_RISE_DB, FEEDBACK_SNR_DB, FEEDBACK_WIDTH_DB = 15.0, 9.0, 1.2
# Below this downlink SINR a UE cannot read its control channel, and stops sending.
OUT_OF_SYNC_DB = -8.0
# Of the real links that were down when a burst ended, about this share was not back at once.
SLOW_RECOVERY_SHARE = 0.45
SLOW_RECOVERY_S = (2.0, 6.0)


@dataclass(frozen=True)
class Link:
    """`jam_*` hold while the jammer is on, `clean_*` while it is off. `up` is per report, occasion and UE.

    `clean_headroom_db` is the power that the UE has left on its latest grant; below 0 it is the power that it lacks.
    `jam_feedback` is the share of the UE's HARQ feedback that the gNB decodes.
    """

    rsrp_dbm: Floats
    clean_ul_snr_db: Floats
    jam_ul_snr_db: Floats
    clean_dl_sinr_db: Floats
    jam_dl_sinr_db: Floats
    clean_headroom_db: Floats
    jam_feedback: Floats
    up: Flags


def link(rng: np.random.Generator, jam: Interference, grant_prbs: Floats, scenario: Scenario) -> Link:
    shape = grant_prbs.shape
    ues, radio = shape[1], scenario.radio
    fast, slow = (wander(rng, shape, *fading) for fading in (MOVING_FADING if scenario.moving else STATIC_FADING))
    fading_db = fast + slow
    if scenario.walking:
        fading_db -= _walk_loss_db(rng, *shape)

    # Power control holds the SNR at its target until the UE has no power left; a wide grant spreads that power thin.
    target_db = _per_ue(rng, radio.target_snr_db, ues)
    narrow_spare_db = _per_ue(rng, radio.headroom_db, ues) + fading_db
    spare_db = narrow_spare_db - 10 * np.log10(grant_prbs / LEAST_GRANT_PRBS)
    dl_sinr_db = 24 + 2 * normal(rng, (ues,)) + fading_db
    jam_dl_sinr_db = dl_sinr_db - jam.ue_rise_db

    # The control channel is narrow, so a wide grant does not weaken it.
    control_db = target_db + np.minimum(narrow_spare_db, 0)
    jam_control_db = target_db + np.minimum(narrow_spare_db - jam.gnb_rise_db, 0)
    feedback_margin_db = np.maximum(FEEDBACK_RISE_DB - jam.gnb_rise_db, jam_control_db - FEEDBACK_SNR_DB)
    out_of_sync = by_occasion(
        jam,
        (jam_dl_sinr_db < OUT_OF_SYNC_DB) | (jam_control_db < radio.uplink_breaks_db),
        (dl_sinr_db < OUT_OF_SYNC_DB) | (control_db < radio.uplink_breaks_db),
    )
    return Link(
        rsrp_dbm=-95 + 30 * uniform(rng, (ues,)) + fading_db,
        clean_ul_snr_db=target_db + np.minimum(spare_db, 0),
        jam_ul_snr_db=target_db + np.minimum(spare_db - jam.gnb_rise_db, 0),
        clean_dl_sinr_db=dl_sinr_db,
        jam_dl_sinr_db=jam_dl_sinr_db,
        clean_headroom_db=spare_db,
        jam_feedback=logistic(feedback_margin_db / FEEDBACK_WIDTH_DB),
        up=_recovered(rng, out_of_sync),
    )


def by_occasion(jam: Interference, jammed: Values, clean: Values) -> Values:
    """Spread two values per report and UE over the report's occasions, by whether the jammer is on."""
    return np.where(jam.on[:, :, None], jammed[:, None], clean[:, None])


def _per_ue(rng: np.random.Generator, span: Span, ues: int) -> Floats:
    return span[0] + (span[1] - span[0]) * uniform(rng, (ues,))


def _walk_loss_db(rng: np.random.Generator, reports: int, ues: int) -> Floats:
    """Each UE walks on its own, and its path loss changes evenly on the way."""
    places = int(reports / WALK_LEG_S[0]) + 3
    arrivals_s = rng.uniform(*WALK_LEG_S, (ues, places)).cumsum(axis=1) - WALK_LEG_S[1]
    losses_db = rng.uniform(*WALK_LOSS_DB, (ues, places))
    return np.column_stack([np.interp(np.arange(reports), *walk) for walk in zip(arrivals_s, losses_db, strict=True)])


def _recovered(rng: np.random.Generator, out_of_sync: Flags) -> Flags:
    """A link comes back some time after it could: within a second, or after a new random access."""
    reports, _, ues = out_of_sync.shape
    if not out_of_sync.any():
        return ~out_of_sync
    draw = uniform(rng, (reports, ues))
    slow = uniform(rng, (reports, ues)) < SLOW_RECOVERY_SHARE
    delay_s = np.where(slow, np.interp(draw, (0, 1), SLOW_RECOVERY_S), draw)
    last_lost = last_step_where(out_of_sync.reshape(-1, ues))
    waited_s = (np.arange(reports * OCCASIONS)[:, None] - last_lost) / OCCASIONS
    up = (last_lost < 0) | (waited_s > np.take_along_axis(delay_s, last_lost // OCCASIONS, axis=0))
    return up.reshape(out_of_sync.shape)
