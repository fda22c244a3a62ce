"""The floors that the cold start must keep on the simulated scenarios that are hardest to stay quiet in."""

import pytest

from benchmarks.simulated import HARD_SCENARIOS, burst_figures
from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from jamwatch.logs.channels import CHANNEL_NAMES, GNB_CHANNELS, PAPER_CHANNELS, TRAFFIC_CHANNELS


@pytest.mark.parametrize("name", HARD_SCENARIOS)
def test_strong_bursts_are_caught_with_no_false_incident_on_each_set_of_channels(name):
    logs = [generate(SCENARIOS[name], seed) for seed in range(5)]
    for channels in (CHANNEL_NAMES, PAPER_CHANNELS, GNB_CHANNELS, TRAFFIC_CHANNELS):
        figures = burst_figures(logs, channels)
        assert figures["false"] == 0, channels
        assert figures["noticed" if channels == TRAFFIC_CHANNELS else "paged"] >= 0.9, channels
