"""Small simulated logs in which jamming lowers the uplink SNR by a known amount."""

import numpy as np

from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.logs.log import Log

CYCLE_S, BURST_S = 80, 25


def burst_log(seed=0, bursts=4, drop_db=15.0, noise_db=0.5, cells=("north",)):
    """One UE a cell at 1 Hz. Each cycle ends in a burst, and one clean cycle follows. No drop means no jamming."""
    rng = np.random.default_rng(seed)
    seconds = np.repeat(np.arange((bursts + 1) * CYCLE_S), len(cells))
    rows = len(seconds)
    jammed = (seconds % CYCLE_S >= CYCLE_S - BURST_S) & (seconds < bursts * CYCLE_S) & (drop_db > 0)
    values = np.full((rows, CHANNEL_COUNT), np.nan)
    values[:, CHANNEL_INDEX["ul_snr"]] = 25 + rng.normal(0, noise_db, rows) - drop_db * jammed
    values[:, CHANNEL_INDEX["rsrp_mean"]] = -80 + rng.normal(0, 0.2, rows)
    values[:, CHANNEL_INDEX["rsrp_count"]] = rng.integers(8, 10, rows)
    cell = np.arange(rows, dtype=np.int32) % len(cells)
    return Log(1.7e9 + seconds, cell, np.zeros(rows, np.int64), values, jammed.astype(np.int8), list(cells), ["ue"])
