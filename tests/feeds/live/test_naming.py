"""Feeds as users type them, and the names that their cells get."""

import doctest

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.errors import InputError
from jamwatch.feeds import address
from jamwatch.feeds.address import FeedAddress
from jamwatch.feeds.names import cell_name, cell_number, gnb_name
from jamwatch.service.settings import load_settings
from xapp_sem.settings import XappSettings


def test_the_example_runs():
    assert doctest.testmod(address) == (0, 2)


@pytest.mark.parametrize(
    ("typed", "meant", "name"),
    [
        ("srsran+udp://", "srsran+udp://127.0.0.1:55555", "srsran-10.0.0.7"),
        (" SRSRAN+WS://gnb:8001/ ", "srsran+ws://gnb:8001", "srsran-gnb"),
        ("srsran+ws://[::1]:9000", "srsran+ws://[::1]:9000", "srsran-::1-9000"),
        ("oai+file:///opt/du 1/nrMAC_stats.log", "oai+file:///opt/du 1/nrMAC_stats.log", "oai-du 1"),
        ("oai+file:///var/log/gnb.log", "oai+file:///var/log/gnb.log", "oai-log-gnb"),
        ("oai+file:///gnb.log?name=roof", "oai+file:///gnb.log?name=roof", "roof"),
    ],
)
def test_spellings_and_names(typed, meant, name):
    assert (str(FeedAddress.parse(typed)), gnb_name(FeedAddress.parse(typed), "10.0.0.7")) == (meant, name)


@given(
    st.sampled_from(["srsran+udp://", "srsran+ws://", "oai+file://", ""]), st.text("a1.:[]/?=@#~ \0énme", max_size=12)
)
def test_any_text_is_refused_or_reads_back_the_same(start, rest):
    try:
        parsed = FeedAddress.parse(start + rest)
    except InputError:
        return
    assert FeedAddress.parse(str(parsed)) == parsed


@given(st.integers(-1, 1007), st.booleans())
def test_a_cells_name_leads_back_to_it_and_to_no_other_gnb(number, is_oai):
    name = cell_name("lab", number, is_oai)
    assert cell_name("lab", cell_number("lab", name, is_oai), is_oai) == name
    assert cell_number("lab", cell_name("lab-2", number, is_oai), is_oai) is None


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"feeds": ["udp://127.0.0.1:55555"]}, r"write srsran\+udp"),
        ({"feeds": ["srsran+udp://55555"]}, "HOST:PORT"),
        ({"feeds": ["srsran+ws://gnb:port"]}, "Port could not be cast"),
        ({"feeds": ["srsran+udp://", "srsran+udp://127.0.0.1?name=a"]}, "listed twice"),
        ({"feeds": ["oai+file:///a/x/gnb.log", "oai+file:///b/x/gnb.log"]}, "both be called 'oai-x-gnb'"),
        ({"feeds": ["srsran+udp://"], "shard_count": 2}, "only one shard"),
        ({"same_cells": {"du-pci-1": "gnb_1", "du-pci-2": "gnb_1"}}, "two cells cannot both be"),
        ({"profile": "none"}, "at least one"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        load_settings(XappSettings, settings)


def test_the_profile_none_can_be_given_as_a_variable(monkeypatch):
    monkeypatch.setenv("JAMWATCH_XAPP_PROFILE", "none")
    settings = load_settings(XappSettings, feeds=["srsran+ws://"])
    assert (settings.profile, settings.alarm_url, settings.a1_url) == ("none", None, None)
