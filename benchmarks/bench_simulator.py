"""Generating logs, and `jamwatch replay` as a whole process."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.figures import Figure
from e2_sim.scenarios.catalogue import PAPER, fleet
from e2_sim.scenarios.generator import generate
from jamwatch.logs.writer import write_log

REPLAYED = {
    "926 rows of 1 UE": PAPER["log6"],
    "65,075 rows of 1 UE": PAPER["log8"],
    "a million rows of 3,200 UEs in 100 cells": fleet(cells=100, ues_per_cell=32, duration_s=313),
}


def _replay_s(log: Path) -> float:
    began_s = time.perf_counter()
    command = [sys.executable, "-m", "jamwatch_cli", "replay", str(log), "--out", str(log.parent / "out")]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began_s


def measure() -> list[Figure]:
    began_s = time.perf_counter()
    rows = len(generate(fleet(cells=1000, ues_per_cell=50, duration_s=40)))
    figures = [Figure("Generating 2 million rows", rows / (time.perf_counter() - began_s), "rows/s", True)]
    with tempfile.TemporaryDirectory() as folder:
        for index, (work, scenario) in enumerate(REPLAYED.items()):
            write_log(generate(scenario), path := Path(folder, "log.parquet"))
            if index == 0:
                _replay_s(path)  # Compiles the kernels, if they are not cached.
            figures.append(Figure(f"replay, {work}", _replay_s(path), "s", False))
    return figures
