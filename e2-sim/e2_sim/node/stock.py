"""What the KPM of an unpatched gNB makes of each UE's throughput and PRBs: it rounds PRBs down, and mixes UEs up."""

from abc import ABC, abstractmethod
from itertools import count

import numpy as np
from numpy.typing import NDArray

from e2_sim.scenarios.scheduler import CARRIER_PRBS, DL_PRBS_PER_S, UL_PRBS_PER_S
from jamwatch.logs.channels import CHANNEL_INDEX

Values = NDArray[np.float64]

KBPS = [CHANNEL_INDEX["dl_kbps"], CHANNEL_INDEX["ul_kbps"]]
PRBS = [CHANNEL_INDEX["dl_prbs"], CHANNEL_INDEX["ul_prbs"]]
_CELL_PRBS_PER_S = np.array([DL_PRBS_PER_S, UL_PRBS_PER_S])
# Four layers of 256-QAM on 12 subcarriers and 14 symbols.
_MOST_KBIT_PER_PRB = 4 * 8 * 12 * 14 / 1000
_COUNTERS_WRAP_AT = 2**32


def counts_prbs(values: Values) -> bool:
    """Whether a log counts its PRBs, as the scenarios do. A mean per slot or a percentage carries far more a unit."""
    known = np.isfinite(values[:, KBPS] + values[:, PRBS])
    return bool(values[:, KBPS][known].sum() <= _MOST_KBIT_PER_PRB * values[:, PRBS][known].sum())


def percent_of_carrier(prbs_per_slot: Values) -> Values:
    return np.floor(100 * prbs_per_slot / CARRIER_PRBS)


class Meter(ABC):
    """One cell's. PRBs that are `counted` each second become the stack's unit, and any others are taken to be in it."""

    _FULL_CELL: int

    def __init__(self, counted: bool) -> None:
        self._prbs_per_unit = _CELL_PRBS_PER_S / self._FULL_CELL if counted else np.ones(2)

    @abstractmethod
    def read(self, ue: NDArray[np.int64], values: Values) -> Values:
        """A copy of one period's rows, as they are reported. Give it every period, in order."""


class SrsranMeter(Meter):
    """The mean PRBs per slot, picked by the UE's index from a list that has no gaps.

    A new UE takes the lowest free index. While an index is free, the UEs above it get the PRBs of UEs further on, and
    the last get none.
    """

    _FULL_CELL = CARRIER_PRBS

    def __init__(self, counted: bool) -> None:
        super().__init__(counted)
        self._index_of: dict[int, int] = {}

    def read(self, ue: NDArray[np.int64], values: Values) -> Values:
        keys = ue.tolist()
        kept = {key: self._index_of[key] for key in keys if key in self._index_of}
        taken = set(kept.values())
        free = (index for index in count() if index not in taken)
        self._index_of = {key: kept[key] if key in kept else next(free) for key in dict.fromkeys(keys)}
        index = np.array([self._index_of[key] for key in keys], np.intp)

        listed = np.full((index.max(initial=0) + 1, 2), np.nan)
        _, rows = np.unique(index, return_index=True)
        listed[: len(rows)] = np.floor(values[rows][:, PRBS] / self._prbs_per_unit)
        reported = values.copy()
        reported[:, PRBS] = listed[index]
        return reported


class OaiMeter(Meter):
    """Throughput, and the percentage of the cell's PRBs, from a UE's counters less the last ones kept at its place.

    UEs are listed in the order in which they attached. When one leaves, those after it move up, and for one report
    they are compared with another UE's counters. The counters have 32 bits and no sign. A period is taken as 1 s.
    """

    _FULL_CELL = 100
    _BYTES_PER_KBIT = 1000 / 8

    def __init__(self, counted: bool) -> None:
        super().__init__(counted)
        self._totals: dict[int, Values] = {}
        self._last_at: dict[int, Values] = {}

    def read(self, ue: NDArray[np.int64], values: Values) -> Values:
        row_of = {key: row for row, key in enumerate(ue.tolist())}
        added = values[:, KBPS + PRBS] * [self._BYTES_PER_KBIT, self._BYTES_PER_KBIT, 1, 1]
        before = {key: total for key, total in self._totals.items() if key in row_of}
        before |= {key: np.zeros(4) for key in row_of if key not in before}
        self._totals = {key: total + np.nan_to_num(added[row_of[key]], posinf=0) for key, total in before.items()}
        for place, (key, total) in enumerate(self._totals.items()):
            last = self._last_at.get(place, np.zeros(4))
            if not np.array_equal(last, before[key]):
                added[row_of[key]] = (added[row_of[key]] + before[key] - last) % _COUNTERS_WRAP_AT
            self._last_at[place] = total
        reported = values.copy()
        reported[:, KBPS] = added[:, :2] / self._BYTES_PER_KBIT
        reported[:, PRBS] = np.floor(added[:, 2:] / self._prbs_per_unit)
        return reported
