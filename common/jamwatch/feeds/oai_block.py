"""One UE's lines in OAI's MAC statistics, and the sample that they give beside the UE's lines before.

The text changes between versions, so each figure is found by the words around it, and any may be absent.
"""

import re
from dataclasses import dataclass, field
from math import isnan, nan

from jamwatch.feeds.reports import Sample

# Until 2022 a UE's further lines were keyed by its index, and since then by its RNTI.
HEADER = re.compile(r"UE (?:ID (\d{1,4}) )?RNTI ([0-9a-fA-F]{4})\b[^\n]{0,60}? PH (-?\d{1,3}) dB PCMAX (-?\d{1,3}) dBm")
_RSRP = re.compile(r"average RSRP (-?\d{1,10}) \((\d{1,9}) meas\)")
_SINR = re.compile(r"average SINR (-?\d{1,3}\.-?\d) \([1-9]")
_CQI = re.compile(r"CQI (\d\d?)\b")
_ROUNDS = re.compile(r"([du]l)sch_rounds (\d{1,20}(?:/\d{1,20}){0,15}),")
_BLER_AND_MCS = re.compile(r"BLER (\d\.\d{1,9}) MCS (?:\(\d\) )?(\d\d?)\b")
_SNR = re.compile(r" SNR (-?\d{1,3}\.-?\d)")
_GOODPUT = re.compile(r"goodput +(\d{1,6}\.\d+) Mbps")
_TOTALS = (
    re.compile(r"MAC: +TX +(?P<dl>\d{1,20}) RX +(?P<ul>\d{1,20}) bytes"),
    re.compile(r"dlsch_total_bytes (?P<dl>\d{1,20})"),
    re.compile(r"ulsch_total_bytes_scheduled \d+, ulsch_total_bytes_received (?P<ul>\d{1,20})"),
)
_BOTH_GOODPUTS = re.compile(r"goodput DL +(?P<dl>\d{1,6}\.\d+) UL +(?P<ul>\d{1,6}\.\d+) Mbps")
# nrMAC_stats.log is written each second and its count is reset every 1.28 s, so it takes five to see a whole count.
_SNAPSHOTS_PER_COUNT = 5


@dataclass(slots=True)
class Link:
    """`transmissions` and `total_bytes` count from the start of the connection."""

    transmissions: float = nan
    total_bytes: float = nan
    goodput_kbps: float = nan
    bler: float = nan
    mcs: float = nan


@dataclass(slots=True)
class Block:
    """`key` starts the UE's further lines. `radio_s` is when it was printed, on a clock that rates can go by."""

    key: str
    rnti: int
    headroom_db: float
    is_in_sync: bool = False
    radio_s: float = nan
    rsrp_dbm: float = nan
    rsrp_count: float = nan
    sinr_db: float = nan
    snr_db: float = nan
    cqi: float = nan
    links: dict[str, Link] = field(default_factory=lambda: {"dl": Link(), "ul": Link()})
    recent_counts: tuple[float, ...] = ()

    @classmethod
    def opened_by(cls, header: re.Match[str]) -> "Block":
        index, rnti, headroom, most_power = header.groups()
        # Both are 0 until the UE's first report of headroom.
        block = cls(index or rnti, int(rnti, 16), nan if headroom == most_power == "0" else float(headroom))
        block.is_in_sync = " in-sync" in header[0]
        block._read_means(header.string)
        return block

    def read(self, text: str) -> None:
        """A further line, from after the key."""
        if text.startswith("LCID") and "goodput" not in text:
            return
        if rounds := _ROUNDS.match(text):
            self._read_link(rounds[1], rounds[2], text)
        elif cqi := _CQI.search(text):
            self.cqi = float(cqi[1])
        elif goodputs := _BOTH_GOODPUTS.search(text):
            for name, mbps in goodputs.groupdict().items():
                self.links[name].goodput_kbps = float(mbps) * 1000
        elif totals := next(filter(None, (pattern.match(text) for pattern in _TOTALS)), None):
            for name, total in totals.groupdict().items():
                self.links[name].total_bytes = float(total)

    def has_link(self, name: str) -> bool:
        return not isnan(self.links[name].transmissions)

    def sample(self, before: "Block | None", is_snapshot: bool) -> Sample:
        """`before` is the same UE's last block. Call this once for each block."""
        dl, ul = (self._link_sample(name, before) for name in ("dl", "ul"))
        rsrp_dbm, count = self.rsrp_dbm if self.rsrp_count > 0 else nan, self._count(before, is_snapshot)
        return Sample(self.snr_db, nan, self.headroom_db, self.cqi, *dl, *ul, self.sinr_db, rsrp_dbm, count)

    def _read_means(self, line: str) -> None:
        if rsrp := _RSRP.search(line):
            self.rsrp_dbm, self.rsrp_count = float(rsrp[1]), float(rsrp[2])
        if sinr := _SINR.search(line):
            self.sinr_db = _decibels(sinr[1])

    def _read_link(self, name: str, rounds: str, text: str) -> None:
        link = self.links[name]
        link.transmissions = float(sum(map(int, rounds.split("/"))))
        if adaptation := _BLER_AND_MCS.search(text):
            link.bler, link.mcs = float(adaptation[1]), float(adaptation[2])
        if goodput := _GOODPUT.search(text):
            link.goodput_kbps = float(goodput[1]) * 1000
        # The SNR on the downlink's line is the PUCCH's.
        if name == "ul" and (snr := _SNR.search(text)):
            self.snr_db = _decibels(snr[1])
        if "RSRP" in text:
            self._read_means(text)

    def _link_sample(self, name: str, before: "Block | None") -> tuple[float, float, float]:
        """MCS, BLER and kbit/s. With nothing sent, OAI goes on printing a BLER, and an MCS that decays."""
        link = self.links[name]
        if before is None:
            return link.mcs, link.bler, link.goodput_kbps
        earlier, elapsed_s = before.links[name], self.radio_s - before.radio_s
        new_bytes = link.total_bytes - earlier.total_bytes
        kbps = new_bytes * 8 / 1000 / elapsed_s if new_bytes >= 0 and elapsed_s > 0 else link.goodput_kbps
        return (nan, nan, kbps) if link.transmissions == earlier.transmissions else (link.mcs, link.bler, kbps)

    def _count(self, before: "Block | None", is_snapshot: bool) -> float:
        """RSRP reports per period. A UE's first count may cover only part of one."""
        earlier = before.recent_counts if before else ()
        # Newer versions leave the RSRP out when it has no sample.
        count = 0.0 if isnan(self.rsrp_count) and earlier else self.rsrp_count
        if is_snapshot and before and self._has_stalled_since(before):
            # The count stands wherever the radio left it, which is no loss of reports.
            self.recent_counts = earlier
            return nan
        if count > 0 or earlier:
            self.recent_counts = (*earlier, count)[-_SNAPSHOTS_PER_COUNT:]
        if not earlier:
            return nan
        if not is_snapshot:
            return count
        if count == earlier[-1] == 0:
            return 0.0
        return max(self.recent_counts) if len(self.recent_counts) == _SNAPSHOTS_PER_COUNT and count else nan

    def _has_stalled_since(self, before: "Block") -> bool:
        """A running gNB keeps granting to a UE that is in sync. Snapshots are written even while the radio stands."""
        return self.is_in_sync and all(
            link.transmissions == before.links[name].transmissions for name, link in self.links.items()
        )


def _decibels(figure: str) -> float:
    """Some versions print the tenths with their own sign, so -3.5 is "-3.-5" and -0.5 is "0.-5"."""
    return -float(figure.replace("-", "")) if "-" in figure else float(figure)
