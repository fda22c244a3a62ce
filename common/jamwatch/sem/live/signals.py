"""From a report's raw channels to the signals that are judged. Logs and the wire both come through here."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import compiled, kernel
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX, CHANNELS

UPLINK, DOWNLINK = 1, 2


class _Signal(NamedTuple):
    channel: str
    link: int = 0
    per_db: float = 0.0  # how far it moves for a dB of fading
    is_direct: bool = False  # measures the link, where MCS and BLER are the scheduler's answer to it
    alone_floors: float = 0.0  # its noise floor's multiple when it fires alone; 0 if it never does


# Throughput stands for bits per PRB. It and the PRBs are taken in dB, so that their units do not matter.
_SIGNALS = (
    _Signal("rsrp_mean"),
    _Signal("rsrp_count", alone_floors=1),
    _Signal("ul_snr", UPLINK, 1, is_direct=True, alone_floors=2),
    _Signal("ul_mcs", UPLINK, 1),
    _Signal("ul_bler", UPLINK, 0.02),
    _Signal("dl_sinr", DOWNLINK, 1, is_direct=True, alone_floors=2),
    _Signal("rsrq", DOWNLINK, 0.5, is_direct=True),
    _Signal("cqi", DOWNLINK, 0.5, is_direct=True),
    _Signal("dl_mcs", DOWNLINK, 1),
    _Signal("dl_bler", DOWNLINK, 0.02),
    _Signal("dl_kbps", DOWNLINK, 0.3, is_direct=True, alone_floors=1),
    _Signal("ul_kbps", UPLINK, 0.3, is_direct=True, alone_floors=1.5),
    _Signal("dl_prbs"),
    _Signal("ul_prbs"),
)
SIGNAL_COUNT = len(_SIGNALS)
(
    RSRP, COUNT, UL_SNR, UL_MCS, UL_BLER, DL_SINR, RSRQ, CQI, DL_MCS, DL_BLER,
    DL_EFFICIENCY, UL_EFFICIENCY, DL_LOAD, UL_LOAD,
) = range(SIGNAL_COUNT)  # fmt: skip
LOAD_OFFSET = DL_LOAD - DL_EFFICIENCY

# The table again, as the arrays that kernels can read.
CHANNEL_OF = np.array([CHANNEL_INDEX[signal.channel] for signal in _SIGNALS])
HARM = np.array([CHANNELS[channel].harm for channel in CHANNEL_OF], float)
NOISE_FLOOR = np.array([CHANNELS[channel].noise_floor for channel in CHANNEL_OF], float)
PER_DB = np.array([signal.per_db for signal in _SIGNALS], float)
ALONE_FLOORS = np.array([signal.alone_floors for signal in _SIGNALS], float)
IS_DIRECT = np.array([signal.is_direct for signal in _SIGNALS])
IS_UPLINK = np.array([signal.link == UPLINK for signal in _SIGNALS])
# A unit of harm as dB, for choosing the signal that explains an incident. Direct measures explain it best.
SAY_DB = np.array([(1 if each.is_direct else 0.1) / each.per_db if each.link else 0.0 for each in _SIGNALS])
UPLINK_HIT_SIGNS = sum(1 << int(CHANNEL_OF[signal]) for signal in (COUNT, UL_SNR, UL_EFFICIENCY))

# 100 kbit/s. Below it, bits per PRB are mostly padding.
_IDLE_KBPS_DB = 20.0
_LOWEST = np.array([float(channel.lowest) for channel in CHANNELS])
_HIGHEST = np.array([float(channel.highest) for channel in CHANNELS])
_COUNT_CHANNEL = CHANNEL_INDEX["rsrp_count"]
# Best last. NIST's gNB garbles some samples to -116 dBm, which drags the mean and spares the upper statistics.
_RSRP_CHANNELS = tuple(CHANNEL_INDEX[f"rsrp_{statistic}"] for statistic in ("mean", "median", "q3"))


@compiled
def channel_value(values: NDArray[np.float64], row: int, channel: int) -> float:
    """The value, or NaN for a placeholder: one out of range, or an RSRP statistic of no samples."""
    value: float = values[row, channel]
    of_no_samples = channel < _COUNT_CHANNEL and values[row, _COUNT_CHANNEL] == 0
    return value if _LOWEST[channel] <= value <= _HIGHEST[channel] and not of_no_samples else math.nan


@compiled
def read_signals(values: NDArray[np.float64], row: int, signals: NDArray[np.float32]) -> int:
    """Fill `signals` from one row, and return a bit for each channel that has a value.

    After the signals comes, for each link, the loss of bits per PRB that rounding PRBs to a whole number can feign.
    """
    present = 0
    for channel in range(CHANNEL_COUNT):
        present |= (not math.isnan(channel_value(values, row, channel))) << channel
    for signal in range(SIGNAL_COUNT):
        signals[signal] = values[row, CHANNEL_OF[signal]] if present >> CHANNEL_OF[signal] & 1 else math.nan
    for channel in _RSRP_CHANNELS:
        if present >> channel & 1:
            signals[RSRP] = values[row, channel]
    for efficiency, load in ((DL_EFFICIENCY, DL_LOAD), (UL_EFFICIENCY, UL_LOAD)):
        kbps, prbs = signals[efficiency], signals[load]
        signals[load] = 10 * math.log10(prbs) if prbs > 0 else math.nan
        signals[load + LOAD_OFFSET] = 10 * math.log10(prbs / max(prbs - 1, 0.5)) if prbs >= 1 and prbs % 1 == 0 else 0
        signals[efficiency] = 10 * math.log10(max(kbps, 1.0)) - signals[load] if kbps >= 0 else math.nan
    return present


@compiled
def is_idle(signals: NDArray[np.float32], signal: int) -> bool:
    """Whether this is a traffic signal of a link that carries next to nothing."""
    efficiency = signal - LOAD_OFFSET if signal >= DL_LOAD else signal
    return signal >= DL_EFFICIENCY and not signals[efficiency] + signals[efficiency + LOAD_OFFSET] > _IDLE_KBPS_DB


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
