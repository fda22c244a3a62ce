"""`jamwatch detect` as a whole process, beside a plain pandas version of the paper's method; and start-up times.

The peer is ../shared/tools/paper_baseline.py, which is not part of the project. Without it there is no ratio.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.logs.log import Log
from jamwatch.logs.writer import write_log

PEER = Path(__file__).parents[2] / "shared" / "tools" / "paper_baseline.py"
JAMWATCH = Path(sys.executable).with_name("jamwatch")
ROWS, CELLS, UES_PER_CELL = 2_000_000, 5, 4
# Each channel's usual level, its noise, its change under jamming, and its decimals.
_CHANNELS = {
    "rsrp_min": (-87, 0.6, 0, 0),
    "rsrp_q1": (-86, 0.6, 0, 0),
    "rsrp_median": (-85, 0.6, 0, 0),
    "rsrp_q3": (-84, 0.6, 0, 0),
    "rsrp_max": (-83, 0.6, 0, 0),
    "rsrp_mean": (-85, 0.5, 0, 2),
    "rssi": (-67, 0.5, 0, 2),
    "rsrp_count": (15, 0.5, -6, 0),
    "ul_snr": (28, 0.7, -18, 1),
    "cqi": (13, 0.4, -4, 0),
    "dl_mcs": (25, 0.6, -9, 0),
    "ul_mcs": (25, 0.6, -15, 0),
    "dl_bler": (0.02, 0.005, 0.1, 3),
    "ul_bler": (0.02, 0.005, 0.3, 3),
    "dl_kbps": (50000, 900, -20000, 0),
    "dl_prbs": (48, 0.5, 0, 0),
    "ul_kbps": (1600, 40, -700, 0),
    "ul_prbs": (5, 0.4, 3, 0),
}


@dataclass(frozen=True, order=True)
class Run:
    wall_s: float
    cpu_s: float
    peak_mib: float


def write_simulated_log(folder: Path, rows: int) -> None:
    """UEs at 1 Hz, with each cell jammed for 30 s in every 300."""
    random, row = np.random.default_rng(rows), np.arange(rows)
    second, ue = np.divmod(row, CELLS * UES_PER_CELL)
    cell = (ue // UES_PER_CELL).astype(np.int32)
    jammed = (second + 37 * cell) % 300 >= 270
    values = np.full((rows, CHANNEL_COUNT), np.nan)
    for name, (level, noise, change, decimals) in _CHANNELS.items():
        values[:, CHANNEL_INDEX[name]] = (random.normal(level, noise, rows) + change * jammed).round(decimals)
    cell_names, ue_names = [f"cell{n}" for n in range(CELLS)], [str(n) for n in range(CELLS * UES_PER_CELL)]
    write_log(Log(1.75e9 + second, cell, ue, values, jammed.astype(np.int8), cell_names, ue_names), folder / "log.csv")


def run(*command: object, repeats: int = 1) -> Run:
    """The fastest of several runs."""
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        runs.append(Run(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs)


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folders = {rows: Path(scratch, str(rows)) for rows in (2000, ROWS // 10, ROWS)}
        # A child's peak memory counts its parent's, so the logs are made in another process.
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(write_simulated_log, folders.values(), folders))
        small, medium, large = (
            run(JAMWATCH, "detect", folder, "--out", Path(scratch, "out"), repeats=repeats)
            for folder, repeats in zip(folders.values(), (4, 2, 2), strict=True)
        )
        peer = run(sys.executable, PEER, folders[ROWS], scratch) if PEER.exists() else None
    name, target = ("paper_baseline.py", 10) if peer else ("", None)
    return [
        Figure("detect, 2 million rows", large.wall_s, "s", False, target, name, peer and peer.wall_s),
        Figure("the same, CPU time", large.cpu_s, "s", False, target, name, peer and peer.cpu_s),
        Figure("the same, peak memory", large.peak_mib, "MiB", False, 2048),
        Figure("time for ten times the rows", large.wall_s / medium.wall_s, "x", False, 11),
        Figure("detect, 2,000 rows", small.wall_s, "s", False, 1.5),
        Figure("--help", run(JAMWATCH, "--help", repeats=5).wall_s, "s", False, 0.3),
    ]
