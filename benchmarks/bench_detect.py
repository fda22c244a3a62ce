"""`jamwatch detect` as a whole process, beside a plain pandas version of the paper's method; and start-up times.

`large_log_figures` takes 25 million rows, in 4 GB of temporary files, and compares with the released version.

The plain version is ../shared/tools/paper_baseline.py, which is not part of the project. Without it there is no ratio.
"""

import gzip
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from benchmarks.figures import Figure
from benchmarks.versions import CURRENT, Version, released
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.logs.log import Log
from jamwatch.logs.writer import append_csv, csv_table, log_table

PEER = Path(__file__).parents[2] / "shared" / "tools" / "paper_baseline.py"
JAMWATCH = Path(sys.executable).with_name("jamwatch")
ROWS, LARGE_ROWS = 2_000_000, 25_000_000
# The released version holds a log whole, and needs nearly 3 GiB for these.
RELEASED_ROWS = 5_000_000
# Cells, and UEs in each.
LAB, FLEET = (5, 4), (1000, 50)
_ROWS_AT_ONCE = 1_000_000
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


def simulated_pieces(rows: int, shape: tuple[int, int]) -> Iterator[Log]:
    """UEs at 1 Hz. Five of the cells are each jammed for 30 s in every 300."""
    random, (cells, ues_per_cell) = np.random.default_rng(rows), shape
    cell_names, ue_names = [f"cell{n}" for n in range(cells)], [str(n) for n in range(cells * ues_per_cell)]
    for start in range(0, rows, _ROWS_AT_ONCE):
        second, ue = np.divmod(np.arange(start, min(start + _ROWS_AT_ONCE, rows)), len(ue_names))
        cell = (ue // ues_per_cell).astype(np.int32)
        jammed = ((second + 37 * cell) % 300 >= 270) & (cell < 5)
        values = np.full((len(ue), CHANNEL_COUNT), np.nan)
        for name, (level, noise, change, decimals) in _CHANNELS.items():
            values[:, CHANNEL_INDEX[name]] = (random.normal(level, noise, len(ue)) + change * jammed).round(decimals)
        yield Log(1.75e9 + second, cell, ue, values, jammed.astype(np.int8), cell_names, ue_names)


def write_simulated_log(path: Path, rows: int, shape: tuple[int, int] = LAB) -> None:
    """The name chooses the format: .csv, .csv.gz or .parquet."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        schema = log_table(next(simulated_pieces(1, shape))).schema
        with pq.ParquetWriter(path, schema, compression="zstd", store_schema=False) as writer:
            for piece in simulated_pieces(rows, shape):
                writer.write_table(log_table(piece))
        return
    with gzip.open(path, "wb", 1) if path.suffix == ".gz" else path.open("wb") as file:
        for piece in simulated_pieces(rows, shape):
            append_csv(csv_table(piece), file, is_quoted=False)


def made_log(path: Path, rows: int, shape: tuple[int, int] = LAB) -> Path:
    """A child's peak memory counts its parent's, so the log is made in another process."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_simulated_log, path, rows, shape).result()
    return path


def run(*command: object, version: Version = CURRENT, repeats: int = 1) -> Run:
    """The fastest of several runs."""
    return min(Run(*map(float, version.run("time_command.py", *command).split())) for _ in range(repeats))


def run_detect(log: Path, version: Version = CURRENT, repeats: int = 1) -> Run:
    """`version` may be any source tree. The results are not kept."""
    with tempfile.TemporaryDirectory() as out:
        return run(JAMWATCH, "detect", log, "--out", out, version=version, repeats=repeats)


def large_log_figures(suffix: str = ".csv", shape: tuple[int, int] = FLEET) -> list[Figure]:
    """The peer is the released version, on a fifth of the rows."""
    runs = []
    for version, rows in ((CURRENT, LARGE_ROWS), (released(), RELEASED_ROWS)):
        with tempfile.TemporaryDirectory() as scratch:
            run_detect(made_log(Path(scratch, "short.csv"), 2000), version)  # This compiles the kernels.
            runs.append(run_detect(made_log(Path(scratch, f"log{suffix}"), rows, shape), version))
    (ours, theirs), peer = runs, f"released, on {RELEASED_ROWS // 10**6} million"
    work = f"detect, {LARGE_ROWS // 10**6} million rows of {shape[0] * shape[1]:,} UEs in {suffix}"
    return [
        Figure(f"{work}, peak memory", ours.peak_mib, "MiB", False, None, peer, theirs.peak_mib, limit=1024),
        Figure("the same, speed", LARGE_ROWS / ours.wall_s, "rows/s", True, 1, peer, RELEASED_ROWS / theirs.wall_s),
        Figure(
            "the same, per CPU-second", LARGE_ROWS / ours.cpu_s, "rows", True, 1, peer, RELEASED_ROWS / theirs.cpu_s
        ),
    ]


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        logs = {rows: made_log(Path(scratch, str(rows), "log.csv"), rows) for rows in (2000, ROWS // 10, ROWS)}
        small, medium, large = (run_detect(log, repeats=4 if rows == 2000 else 2) for rows, log in logs.items())
        peer = run(sys.executable, PEER, logs[ROWS].parent, scratch) if PEER.exists() else None
    name, target = ("paper_baseline.py", 10) if peer else ("", None)
    return [
        Figure("detect, 2 million rows", large.wall_s, "s", False, target, name, peer and peer.wall_s),
        Figure("the same, CPU time", large.cpu_s, "s", False, target, name, peer and peer.cpu_s),
        Figure("the same, peak memory", large.peak_mib, "MiB", False, 1024),
        Figure("time for ten times the rows", large.wall_s / medium.wall_s, "x", False, 11),
        Figure("detect, 2,000 rows", small.wall_s, "s", False, 1.5),
        Figure("--help", run(JAMWATCH, "--help", repeats=5).wall_s, "s", False, 0.3),
        *large_log_figures(),
        *large_log_figures(".parquet", LAB),
    ]
