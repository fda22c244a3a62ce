"""Saying when a schedule fits the reports far better at another time, and keeping quiet when it does not."""

import pytest

from jamwatch.logs.intervals import Interval
from jamwatch.logs.schedule.alignment import better_fit, reports_of
from tests.support.logs import read_text
from tests.support.rapp import T0, log_csv

JAMS = [(400, 420), (515, 560), (700, 730)]


def found(tmp_path, late_s, jams=JAMS, cell=None):
    log = read_text(tmp_path, log_csv(2 * 3600, jams))
    return better_fit([Interval(T0 + a + late_s, T0 + b + late_s, cell=cell) for a, b in JAMS], reports_of(log))


@pytest.mark.parametrize(
    ("late_s", "words"),
    [
        (3600, "1 h earlier; check its time zone"),
        (-19_800, "5 h 30 min later; check its time zone"),
        (7204, "2 h 4 s earlier"),
        (-3, "3 s later; check the clock"),
        (25, "25 s earlier"),
    ],
)
def test_a_wrong_zone_or_clock_is_named(tmp_path, late_s, words):
    better = found(tmp_path, late_s)
    assert better.shift_s == -late_s and words in str(better)


@pytest.mark.parametrize("late_s", [0, 0.4, -1])
def test_a_schedule_that_fits_is_left_alone(tmp_path, late_s):
    assert found(tmp_path, late_s) is None


def test_a_jammer_that_did_no_harm_fits_nowhere(tmp_path):
    assert found(tmp_path, 0, jams=[]) is None
    assert found(tmp_path, 5, cell="another") is None
