"""Stage 1: from a report's channels to gauges. A gauge is a view of one link's quality in dB, where higher is better.

The gauges follow from the table of channels: one for each channel of quality, headroom, MCS or errors, and for each
link's bits per PRB. Logs and the wire both come through here.
"""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import inlined, kernel
from jamwatch.logs.channels import (
    CHANNEL_COUNT,
    CHANNELS,
    DOWNLINK,
    LINK_SPAN_DB,
    RSRP_STATISTICS,
    UPLINK,
    Channel,
    Role,
)
from jamwatch.sem.live.records.cell import Cell
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import Reading
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import Ue

Values = NDArray[np.float64]

# The roles as plain numbers, for the kernels. A throughput channel's gauge is its efficiency: bits per PRB.
QUALITY, HEADROOM, MCS, ERRORS, EFFICIENCY = map(
    int, (Role.QUALITY, Role.HEADROOM, Role.MCS, Role.ERRORS, Role.THROUGHPUT)
)
LINKS = (UPLINK, DOWNLINK)
# Indices into a UE's links. UPLINK and DOWNLINK are bits.
UP, DOWN = range(2)


def _channels(link: int, role: int) -> list[Channel]:
    return [channel for channel in CHANNELS if channel.link == link and channel.role == role]


def _id_by_link(role: Role) -> NDArray[np.intp]:
    return np.array([_channels(link, role)[0].id for link in LINKS])


_ROLES = (QUALITY, HEADROOM, MCS, ERRORS, EFFICIENCY)
_BY_LINK = [[channel for role in _ROLES for channel in _channels(link, role)] for link in LINKS]
GAUGES = (*_BY_LINK[0], *_BY_LINK[1])
GAUGE_COUNT = len(GAUGES)
# Link i has the gauges from FIRST_GAUGE[i] up to FIRST_GAUGE[i + 1].
FIRST_GAUGE = np.array([0, len(_BY_LINK[0]), GAUGE_COUNT])
CHANNEL_OF = np.array([gauge.id for gauge in GAUGES])
ROLE = np.array([gauge.role for gauge in GAUGES], np.int64)
DB_PER_UNIT = np.array([gauge.db_per_unit for gauge in GAUGES])
AT_0_DB = np.array([math.nan if gauge.at_0_db is None else gauge.at_0_db for gauge in GAUGES]) * DB_PER_UNIT
LOWEST_DB = np.array([gauge.lowest for gauge in GAUGES]) * DB_PER_UNIT
EFFICIENCY_GAUGE = np.flatnonzero(ROLE == EFFICIENCY)
# The channel of each link's throughput, PRBs and BLER, and that of the RSRP count.
KBPS, PRBS, BLER = map(_id_by_link, (Role.THROUGHPUT, Role.PRBS, Role.ERRORS))
COUNT = _channels(UPLINK, Role.COUNT)[0].id
# A small loss of bits per PRB, in dB, times this is the loss of SINR that would cause it.
SINR_DB_PER_RATE_DB = LINK_SPAN_DB * math.log(10) / 10

_UPLINK_POWER, _DOWNLINK_POWER = (
    np.array([channel.id for channel in sorted(_channels(link, Role.POWER), key=lambda channel: channel.rank)])
    for link in LINKS
)
_LOWEST = np.array([float(channel.lowest) for channel in CHANNELS])
_HIGHEST = np.array([float(channel.highest) for channel in CHANNELS])
_PLACEHOLDERS = np.array([channel.placeholders for channel in CHANNELS], float)
_NEEDS_SAMPLES = np.array([channel.name in (*RSRP_STATISTICS, "rssi") for channel in CHANNELS])


@inlined
def sanitise(values: Values, row: int, clean: Values) -> int:
    """Copy a row with its placeholders as NaN, and return a bit for each channel that has a value."""
    present, has_no_samples = 0, values[row, COUNT] == 0
    for channel in range(CHANNEL_COUNT):
        value = values[row, channel]
        is_real = _LOWEST[channel] <= value <= _HIGHEST[channel]
        is_real &= not _PLACEHOLDERS[channel, 0] <= value <= _PLACEHOLDERS[channel, 1]
        is_real &= not (has_no_samples and _NEEDS_SAMPLES[channel])
        clean[channel] = value if is_real else math.nan
        present |= is_real << channel
    return present


@inlined
def is_measured(role: int) -> bool:
    """Whether a gauge is measured by a receiver. The others show how the scheduler responds to the link."""
    return role in (QUALITY, HEADROOM)


@inlined
def _db(ratio: float) -> float:
    return 10 * math.log10(ratio)


@inlined
def is_reported(cell: Cell, gauge: int) -> bool:
    """Whether the cell's source has this gauge's channel. Most sources have few, and skipping the rest saves time."""
    return bool(cell.channels >> CHANNEL_OF[gauge] & 1)


@inlined
def is_frozen(ue: Ue, now_s: float, for_s: float) -> bool:
    """Whether a UE whose values used to change has repeated one report for this long."""
    return for_s < now_s - ue.changed_s < math.inf


@inlined
def _best_power_db(report: Values, channels: NDArray[np.intp]) -> float:
    """The value of the last of these channels that the report has. They are in rising order of preference."""
    power_db = math.nan
    for channel in channels:
        power_db = power_db if math.isnan(report[channel]) else float(report[channel])
    return power_db


@inlined
def _note_power(ue: Ue, report: Values, now_s: float, settings: Settings) -> bool:
    """Keep each link's latest signal power until it is stale. Return whether either became known or unknown."""
    was_unknown = math.isnan(ue.uplink_power_db), math.isnan(ue.downlink_power_db)
    uplink_db, downlink_db = _best_power_db(report, _UPLINK_POWER), _best_power_db(report, _DOWNLINK_POWER)
    # A flagged UE keeps its signal power however old it is, since a jammer also stops that from being reported.
    if not math.isnan(uplink_db) or (now_s - ue.uplink_power_s > settings.stale_s and not ue.is_flagged):
        ue.uplink_power_db, ue.uplink_power_s = uplink_db, now_s
    if not math.isnan(downlink_db) or (now_s - ue.downlink_power_s > settings.stale_s and not ue.is_flagged):
        ue.downlink_power_db, ue.downlink_power_s = downlink_db, now_s
    return was_unknown != (math.isnan(ue.uplink_power_db), math.isnan(ue.downlink_power_db))


@inlined
def _read_efficiency(reading: Reading, kbps: float, prbs: float, settings: Settings) -> None:
    """Bits per PRB, in whatever unit the PRBs have."""
    reading.db, reading.prbs = math.nan, prbs
    if prbs > 0:
        reading.load_db = SINR_DB_PER_RATE_DB * _db(prbs)
        reading.db = SINR_DB_PER_RATE_DB * _db(max(kbps, 1.0)) - reading.load_db
        if prbs % 1 == 0:
            reading.rounding_db = SINR_DB_PER_RATE_DB * _db(prbs / max(prbs - 1, 0.5))
    elif prbs == 0 and kbps >= settings.idle_kbps:
        # The gNB has rounded the PRBs down to 0. That gives a lower bound on the efficiency, and cannot show a loss.
        reading.db, reading.load_db, reading.rounding_db = SINR_DB_PER_RATE_DB * _db(kbps), 0.0, math.inf
    reading.is_coarse = reading.rounding_db > settings.collapse_db


@inlined
def _read_link(ue: Ue, link: int, report: Values, settings: Settings, readings: Records) -> None:
    kbps, bler = report[KBPS[link]], report[BLER[link]]
    has_load, is_idle = kbps >= 0, kbps < settings.idle_kbps
    has_rsrp, has_received_power = not math.isnan(ue.downlink_power_db), not math.isnan(ue.uplink_power_db)
    spreading_db = (
        settings.upload_spreading_ratio * _db(max(kbps, settings.idle_kbps)) if link == UP and has_load else math.nan
    )
    for gauge in range(FIRST_GAUGE[link], FIRST_GAUGE[link + 1]):
        reading, role, value = readings[gauge], ROLE[gauge], report[CHANNEL_OF[gauge]]
        reading.db, reading.sigma_db, reading.z = value * DB_PER_UNIT[gauge], math.nan, 0
        if math.isnan(value):
            continue
        # Path loss is much the same both ways, so either link's signal power can stand in for the other's. But power
        # control keeps the uplink's received power steady. So a fall of it explains a downlink loss, but a steady value
        # does not show that the UE has stayed in place.
        uses_received_power = has_received_power and role != HEADROOM and (link == UP or not has_rsrp)
        reading.power_db = ue.uplink_power_db if uses_received_power else ue.downlink_power_db
        reading.has_power = has_rsrp or (uses_received_power and link == UP)
        # The received power is per subcarrier, so it already falls when a wide grant spreads the power.
        reading.load_db = math.nan if uses_received_power else spreading_db
        reading.rounding_db, reading.is_coarse, reading.has_load = 0.0, False, has_load
        reading.may_be_idle = role == MCS and not has_load and bler < settings.target_bler
        reading.is_learnable = is_measured(role) or not is_idle
        if role == EFFICIENCY:
            _read_efficiency(reading, kbps, report[PRBS[link]], settings)
        elif role == ERRORS and not has_load:
            reading.db = max(value, settings.target_bler) * DB_PER_UNIT[gauge]
        elif role == ERRORS and is_idle and value < 0.5:
            # The BLER of an idle link means nothing, unless it is so high that errors are why nothing gets through.
            reading.db = math.nan
        elif role == MCS and is_idle:
            reading.db = math.nan


@inlined
def _note_change(ue: Ue, report: Values, now_s: float) -> None:
    checksum = 0.0
    for channel in range(CHANNEL_COUNT):
        if not math.isnan(report[channel]):
            checksum += report[channel] * (channel + math.pi)
    if abs(checksum - ue.checksum) > 0:
        ue.changed_s = now_s
    ue.checksum = checksum


@inlined
def read(ue: Ue, report: Values, now_s: float, settings: Settings, readings: Records) -> bool:
    """Fill in a reading for each gauge. Return whether their signal power is now from another channel than before."""
    _note_change(ue, report, now_s)
    # Values that have been repeated for long are stale. A zero RSRP count is kept: it shows that the UE is not heard.
    if is_frozen(ue, now_s, settings.stale_s) and report[COUNT] != 0:
        report[:] = math.nan
    has_new_power = _note_power(ue, report, now_s, settings)
    for link in (UP, DOWN):
        _read_link(ue, link, report, settings, readings)
    return has_new_power


@kernel
def _sanitise_all(values: Values, clean: Values) -> None:
    for row in range(len(values)):
        sanitise(values, row, clean[row])


def sanitised(values: Values) -> Values:
    """A copy of the rows with placeholders as NaN, as the detector sees them."""
    values = np.ascontiguousarray(values, np.float64).reshape(len(values), CHANNEL_COUNT)
    clean = np.empty_like(values)
    _sanitise_all(values, clean)
    return clean
