"""Each UE's latest reports, in bounded memory."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jamwatch.learned.kernels.statistics import WINDOW
from jamwatch.learned.kernels.windows import push
from jamwatch.logs.channels import CHANNEL_INDEX, TRAFFIC_CHANNELS
from jamwatch.sem.live import sanitised
from jamwatch.sem.live.detector import MAX_UES

UE_EXPIRY_S = 60.0
_NO_SLOT = -1
_SLOTS_SWEPT_AN_ARRIVAL = 8
# Keeps the logarithm of an idle link finite.
_LEAST_TRAFFIC = 0.1


class Windows(NamedTuple):
    """For each report: levels[channel, step], ending in itself, and the time since its UE's last (NaN if new)."""

    levels: NDArray[np.float32]
    gap_s: NDArray[np.float64]


def levels_of(values: NDArray[np.float64], channels: Sequence[str]) -> NDArray[np.float32]:
    """The chosen channels of raw reports, sanitised. Traffic is taken in dB, so that a difference is bits per PRB."""
    levels = sanitised(values)[:, [CHANNEL_INDEX[name] for name in channels]]
    traffic = [name in TRAFFIC_CHANNELS for name in channels]
    levels[:, traffic] = 10 * np.log10(levels[:, traffic] + _LEAST_TRAFFIC)
    return np.ascontiguousarray(levels, np.float32)


def grown(array: NDArray[Any], length: int, fill: float = 0) -> NDArray[Any]:
    return np.concatenate([array, np.full((length - len(array), *array.shape[1:]), fill, array.dtype)])


class History:
    """How reports are split into batches makes no difference. Past `max_ues`, a UE's every report looks new."""

    def __init__(self, channels: Sequence[str], sequence_length: int = 1, max_ues: int = MAX_UES) -> None:
        self._channels, self._max_ues = channels, max_ues
        self._slots: dict[tuple[int, int], int] = {}
        self._free: list[int] = []
        self._arrivals = 0
        self._held = np.empty((0, len(channels), WINDOW + sequence_length - 1), np.float32)
        self._last_s = np.empty(0)
        self._cell_last_s: dict[int, float] = {}

    @property
    def capacity(self) -> int:
        return len(self._held)

    def push(
        self, time_s: NDArray[np.float64], cell: NDArray[np.int32], ue: NDArray[np.int64], values: NDArray[np.float64]
    ) -> Windows:
        """Add raw reports, given as to the live detector."""
        if not len(time_s) == len(cell) == len(ue) == len(values):
            raise ValueError("the columns of a batch differ in length")
        cells = cell.tolist()
        keys = list(zip(cells, ue.tolist(), strict=True))
        if not all(map(self._slots.__contains__, keys)):
            self._admit(dict.fromkeys(keys))
        self._cell_last_s.update(zip(cells, time_s.tolist(), strict=True))
        slots = np.array([self._slots.get(key, _NO_SLOT) for key in keys], np.int64)
        windows = Windows(np.empty((len(keys), *self._held.shape[1:]), np.float32), np.empty(len(keys)))
        levels = levels_of(values, self._channels)
        push(slots, np.array(time_s, np.float64), levels, UE_EXPIRY_S, self._last_s, self._held, *windows)
        return windows

    def _admit(self, keys: dict[tuple[int, int], None]) -> None:
        new = [key for key in keys if key not in self._slots]
        self._arrivals += len(new)
        if len(new) > len(self._free):
            # A full table must not be swept for every batch.
            if self._arrivals * _SLOTS_SWEPT_AN_ARRIVAL >= len(self._slots):
                self._forget_expired(but=keys)
                self._arrivals = 0
            # Room to spare keeps sweeps rare.
            capacity = min(max(self.capacity, (len(self._slots) + len(new)) * 3 // 2), self._max_ues)
            if capacity > self.capacity:
                self._free += range(self.capacity, capacity)
                self._held, self._last_s = grown(self._held, capacity), grown(self._last_s, capacity)
        for key in new[: len(self._free)]:
            slot = self._slots[key] = self._free.pop()
            self._last_s[slot] = np.nan

    def _forget_expired(self, but: dict[tuple[int, int], None]) -> None:
        """Each cell is judged by its own clock."""
        last_s = self._last_s.tolist()
        for key, slot in list(self._slots.items()):
            if abs(self._cell_last_s[key[0]] - last_s[slot]) > UE_EXPIRY_S and key not in but:
                self._free.append(self._slots.pop(key))
