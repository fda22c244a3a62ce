"""Simulated layouts, run through the detector. The benchmarks of events and of location share them."""

from collections.abc import Collection
from dataclasses import dataclass

from e2_sim.scenarios.generator import generate
from e2_sim.scenarios.scenario import Scenario
from e2_sim.scenarios.truth import CellPlace, JammerTruth, cell_places, jammer_truths
from jamwatch.logs.channels import CHANNEL_NAMES
from jamwatch.logs.log import Log
from jamwatch.sem.live import detect_log
from jamwatch.sem.results import Detection

# Methods are developed on seeds under 1,000. These are kept for the figures in the docs.
UNSEEN_SEEDS = range(100_000, 100_400)


@dataclass(frozen=True)
class Run:
    scenario: Scenario
    log: Log
    detection: Detection
    truths: list[JammerTruth]
    places: list[CellPlace]


def run(scenario: Scenario, seed: int, channels: Collection[str] = CHANNEL_NAMES) -> Run:
    log = generate(scenario, seed, channels)
    return Run(scenario, log, detect_log(log), jammer_truths(scenario, seed), cell_places(scenario))
