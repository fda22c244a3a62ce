"""The one table of channels. A report is a row of values in this order, with NaN for what is missing."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Channel:
    """One per-UE measurement.

    A value outside `lowest` to `highest` is a placeholder and reads as missing. `harm` is the way that
    interference moves the channel, or 0 if it does not. `noise_floor` is the least spread that the detector
    assumes, in the channel's unit; for the count it is a share of the baseline, for PRBs dB, and for throughput dB
    of bits per PRB. `kpm_names` are best first; NIST's CSV uses them too, and `csv_names`.
    """

    name: str
    title: str
    unit: str
    lowest: float
    highest: float
    harm: Literal[-1, 0, 1]
    noise_floor: float
    kpm_names: tuple[str, ...]
    csv_names: tuple[str, ...] = ()


def _rsrp(statistic: str, kpm_names: tuple[str, ...], csv_names: tuple[str, ...] = ()) -> Channel:
    return Channel(f"rsrp_{statistic}", f"RSRP {statistic}", "dBm", -156, -20, -1, 1.0, kpm_names, csv_names)


# The bare names RSRP, RSRQ and CQI are placeholders on srsRAN, and NIST's RSRQ is no RSRQ, so no KPM report maps
# them by default. No stack has a per-UE name for a true RSRQ; the simulator uses our own.
CHANNELS = (
    _rsrp("min", ("RSRP.Minimum",)),
    _rsrp("q1", ("RSRP.Quartile1",)),
    _rsrp("median", ("RSRP.Median",)),
    _rsrp("q3", ("RSRP.Quartile3",)),
    _rsrp("max", ("RSRP.Maximum",)),
    _rsrp("mean", ("RSRP.Mean", "L1M.DL-SS-RSRP"), ("RSRP",)),
    Channel("rssi", "RSSI", "dBm", -150, -1, 0, 1.0, ("RSSI",)),
    Channel("rsrp_count", "RSRP count", "reports", 0, 65535, -1, 1 / 6, ("RSRP.Count", "N_RSRP_MEAS")),
    Channel("ul_snr", "uplink SNR", "dB", -63.5, 80, -1, 1.8, ("PUSCH_SNR",)),
    Channel("rsrq", "RSRQ", "dB", -43, 20, -1, 2.0, ("Jamwatch.RSRQ",)),
    Channel("dl_sinr", "downlink SINR", "dB", -40, 60, -1, 3.0, ("L1M.DL-SS-SINR",)),
    Channel("cqi", "CQI", "index", 0, 15, -1, 0.25, ("CQI_SINGLE_CODEWORD",)),
    Channel("dl_mcs", "downlink MCS", "index", 0, 31, -1, 0.5, ("DRB.HarqMcsDl",)),
    Channel("ul_mcs", "uplink MCS", "index", 0, 31, -1, 1.5, ("DRB.HarqMcsUl",)),
    Channel("dl_bler", "downlink BLER", "", 0, 1, 1, 0.01, ("DRB.HarqBlockErrorRateDl",)),
    Channel("ul_bler", "uplink BLER", "", 0, 1, 1, 0.07, ("DRB.HarqBlockErrorRateUl",)),
    Channel("dl_kbps", "downlink throughput", "kbit/s", 0, 1e9, -1, 0.2, ("DRB.UEThpDl",)),
    Channel("ul_kbps", "uplink throughput", "kbit/s", 0, 1e9, -1, 2.5, ("DRB.UEThpUl",)),
    Channel("dl_prbs", "downlink PRBs", "PRBs", 0, 1e9, 0, 1.0, ("RRU.PrbUsedDl", "RRU.PrbTotDl")),
    Channel("ul_prbs", "uplink PRBs", "PRBs", 0, 1e9, 0, 1.0, ("RRU.PrbUsedUl", "RRU.PrbTotUl")),
    Channel("ul_rsrp", "uplink RSRP", "dB", -200, 100, -1, 1.0, ("Jamwatch.UlRsrp",)),
    Channel("phr", "power headroom", "dB", -32, 63, -1, 1.0, ("Jamwatch.PowerHeadroom",)),
)
CHANNEL_NAMES = tuple(channel.name for channel in CHANNELS)
CHANNEL_INDEX = {name: index for index, name in enumerate(CHANNEL_NAMES)}
CHANNEL_COUNT = len(CHANNELS)
RSRP_STATISTICS = ("rsrp_min", "rsrp_q1", "rsrp_median", "rsrp_q3", "rsrp_max", "rsrp_mean")
PAPER_CHANNELS = (*RSRP_STATISTICS, "rssi", "rsrp_count", "ul_snr")
GNB_CHANNELS = ("ul_snr", "ul_rsrp", "phr", "cqi", "dl_mcs", "ul_mcs", "dl_bler", "ul_bler", "dl_kbps", "ul_kbps")
TRAFFIC_CHANNELS = ("dl_kbps", "ul_kbps", "dl_prbs", "ul_prbs")
