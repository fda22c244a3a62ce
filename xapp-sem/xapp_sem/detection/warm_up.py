"""Compiling, or loading from Numba's cache, happens at the start, so that no report waits for it."""

import numpy as np

from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.sem.live import LiveDetector


def load_kernels() -> None:
    detector = LiveDetector(max_cells=1, max_ues=1)
    cell = np.array([detector.cell_index("cell")], np.int32)
    detector.step(np.zeros(1), cell, np.zeros(1, np.int64), np.zeros((1, CHANNEL_COUNT)))
    detector.restore_cell("cell", detector.snapshot_cell(0))
