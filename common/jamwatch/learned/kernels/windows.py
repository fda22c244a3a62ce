"""Keeps each UE's latest reports."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import kernel


@kernel
def push(
    slots: NDArray[np.int64],
    time_s: NDArray[np.float64],
    levels: NDArray[np.float32],
    expiry_s: float,
    last_s: NDArray[np.float64],
    held: NDArray[np.float32],
    windows: NDArray[np.float32],
    gap_s: NDArray[np.float64],
) -> None:
    """Add each report to its slot, and copy out the window that it ends. Slot -1 has no memory.

    A new UE's past is filled with its first report.
    """
    _, channels, length = windows.shape
    for row, slot in enumerate(slots):
        gap = time_s[row] - last_s[slot] if slot >= 0 else math.nan
        is_known = abs(gap) <= expiry_s
        gap_s[row] = gap if is_known else math.nan
        for channel in range(channels):
            for step in range(length):
                is_past = is_known and step < length - 1
                level = held[slot, channel, step + 1] if is_past else levels[row, channel]
                windows[row, channel, step] = level
                if slot >= 0:
                    held[slot, channel, step] = level
        if slot >= 0:
            last_s[slot] = time_s[row]
