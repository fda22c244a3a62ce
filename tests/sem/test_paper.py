"""Each equation of the paper's method, on cases worked by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.logs.log import Log
from jamwatch.sem import paper
from jamwatch.sem.ensemble import ABRUPT, BASELINE, COUNT, HYBRID, UNION, WEIGHTED, masks, vote
from jamwatch.sem.paper import PaperParameters, detect_paper
from jamwatch.sem.parameters import Parameters

nan = np.nan


def series(*values):
    return np.array(values, float)


def mask(picture):
    return np.array([mark == "#" for mark in picture])


def picture(flags):
    return "".join("#" if flag else "." for flag in flags)


def log_of(time_s=None, ue=None, **channels):
    rows = len(next(iter(channels.values())))
    values = np.full((rows, CHANNEL_COUNT), nan)
    for name, column in channels.items():
        values[:, CHANNEL_INDEX[name]] = column
    time_s = np.arange(rows, dtype=float) if time_s is None else series(*time_s)
    ue = np.zeros(rows, np.int64) if ue is None else np.array(ue)
    return Log(time_s, np.zeros(rows, np.int32), ue, values, np.zeros(rows, np.int8), ["c"], ["a", "b"])


def test_the_window_is_centred_and_cut_at_the_ends():
    # The windows are (1 2), (1 2 10), (2 10 4), (10 4 5) and (4 5).
    median, mad = paper.rolling_median_and_mad(series(1, 2, 10, 4, 5), 3)
    assert median.tolist() == [1.5, 2, 4, 5, 4.5]
    assert mad.tolist() == [0.5, 1, 2, 1, 0.5]


def test_a_series_shorter_than_the_window_has_one_median_and_mad():
    # The deviations from 4 are 3, 2, 6, 0 and 1.
    median, mad = paper.rolling_median_and_mad(series(1, 2, 10, 4, 5), 6)
    assert (median.tolist(), mad.tolist()) == ([4] * 5, [2] * 5)


@given(st.lists(st.sampled_from([nan, -3, 0, 0.5, 1, 2, 40]), min_size=9, max_size=40), st.integers(1, 9))
def test_the_rolling_statistics_match_numpy(values, window):
    values = series(*values)
    median, mad = paper.rolling_median_and_mad(values, window)
    for t in range(len(values)):
        frame = values[max(t - window // 2, 0) : t + (window + 1) // 2]
        frame = frame[~np.isnan(frame)]
        expected = (np.median(frame), np.median(abs(frame - np.median(frame)))) if len(frame) else (nan, nan)
        np.testing.assert_equal((median[t], mad[t]), expected)


def test_the_modified_z_score_flags_either_side_of_any_channel():
    # The median is 20 and the MAD 1, so z is 0.6745 * 5 = 3.37 at 25 and at 15, and 2.70 at 16.
    snr = [20, 21, 19, 25, 20, 16, 21, 15, 20]
    decisions = detect_paper(log_of(ul_snr=snr, rssi=[-60] * 9)).decisions
    assert picture(decisions["detectors"] & BASELINE) == "...#...#."
    assert decisions["score"][[3, 5]] == pytest.approx([3.3725 / 3, 2.698 / 3])
    assert decisions["signs"][3] == 1 << CHANNEL_INDEX["ul_snr"]


def test_z_is_undefined_where_the_mad_is_zero():
    assert not (detect_paper(log_of(ul_snr=[20, 20, 20, 5, 20])).decisions["detectors"] & BASELINE).any()


def test_channels_beyond_the_papers_nine_are_not_used():
    assert not detect_paper(log_of(cqi=[14, 15, 13, 1, 1, 1, 14, 15, 13, 14, 15])).decisions["detectors"].any()


def test_a_zero_count_is_flagged_without_exception():
    assert picture(paper.count_flags(series(0, 1, 1, 0, nan), 50, 5.0)) == "#..#."


def test_a_count_step_must_pass_both_the_threshold_and_three_sigmas():
    # One 10 among nineteen 16s: sigma is 6 * sqrt(19) / 20 = 1.31, so the step of 6 passes 3.92 and 5, but not 6.
    calm = series(*[16] * 10, 10, *[16] * 9)
    assert np.flatnonzero(paper.count_flags(calm, 50, 5.0)).tolist() == [10, 11]
    assert not paper.count_flags(calm, 50, 6.0).any()
    # Alternating, sigma is 3, and the same step does not pass 9.
    assert not paper.count_flags(series(*[16, 10] * 10), 50, 5.0).any()


def test_an_abrupt_step_exceeds_a_share_of_the_range():
    # T = (20 - 10) * 0.4 = 4. The steps are 4, 6, 5, and two that are unknown.
    assert picture(paper.abrupt_flags(series(10, 14, 20, 15, nan, 10), 0.4)) == "..##.."


def test_only_sustained_measurement_gaps_are_flagged():
    assert picture(paper.outage_flags(np.arange(9.0), mask("#..#...##"), 3)) == "....###.."
    # Two reports are missing before 5, and three before 10.
    assert picture(paper.outage_flags(series(0, 1, 2, 5, 6, 10, 11), mask("#######"), 3)) == ".....#."


def test_placeholders_at_zero_count_are_a_gap_and_not_a_level():
    log = log_of(rsrp_min=[-80, -81, 0, 0, 0, -80, -81], rsrp_count=[2, 2, 0, 0, 0, 2, 2])
    assert detect_paper(log).decisions["detectors"][3] == COUNT | ABRUPT


@pytest.mark.parametrize(
    ("detectors", "weights", "expected_vote", "expected_masks"),
    [
        (0, (0.5, 0.3, 0.2), 0, 0),
        (BASELINE, (0.5, 0.3, 0.2), 0.5, UNION | WEIGHTED | HYBRID),
        (COUNT, (0.5, 0.3, 0.2), 0.3, UNION | HYBRID),
        (ABRUPT, (0.5, 0.3, 0.2), 0.2, UNION),
        (BASELINE, (0.4, 0.4, 0.2), 0.4, UNION),
        (BASELINE | ABRUPT, (0.3, 0.5, 0.2), 0.5, UNION | WEIGHTED | HYBRID),
        (ABRUPT, (0.25, 0.2, 0.55), 0.55, UNION | WEIGHTED),
        (ABRUPT, (0.2, 0.2, 0.6), 0.6, UNION | WEIGHTED | HYBRID),
    ],
)
def test_the_vote_and_the_three_masks(detectors, weights, expected_vote, expected_masks):
    assert vote(detectors, *weights) == pytest.approx(expected_vote)
    assert masks(detectors, vote(detectors, *weights), 0.5) == expected_masks


def test_short_gaps_between_detections_are_merged():
    assert picture(paper.merge_gaps(mask(".#..#...#."), 3)) == ".####...#."


def test_short_detections_are_dropped():
    assert picture(paper.keep_persistent(mask("##.###.#"), 3)) == "...###.."


def test_gaps_are_merged_before_persistence_is_asked():
    log = log_of(rsrp_count=[1, 0, 1, 0, 1, 1, 1, 1, 0, 1])
    assert picture(detect_paper(log).decisions["jammed"]) == ".###......"


def test_the_chosen_mask_decides():
    log = log_of(ul_snr=[20, 20, 20, 5, 20, 5, 20, 20])
    assert not detect_paper(log).decisions["jammed"].any()
    assert picture(detect_paper(log, PaperParameters(mask="union")).decisions["jammed"]) == "...####."


def test_each_ue_is_a_series_and_overlapping_detections_are_one_incident():
    counts = np.column_stack([~mask("..###.......###"), ~mask("....###........")]).ravel()
    log = log_of(np.repeat(range(15), 2), [0, 1] * 15, rsrp_count=counts)
    shuffled = np.random.default_rng(0).permutation(30)
    detection = detect_paper(log.take(shuffled))
    assert (detection.decisions["jammed"] == (counts[shuffled] == 0)).all()
    found = [(each.opened_s, each.closed_s, each.affected_ues, each.total_ues) for each in detection.incidents]
    assert found == [(2, 7, 2, 2), (12, None, 1, 2)]
    opened_s = detection.decisions["incident_opened_s"][np.argsort(shuffled)]
    assert picture(~np.isnan(opened_s[::2])) == "..#####.....###"


def test_a_policy_changes_only_what_it_sets():
    policy = Parameters(z_threshold=4.5, window_s=20)
    assert PaperParameters.from_policy(policy) == PaperParameters(z_threshold=4.5)
