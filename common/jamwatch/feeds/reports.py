"""What every parser has in common: bytes go in as they come, and reports are taken out in batches."""

from abc import ABC, abstractmethod
from array import array
from collections.abc import Mapping
from dataclasses import dataclass
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NO_CELL = -1
LAST_TIME_S = 7_258_118_400  # The year 2200.


class Sample(NamedTuple):
    """One UE in one report. The names and units are those of the table of channels, and NaN is missing."""

    ul_snr: float = nan
    ul_rsrp: float = nan
    phr: float = nan
    cqi: float = nan
    dl_mcs: float = nan
    dl_bler: float = nan
    dl_kbps: float = nan
    ul_mcs: float = nan
    ul_bler: float = nan
    ul_kbps: float = nan
    dl_sinr: float = nan
    rsrp_mean: float = nan
    rsrp_count: float = nan


@dataclass(frozen=True)
class Reports:
    """A row per UE per report, in the order of the input.

    `time_s` is the gNB's own clock, to the microsecond: Unix time, or seconds from the start of a text with no dates.
    `arrival_s` is the time given with the bytes that completed the row. `cell` is the PCI, OAI's cell index, or
    NO_CELL. `values` has a column per field of `Sample`. `heard_s` has the latest `time_s` of each cell that reported,
    even if it had no UE, which tells an empty cell from a lost feed.
    """

    time_s: NDArray[np.float64]
    arrival_s: NDArray[np.float64]
    cell: NDArray[np.int32]
    rnti: NDArray[np.int64]
    values: NDArray[np.float64]
    heard_s: dict[int, float]

    def __len__(self) -> int:
        return len(self.time_s)


def by_channel(values: NDArray[np.float64], channel_index: Mapping[str, int]) -> NDArray[np.float64]:
    """Rows of samples, with a column for every channel, as the detector takes them."""
    rows = np.full((len(values), len(channel_index)), nan)
    rows[:, [channel_index[name] for name in Sample._fields]] = values
    return rows


@dataclass
class Faults:
    """The messages or lines that were dropped, with the cause of the first and of the latest."""

    count: int = 0
    first: str = ""
    latest: str = ""

    def add(self, cause: str) -> None:
        self.count, self.first, self.latest = self.count + 1, self.first or cause, cause


class Parser(ABC):
    """No input raises an error: what cannot be read is counted in `faults`, and costs only itself.

    A parser remembers its UEs from one report to the next, so each gNB needs its own.
    """

    def __init__(self) -> None:
        self.faults = Faults()
        self._arrival_s = nan
        self._numbers = array("d")
        self._heard_s: dict[int, float] = {}

    @abstractmethod
    def feed(self, piece: bytes, arrival_s: float = nan) -> None:
        """The next bytes of a text that grows. Where it is cut into pieces changes nothing but `arrival_s`."""

    @abstractmethod
    def finish(self) -> None:
        """The text has ended. A last report that is cut short is dropped, and is no fault."""

    def take(self) -> Reports:
        """The reports that were completed since the last call."""
        rows = np.frombuffer(self._numbers).reshape(-1, 4 + len(Sample._fields))
        heard_s, self._heard_s, self._numbers = self._heard_s, {}, array("d")
        time_s, cell, rnti = np.round(rows[:, 0] * 1e6) / 1e6, rows[:, 2].astype(np.int32), rows[:, 3].astype(np.int64)
        return Reports(time_s, rows[:, 1], cell, rnti, rows[:, 4:], heard_s)

    def _add(self, time_s: float, cell: int, rnti: int, sample: Sample) -> None:
        self._numbers.extend((time_s, self._arrival_s, cell, rnti, *sample))
        self._heard_s[cell] = time_s
