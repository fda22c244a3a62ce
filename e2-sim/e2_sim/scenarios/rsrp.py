"""The RSRP statistics of NIST's patched gNB: whole-dBm samples, of which it sees only those that it decodes."""

import math

import numpy as np
from numpy.typing import NDArray

from e2_sim.scenarios.jammer import Interference
from e2_sim.scenarios.link import Link, by_occasion
from e2_sim.scenarios.randomness import Flags, Floats, logistic, normal, spells, uniform
from e2_sim.scenarios.scenario import Radio

# The uplink SNR at which half of the samples are lost, and the width of that slope.
HALF_LOST_DB, LOSS_WIDTH_DB = -14.5, 3.0
# A healthy link drops some samples from this share of its reports.
SHORT_REPORT_SHARE = 0.07
# In its bad spells, a noisy UE loses this share of its samples, and the gNB misreads another as a fixed value.
NOISY_LOSS, NOISY_GARBLED, GARBLED_DBM = 0.15, 0.25, -116
SYNC_SIGNAL_SUBCARRIERS = 127


def rsrp_channels(
    rng: np.random.Generator, jam: Interference, link: Link, radio: Radio, noisy: Flags, attaching: Flags
) -> dict[str, Floats]:
    shape = link.rsrp_dbm.shape
    bad_spell = noisy & (spells(rng, (shape[0], shape[1]), 60) < 0.6)
    short = uniform(rng, shape) < SHORT_REPORT_SHARE
    kept = (1 - short * 0.6 * uniform(rng, shape) ** 2) * (1 - NOISY_LOSS * bad_spell) * ~attaching
    jam_kept, clean_kept = (
        (kept * logistic((snr_db - HALF_LOST_DB) / LOSS_WIDTH_DB)).astype(np.float32)
        for snr_db in (link.jam_ul_snr_db, link.clean_ul_snr_db)
    )
    if radio.rsrp_needs_feedback:
        jam_kept *= link.jam_feedback
    heard = link.up & (uniform(rng, link.up.shape) < by_occasion(jam, jam_kept, clean_kept))

    error_db = by_occasion(jam, _error_db(link.jam_dl_sinr_db), _error_db(link.clean_dl_sinr_db))
    samples = np.rint(link.rsrp_dbm[:, None] + error_db * normal(rng, heard.shape)).clip(-140, -44)
    if bad_spell.any():
        samples[bad_spell[:, None] & (uniform(rng, heard.shape) < NOISY_GARBLED)] = GARBLED_DBM
    return statistics(samples.transpose(0, 2, 1), heard.transpose(0, 2, 1))


def statistics(samples: Floats, heard: Flags) -> dict[str, Floats]:
    """Summarise the heard samples along the last axis as the gNB does. With none, all but the count are NaN."""
    count = heard.sum(axis=-1)
    ordered = np.sort(np.where(heard, samples, np.float32("nan")), axis=-1)

    def ranked(rank: NDArray[np.intp]) -> Floats:
        return np.take_along_axis(ordered, np.maximum(rank, 0)[..., None], axis=-1)[..., 0]

    def quartile(rank: NDArray[np.intp]) -> Floats:
        return (ranked(rank) + ranked(rank - (count % 4 == 0))) / 2

    total = np.where(heard, samples, 0).sum(axis=-1)
    return {
        "rsrp_min": ordered[..., 0],
        "rsrp_q1": quartile(count // 4),
        "rsrp_median": (ranked(count // 2) + ranked((count - 1) // 2)) / 2,
        "rsrp_q3": quartile(3 * count // 4),
        "rsrp_max": ranked(count - 1),
        "rsrp_mean": (total / np.where(count > 0, count, np.nan)).astype(np.float32),
        "rsrp_count": count.astype(np.float32),
    }


def _error_db(sinr_db: Floats) -> Floats:
    """The spread of one sample: a floor, and the error of estimating a power in noise."""
    return 0.1 + 4.34 * math.sqrt(2 / SYNC_SIGNAL_SUBCARRIERS) * 10 ** (-sinr_db / 20)
