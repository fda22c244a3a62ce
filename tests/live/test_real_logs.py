"""The floors that the cold start must keep on real radio logs, by the corpus's own definitions."""

import pytest

from benchmarks.accuracy import score
from jamwatch.logs.channels import CHANNEL_NAMES, PAPER_CHANNELS, TRAFFIC_CHANNELS
from jamwatch.sem.live import detect_log


@pytest.fixture
def scores(shared):
    return lambda channels: score(shared / "data", str(shared / "tools" / "score.py"), detect_log, channels)


def test_with_every_channel(scores):
    table = scores(CHANNEL_NAMES)
    strong = table.loc[["uplink-strong", "downlink-strong", "sustained", "shifted", "unspliced"]]
    assert strong.f1.min() >= 0.97
    assert strong.recall.min() >= 0.98
    assert min(strong.flag_in_2.min(), strong.incident_in_6s.min()) >= 0.95
    assert table.f1[["uplink-weak", "downlink-weak"]].min() >= 0.93
    assert table.lingering.max() <= 0.03
    assert max(table.flagged.max(), table.in_incident.max()) <= 0.005
    assert table.incidents.sum() <= 3


def test_with_the_papers_nine(scores):
    assert scores(PAPER_CHANNELS).f1["uplink-strong"] >= 0.97


def test_with_an_unpatched_gnb(scores):
    table = scores(TRAFFIC_CHANNELS)
    assert table.f1[["uplink-strong", "downlink-strong"]].min() >= 0.96
    assert table.flagged.max() <= 0.02
    assert table.incidents.sum() <= 1
