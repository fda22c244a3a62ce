"""Turns the numbers that stand for "no sample" in a table into NaN, and works out BLER from counts.

The rules for srsRAN are those of its JSON, in `feeds.srsran_json`, so a table made from that reads the same.
"""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from jamwatch.feeds.srsenb_json import NO_CQI
from jamwatch.feeds.srsran_fields import CONNECTION_GAP_S, FLOAT32_ERROR, UL_RSRP_ENDS_DB
from jamwatch.logs.channels import CHANNEL_INDEX, CHANNELS
from jamwatch.logs.log import Log
from jamwatch.logs.parsing.columns import plain
from jamwatch.logs.parsing.connections import PerUe, UeRows, UeTimes
from jamwatch.logs.parsing.dialects import FLEXRIC, LINKS, SRSRAN, Dialect
from jamwatch.logs.parsing.findings import Findings

Column = NDArray[np.float64]

_SNR = CHANNELS[CHANNEL_INDEX["ul_snr"]]
_OUR_SNR_TITLES = {plain(title) for title in (_SNR.name, *_SNR.kpm_names)}


class Placeholders:
    """Clears a log's pieces in turn."""

    def __init__(self, dialect: Dialect, findings: Findings) -> None:
        self._dialect, self._findings = dialect, findings
        self._leading_zeros = {"phr": _LeadingZeros(), "cqi": _LeadingZeros()}

    def clear(
        self, log: Log, ue_rows: Callable[[], UeRows], titles: Mapping[str, str], counts: Mapping[str, Column]
    ) -> None:
        """Changes the log's values in place. `counts` are the table's `INGREDIENTS`."""
        dialect, column = self._dialect, {name: log.values[:, index] for name, index in CHANNEL_INDEX.items()}
        for link in LINKS:
            _clear_idle_link(link, column, dialect, counts)
        for name in dialect.zero_is_missing:
            if name == "cqi" and not self._writes_minus_one(column[name]):
                column[name][column[name] < NO_CQI] = np.nan
            column[name][column[name] == (-1 if name == "cqi" else 0)] = np.nan
        if "ul_snr" in titles:
            _clear_idle_snr(column, has_our_title=plain(titles["ul_snr"]) in _OUR_SNR_TITLES)
        if plain(titles.get("ul_rsrp", "")) == "puschrsrpdb":
            for end_db in UL_RSRP_ENDS_DB:
                column["ul_rsrp"][np.abs(column["ul_rsrp"] - end_db) < FLOAT32_ERROR] = np.nan
        if plain(titles.get("phr", "")) == "lastphr" or dialect is FLEXRIC:
            self._leading_zeros["phr"].clear(column["phr"], ue_rows())
        if dialect is FLEXRIC:
            self._leading_zeros["cqi"].clear(column["cqi"], ue_rows())

    def _writes_minus_one(self, cqi: Column) -> bool:
        """OCUDU writes -1 for no CQI report, so there a 0 is one."""
        return self._dialect is SRSRAN and self._findings.rely_on_ever("has a CQI of -1", -1 in cqi)


def _clear_idle_link(link: str, column: Mapping[str, Column], dialect: Dialect, counts: Mapping[str, Column]) -> None:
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


def _clear_idle_snr(column: Mapping[str, Column], has_our_title: bool) -> None:
    """In any logger's table, an SNR of exactly 0 with nothing received and nothing lost was not measured.

    Under our own title a 0 is more likely to be meant, so there both the rate and the MCS must show an idle link.
    """
    rows = np.flatnonzero(column["ul_snr"] == 0)
    mcs, bler, kbps = (column[name][rows] for name in ("ul_mcs", "ul_bler", "ul_kbps"))
    is_idle = (kbps == 0) & (mcs == 0) if has_our_title else np.where(np.isnan(kbps), mcs == 0, kbps == 0)
    is_idle &= ~(bler > 0)
    column["ul_snr"][rows[is_idle]] = column["ul_mcs"][rows[is_idle & (mcs == 0)]] = np.nan


class _LeadingZeros:
    """For a value that is 0 until the UE first reports it, and is kept for the rest of the connection."""

    def __init__(self) -> None:
        self._times, self._has_reported = UeTimes(), PerUe(0)

    def clear(self, column: Column, rows: UeRows) -> None:
        (first, last), places = rows.ends(), np.arange(len(column))
        continues = rows.time_s - self._times.before(rows) <= CONNECTION_GAP_S
        is_report = np.abs(column[rows.order]) > 0
        is_report[first] |= continues[first] & (self._has_reported[rows.ue[first]] > 0)
        continues[first] = False
        connection_start = np.maximum.accumulate(np.where(continues, 0, places))
        has_reported = np.maximum.accumulate(np.where(is_report, places, -1)) >= connection_start
        self._has_reported[rows.ue[last]] = has_reported[last]
        column[rows.order[~has_reported]] = np.nan
