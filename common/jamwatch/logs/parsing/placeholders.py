"""Turns the numbers that stand for "no sample" in a table into NaN, and works out BLER from counts.

The rules for srsRAN are those of its JSON, in `feeds.srsran_json`, so a table made from that reads the same.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from jamwatch.feeds.srsenb_json import NO_CQI
from jamwatch.feeds.srsran_fields import CONNECTION_GAP_S, FLOAT32_ERROR, UL_RSRP_ENDS_DB
from jamwatch.logs.channels import CHANNEL_INDEX, CHANNELS
from jamwatch.logs.log import Log
from jamwatch.logs.parsing.columns import plain
from jamwatch.logs.parsing.connections import by_connection
from jamwatch.logs.parsing.dialects import FLEXRIC, LINKS, SRSRAN, Dialect

Column = NDArray[np.float64]

_SNR = CHANNELS[CHANNEL_INDEX["ul_snr"]]
_OUR_SNR_TITLES = {plain(title) for title in (_SNR.name, *_SNR.kpm_names)}


def clear_placeholders(log: Log, titles: Mapping[str, str], dialect: Dialect, counts: Mapping[str, Column]) -> None:
    """Changes the log's values in place. `counts` are the table's `INGREDIENTS`."""
    column = {name: log.values[:, index] for name, index in CHANNEL_INDEX.items()}
    for link in LINKS:
        mcs, bler, kbps = (column[f"{link}_{name}"] for name in ("mcs", "bler", "kbps"))
        if {f"{link}_good", f"{link}_failed"} <= counts.keys():
            failed = counts[f"{link}_failed"]
            with np.errstate(all="ignore"):
                sent = counts[f"{link}_good"] + failed
                np.copyto(bler, failed / sent, where=np.isnan(bler))
            mcs[sent == 0] = bler[sent == 0] = np.nan
        elif dialect.zero_is_missing:
            # With no rate to go by, an MCS of 0 is far more often an idle link's than a dying one's.
            is_idle = np.where(np.isnan(kbps), mcs == 0, kbps == 0) & ~(bler > 0)
            mcs[is_idle] = bler[is_idle] = np.nan

    for name in dialect.zero_is_missing:
        # OCUDU writes -1 for no CQI report, so there a 0 is one.
        if name == "cqi" and not (dialect is SRSRAN and (column[name] == -1).any()):
            column[name][column[name] < NO_CQI] = np.nan
        column[name][column[name] == (-1 if name == "cqi" else 0)] = np.nan
    if "ul_snr" in titles:
        _clear_idle_snr(column, has_our_title=plain(titles["ul_snr"]) in _OUR_SNR_TITLES)
    if plain(titles.get("ul_rsrp", "")) == "puschrsrpdb":
        for end_db in UL_RSRP_ENDS_DB:
            column["ul_rsrp"][np.abs(column["ul_rsrp"] - end_db) < FLOAT32_ERROR] = np.nan
    if plain(titles.get("phr", "")) == "lastphr" or dialect is FLEXRIC:
        _clear_leading_zeros(log, column["phr"])
    if dialect is FLEXRIC:
        _clear_leading_zeros(log, column["cqi"])


def _clear_idle_snr(column: Mapping[str, Column], has_our_title: bool) -> None:
    """In any logger's table, an SNR of exactly 0 with nothing received and nothing lost was not measured.

    Under our own title a 0 is more likely to be meant, so there both the rate and the MCS must show an idle link.
    """
    rows = np.flatnonzero(column["ul_snr"] == 0)
    mcs, bler, kbps = (column[name][rows] for name in ("ul_mcs", "ul_bler", "ul_kbps"))
    is_idle = (kbps == 0) & (mcs == 0) if has_our_title else np.where(np.isnan(kbps), mcs == 0, kbps == 0)
    is_idle &= ~(bler > 0)
    column["ul_snr"][rows[is_idle]] = column["ul_mcs"][rows[is_idle & (mcs == 0)]] = np.nan


def _clear_leading_zeros(log: Log, column: Column) -> None:
    """For a value that is 0 until the UE first reports it, and is kept from then on."""
    if not (column == 0).any():
        return
    order, continues = by_connection(log, CONNECTION_GAP_S)
    places = np.arange(len(order))
    connection_start = np.maximum.accumulate(np.where(continues, 0, places))
    last_report = np.maximum.accumulate(np.where(np.abs(column[order]) > 0, places, -1))
    column[order[last_report < connection_start]] = np.nan
