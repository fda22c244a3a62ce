"""The floors that the cold start must keep on real radio logs, by the corpus's own definitions."""

import pytest

from benchmarks.accuracy import added_to_quiet, score
from jamwatch.logs.channels import CHANNEL_NAMES, GNB_CHANNELS, PAPER_CHANNELS, TRAFFIC_CHANNELS
from jamwatch.sem.live import detect_log


@pytest.fixture
def scores(shared):
    return lambda channels: score(shared / "data", shared / "tools" / "score.py", detect_log, channels)


def is_quiet(table):
    """At most one false page a cell-day, and seldom suspect."""
    return table.incidents.sum() <= 2 and table.suspect.mean() <= 0.03


def test_with_every_channel(scores):
    table = scores(CHANNEL_NAMES)
    strong = table.loc[["uplink-strong", "downlink-strong", "sustained", "shifted", "unspliced"]]
    assert strong.f1.min() >= 0.97
    assert strong.recall.min() >= 0.98
    assert min(strong.flag_in_2.min(), strong.incident_in_6s.min()) >= 0.95
    assert table.f1[["uplink-weak", "downlink-weak"]].min() >= 0.93
    assert table.lingering.max() <= 0.03

    assert table.paged[["cochannel-strong", "cochannel-new-id", "oai-noise"]].min() == 1
    assert table.f1[["cochannel-strong", "cochannel-new-id"]].min() >= 0.95
    assert table.noticed[["cochannel-medium", "oai-power-control"]].min() == 1
    assert table.f1["cochannel-medium"] >= 0.93
    assert table.covered["reconnecting"] >= 0.8

    assert is_quiet(table)
    assert table.in_incident.max() <= 0.005
    assert table.flagged[["oai-indoor", "phone-static", "phone-driving", "gnb-10hz"]].max() <= 0.01


def test_with_the_papers_nine(scores):
    table = scores(PAPER_CHANNELS)
    assert table.f1["uplink-strong"] >= 0.97
    assert is_quiet(table)


def test_with_a_gnbs_own_metrics(scores):
    assert is_quiet(scores(GNB_CHANNELS))


def test_with_an_unpatched_gnb(scores):
    table = scores(TRAFFIC_CHANNELS)
    assert table.f1[["uplink-strong", "downlink-strong"]].min() >= 0.96
    assert table.flagged["gnb-10hz"] <= 0.02
    assert is_quiet(table)


def test_a_loss_added_to_driving_ues_is_flagged(shared):
    assert added_to_quiet(shared / "data").recall["phone-driving"] >= 0.8
