from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from jamwatch.events.held_out import LabelledJams, event_numbers
from jamwatch.events.likeness import rank_alike
from jamwatch.events.recurrence import find_pattern
from jamwatch.events.signature import signature_of
from rapp_optimizer.learned import splits
from rapp_optimizer.learned.corpus import corpus_of
from tests.events.made_up import START_S, hit, pulses
from tests.support.bursts import burst_log

BERLIN = ZoneInfo("Europe/Berlin")


def test_the_same_device_ranks_first_at_its_place_and_then_elsewhere():
    earlier = {
        "elsewhere": pulses("far", 5),
        "other period": pulses("a", 5, period_s=100) + pulses("b", 5, period_s=100, rise_db=8),
        "here": pulses("a", 9, rise_db=16) + pulses("b", 9, rise_db=7),
        "downlink": pulses("a", 5, link="downlink"),
        "constant": [hit("a", 0, 200)],
    }
    now = signature_of(pulses("a", 5) + pulses("b", 5, rise_db=8))
    assert now.words == "uplink, pulsed every 40 s, 38% duty"
    ranked = rank_alike(now, {name: signature_of(members) for name, members in earlier.items()})
    assert [name for name, _ in ranked] == ["here", "elsewhere"]


def starts_s(days, hour, minutes=(0,)):
    """From the Monday before daylight saving begins."""
    monday = datetime(2027, 3, 22, hour, tzinfo=BERLIN)
    return [(monday + timedelta(day, minutes=minutes[n % len(minutes)])).timestamp() for n, day in enumerate(days)]


@pytest.mark.parametrize(
    ("times_s", "words"),
    [
        (starts_s(range(4, 10), 8, (0, 4)), "daily, between 08:00 and 08:04 (6 of 6 times)"),
        (starts_s(range(6), 0, (-3, 3)), "daily, between 23:57 and 00:03 (6 of 6 times)"),
        (starts_s([1, 8, 15, 22], 14) + starts_s([3], 2), "on Tuesdays, at 14:00 (4 of 5 times)"),
        (starts_s([0, 1, 2, 3, 4, 7, 8, 9, 10, 11], 9), "on weekdays, at 09:00 (10 of 10 times)"),
    ],
)
def test_a_habit_is_found_on_the_local_clock(times_s, words):
    assert find_pattern(times_s, BERLIN).words == words


def test_chance_has_no_pattern_even_when_events_come_in_clumps():
    rng, found = np.random.default_rng(0), 0
    for _ in range(300):
        occasions_s = START_S + rng.uniform(0, 90 * 86_400, rng.integers(1, 40))
        found += find_pattern((occasions_s[:, None] + rng.uniform(0, 3600, 4)).ravel().tolist(), UTC) is not None
    assert found <= 3


def test_logs_are_one_event_only_if_different_cells_were_jammed_at_the_same_real_times():
    def jams(cell, *starts_s, from_s=START_S):
        return LabelledJams([cell], [(from_s + at_s, from_s + at_s + 30) for at_s in starts_s])

    logs = [jams("a", 0, 9e4), jams("b", 2), jams("c", 500), jams("c", 500), jams("d"), jams("e", 9e4, 5e5)]
    logs += [jams("f", 60, from_s=0), jams("g", 60, from_s=0)]
    assert event_numbers(logs) == [0, 0, 1, 2, 3, 0, 4, 5]


def test_a_jam_heard_in_two_cells_is_held_out_of_learning_whole():
    later = burst_log(2, cells=("east",))
    logs = {"north": burst_log(0), "south": burst_log(1, cells=("south",))}
    corpus = corpus_of(logs | {"east": replace(later, time_s=later.time_s + 86_400)})
    assert corpus.parts == {"north + south": ["north", "south"], "east": ["east"]}
    split = splits.leave_one_log_out(corpus, 0)
    assert len(split.test) == 2 * len(later) and set(corpus.log_of(split.training)) == {1}
