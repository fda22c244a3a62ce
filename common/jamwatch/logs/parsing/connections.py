"""Work along each UE's own rows, from one piece of a log into the next."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from jamwatch.logs.arrow import from_numbers, to_numbers
from jamwatch.logs.log import Log


class UeOutOfOrderError(Exception):
    """A piece has a row of some UE from before that UE's rows in an earlier piece."""


@dataclass(frozen=True)
class UeRows:
    """A piece's rows by UE and then time. `order` has their places in the piece, and `ue` is from `UeNumbers`."""

    order: NDArray[np.intp]
    ue: NDArray[np.int64]
    time_s: NDArray[np.float64]

    def take(self, kept: NDArray[np.bool_]) -> "UeRows":
        return UeRows(self.order[kept], self.ue[kept], self.time_s[kept])

    def ends(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each UE's first row, and its last."""
        return np.flatnonzero(np.diff(self.ue, prepend=-1)), np.flatnonzero(np.diff(self.ue, append=-1))


class UeNumbers:
    """Numbers the pairs of cell and UE from 0, as they appear."""

    def __init__(self) -> None:
        self._sorted_pairs, self._numbers = np.zeros((2, 0), np.int64)

    def rows_of(self, log: Log) -> UeRows:
        encoded = pc.dictionary_encode(from_numbers(log.cell.astype(np.int64) << 32 | log.ue))
        ue = self._numbered(to_numbers(encoded.dictionary))[to_numbers(encoded.indices)]
        places = np.arange(len(log))
        by_time = places[log.time_order()]
        # To sort numbers that carry their own places is several times faster than a stable argsort.
        keys = np.sort(ue[by_time] << 32 | places)
        order = by_time[keys & 0xFFFFFFFF]
        return UeRows(order, keys >> 32, log.time_s[order])

    def cells_and_ues(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The log's own indices, for each number."""
        pairs = self._sorted_pairs[np.argsort(self._numbers)]
        return pairs >> 32, pairs & 0xFFFFFFFF

    def _numbered(self, pairs: NDArray[np.int64]) -> NDArray[np.int64]:
        known = self._sorted_pairs
        places = np.searchsorted(known, pairs)
        is_known = places < len(known)
        is_known[is_known] = known[places[is_known]] == pairs[is_known]
        if not is_known.all():
            new = np.sort(pairs[~is_known])
            gaps = np.searchsorted(known, new)
            self._numbers = np.insert(self._numbers, gaps, np.arange(len(new)) + len(known))
            self._sorted_pairs = np.insert(known, gaps, new)
            places = np.searchsorted(self._sorted_pairs, pairs)
        numbers: NDArray[np.int64] = self._numbers[places]
        return numbers


class PerUe:
    """A value for each UE, which is `initial` until it is set."""

    def __init__(self, initial: float = np.nan) -> None:
        self._initial, self.values = initial, np.zeros(0)

    def __getitem__(self, ues: NDArray[np.int64]) -> NDArray[np.float64]:
        if (missing := ues.max(initial=-1) + 1 - len(self.values)) > 0:
            self.values = np.append(self.values, np.full(missing, self._initial))
        return self.values[ues]

    def __setitem__(self, ues: NDArray[np.int64], values: NDArray[np.float64] | NDArray[np.bool_]) -> None:
        self.values[ues] = values

    def previous(self, rows: UeRows, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each of `values`, the one in its UE's row before. Each UE's last is kept for the next piece."""
        (first, last), previous = rows.ends(), np.roll(values, 1)
        previous[first] = self[rows.ue[first]]
        self[rows.ue[last]] = values[last]
        return previous


class UeTimes(PerUe):
    def before(self, rows: UeRows) -> NDArray[np.float64]:
        """The time of each row's predecessor, or NaN in a UE's first row."""
        before_s = self.previous(rows, rows.time_s)
        if (before_s > rows.time_s).any():
            raise UeOutOfOrderError
        return before_s
