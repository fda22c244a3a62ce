"""The titles, units and placeholders of tables that radio stacks write, or that were made from their metrics."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from jamwatch.feeds.srsran_console import titles_by_link
from jamwatch.logs.parsing.columns import Names, plain

LINKS = ("dl", "ul")
# Columns that are no channel, by the channel that is worked out from them.
INGREDIENTS = {
    f"{link}_{ingredient}": f"{link}_{channel}"
    for link in LINKS
    for ingredient, channel in (("good", "bler"), ("failed", "bler"), ("total_bytes", "kbps"), ("total_prbs", "prbs"))
}


@dataclass(frozen=True)
class Dialect:
    """A table is in a dialect if it has all the titles of one of its `marks`, which are separated by commas.

    `names` are further titles for our columns and for `INGREDIENTS`. `units` hold where a title states none.
    `zero_is_missing` are the channels that read 0 in a period with no sample.
    """

    marks: tuple[str, ...] = ()
    names: Names = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    zero_is_missing: tuple[str, ...] = ()


def _by_link(**titles: tuple[str, ...]) -> Names:
    return {f"{link}_{name}": [each.format(link) for each in titles[name]] for link in LINKS for name in titles}


_PERCENT = {"dl_bler": "%", "ul_bler": "%"}
OURS = Dialect()
SRSRAN = Dialect(
    ("pusch_snr_db", "dl_nof_ok", "ul_nof_ok", "dl_brate", "ul_brate", "dl_brate_kbps", "ul_brate_kbps", "last_phr"),
    _by_link(
        kbps=("{}_brate", "{}_brate_kbps"),
        bler=("{}_error_rate",),
        prbs=("{}_nof_prbs",),
        good=("{}_nof_ok", "{}_ok"),
        failed=("{}_nof_nok", "{}_nok"),
    ),
    zero_is_missing=("ul_snr", "cqi"),
)
# The gNB's console as a table. Its titles are respelt first, since both links have the same ones.
SRSRAN_CONSOLE = Dialect(
    ("pusch,brate", "pusch,dl_brate"),
    SRSRAN.names,
    {"dl_kbps": "bit/s", "ul_kbps": "bit/s", **_PERCENT},
    SRSRAN.zero_is_missing,
)
SRSUE = Dialect(
    ("dl_turbo", "pl,cfo,dl_snr"),
    {"ue": ("cc",), "dl_sinr": ("dl_snr",), **_by_link(kbps=("{}_brate",))},
    {"time": "ms", **_PERCENT},
    ("dl_sinr", "rsrp_mean"),
)
SRSENB = Dialect(
    ("ue_rnti,dl_cqi", "dl_cqi,dl_bitrate,ul_snr"),
    {"ue": ("ue_rnti",), "cqi": ("dl_cqi",), **_by_link(kbps=("{}_bitrate",))},
    _PERCENT,
    ("ul_snr", "cqi", "phr"),
)
# The per-UE metrics of srsLTE's forks for the Colosseum testbed, which most public srsLTE data comes from.
SRSLTE = Dialect(
    ("dl_cqi,ul_sinr", "tx_brate downlink", "rx_brate uplink"),
    {
        "ul_snr": ("ul_sinr",),
        "cqi": ("dl_cqi",),
        "dl_kbps": ("tx_brate downlink", "dl_brate"),
        "ul_kbps": ("rx_brate uplink", "ul_brate"),
        "dl_bler": ("tx_errors downlink",),
        "ul_bler": ("rx_errors uplink",),
        "dl_prbs": ("sum_granted_prbs",),
    },
    zero_is_missing=("ul_snr", "cqi", "phr"),
)
FLEXRIC = Dialect(
    ("dl_aggr_tbs", "wb_cqi", "dl_mcs1"),
    {
        "cell": ("nb_id", "e2node_nb_id"),
        "du": ("cu_du_id", "e2node_cu_du_id"),
        "cqi": ("wb_cqi",),
        **_by_link(mcs=("{}_mcs1",), total_bytes=("{}_aggr_tbs",), total_prbs=("{}_aggr_prb",)),
    },
)
# The first that fits is taken.
_DIALECTS = (SRSUE, SRSENB, SRSLTE, FLEXRIC, SRSRAN_CONSOLE, SRSRAN)
# These titles have their unit in any table, and under any of our names.
TITLE_UNITS = {
    plain(f"{link}_{title}"): unit
    for link in LINKS
    for title, unit in (("brate", "bit/s"), ("bitrate", "bit/s"), ("error_rate", "%"))
}


def respelt(titles: list[str], dialect: Dialect) -> list[str]:
    if dialect is not SRSRAN_CONSOLE:
        return titles
    # pandas numbers a title that comes again, as in "mcs.1".
    by_link = titles_by_link([title.strip().lower().removesuffix(".1") for title in titles])
    return [{"pusch": "pusch_snr_db", "rsrp": "pusch_rsrp_db"}.get(title, title) for title in by_link]


def dialect_of(titles: list[str]) -> Dialect:
    present = set(map(plain, titles))
    fitting = (each for each in _DIALECTS for mark in each.marks if present.issuperset(map(plain, mark.split(","))))
    return next(fitting, OURS)
