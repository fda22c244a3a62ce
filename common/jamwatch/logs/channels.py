"""The one table of channels. A report is a row of values, indexed by channel id, with NaN for what is missing."""

import math
from dataclasses import dataclass
from enum import IntEnum

UPLINK, DOWNLINK = 1, 2

# Link adaptation spans about this many dB, over which throughput rises evenly. So a link that loses a share of its
# throughput, to errors or to a lower MCS, has lost that share of this.
LINK_SPAN_DB = 25.0


class Role(IntEnum):
    """What a channel tells the detector."""

    NONE = 0
    POWER = 1  # of the wanted signal: distance lowers it, and a jammer does not
    QUALITY = 2  # measured by a receiver, with or without traffic
    HEADROOM = 3  # the power that a UE has left for holding its quality
    MCS = 4  # the scheduler's answer to quality, which exists only under traffic
    ERRORS = 5
    THROUGHPUT = 6
    PRBS = 7
    COUNT = 8  # how many of the UE's measurement reports got through


@dataclass(frozen=True)
class Channel:
    """One per-UE measurement. Recordings and saved state hold its `id`, so an id never changes.

    A value outside `lowest` to `highest`, or within the span of `placeholders`, reads as missing. `db_per_unit`
    converts a change to dB of the link's SINR, and `at_0_db` is the value at an SINR of 0 dB, where that is standard.
    Of a link's channels of power, the one of highest `rank` is used. `kpm_names` are best first; a log may use them
    too, or `csv_names`.
    """

    id: int
    name: str
    title: str
    unit: str
    lowest: float
    highest: float
    link: int
    role: Role
    kpm_names: tuple[str, ...]
    csv_names: tuple[str, ...] = ()
    db_per_unit: float = 1.0
    at_0_db: float | None = None
    rank: int = 0
    placeholders: tuple[float, float] = (math.nan, math.nan)


def _rsrp(id: int, statistic: str, rank: int, kpm_names: tuple[str, ...], csv_names: tuple[str, ...] = ()) -> Channel:
    name, title, role = f"rsrp_{statistic}", f"RSRP {statistic}", Role.POWER if rank else Role.NONE
    return Channel(id, name, title, "dBm", -156, -20, DOWNLINK, role, kpm_names, csv_names, rank=rank)


def _bler(id: int, name: str, title: str, link: int, kpm_name: str) -> Channel:
    return Channel(id, name, title, "", 0, 1, link, Role.ERRORS, (kpm_name,), db_per_unit=-LINK_SPAN_DB)


_UL_RSRP_NAMES = ("ul_rsrp_db", "uplink RSRP", "pusch_rsrp", "pusch_rsrp_db")
_PHR_NAMES = ("phr_db", "ul_phr", "last_phr", "power headroom", "headroom", "PH")

# The bare names RSRP, RSRQ and CQI are placeholders on srsRAN, and NIST's RSRQ is no RSRQ, so no KPM report maps
# them by default. The names that begin with "Jamwatch." are our own, for what no stack reports per UE over KPM.
_ROWS = (
    # NIST's gNB garbles some samples to -116 dBm, which drags the mean and spares the upper statistics.
    _rsrp(0, "min", 0, ("RSRP.Minimum",)),
    _rsrp(1, "q1", 0, ("RSRP.Quartile1",)),
    _rsrp(2, "median", 2, ("RSRP.Median",)),
    _rsrp(3, "q3", 3, ("RSRP.Quartile3",)),
    _rsrp(4, "max", 0, ("RSRP.Maximum",)),
    _rsrp(5, "mean", 1, ("RSRP.Mean", "L1M.DL-SS-RSRP"), ("RSRP",)),
    # NIST's RSSI is computed from RSRP and the latest grant, so it follows traffic.
    Channel(6, "rssi", "RSSI", "dBm", -150, -1, DOWNLINK, Role.NONE, ("RSSI",)),
    Channel(7, "rsrp_count", "RSRP count", "reports", 0, 65535, UPLINK, Role.COUNT, ("RSRP.Count", "N_RSRP_MEAS")),
    # OAI's SNR runs from -64 to 63.5 dB, and reads either end when it has no estimate.
    Channel(
        8,
        "ul_snr",
        "uplink SNR",
        "dB",
        -63.5,
        80,
        UPLINK,
        Role.QUALITY,
        ("PUSCH_SNR",),
        ("pusch_snr_db",),
        at_0_db=0,
        placeholders=(63, 64),
    ),
    Channel(9, "rsrq", "RSRQ", "dB", -43, 20, DOWNLINK, Role.QUALITY, ("Jamwatch.RSRQ",)),
    Channel(10, "dl_sinr", "downlink SINR", "dB", -40, 60, DOWNLINK, Role.QUALITY, ("L1M.DL-SS-SINR",), at_0_db=0),
    Channel(11, "cqi", "CQI", "index", 0, 15, DOWNLINK, Role.QUALITY, ("CQI_SINGLE_CODEWORD",), (), 2, at_0_db=3),
    Channel(12, "dl_mcs", "downlink MCS", "index", 0, 31, DOWNLINK, Role.MCS, ("DRB.HarqMcsDl",)),
    Channel(13, "ul_mcs", "uplink MCS", "index", 0, 31, UPLINK, Role.MCS, ("DRB.HarqMcsUl",)),
    _bler(14, "dl_bler", "downlink BLER", DOWNLINK, "DRB.HarqBlockErrorRateDl"),
    _bler(15, "ul_bler", "uplink BLER", UPLINK, "DRB.HarqBlockErrorRateUl"),
    Channel(16, "dl_kbps", "downlink throughput", "kbit/s", 0, 1e9, DOWNLINK, Role.THROUGHPUT, ("DRB.UEThpDl",)),
    Channel(17, "ul_kbps", "uplink throughput", "kbit/s", 0, 1e9, UPLINK, Role.THROUGHPUT, ("DRB.UEThpUl",)),
    Channel(18, "dl_prbs", "downlink PRBs", "PRBs", 0, 1e9, DOWNLINK, Role.PRBS, ("RRU.PrbUsedDl", "RRU.PrbTotDl")),
    Channel(19, "ul_prbs", "uplink PRBs", "PRBs", 0, 1e9, UPLINK, Role.PRBS, ("RRU.PrbUsedUl", "RRU.PrbTotUl")),
    Channel(
        20, "ul_rsrp", "uplink RSRP", "dB", -200, 100, UPLINK, Role.POWER, ("Jamwatch.UlRsrp",), _UL_RSRP_NAMES, rank=1
    ),
    Channel(21, "phr", "power headroom", "dB", -32, 63, UPLINK, Role.HEADROOM, ("Jamwatch.PowerHeadroom",), _PHR_NAMES),
)
CHANNELS = tuple(sorted(_ROWS, key=lambda channel: channel.id))
CHANNEL_NAMES = tuple(channel.name for channel in CHANNELS)
CHANNEL_INDEX = {channel.name: channel.id for channel in CHANNELS}
CHANNEL_COUNT = len(CHANNELS)

RSRP_STATISTICS = ("rsrp_min", "rsrp_q1", "rsrp_median", "rsrp_q3", "rsrp_max", "rsrp_mean")
PAPER_CHANNELS = (*RSRP_STATISTICS, "rssi", "rsrp_count", "ul_snr")
GNB_CHANNELS = ("ul_snr", "ul_rsrp", "phr", "cqi", "dl_mcs", "ul_mcs", "dl_bler", "ul_bler", "dl_kbps", "ul_kbps")
TRAFFIC_CHANNELS = ("dl_kbps", "ul_kbps", "dl_prbs", "ul_prbs")
