"""Reconnections, pulses, and channels that come and go: none may hide a jam, or keep a cell in an incident."""

import numpy as np
import pytest

from jamwatch.logs.channels import CHANNEL_INDEX
from tests.support.timeline import Timeline

SNR = {"ul_snr": (30, 0.7)}
SNR_AND_RSRP = SNR | {"rsrp_mean": (-85, 0.3)}


def is_one_incident(cell, start, end, within_s=20):
    spans = cell.spans()
    assert len(spans) == 1 and start <= spans[0][0] <= start + within_s and end <= spans[0][1] <= end + 20, spans
    return True


def test_one_clean_ue_does_not_vouch_for_the_nine_that_reconnect():
    def cell():
        return Timeline(600, 10, SNR_AND_RSRP).remove(302, 305, range(9))

    assert is_one_incident(cell().jam(300, 500, range(9)).renumber(302, range(9)), 300, 500)
    assert cell().renumber(302, range(9)).spans() == []


def test_the_frozen_old_id_of_a_jammed_ue_does_not_vouch_for_its_new_one():
    cell = Timeline(600, 2, SNR_AND_RSRP).remove(0, 305, [1]).jam(300, 500, [1])
    assert is_one_incident(cell.put(299, 600, [0], ul_snr=30, rsrp_mean=-85).remove(330, 600, [0]), 300, 500)


@pytest.mark.parametrize("channels", [SNR, SNR_AND_RSRP], ids=["snr", "rsrp"])
@pytest.mark.parametrize(("on_s", "every_s"), [(1, 2), (3, 10), (4, 10)])
def test_an_hour_of_pulses_is_one_spell_of_concern(channels, on_s, every_s):
    cell = Timeline(3900, 2, channels).add(300, 3900, ul_snr=lambda t: -20.0 * (t % every_s < on_s))
    assert len(cell.detect()) <= 1
    late = cell.detection.decisions[cell.rows(500, 3900)]
    assert np.mean((late["suspect"] == 1) | (late["incident_opened_s"] > 0)) > 0.95


@pytest.mark.parametrize("every_s", [3, 7, 10])
def test_a_channel_that_comes_less_often_than_the_reports_still_pages(every_s):
    cell = Timeline(900, 3).jam(600, 800)
    cell.values[cell.time_s % every_s != 0, CHANNEL_INDEX["ul_snr"]] = np.nan
    assert is_one_incident(cell, 600, 800, within_s=6 * every_s)


def test_a_period_as_long_as_relearning_takes_still_pages():
    assert Timeline(3600, 4, SNR_AND_RSRP, period_s=60).jam(1800, 2700).spans() == [(1860, 2760)]


def test_a_link_that_has_not_moved_at_all_pages():
    cell = Timeline(900, 2, {"cqi": (15, 0), "dl_mcs": (27, 0)}).put(10, 11, dl_mcs=26)
    assert is_one_incident(cell.put(600, 800, cqi=lambda t: 2 + t % 3, dl_mcs=3), 600, 800)


def test_a_load_that_is_first_reported_as_the_jam_begins_explains_nothing():
    cell = Timeline(900, 3, SNR_AND_RSRP | {"ul_kbps": (100, 5)}).put(0, 600, ul_kbps=np.nan)
    assert is_one_incident(cell.jam(600, 800), 600, 800)


def test_uploads_explain_no_more_than_the_widest_grant_can():
    cell = Timeline(900, 3, SNR_AND_RSRP | {"ul_kbps": (100, 5)}).put(600, 800, ul_kbps=50_000)
    assert is_one_incident(cell.add(600, 800, ul_snr=-32), 600, 800)


@pytest.mark.parametrize("count", [4, 0])
def test_another_phone_much_later_may_send_fewer_samples(count):
    assert Timeline(4000).remove(300, 3000).renumber(300).put(300, 4000, rsrp_count=count).spans() == []


def test_fewer_samples_on_links_that_measure_clean_are_suspect_for_a_time():
    cell = Timeline(2000, 3).put(300, 2000, rsrp_count=4)
    [(since, ended, _)] = cell.suspicions()
    assert since < 320 and ended < 700 and cell.detection.incidents == []


def test_a_signal_power_that_is_no_longer_reported_is_not_taken_for_steady():
    shadowed = Timeline(900, 1, SNR_AND_RSRP | {"ul_rsrp": (-20, 0.3)}).put(200, 900, ul_rsrp=np.nan)
    assert shadowed.add(400, 900, ul_snr=-15, rsrp_mean=-15).spans() == []
    walking = Timeline(900, 1, SNR_AND_RSRP).put(200, 900, rsrp_mean=np.nan)
    assert walking.add(400, 900, ul_snr=lambda t: -np.minimum(t / 2, 20)).spans() == []


def test_an_outage_of_a_large_cell_with_no_rsrp_pages_nobody():
    cell = Timeline(1000, 40, SNR).remove(300, 390)
    cell.values[:, CHANNEL_INDEX["ul_snr"]] -= 0.7 * cell.ue
    assert cell.spans() == []


def test_an_incident_ends_with_its_jam_in_a_busy_cell_with_no_rsrp():
    cell, random = Timeline(1500, 100, SNR), np.random.default_rng(0)
    cell.ue += 100 * ((cell.time_s + random.uniform(0, 20, 100)[cell.ue]) // 20).astype(int)
    cell.values[:, CHANNEL_INDEX["ul_snr"]] -= random.uniform(0, 35, cell.ue.max() + 1)[cell.ue]
    [(opened, closed)] = cell.add(600, 900, ul_snr=-20).spans()
    assert opened < 620 and 900 <= closed < 1000
