"""What opens, keeps and closes an incident."""

import re

import numpy as np
import pytest

from tests.support.timeline import DOWNLINK, RADIO, START_S, TRAFFIC, Timeline


def test_a_burst_is_flagged_at_once_and_pages_after_five_reports():
    cell = Timeline(200, ues=3).jam(60, 90)
    assert cell.spans() == [(64, 95)]
    assert np.array_equal(cell.jammed, cell.rows(60, 90))
    [incident] = cell.detection.incidents
    assert (incident.onset_s - START_S, incident.direction, incident.outcome) == (60, "uplink", "cleared")
    assert (incident.affected_ues, incident.total_ues) == (3, 3)
    assert incident.reason in {f"uplink SNR {db} dB under baseline on 3 of 3 UEs, RSRP steady" for db in (23, 24, 25)}


def test_downlink_interference_shows_while_the_papers_channels_stay_flat():
    cell = Timeline(200, channels=RADIO | DOWNLINK).add(60, 90, cqi=-5, dl_mcs=-9, dl_bler=0.1)
    assert cell.spans() == [(65, 95)]
    assert cell.detection.incidents[0].direction == "downlink"
    assert cell.detection.incidents[0].reason == "CQI 5 under baseline on 1 of 1 UEs, RSRP steady"


def test_one_ue_dropping_out_is_nothing():
    cell = Timeline(200, ues=3).remove(60, 200, [1])
    assert cell.spans() == []
    assert not cell.jammed.any()


def test_the_only_ue_at_zero_count_opens_an_incident():
    cell = Timeline(120).put(60, 120, rsrp_count=0, rsrp_mean=0)
    assert cell.spans() == [(64, None)]
    assert cell.detection.incidents[0].reason == "RSRP count at zero on 1 of 1 UEs"


def test_a_count_that_stays_low_opens_an_incident():
    assert Timeline(120, channels={"rsrp_mean": (-85, 1), "rsrp_count": (16, 0)}).put(60, 90, rsrp_count=4).spans() == [
        (66, 95)
    ]


def test_a_zero_count_before_the_ue_is_heard_is_attaching():
    cell = Timeline(60).put(0, 15, rsrp_count=0)
    assert cell.spans() == []
    assert not cell.jammed.any()


@pytest.mark.parametrize("ues", [2, 20])
@pytest.mark.parametrize("trouble", [{"ul_snr": 6}, {"rsrp_count": 0}])
def test_one_ue_in_trouble_among_healthy_ones_is_flagged_then_relearnt(ues, trouble):
    cell = Timeline(300, ues).put(60, 300, [1], **trouble)
    assert cell.spans() == []
    assert np.array_equal(cell.jammed, cell.rows(60, 120, [1]))


@pytest.mark.parametrize("ues", [1, 20])
def test_a_fade_takes_rsrp_with_it_and_is_not_flagged(ues):
    cell = Timeline(300, ues, RADIO | DOWNLINK).add(60, 200, [0], rsrp_mean=-18, ul_snr=-18, cqi=-8, dl_mcs=-16)
    assert cell.spans() == []
    assert not cell.jammed.any()


def test_a_jammer_near_a_third_of_the_ues_pages():
    cell = Timeline(200, ues=20).jam(60, 90, range(7))
    assert cell.spans() == [(64, 95)]
    assert "on 7 of 20 UEs" in cell.detection.incidents[0].reason


def test_a_rise_is_no_jammer():
    cell = Timeline(200).add(60, 63, ul_snr=20)
    cell.detect()
    assert not cell.jammed.any()


def test_a_whole_cell_vanishing_with_no_loss_seen_is_suspect_until_its_ues_return():
    cell = Timeline(200, ues=3).remove(60, 100)
    [(since, ended, reason)] = cell.suspicions()
    assert (since, cell.detection.incidents) == (64, []) and 100 <= ended <= 105
    assert re.match("all 3 UEs vanished together.*: a jammer .*, or a gNB", reason)


@pytest.mark.parametrize("healthy_ues", [0, 2])
def test_a_collapse_and_then_silence_pages_even_if_other_ues_stay(healthy_ues):
    hit = range(1 + healthy_ues)
    cell = Timeline(200, ues=len(hit) + healthy_ues).add(60, 63, hit, ul_snr=-35).remove(63, 199, hit)
    [incident] = cell.detect()
    assert incident.opened_s - START_S == 67 and incident.reason.endswith("and then nothing from them")


def test_a_ue_that_fades_away_before_its_count_stops_is_out_of_range():
    def fade(t):
        return -np.minimum(t, 30)

    cell = Timeline(300).add(100, 300, rsrp_mean=fade, ul_snr=fade).put(130, 160, rsrp_count=0).remove(160, 290)
    assert cell.spans() == []


def test_two_ues_leaving_make_the_cell_idle():
    assert Timeline(200, ues=2).remove(60, 100).spans() == []


def test_silence_keeps_an_incident_open_then_ends_it_as_unconfirmed():
    cell = Timeline(600).jam(60, 80).remove(80, 500)
    assert cell.spans() == [(64, 384)]
    assert cell.detection.incidents[0].outcome == "unconfirmed"


@pytest.mark.parametrize("jammed_before_the_outage_s", [0, 10])
@pytest.mark.parametrize("outage_s", [8, 100])
def test_ues_that_return_under_new_ids_neither_learn_the_jammer_nor_block_the_close(
    jammed_before_the_outage_s, outage_s
):
    lost = 60 + jammed_before_the_outage_s
    cell = Timeline(400, ues=3).jam(60, 300).remove(lost, lost + outage_s).renumber(lost)
    assert cell.spans() == [(64 if jammed_before_the_outage_s else 64 + outage_s, 305)]
    assert np.array_equal(cell.jammed, cell.rows(60, 300))


def test_a_newcomer_further_away_does_not_block_the_close():
    cell = Timeline(300).jam(60, 90).renumber(90).add(90, 300, rsrp_mean=-15, ul_snr=-14)
    assert cell.spans() == [(64, 96)]


def test_a_ue_still_warming_up_when_the_jam_starts_does_not_learn_it():
    cell = Timeline(200, ues=3).remove(0, 60, [2]).jam(60, 120)
    assert cell.spans() == [(64, 125)]
    assert cell.jammed[cell.rows(63, 120, [2])].all()


def test_a_jammer_that_stays_on_for_six_hours_is_one_incident():
    cell = Timeline(22_000, ues=2).jam(100, 21_700)
    assert cell.spans() == [(104, 21_705)]
    assert np.array_equal(cell.jammed, cell.rows(100, 21_700))


@pytest.mark.parametrize("clean_s", [30, 1000])
@pytest.mark.parametrize(
    ("channels", "change"), [(RADIO, {"ul_snr": -25}), (DOWNLINK, {"cqi": -8, "dl_mcs": -16, "dl_bler": 0.1})]
)
def test_power_that_ramps_up_over_five_minutes_is_not_learnt(clean_s, channels, change):
    ramps = {name: lambda t, full=full: full * np.minimum(t / 300, 1) for name, full in change.items()}
    [(opened, closed)] = Timeline(clean_s + 500, 3, channels).add(clean_s, clean_s + 400, **ramps).spans()
    # With no RSRP to show that the UEs are still, it takes a deeper loss.
    assert opened < clean_s + (200 if channels is RADIO else 300)
    assert closed == clean_s + 405


def test_bursts_of_2_s_every_10_s_are_one_incident():
    cell = Timeline(400, ues=3)
    for start in range(60, 300, 10):
        cell.jam(start, start + 2)
    assert cell.spans() == [(91, 302)]


def test_a_lone_blip_pages_nobody():
    assert Timeline(300).jam(60, 63).jam(150, 153).spans() == []


@pytest.mark.parametrize(
    "change",
    [
        pytest.param({"dl_kbps": 0, "dl_prbs": 0, "ul_kbps": 0, "ul_prbs": 0}, id="none"),
        pytest.param({"dl_kbps": 0.0004, "dl_prbs": 0.02, "ul_kbps": 0.01, "ul_prbs": 0.3}, id="pings"),
        pytest.param({"dl_kbps": 0.02, "dl_prbs": 0.1, "ul_kbps": 0.3, "ul_prbs": 1}, id="small packets"),
        pytest.param({"dl_kbps": 0.37, "dl_prbs": 0.4, "ul_kbps": 0.5, "ul_prbs": 0.6}, id="lighter"),
        pytest.param({"ul_kbps": 6, "ul_prbs": 15}, id="upload"),
    ],
)
@pytest.mark.parametrize("span", [(0, 100), (100, 200)], ids=["at first", "for a while"])
def test_a_change_of_traffic_is_no_jammer_and_hides_none(change, span):
    cell = Timeline(900, channels=TRAFFIC).scale(*span, **change).scale(800, 830, dl_kbps=0.6)
    assert cell.spans() == [(804, 835)]
    assert re.match(r"downlink bits per PRB (39|40|41)% under baseline", cell.detection.incidents[0].reason)


def test_one_odd_report_as_traffic_stops_pages_nobody():
    cell = Timeline(200, channels=TRAFFIC).scale(100, 101, dl_kbps=0.3).put(101, 200, **dict.fromkeys(TRAFFIC, 0))
    assert cell.spans() == []


def test_traffic_that_a_jam_stalls_stays_flagged():
    cell = Timeline(200, channels=TRAFFIC).scale(100, 105, dl_kbps=0.3).put(105, 114, **dict.fromkeys(TRAFFIC, 0))
    assert cell.spans() == [(104, 119)]
    assert np.array_equal(cell.jammed, cell.rows(100, 114))


def test_link_adaptation_settling_when_traffic_starts_is_no_jammer():
    cell = Timeline(200, channels=RADIO | DOWNLINK).add(60, 200, dl_mcs=-2, dl_bler=0.1)
    assert cell.spans() == []


def test_mcs_and_bler_without_a_cqi_page_only_where_the_load_is_known():
    def cell(channels):
        return Timeline(200, channels=channels | DOWNLINK | {"cqi": (0, 0)}).add(60, 90, dl_mcs=-10, dl_bler=0.2)

    assert cell(RADIO | {"dl_kbps": (5000, 50)}).spans() == [(64, 95)]
    assert [span for *span, _ in cell(RADIO).suspicions()] == [[69, 95]]


def test_a_mild_loss_is_suspect_with_both_causes_named_and_is_relearnt_in_time():
    cell = Timeline(3000, 5, RADIO | DOWNLINK | {"dl_kbps": (5000, 50)}).add(300, 3000, cqi=-1, dl_mcs=-3)
    [(since, ended, reason)] = cell.suspicions()
    assert since == 310 and 1200 < ended < 2400 and cell.detection.incidents == []
    assert reason == (
        "downlink MCS 3 under baseline on 5 of 5 UEs, RSRP steady: weak interference, or a busier neighbour cell"
    )


def test_steady_traffic_that_stops_dead_on_every_ue_is_suspect_unless_the_radio_shows_life():
    def cell(channels):
        return Timeline(200, 2, channels).put(100, 200, **dict.fromkeys(TRAFFIC, 0))

    [(since, _, reason)] = cell(TRAFFIC).suspicions()
    assert since == 104 and reason.endswith("a jammer that broke the links, or traffic that ended")
    assert cell(TRAFFIC | RADIO).suspicions() == []


def test_a_loss_that_an_unseen_upload_could_cause_pages_only_once_it_has_outlasted_one():
    cell = Timeline(600, channels={"ul_snr": (30, 0.7), "ul_mcs": (27, 0.3)})
    cell.add(100, 130, ul_snr=-17, ul_mcs=-15).add(300, 500, ul_snr=-17, ul_mcs=-15)
    assert cell.spans() == [(365, 505)]
    assert [since for since, *_ in cell.suspicions()] == [109, 309]


def test_one_ues_trouble_does_not_become_the_cells_when_the_others_leave():
    assert Timeline(300, ues=2).jam(100, 300, [0]).remove(120, 300, [1]).spans() == []


@pytest.mark.parametrize(("period_s", "span"), [(0.1, (65, 95)), (5, (65, 95)), (30, (330, 480))])
def test_durations_are_in_seconds_at_any_period(period_s, span):
    start, end = (60, 90) if period_s < 30 else (300, 450)
    cell = Timeline(end + 100, 3, period_s=period_s).jam(start, end)
    assert cell.spans() == [span]
    assert cell.jammed[cell.rows(start + 0.3, end)].all() and not cell.jammed[~cell.rows(start, end)].any()


def test_a_jam_under_way_at_the_start_is_missed_and_the_next_one_caught():
    cell = Timeline(300).jam(0, 100).jam(130, 160)
    assert cell.spans() == [(134, 165)]
    assert np.array_equal(cell.jammed, cell.rows(130, 160))


def test_stray_high_readings_hide_no_jam():
    cell = Timeline(400).put(0, 400, ul_snr=lambda t: np.where(t % 13 == 12, 52, 30 + t % 2)).add(300, 330, ul_snr=-16)
    assert cell.spans() == [(304, 335)]


def test_a_ue_is_judged_soon_after_it_attaches_at_a_short_period():
    cell = Timeline(8, period_s=0.05).jam(5, 8)
    cell.detect()
    assert cell.jammed[cell.rows(6, 8)].all() and not cell.jammed[cell.rows(0, 5)].any()


def test_flags_that_ride_on_one_strong_report_do_not_page():
    cell = Timeline(200).jam(60, 61).add(61, 68, ul_snr=-7)
    assert cell.spans() == []
    assert np.array_equal(cell.jammed, cell.rows(60, 68))


def test_ues_at_different_distances_return_under_new_ids_to_their_own_levels():
    cell = Timeline(400, ues=3).add(100, 300, ul_snr=-15)
    for ue in range(3):
        cell.add(0, 400, [ue], ul_snr=-9 * ue, rsrp_mean=-9 * ue)
    assert cell.remove(115, 125).renumber(120).spans() == [(104, 305)]
    assert np.array_equal(cell.jammed, cell.rows(100, 300))


def test_a_ue_cut_off_before_any_bad_report_is_judged_when_it_returns_to_the_same_place():
    assert Timeline(400).jam(100, 300).remove(100, 110).renumber(100).spans() == [(114, 305)]


def test_a_cell_whose_ues_leave_one_by_one_is_idle():
    cell = Timeline(200, ues=4)
    for ue in range(4):
        cell.remove(60 + 3 * ue, 100, [ue])
    assert (cell.suspicions(), cell.detection.incidents) == ([], [])


def test_a_spell_of_better_quality_does_not_make_normal_look_jammed():
    assert Timeline(600).add(300, 320, ul_snr=14).spans() == []


def test_a_ramp_that_reaches_one_ue_first_is_not_relearnt():
    cell = Timeline(700, ues=2)
    for ue, full_db in enumerate([25, 15]):
        cell.add(100, 600, [ue], ul_snr=lambda t, full_db=full_db: -full_db * np.minimum(t / 300, 1))
    [(opened, closed)] = cell.spans()
    assert opened < 400
    assert closed == 605


def test_pulses_that_straddle_the_rounds_of_staggered_ues_page_at_most_twice():
    cell = Timeline(600, ues=3)
    cell.time_s += cell.ue / 3
    for start in np.arange(60.5, 590, 10):
        cell.jam(start, start + 2)
    assert 1 <= len(spans := cell.spans()) <= 2
    assert spans[-1][0] < 120


def test_reports_repeated_moments_later_do_not_shorten_the_period():
    cell = Timeline(200, ues=6).jam(60, 90)
    cell.time_s += cell.ue // 3 * 0.002
    cell.ue %= 3
    assert cell.spans() == [(64, 95)]


def test_zero_counts_between_samples_at_a_short_period_are_healthy():
    cell = Timeline(200, period_s=0.1).put(0, 200, rsrp_count=lambda t: np.round(t * 10) % 3 == 0)
    assert cell.put(100, 130, rsrp_count=0).spans() == [(106, 135)]
    assert not cell.jammed[cell.rows(0, 100)].any()


def test_a_jam_is_caught_on_moving_ues():
    def swing(t):
        return 8 * np.sin(2 * np.pi * t / 120)

    cell = Timeline(600, ues=3).add(0, 600, rsrp_mean=swing, ul_snr=swing).jam(400, 460)
    assert cell.spans() == [(404, 465)]


def test_a_jam_is_caught_after_rsrp_fell_and_power_control_held_the_snr():
    assert Timeline(400).add(200, 400, rsrp_mean=-20).add(260, 290, ul_snr=-15).spans() == [(264, 295)]


def test_a_whole_prb_more_on_a_small_grant_is_rounding():
    cell = Timeline(400, channels={"dl_kbps": (1000, 5), "dl_prbs": (2, 0)}).put(200, 400, dl_prbs=3)
    assert cell.spans() == []


def test_lighter_traffic_after_a_jam_is_relearnt():
    cell = Timeline(900, channels=TRAFFIC).scale(100, 130, dl_kbps=0.5).scale(800, 830, dl_kbps=0.5)
    cell.scale(130, 900, **dict.fromkeys(TRAFFIC, 0.15))
    assert cell.spans()[1:] == [(804, 835)]
