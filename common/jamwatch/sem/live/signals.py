"""From a report's raw channels to the signals that are judged. Logs and the wire both come through here."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import compiled, kernel
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX, CHANNELS

# Each signal, by the channel that stands for it. Throughput stands for bits per PRB; the last four are in dB.
SIGNAL_CHANNELS = tuple(
    CHANNEL_INDEX[name]
    for name in (
        *("rsrp_mean", "rsrp_count", "ul_snr", "ul_mcs", "ul_bler", "dl_sinr", "rsrq", "cqi", "dl_mcs", "dl_bler"),
        *("dl_kbps", "ul_kbps", "dl_prbs", "ul_prbs"),
    )
)
SIGNAL_COUNT = len(SIGNAL_CHANNELS)
(
    RSRP, COUNT, UL_SNR, UL_MCS, UL_BLER, DL_SINR, RSRQ, CQI, DL_MCS, DL_BLER,
    DL_EFFICIENCY, UL_EFFICIENCY, DL_LOAD, UL_LOAD,
) = range(SIGNAL_COUNT)  # fmt: skip

CHANNEL_OF = np.array(SIGNAL_CHANNELS)
HARM = np.array([float(CHANNELS[channel].harm) for channel in SIGNAL_CHANNELS])
NOISE_FLOOR = np.array([CHANNELS[channel].noise_floor for channel in SIGNAL_CHANNELS])
UPLINK_SIGNS = sum(1 << SIGNAL_CHANNELS[signal] for signal in (COUNT, UL_SNR, UL_MCS, UL_BLER, UL_EFFICIENCY))
DOWNLINK_SIGNS = sum(1 << SIGNAL_CHANNELS[signal] for signal in (DL_SINR, RSRQ, CQI, DL_MCS, DL_BLER, DL_EFFICIENCY))

_LOWEST = np.array([float(channel.lowest) for channel in CHANNELS])
_HIGHEST = np.array([float(channel.highest) for channel in CHANNELS])
_COUNT_CHANNEL = CHANNEL_INDEX["rsrp_count"]
_MEDIAN_CHANNEL = CHANNEL_INDEX["rsrp_median"]


@compiled
def channel_value(values: NDArray[np.float64], row: int, channel: int) -> float:
    """The value, or NaN for a placeholder: one out of range, or an RSRP statistic of no samples."""
    value: float = values[row, channel]
    of_no_samples = channel < _COUNT_CHANNEL and values[row, _COUNT_CHANNEL] == 0
    return value if _LOWEST[channel] <= value <= _HIGHEST[channel] and not of_no_samples else math.nan


@compiled
def read_signals(values: NDArray[np.float64], row: int, signals: NDArray[np.float32]) -> int:
    """Fill `signals` from one row, and return a bit for each channel that has a value."""
    present = 0
    for channel in range(CHANNEL_COUNT):
        present |= (not math.isnan(channel_value(values, row, channel))) << channel
    for signal in range(SIGNAL_COUNT):
        signals[signal] = channel_value(values, row, CHANNEL_OF[signal])
    if math.isnan(signals[RSRP]):
        signals[RSRP] = channel_value(values, row, _MEDIAN_CHANNEL)
    for efficiency, load in ((DL_EFFICIENCY, DL_LOAD), (UL_EFFICIENCY, UL_LOAD)):
        kbps, prbs = signals[efficiency], signals[load]
        signals[load] = 10 * math.log10(prbs) if prbs > 0 else math.nan
        signals[efficiency] = 10 * math.log10(kbps) - signals[load] if kbps > 0 else math.nan
    return present


@kernel
def _sanitise(values: NDArray[np.float64], clean: NDArray[np.float64]) -> None:
    for row in range(len(values)):
        for channel in range(CHANNEL_COUNT):
            clean[row, channel] = channel_value(values, row, channel)


def sanitised(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """A copy of the rows with placeholders as NaN, as the detector sees them."""
    values = np.ascontiguousarray(values, np.float64).reshape(len(values), CHANNEL_COUNT)
    clean = np.empty_like(values)
    _sanitise(values, clean)
    return clean
