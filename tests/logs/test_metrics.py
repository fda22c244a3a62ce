import numpy as np
import pytest

from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.logs.log import Log
from jamwatch.logs.metrics import EventScorer, sample_metrics


def labels(picture):
    return np.array([{"#": 1, ".": 0, "?": -1}[mark] for mark in picture], np.int8)


def score(*timelines):
    """Each timeline is (cell, ue, labels, flags, incidents), a mark a second. A digit is an incident, and s suspect."""
    rows = [
        (
            second,
            cell,
            ue,
            labels(label)[0],
            flag == "#",
            np.nan if incident in ".s" else float(incident),
            incident == "s",
        )
        for cell, ue, *pictures in timelines
        for second, (label, flag, incident) in enumerate(zip(*pictures, strict=True))
        if label != " "
    ]
    np.random.default_rng(0).shuffle(rows)
    time_s, cell, ue, label, jammed, opened_s, suspect = map(np.array, zip(*rows, strict=True))
    log = Log(time_s * 1.0, cell, ue, np.zeros((len(rows), CHANNEL_COUNT)), label, ["a", "b"], ["1", "2"])
    return EventScorer(log).score(jammed, opened_s, suspect)


def test_sample_metrics_leave_out_unknown_rows():
    metrics = sample_metrics(labels("####......??"), labels("###.##....##"))
    assert (metrics.precision, metrics.recall, metrics.accuracy) == (3 / 5, 3 / 4, 7 / 10)
    assert (metrics.f1, metrics.specificity) == pytest.approx((2 / 3, 4 / 6))
    assert (metrics + metrics).true_positives == 6


def test_a_quiet_log_has_no_recall():
    metrics = sample_metrics(labels("...."), labels("...."))
    assert (metrics.recall, metrics.f1, metrics.specificity) == (None, None, 1)


def test_bursts_delays_and_false_incidents():
    events = score(
        (0, 0, "..##?##.....##..............", "...####......#..........##..", ".....1111................22.")
    )
    assert (events.bursts, events.bursts_flagged, events.bursts_caught) == (2, 2, 1)
    assert (events.flag_delays_s, events.incident_delays_s, events.clear_delays_s) == ((1, 1), (3,), (3,))
    assert (events.incidents, events.false_incidents) == (2, 1)
    assert events.false_incidents_per_cell_hour == pytest.approx(3600 / 20)
    assert (events + events).flag_delays_s == (1, 1, 1, 1)


def test_a_burst_is_noticed_if_its_cell_is_suspect_or_in_an_incident_during_it():
    events = score((0, 0, "..###..###..###....", "...................", "...ss...11.....sss."))
    assert (events.bursts, events.bursts_noticed, events.bursts_caught, events.false_incidents) == (3, 2, 1, 0)
    assert (events + events).summary()["suspect_share_of_clean_time"] == pytest.approx(3 / 9)


def test_an_incident_just_after_a_burst_neither_catches_it_nor_is_false():
    events = score((0, 0, ".##....", ".##....", "....11."))
    assert (events.bursts_caught, events.false_incidents) == (0, 0)


def test_an_incident_where_nothing_is_known_is_not_false():
    assert score((0, 0, "..???..", ".......", "..111..")).false_incidents == 0


def test_an_incident_that_lasts_into_the_next_burst_has_no_time_to_clear():
    events = score((0, 0, ".##..##..", ".........", ".1111111."))
    assert (events.bursts_caught, events.clear_delays_s) == (2, (2,))


def test_an_incident_that_closes_during_its_burst_has_no_time_to_clear():
    events = score((0, 0, ".######..", ".###.....", "..111...."))
    assert (events.bursts_caught, events.clear_delays_s) == (1, ())


def test_a_healthy_ue_does_not_split_a_burst_nor_does_a_new_id():
    assert score((0, 0, ".####.", "......", "......"), (0, 1, "......", "......", "......")).bursts == 1
    assert score((0, 0, ".##     ", "........", "........"), (0, 1, "     ##.", "........", "........")).bursts == 1


@pytest.mark.parametrize(("between", "bursts"), [("?", 2), (" ", 1)])
def test_long_unlabelled_time_splits_a_burst_and_silence_does_not(between, bursts):
    assert score((0, 0, f"##{between * 20}##", "." * 24, "." * 24)).bursts == bursts


def test_cells_are_scored_apart():
    events = score((0, 0, "..##", "..##", "..11"), (1, 0, "....", "....", "11.."))
    assert (events.bursts, events.incidents, events.false_incidents, events.clear_delays_s) == (1, 2, 1, ())
    assert score((0, 0, "##", "..", ".."), (1, 0, "##", "..", "..")).bursts == 2
