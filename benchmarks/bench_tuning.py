"""The search's speed, through `search`, beside a loop over the plain version of the paper's method."""

import runpy
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.figures import Figure
from e2_sim.scenarios import catalogue, generator
from jamwatch.logs.channels import PAPER_CHANNELS
from jamwatch.logs.log import Log
from jamwatch.logs.writer import log_table
from rapp_optimizer.tuning.request import Grid, SearchRequest
from rapp_optimizer.tuning.search import search

BASELINE = Path(__file__).parents[2] / "shared" / "tools" / "paper_baseline.py"
ROWS = 100_000
TIER_1 = {"z_threshold": [2, 2.5, 3, 4, 5], "noise_floor_scale": [0.5, 1, 1.5, 2]}
# 20 x 4 rules x 125 = 10,000, and every one of them can decide differently.
TIER_2 = {
    "weight_baseline": [0.5, 0.35, 0.1],
    "weight_count": [0.3],
    "weight_abrupt": [0.2, 0.35, 0.6],
    "mask": ["hybrid", "union"],
    "count_threshold": [1, 2, 3, 5, 8],
    "gap_s": [0, 1, 2, 3, 5],
    "persistence_s": [0, 1, 2, 3, 5],
}


def _logs() -> dict[str, Log]:
    """The eight simulated logs, with the longest cut short to make ROWS in all."""
    logs = {name: generator.generate(catalogue.named(name), 7, PAPER_CHANNELS) for name in catalogue.PAPER}
    longest = max(logs, key=lambda name: len(logs[name]))
    logs[longest] = logs[longest].take(slice(ROWS - sum(map(len, logs.values())) or None))
    return logs


def _baseline_rate(logs: dict[str, Log]) -> float:
    """Candidate-rows a second of CPU time. Its cost is the same for each candidate, so a few are enough."""
    detect = runpy.run_path(str(BASELINE))["detect"]
    frames: list[pd.DataFrame] = [log_table(log).to_pandas().astype({"cell": str, "ue": str}) for log in logs.values()]
    thresholds, start_s = (2.5, 3, 4), time.process_time()
    for tau_z in thresholds:
        for frame in frames:
            np.count_nonzero(detect(frame, tau_z=tau_z).jammed == frame.label)
    return len(thresholds) * sum(map(len, frames)) / (time.process_time() - start_s)


def measure() -> list[Figure]:
    logs = _logs()
    rows = sum(map(len, logs.values()))
    search(logs, request=SearchRequest(grid=Grid({"gap_s": [1]})))  # Loads the kernels.

    start_s, start_cpu_s = time.perf_counter(), time.process_time()
    result = search(logs, request=SearchRequest(grid=Grid.model_validate(TIER_1 | TIER_2)))
    took_s, took_cpu_s = time.perf_counter() - start_s, time.process_time() - start_cpu_s
    size = (
        f"{result.distinct_candidates:,} distinct candidates, {result.tier_1_settings} Tier 1 settings, {rows:,} rows"
    )
    rate, unit = result.distinct_candidates * rows / took_cpu_s, "candidate-rows/s"
    figures = [Figure(f"search on all cores: {size}", took_s, "s", False, 60)]
    if BASELINE.exists():
        return [*figures, Figure("the same, per core", rate, unit, True, 200, "paper_baseline", _baseline_rate(logs))]
    return [*figures, Figure("the same, per core", rate, unit, True)]
