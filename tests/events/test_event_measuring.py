from dataclasses import replace

import numpy as np
import pytest

from jamwatch.events import collector, spells
from jamwatch.events.meter import measure
from jamwatch.events.spells import Spell, spell_of
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.logs.log import Log
from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log
from tests.support.bursts import burst_log

SPELL = Spell("north", "incident", 100, 104, 135, "uplink")


def measured(spell=SPELL, off_s=130, reached=(0, 1), **channels):
    """Two UEs, jammed from 100 s. Each channel has its clean value and its jammed one."""
    time_s, ue = np.repeat(np.arange(off_s + 30.0), 2), np.tile([0, 1], off_s + 30)
    jammed = (time_s >= 100) & (time_s < off_s) & np.isin(ue, reached)
    values = np.full((len(ue), CHANNEL_COUNT), np.nan)
    for name, (clean, hit) in channels.items():
        values[:, CHANNEL_INDEX[name]] = np.where(jammed, hit, clean)
    log = Log(time_s, np.zeros(len(ue), np.int32), ue, values, jammed.astype(np.int8), ["north"], ["ann", "bob"])
    return measure(spell, log, jammed)


@pytest.mark.parametrize(
    ("channels", "basis"),
    [
        ({"ul_snr": (25, 13)}, "snr"),
        ({"ul_snr": (25, 8), "rsrp_mean": (-80, -85)}, "snr"),
        ({"ul_snr": (20, 20), "phr": (30, 18)}, "headroom"),
        ({"ul_snr": (20, 12), "phr": (4, -8)}, "headroom"),
        ({"ul_snr": (20, 18), "ul_rsrp": (-30, -20)}, "received_power"),
    ],
)
def test_the_noise_rise_allows_for_fading_and_power_control(channels, basis):
    found = measured(**channels)
    assert (found.uplink_rise_db, found.rise_is_bound, found.rise_basis) == (12, False, basis)
    assert (found.on_s, found.off_s) == (99.5, 129.5)


def test_links_that_broke_give_a_bound_and_not_their_stale_snr():
    found = measured(ul_snr=(25, 25), ul_kbps=(500, 0), rsrp_count=(12, 0))
    assert (found.uplink_rise_db, found.rise_is_bound, found.bursts[0].ends_broken) == (22, True, True)


def test_a_source_with_no_snr_has_no_strength_but_has_its_ues_and_throughput():
    found = measured(replace(SPELL, direction="downlink"), reached=[1], dl_kbps=(4000, 1000), dl_prbs=(20, 20))
    assert (found.link, found.uplink_rise_db, found.downlink_loss_db) == ("downlink", None, None)
    assert (found.ues_hit, found.ues_seen_count, found.uplink_throughput) == (("bob",), 2, None)
    assert (found.downlink_throughput.expected_mbit, found.downlink_throughput.lost_mbit) == (240, 90)


@pytest.mark.parametrize(("snr", "cqi", "link"), [(0, 10, "uplink"), (15, 7, "both"), (30, 9, "downlink")])
def test_garbled_cqi_under_strong_uplink_noise_is_no_downlink_jammer(snr, cqi, link):
    assert measured(replace(SPELL, direction="both"), ul_snr=(30, snr), cqi=(15, cqi)).link == link


def test_with_no_reports_or_no_lead_in_the_strength_is_unknown():
    assert measured(replace(SPELL, cell="south"), ul_snr=(25, 13)).uplink_rise_db is None
    assert measured(replace(SPELL, start_s=0, declared_s=4), ul_snr=(25, 13)).uplink_rise_db is None


def test_a_spell_past_the_measured_hour_ends_when_the_detector_says():
    off_s = round(spells.LONGEST_MEASURED_S) + 1000
    found = measured(replace(SPELL, end_s=off_s + 5), off_s, ul_snr=(25, 13))
    assert (found.off_s, found.uplink_rise_db) == (off_s, 12) and len(found.rise_track) <= 40


def test_pieces_give_what_the_whole_log_does(monkeypatch):
    monkeypatch.setattr(collector, "ROWS_AT_ONCE", 50)
    log = burst_log(cells=("north", "south"))
    detection, pieces = detect_log(log), collector.SpellCollector()
    for start in range(0, len(log), 37):
        piece = log.take(slice(start, start + 37))
        first_s, last_s = piece.time_s[[0, -1]]
        opened = [replace(each, closed_s=None) for each in detection.incidents if first_s <= each.opened_s <= last_s]
        closed = [each for each in detection.incidents if first_s <= each.closed_s <= last_s]
        pieces.add(piece, detection.decisions[start : start + 37], opened + closed)
    spells = sorted(map(spell_of, detection.incidents), key=lambda spell: (spell.declared_s, spell.cell))
    whole = [measure(spell, log, detection.decisions["jammed"]) for spell in spells]
    assert len(whole) == 8 and pieces.finish() == whole


def test_real_oai_bursts_have_their_true_times_and_rises(shared):
    log = read_log(shared / "data/interference/oai-noise/ul-3ue.csv")
    weak, strong, broken = collector.collect(log, detect_log(log))[0]
    assert [weak.uplink_rise_db, strong.uplink_rise_db] == pytest.approx([12, 18], abs=2.5)
    assert [each.off_s - each.on_s for each in (weak, strong)] == pytest.approx([20, 20], abs=2)
    assert broken.rise_is_bound and broken.uplink_rise_db < 40
