"""The floors that the cold start must keep on our own recordings of OAI."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.simulated import burst_figures, only
from jamwatch.logs.channels import CHANNEL_NAMES, GNB_CHANNELS, PAPER_CHANNELS, TRAFFIC_CHANNELS
from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log

LOGS = Path(__file__).parent / "logs"
LINKS = {"ul": "uplink", "dl": "downlink", "both": "both"}


def logs_of(group):
    return sorted(LOGS.glob(f"*/{group}/*.csv"))


@pytest.mark.parametrize("group", ["oai-noise", "oai-power-control"])
def test_every_burst_of_12_db_or_more_pages(group):
    figures = burst_figures([read_log(path) for path in logs_of(group)], CHANNEL_NAMES)
    assert (figures["paged"], figures["false"]) == (1, 0)


@pytest.mark.parametrize("path", logs_of("oai-noise"), ids=lambda path: path.stem)
def test_an_incident_names_the_link_that_has_the_noise(path):
    """At 40 dB every value freezes at once, which leaves nothing to tell the links apart."""
    table = pd.read_csv(path)
    rise_db = table.set_index("time")[["true_ul_noise_db", "true_dl_noise_db"]].max(axis=1).groupby("time").max()
    named = {rise_db[round(each.opened_s)]: each.direction for each in detect_log(read_log(path)).incidents}
    link = LINKS[path.stem.split("-")[0]]
    assert (named[12], named[18], named[40]) == (link, link, "unknown")


@pytest.mark.parametrize("channels", [CHANNEL_NAMES, PAPER_CHANNELS, GNB_CHANNELS, TRAFFIC_CHANNELS], ids=len)
def test_idling_traffic_and_walking_page_nobody(channels):
    detections = [detect_log(only(read_log(path), channels)) for path in logs_of("oai-lab")]
    assert [each.incidents for each in detections] == [[]] * 5
    assert np.mean([each.decisions["suspect"].mean() for each in detections]) <= 0.05
