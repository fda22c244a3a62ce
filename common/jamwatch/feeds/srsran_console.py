"""The table that srsRAN's gNB and eNB print after `t` is pressed.

Its columns differ by release, so each header says what the rows under it hold. It has no clock: unless the lines were
stamped, each report is one period after the last, and a spell with no UE takes no time.
"""

import re
from math import nan

from jamwatch.feeds.lines import LineParser, stamp_s
from jamwatch.feeds.reports import NO_CELL, Sample
from jamwatch.feeds.rounds import Rounds
from jamwatch.feeds.srsran_fields import counted_link, identifier, number, received_power_db, uncounted_link

DEFAULT_PERIOD_S = 1.0
HEADER = re.compile(r"(?:\brat\s{1,9})?(?:\bpci\s{1,9})?\brnti[\s|]{1,9}cqi\s[^\n]{1,20}\bmcs\s{1,9}brate\b")
# A row is known by its RNTI, CQI and the figure after them, so that a damaged one is counted.
_ROW = re.compile(r"\b[0-9a-f]{2,4}[\s|]{1,9}(\d\d?(\.\d+)?|n/a)\s{1,9}(\d|n/a).*%")
_PER_LINK = ("mcs", "brate", "ok", "nok", "bler")
_RATE_PREFIXES = {"k": 1e3, "M": 1e6, "G": 1e9}


class SrsranConsole(LineParser):
    def __init__(self, period_s: float = DEFAULT_PERIOD_S) -> None:
        super().__init__()
        self._rounds = Rounds(period_s)
        self._titles: list[str] = []
        self._prefix_words = 0

    def finish(self) -> None:
        self._read_last_line()

    def _read(self, line: str) -> None:
        if "rnti" in line and (header := HEADER.search(line)):
            self._titles = titles_by_link(_words(line[header.start() :]))
            self._prefix_words = len(_words(line[: header.start()]))
        elif self._titles and "%" in line:
            try:
                self._read_row(_words(line))
            except (ValueError, KeyError):
                if _ROW.search(line[:300]):
                    self._fault("does not fit the table's header")

    def _read_row(self, words: list[str]) -> None:
        # Other threads print too, and what they leave unfinished comes before a row.
        prefix, fields = words[: -len(self._titles)], words[-len(self._titles) :]
        if len(prefix) > self._prefix_words and prefix[-1].isdigit():
            raise ValueError("more figures than titles")
        row = dict(zip(self._titles, fields, strict=True))
        pci, rnti, sample = identifier(row["pci"]) if "pci" in row else NO_CELL, int(row["rnti"], 16), _sample(row)
        time_s = self._rounds.time_of(pci, identifier(rnti), stamp_s(" ".join(prefix)) if prefix else nan)
        self._add(time_s, pci, rnti, sample)


def _words(text: str) -> list[str]:
    return text.replace("|", " ").split()


def titles_by_link(words: list[str]) -> list[str]:
    """The downlink's columns come first, and the uplink's have the same titles."""
    words = ["bler" if word == "(%)" else word for word in words]
    return [
        f"{'ul' if word in words[:index] else 'dl'}_{word}" if word in _PER_LINK else word
        for index, word in enumerate(words)
    ]


def _sample(row: dict[str, str]) -> Sample:
    # The gNB prints n/a for no headroom report. The eNB prints 0, and is known by having no received power.
    headroom_db = number(row.get("phr"))
    return Sample(
        number(row.get("pusch", row.get("snr"))) or nan,
        received_power_db(number(row.get("rsrp"))),
        headroom_db if "rsrp" in row else headroom_db or nan,
        number(row["cqi"]) if "rsrp" in row else number(row["cqi"]) or nan,
        *_link(row, "dl"),
        *_link(row, "ul"),
    )


def _link(row: dict[str, str], link: str) -> tuple[float, float, float]:
    mcs, rate, percent = number(row[f"{link}_mcs"]), row[f"{link}_brate"], row[f"{link}_bler"]
    if not percent.endswith("%"):
        raise ValueError("the columns have shifted")
    bps = float(rate[:-1]) * _RATE_PREFIXES[rate[-1]] if rate[-1] in _RATE_PREFIXES else number(rate)
    if f"{link}_ok" in row:
        return *counted_link(mcs, float(row[f"{link}_ok"]), float(row[f"{link}_nok"])), bps / 1000
    return *uncounted_link(mcs, float(percent[:-1]), bps), bps / 1000
