"""Whatever a gNB's clock does, the detector sees its intervals, and people see our dates."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xapp_sem.feeds.clock import GnbClock

NOW_S = 1_800_000_000.0


def run(pairs):
    """Each report's date, and its time as the detector has it, from its stamp and its seconds since the start."""
    clock, shifted_s, dates_s, detector_s = GnbClock(keeps_dates=False), 0.0, [], []
    for stamp_s, elapsed_s in pairs:
        timing = clock.time(stamp_s, NOW_S + elapsed_s, elapsed_s)
        shifted_s += timing.shift_s
        dates_s.append(timing.time_s)
        detector_s.append(timing.time_s - shifted_s)
    return dates_s, [each - detector_s[0] for each in detector_s]


@given(st.floats(0.2, 5), st.sampled_from([0, 86_400, NOW_S - 7200, NOW_S]))
def test_a_clock_at_any_pace_keeps_its_intervals_and_ends_on_our_dates(pace, first_s):
    stamps_s = [1.28 * n for n in range(2000)]
    dates_s, detector_s = run((first_s + each, each / pace) for each in stamps_s)
    assert detector_s == pytest.approx(stamps_s, abs=1e-3)
    assert dates_s == sorted(set(dates_s))
    assert dates_s[-1] == pytest.approx(
        NOW_S + stamps_s[-1] / pace, abs=2.01 + 30 * abs(1 - pace) * (abs(1 - pace) < 0.01)
    )


def test_a_right_clock_gives_its_own_stamps_even_after_a_backlog():
    stamps_s = [NOW_S + n for n in range(100)]
    dates_s, _ = run((each, 60.0 if 40 <= n < 60 else n + 0.1) for n, each in enumerate(stamps_s))
    assert dates_s == stamps_s


@pytest.mark.parametrize("step_s", [-1e9, -3600, -10, 10, 3600])
def test_a_step_of_the_clock_is_neither_a_silence_nor_a_change_of_date(step_s):
    dates_s, detector_s = run((NOW_S + n + step_s * (n >= 50), n) for n in range(100))
    assert (dates_s, detector_s) == ([NOW_S + n for n in range(100)], list(range(100)))


@pytest.mark.parametrize("stamp_at", [lambda n: 0, lambda n: NOW_S + min(n, 20), lambda n: NOW_S - n / 2])
def test_time_goes_on_when_the_clock_stops_or_runs_backwards(stamp_at):
    dates_s, detector_s = run((stamp_at(n), n) for n in range(100))
    assert [each - detector_s[25] for each in detector_s[25:]] == pytest.approx(list(range(75)))
    assert dates_s[-1] == pytest.approx(NOW_S + 99, abs=2.01)


def test_stamps_that_only_repeat_stand():
    whole_seconds = [(NOW_S + n // 10, n / 10) for n in range(100)]
    with_a_late_part = [(NOW_S, 0), (NOW_S, 3), (NOW_S + 1, 3), (NOW_S + 2, 3)]
    for pairs in whole_seconds, with_a_late_part:
        assert run(pairs)[0] == [stamp_s for stamp_s, _ in pairs]
