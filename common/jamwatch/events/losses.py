"""What each of a cell's reports lost against the time before a spell, in dB.

The uplink noise rise is taken from the first of these that the source allows:

    received_power  the rise of ul_rsrp - ul_snr, which is the noise itself, whatever the UE does
    headroom        the fall of ul_snr + max(phr, 0), less the fall of RSRP: power control spends headroom to hold SNR
    snr             the fall of ul_snr, less what a fall of RSRP explains
"""

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from jamwatch.events.measurements import RiseBasis
from jamwatch.logs.channels import CHANNEL_INDEX, CHANNELS, LINK_SPAN_DB
from jamwatch.sem.live.gauges import SINR_DB_PER_RATE_DB, sanitised

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

# A smaller loss is within what links do by themselves.
LEAST_LOSS_DB = 2.5
# Under this rate a link's MCS and bits per PRB follow its traffic, and not its quality.
_IDLE_KBPS = 150.0
# Each pair is the uplink's channel, and then the downlink's.
_KBPS, _PRBS, _MCS, _BLER = (
    [CHANNEL_INDEX[f"{link}_{name}"] for link in ("ul", "dl")] for name in ("kbps", "prbs", "mcs", "bler")
)


class Level(IntEnum):
    """The columns of `levels_of`. Higher is better in each."""

    SNR = 0
    HEADROOM = auto()
    QUIETNESS = auto()  # the uplink noise, negated
    RSRP = auto()
    DOWNLINK_QUALITY = auto()
    UPLINK_MCS = auto()
    DOWNLINK_MCS = auto()
    UPLINK_SUCCESS = auto()
    DOWNLINK_SUCCESS = auto()
    RSRP_COUNT = auto()
    UPLINK_KBPS = auto()
    DOWNLINK_KBPS = auto()


class Loss(IntEnum):
    """The columns of `losses_of`. The last two are 1 or 0, and the others are in dB."""

    UPLINK_RISE = 0
    DOWNLINK_QUALITY = auto()
    UPLINK_MCS = auto()
    DOWNLINK_MCS = auto()
    UPLINK_ERRORS = auto()
    DOWNLINK_ERRORS = auto()
    FLAGGED = auto()
    BROKEN = auto()


def levels_of(values: Floats) -> Floats:
    """Where a source has no MCS, bits per PRB take its place."""
    clean = sanitised(values)
    snr, phr, ul_rsrp, median, mean, sinr, cqi, count = (
        clean[:, CHANNEL_INDEX[name]]
        for name in ("ul_snr", "phr", "ul_rsrp", "rsrp_median", "rsrp_mean", "dl_sinr", "cqi", "rsrp_count")
    )
    kbps, prbs, mcs = clean[:, _KBPS], clean[:, _PRBS], clean[:, _MCS]
    if np.isnan(mcs).all():
        mcs = SINR_DB_PER_RATE_DB * 10 * np.log10(np.maximum(kbps, 1) / np.where(prbs > 0, prbs, np.nan))
    return np.column_stack(
        [
            snr,
            np.maximum(phr, 0),
            snr - ul_rsrp,
            _first_known(median, mean),
            _first_known(sinr, cqi * CHANNELS[CHANNEL_INDEX["cqi"]].db_per_unit),
            np.where(kbps < _IDLE_KBPS, np.nan, mcs),
            -LINK_SPAN_DB * clean[:, _BLER],
            count,
            kbps,
        ]
    )


def sums_by(index: Indices, rows: Floats, size: int) -> tuple[Floats, Floats]:
    """For each index and column, the sum of the values that are not NaN, and how many they are."""
    known, columns = ~np.isnan(rows), rows.shape[1]
    slots = (index[:, None] * columns + np.arange(columns))[known]
    sums, counts = np.bincount(slots, rows[known], size * columns), np.bincount(slots, minlength=size * columns)
    return sums.reshape(size, columns).astype(np.float64), counts.reshape(size, columns).astype(np.float64)


def means(sums: Floats, counts: Floats) -> Floats:
    return sums / np.where(counts > 0, counts, np.nan)


@dataclass(frozen=True)
class Baseline:
    """The mean levels of each UE before the spell. The last row is the cell's, for UEs that come later."""

    levels: Floats

    @classmethod
    def of(cls, ue: Indices, levels: Floats, is_early: Flags, ues: int) -> "Baseline":
        """The reports just before a spell may hold its beginning, so they are used only where there are no earlier."""
        sums, counts = sums_by(2 * ue + is_early, levels, 2 * ues)
        by_part = means(sums, counts)
        own = _first_known(by_part[1::2], by_part[::2])
        of_cell = means(sums.sum(axis=0), counts.sum(axis=0))
        # The noise is the cell's, so a UE that lacks its own figure for it can use the others'.
        own[:, Level.QUIETNESS] = _first_known(own[:, Level.QUIETNESS], of_cell[Level.QUIETNESS])
        return cls(np.vstack([np.where(np.isnan(own).all(axis=1, keepdims=True), of_cell, own), of_cell]))

    @property
    def rise_basis(self) -> RiseBasis | None:
        known = ~np.isnan(self.levels[-1])
        if known[Level.QUIETNESS]:
            return "received_power"
        if known[Level.SNR]:
            return "headroom" if known[Level.HEADROOM] else "snr"
        return None

    def of_ues(self, ue: Indices) -> Floats:
        return self.levels[np.minimum(ue, len(self.levels) - 1)]


def is_quiet(time_s: Floats, ue: Indices, levels: Floats) -> Flags:
    """Where the noise can be told from a fade, a weak jam that went unflagged is kept out of the baseline."""
    quietness_db = levels[:, Level.QUIETNESS]
    if np.isnan(quietness_db).all():
        margin_db = levels[:, Level.SNR] + levels[:, Level.HEADROOM] - levels[:, Level.RSRP]
        if np.isnan(margin_db).all():
            return np.ones(len(time_s), bool)
        quietness_db = margin_db - _means_by(ue, margin_db)[ue]
    second = (time_s - time_s[0]).astype(np.intp)
    by_second_db = _means_by(second, quietness_db)
    known_db = np.sort(by_second_db[~np.isnan(by_second_db)])
    return np.asarray(~(by_second_db[second] < known_db[int(0.8 * len(known_db))] - LEAST_LOSS_DB))


def _means_by(index: Indices, values: Floats) -> Floats:
    return means(*sums_by(index, values[:, None], int(index.max()) + 1))[:, 0]


def losses_of(baseline: Baseline, ue: Indices, levels: Floats, previous: Floats, flagged: Flags) -> Floats:
    """`previous` holds the levels of each UE's report before."""
    before = baseline.of_ues(ue)
    fall = before - levels
    broken = flagged & _is_broken(before, levels, previous)
    faded_db = _first_known(fall[:, Level.RSRP], 0.0)
    if baseline.rise_basis == "received_power":
        rise_db = fall[:, Level.QUIETNESS]
    elif baseline.rise_basis == "headroom":
        rise_db = fall[:, Level.SNR] + _first_known(fall[:, Level.HEADROOM], 0.0) - faded_db
    else:
        rise_db = fall[:, Level.SNR] - np.clip(faded_db, 0, np.maximum(fall[:, Level.SNR], 0))
    # A CQI that was already 0, as OAI's always is with one antenna port, cannot show a loss.
    quality_db = np.where(before[:, Level.DOWNLINK_QUALITY] == 0, np.nan, fall[:, Level.DOWNLINK_QUALITY])
    quality_db -= np.maximum(faded_db, 0)
    losses = np.column_stack([rise_db, quality_db, fall[:, Level.UPLINK_MCS : Level.RSRP_COUNT], flagged, broken])
    # A gNB goes on reporting the last values of a link that is down.
    losses[broken, : Loss.FLAGGED] = np.nan
    return losses


def _is_broken(before: Floats, levels: Floats, previous: Floats) -> Flags:
    """Nothing gets through on the uplink, and its SNR is gone or stands still."""
    snr, count, kbps = levels[:, Level.SNR], levels[:, Level.RSRP_COUNT], levels[:, Level.UPLINK_KBPS]
    has_stopped = (count == 0) | ((kbps == 0) & (before[:, Level.UPLINK_KBPS] > 0))
    is_stale = np.isnan(snr) | (snr == previous[:, Level.SNR])
    return np.asarray(has_stopped & ~(kbps > 0) & ~(count > 0) & (is_stale | (kbps == 0)))


def _first_known(first: Floats, second: Floats | float) -> Floats:
    return np.where(np.isnan(first), second, first)
