"""The detector as a service drives it: batches, disorder, status, limits and saved state."""

import doctest
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.sem import ensemble
from jamwatch.sem.live import LiveDetector, detect_log, sanitised
from jamwatch.sem.live import detector as detector_module
from jamwatch.sem.live.sweep import Tier1Pass
from jamwatch.sem.parameters import Parameters
from tests.support.timeline import DOWNLINK, RADIO, START_S, TRAFFIC, Timeline


def eventful(seed):
    """A cell with bursts, outages, new ids and holes at random times."""
    random = np.random.default_rng(seed)
    cell = Timeline(400, random.integers(1, 5), RADIO | DOWNLINK | TRAFFIC, seed=seed)
    for start in random.integers(0, 400, 4):
        cell.jam(start, start + random.integers(1, 40))
    for start in random.integers(10, 400, 2):
        cell.remove(start, start + random.integers(1, 80)).renumber(start, [0])
    cell.values[random.random(cell.values.shape) < 0.05] = np.nan
    return cell


def same(first, second):
    return all(np.array_equal(first[name], second[name], equal_nan=True) for name in first.dtype.names)


def state(detector):
    return detector.status()[0].state


def test_the_example_runs():
    assert doctest.testmod(detector_module) == (0, 6)


@given(st.integers(0, 10_000), st.lists(st.integers(1, 399), max_size=8))
def test_batches_ticks_and_later_reports_change_no_decision(seed, cuts):
    cell, detector, pieces = eventful(seed), LiveDetector(), []
    edges = [0, *sorted(cuts), 400]
    for start, end in pairwise(edges):
        pieces.append(cell.feed(detector, start, end))
        detector.tick(START_S + end - 1)
    assert same(np.concatenate(pieces), detect_log(cell.log()).decisions)


@given(st.integers(0, 10_000), st.sampled_from(["union", "weighted", "hybrid"]), st.integers(0, 3), st.integers(0, 3))
def test_a_sweep_decides_as_the_detector_does(seed, mask, gap_s, persistence_s):
    log = eventful(seed).log()
    log = log.take(np.random.default_rng(seed).permutation(len(log)))
    parameters = Parameters(mask=mask, gap_s=gap_s, persistence_s=persistence_s, count_threshold=3)
    jammed, opened_s = Tier1Pass(log, Parameters()).decide(parameters)
    decisions = detect_log(log, parameters).decisions
    assert np.array_equal(jammed, decisions["jammed"])
    assert np.array_equal(opened_s, decisions["incident_opened_s"], equal_nan=True)


@given(st.integers(0, 10_000), st.integers(1, 399))
def test_a_restored_cell_goes_on_as_the_original(seed, cut):
    cell, original, restored = eventful(seed), LiveDetector(), LiveDetector()
    cell.feed(original, 0, cut)
    eventful(seed + 1).feed(restored, 0, 50)
    restored.restore_cell("n78", original.snapshot_cell(0))
    original.note_dropped(0)
    assert same(cell.feed(restored, cut), cell.feed(original, cut))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda saved: saved.pop("histories"), "lacks histories"),
        (lambda saved: saved.update(format_version=np.array([5])), r"format \[5\]"),
        (lambda saved: saved.update(format_version=np.array([1])), "format 1 is damaged"),
        (lambda saved: saved["ues"]["memory_index"].fill(200), "impossible values"),
        (lambda saved: saved.update(ue_flags=saved["ue_flags"][1:]), "ue_flags of the wrong type or size"),
        (lambda saved: saved["alerts"]["opened_s"].fill(np.nan), "impossible values"),
    ],
)
def test_damaged_state_is_refused_and_changes_nothing(damage, cause):
    detector = LiveDetector()
    Timeline(80, ues=2).jam(60, 80).feed(detector)
    saved, before = detector.snapshot_cell(0), detector.status()
    damage(saved)
    with pytest.raises(InputError, match=cause):
        detector.restore_cell("n78", saved)
    assert detector.status() == before


def test_gap_merging_holds_a_flag_and_persistence_delays_it():
    cell = Timeline(100).jam(60, 65).jam(67, 70).jam(80, 82)
    cell.detect(gap_s=2)
    assert np.array_equal(cell.jammed, cell.rows(60, 72) | cell.rows(80, 84))
    cell.detect(persistence_s=2)
    assert np.array_equal(cell.jammed, cell.rows(62, 65) | cell.rows(69, 70))


def test_an_empty_report_and_a_step_reach_the_union_mask_but_not_the_hybrid():
    cell = Timeline(100).put(50, 51, **dict.fromkeys(RADIO, np.nan)).add(70, 71, ul_snr=-9)
    cell.detect()
    assert not cell.jammed.any()
    cell.detect(mask="union")
    assert np.flatnonzero(cell.jammed).tolist() == [50, 70]
    assert cell.detection.decisions["detectors"][[50, 70]].tolist() == [ensemble.ABRUPT] * 2


@pytest.mark.parametrize("disorder", ["twice", "late"])
def test_reports_that_come_twice_or_out_of_order_give_the_same_one_incident(disorder):
    log, detector = Timeline(200, ues=3).jam(60, 90).log(), LiveDetector()
    rows = np.arange(len(log))
    delay = np.where(np.random.default_rng(1).random(len(log)) < 0.2, 7, 0)
    log = log.take(np.repeat(rows, 2) if disorder == "twice" else np.argsort(rows + delay, kind="stable"))
    detector.cell_index("n78")
    jammed = detector.step(log.time_s, log.cell, log.ue, log.values)["jammed"]
    opened, closed = detector.take_incidents()
    assert 63 <= opened.opened_s - START_S <= 66
    assert 94 <= closed.closed_s - START_S <= 97
    assert np.array_equal(jammed, (log.time_s >= START_S + 60) & (log.time_s < START_S + 90))


def test_a_clock_that_steps_back_keeps_the_baselines():
    cell, detector = Timeline(200, ues=3).jam(100, 130), LiveDetector()
    cell.feed(detector, 0, 60)
    cell.time_s -= 3600
    cell.feed(detector, 60 - 3600)
    opened, closed = detector.take_incidents()
    assert (opened.opened_s - START_S + 3600, closed.closed_s - START_S + 3600) == (104, 135)


def test_a_step_forward_that_is_announced_is_no_silence():
    cell, detector = Timeline(200, ues=3), LiveDetector()
    cell.feed(detector, 0, 60)
    detector.shift_time(3600)
    cell.time_s += 3600
    assert cell.feed(detector, 3660)["judged"].all()
    assert detector.take_incidents() == []


def test_a_cell_goes_from_idle_through_warming_up_clear_and_jammed():
    cell, detector = Timeline(120).jam(60, 90), LiveDetector()
    detector.cell_index("n78")
    seen = [state(detector)]
    for start, end in [(0, 3), (3, 60), (60, 70), (70, 120)]:
        cell.feed(detector, start, end)
        seen.append(state(detector))
    detector.tick(START_S + 130)
    assert [*seen, state(detector)] == ["idle", "warming_up", "clear", "jammed", "clear", "idle"]


@pytest.mark.parametrize(
    "channels",
    [
        pytest.param({"rsrp_mean": (-85, 1), "rssi": (-60, 1)}, id="no quality"),
        pytest.param({name: (level, 0) for name, (level, _) in (RADIO | DOWNLINK).items()}, id="constants"),
        pytest.param({"dl_kbps": (5, 1), "dl_prbs": (2, 0.1)}, id="idle"),
        pytest.param({}, id="empty"),
    ],
)
def test_a_cell_that_cannot_show_jamming_is_blind(channels):
    cell, detector = Timeline(60, 2, channels), LiveDetector()
    cell.feed(detector)
    assert state(detector) == "blind"
    assert detect_log(cell.log()).blind_cells == ["n78"]


@pytest.mark.parametrize(
    ("excuse", "expected"),
    [
        (lambda detector: detector.set_telemetry(0, False), "silent"),
        (lambda detector: detector.note_dropped(0), "idle"),
    ],
)
def test_lost_telemetry_and_our_own_drops_are_no_vanishing(excuse, expected):
    detector = LiveDetector()
    Timeline(60, ues=5).feed(detector)
    excuse(detector)
    detector.tick(START_S + 100)
    assert (detector.take_incidents(), state(detector)) == ([], expected)


@pytest.mark.parametrize("cause", ["lost telemetry", "our own drops", "a restart"])
def test_an_incident_outlasts_a_long_gap_of_our_own(cause):
    cell, detector = Timeline(1200, ues=3).jam(60, 1100), LiveDetector()
    cell.feed(detector, 0, 100)
    [opened] = detector.take_incidents()
    if cause == "lost telemetry":
        detector.set_telemetry(0, False)
        detector.tick(START_S + 999)
        detector.set_telemetry(0, True)
    elif cause == "our own drops":
        detector.note_dropped(0)
    else:
        saved, detector = detector.snapshot_cell(0), LiveDetector()
        detector.restore_cell("n78", saved)
    cell.feed(detector, 1000)
    assert [(each.id, each.outcome) for each in detector.take_incidents()] == [(opened.id, "cleared")]


def test_an_incident_lapses_five_minutes_after_its_node_is_back_with_no_ues():
    detector = LiveDetector()
    Timeline(100, ues=3).jam(60, 100).feed(detector)
    detector.set_telemetry(0, False)
    detector.tick(START_S + 1000)
    detector.set_telemetry(0, True)
    detector.tick(START_S + 1000)
    detector.tick(START_S + 1400)
    ended = detector.take_incidents()[-1]
    assert (ended.outcome, ended.closed_s) == ("unconfirmed", START_S + 1300)


@pytest.mark.parametrize("period_s", [0.1, 0.25, 0.5, 1])
def test_a_jam_pages_from_the_moment_that_a_new_cell_reads_clear(period_s):
    detector = LiveDetector()
    cell, random = np.array([detector.cell_index("n78")], np.int32), np.random.default_rng(1)
    report, level_db = np.full((1, CHANNEL_COUNT), np.nan), 30
    for time_s in np.arange(0, 30, period_s):
        report[0, CHANNEL_INDEX["ul_snr"]] = level_db + random.normal(0, 0.5)
        detector.step(np.array([time_s]), cell, np.array([1]), report)
        level_db = 5 if state(detector) == "clear" else level_db
    assert (level_db, state(detector)) == (5, "jammed")


def test_a_cell_is_clear_only_while_most_of_its_ues_are_judged_on_values_that_change():
    cell, detector, seen = Timeline(400, ues=3), LiveDetector(), []
    cell.put(50, 100, [0, 1], **dict.fromkeys(RADIO, np.nan)).put(150, 300, rsrp_mean=-85, ul_snr=30)
    for start, end in pairwise([0, 50, 100, 150, 300, 310]):
        cell.feed(detector, start, end)
        seen.append(state(detector))
    assert seen == ["clear", "blind", "clear", "blind", "clear"]


def test_a_cell_whose_ues_are_mostly_past_the_limit_is_blind():
    detector = LiveDetector(max_ues_per_cell=2)
    Timeline(60, ues=20).feed(detector)
    assert state(detector) == "blind"


def test_accepting_the_level_ends_a_suspicion_of_a_cell_that_was_always_poor():
    cell, detector = Timeline(200, 2, RADIO | {"cqi": (1.5, 0.2)}).put(0, 200, rsrp_mean=-70), LiveDetector()
    cell.feed(detector, 0, 60)
    assert "a jammer that was already on" in detector.status()[0].suspicion.reason
    detector.accept_level(0, START_S + 59.5)
    assert not cell.feed(detector, 60)["suspect"].any()
    assert [each.ended_s for each in detector.take_suspicions()] == [None, START_S + 59.5]


def test_accepting_the_level_ends_the_incident_and_detection_goes_on():
    cell, detector = Timeline(300, ues=2).add(60, 300, ul_snr=-15).jam(200, 220), LiveDetector()
    cell.feed(detector, 0, 100)
    detector.accept_level(0, START_S + 99.5)
    assert [incident.outcome for incident in detector.take_incidents()] == [None, "accepted"]
    assert np.array_equal(cell.feed(detector, 100)["jammed"], cell.rows(200, 220)[200:])


def test_new_parameters_decide_the_next_report_and_keep_the_incident():
    cell, detector = Timeline(100).jam(60, 100), LiveDetector()
    before = cell.feed(detector, 0, 70)[-1]
    detector.set_parameters(0, Parameters(z_threshold=50))
    [after] = cell.feed(detector, 70, 71)
    assert (before["jammed"], after["jammed"], after["incident_opened_s"]) == (1, 0, before["incident_opened_s"])


def test_an_override_decides_flags_and_incidents_beside_sem():
    log, detector = Timeline(40).log(), LiveDetector()
    detector.cell_index("n78")
    decisions = detector.step(log.time_s, log.cell, log.ue, log.values, np.repeat(np.int8([-1, 1]), 20))
    assert (decisions["jammed"].sum(), decisions["sem_jammed"].sum(), state(detector)) == (20, 0, "jammed")


def test_ues_past_the_limit_are_counted_and_expired_ones_make_room():
    detector = LiveDetector(max_ues=4)
    cell = Timeline(200, ues=5).renumber(100).remove(30, 100)
    cell.feed(detector, 0, 30)
    assert detector.refused_reports == 30
    assert cell.feed(detector, 100)["judged"][-5:].sum() == 4


def test_cells_past_the_limit_are_refused():
    detector = LiveDetector(max_cells=1)
    detector.cell_index("first")
    with pytest.raises(InputError, match="limit of 1 cells"):
        detector.cell_index("second")


def test_a_week_of_churn_fits_in_a_small_table_and_detects_as_well_at_the_end():
    detector, caught = LiveDetector(max_ues=16), []
    for day in range(7):
        cell = Timeline(86_400, ues=3, seed=day)
        for hour in range(24):
            cell.jam(hour * 3600 + 600, hour * 3600 + 630)
        cell.time_s += day * 86_400
        cell.ue += 3 * ((cell.time_s + 30 * cell.ue) // 90).astype(int)
        cell.feed(detector)
        caught.append(sum(incident.outcome == "cleared" for incident in detector.take_incidents()))
    assert (caught, detector.refused_reports) == ([24] * 7, 0)


def test_placeholders_read_as_missing():
    values = np.full((3, CHANNEL_COUNT), np.nan)
    columns = [CHANNEL_INDEX[name] for name in ("rsrp_mean", "rsrp_count", "dl_prbs")]
    values[:, columns] = [[-80, 16, 5], [0, 16, -3], [-80, 0, np.inf]]
    np.testing.assert_equal(sanitised(values)[:, columns], [[-80, 16, 5], [np.nan, 16, np.nan], [np.nan, 0, np.nan]])
