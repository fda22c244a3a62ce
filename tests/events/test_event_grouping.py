import json
from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter

from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from e2_sim.scenarios.truth import cell_places, jammer_truths
from jamwatch.events.collector import collect
from jamwatch.events.event import Event, find_events
from jamwatch.events.measurements import unmeasured
from jamwatch.events.record import event_record
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.sem.live import detect_log
from tests.events.made_up import chance, hit, pulses


def cells(measurements, positions=None):
    return [" ".join(sorted(event.cells)) for event in find_events(measurements, positions)]


@pytest.mark.parametrize(
    ("spells", "expected"),
    [
        ([hit("a", 0, 60), hit("b", 0, 60), hit("c", 1, 60, 5, "suspicion")], ["a b c"]),
        ([hit("a", 0, 60), hit("b", 2.8, 62.8), hit("c", 3, 58, period_s=5)], ["a b c"]),
        ([hit("a", 0, 60), hit("b", 0, 66, ends_broken=True)], ["a b"]),
        ([hit("a", 0, 90, step_db=2, climb_db=12), hit("b", 25, 90, 5)], ["a b"]),
        ([hit("a", 0, None), hit("b", 1, None)], ["a b"]),
        ([hit("a", 0, 60), hit("b", 20, 90)], ["a", "b"]),
        ([hit("a", 0, 60), hit("b", 0, 120)], ["a", "b"]),
        ([hit("a", 0, 120), hit("b", 30, 60)], ["a", "b"]),
        (pulses("a", 6) + pulses("b", 6, period_s=50), ["a", "b"]),
        ([*pulses("a", 6), hit("b", 80, 95, 5, "suspicion")], ["a b"]),
        ([hit("a", 0, 60), hit("a", 1000, 1060)], ["a", "a"]),
        ([hit("a", 0, 60), hit("a", 100, 160, link="downlink")], ["a", "a"]),
        ([hit("a", 0, 60, 5, "suspicion")], []),
        ([hit("a", 0, 60, 5, "suspicion"), hit("b", 0, 60, 5, "suspicion")], ["a b"]),
    ],
    ids=[
        *("together", "other clocks", "slow recovery", "ramp", "open", "overlapping", "same start", "nested"),
        *("two periods", "one weak burst", "much later", "other link", "lone suspect", "suspects together"),
    ],
)
def test_which_spells_are_one_event(spells, expected):
    assert sorted(cells(spells)) == expected


def test_a_cell_that_hears_two_jammers_does_not_chain_them():
    found = cells([hit("a", 0, 60), hit("b", 30, 100), hit("shared", 0, 100, 30)])
    assert found in (["a shared", "b"], ["a", "b shared"])


def test_coordinates_part_two_towns_that_switch_together():
    positions = {f"{town}{n}": (50 + north, 8 + n / 100) for town, north in (("x", 0), ("y", 1)) for n in range(4)}
    spells = [hit(cell, 0, 60) for cell in ("x0", "x3", "y1", "y2")]
    assert cells(spells) == ["x0 x3 y1 y2"]
    assert cells(spells, positions) == ["x0 x3", "y1 y2"]


@pytest.mark.parametrize("seed", range(3))
def test_chance_spells_of_a_fleet_neither_join_events_nor_make_any(seed):
    jammers = [*pulses("a", 3), *pulses("weak", 3, rise_db=5, kind="suspicion"), hit("b", 20, 130), hit("c", 20, 130)]
    assert cells(jammers + chance(np.random.default_rng(seed), 600)) == ["a weak", "b c"]


def test_a_long_train_of_pulses_does_not_collect_the_fleet():
    assert cells(pulses("a", 60, first_s=-1200) + chance(np.random.default_rng(0), 2400, cells=200)) == ["a"]


@pytest.mark.parametrize("seed", range(20))
def test_every_incident_is_in_one_event_whatever_the_order(seed):
    rng = np.random.default_rng(seed)
    spells = []
    for on_s in rng.choice(200, 30, replace=False).tolist():
        kind, off_s = rng.choice(["incident", "suspicion"]).item(), on_s + rng.choice([1, 10, 30, 500]).item()
        each = hit(f"c{rng.integers(8)}", on_s, off_s if rng.random() < 0.9 else None, rng.uniform(0, 30), kind)
        spells.append(each if rng.random() < 0.8 else unmeasured(each.spell))
    events = find_events(spells)
    held = [each.spell.id for event in events for each in event.members]
    assert len(set(held)) == len(held) and {each.spell.id for each in spells if each.spell.is_incident} <= set(held)
    assert len({event.id for event in events}) == len(events)
    assert find_events(spells[::-1]) == events


def test_a_spell_of_any_length_is_grouped_in_bounded_time():
    """An operator's acceptance ends an incident by the xApp's clock, which can be far from that of the reports."""
    endless = [hit("a", 0, 1e12), hit("b", 1, 1e12)]
    assert cells([*endless, hit("c", 5000, 5060), hit("weak", 9000, 9030, 3, "suspicion")]) == ["a b weak", "c"]


def test_a_source_is_not_said_to_move_on_the_swings_of_link_adaptation_alone():
    log = generate(replace(SCENARIOS["hunt"], duration_s=170))
    log.values[:, CHANNEL_INDEX["ul_snr"]] = np.nan
    assert [event.signature.is_moving for event in find_events(collect(log, detect_log(log))[0])] == [False]


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("hunt", ["pulsed"]),
        ("hunt-ramp", ["ramping"]),
        ("hunt-moving", ["constant"]),
        ("hunt-two", ["pulsed", "constant"]),
    ],
)
def test_a_simulated_town_has_an_event_for_each_jammer(name, shapes):
    log = generate(SCENARIOS[name])
    measured, collector = collect(log, detect_log(log))
    positions = {each.cell: (each.latitude_deg, each.longitude_deg) for each in cell_places(SCENARIOS[name])}
    events = find_events(measured, positions)
    assert [event.signature.shape for event in events] == shapes
    assert {cell for event in events for cell in event.cells} == {each.cell for each in measured}
    for event, truth in zip(events, jammer_truths(SCENARIOS[name]), strict=True):
        assert (event.signature.link, event.signature.is_moving) == (truth.links, name == "hunt-moving")
        assert TypeAdapter(Event).validate_json(TypeAdapter(Event).dump_json(event)) == event
        if event.signature.shape == "pulsed":
            assert (event.signature.period_s, event.signature.duty) == pytest.approx((40, 15 / 40), rel=0.1)
    line = json.loads(json.dumps(event_record(events[0], positions, collector.minutes), allow_nan=False))
    assert (line["format_version"], line["cells"]) == (1, events[0].cells)
    assert line["region"]["features"][0]["properties"]["probability"] == 0.9


def test_the_other_pulses_tell_the_end_of_one_whose_links_stayed_down():
    slow, longer, seen = hit("a", 160, 181, ends_broken=True), hit("a", 200, 230, ends_broken=True), hit("a", 240, 261)
    (event,) = find_events([*pulses("a", 4), slow, longer, seen])
    assert [off_s - on_s for on_s, off_s in event.signature.on_times_s] == [15, 15, 15, 15, 15, 30, 21]


def test_a_weak_cell_that_began_softly_goes_to_the_ramp_and_not_to_the_switch():
    weak = hit("weak", 10, 94, 5, "suspicion", step_db=0)
    ramp = hit("ramp", 2, 94, 20, step_db=2, climb_db=13)
    ramp = replace(ramp, bursts=(replace(ramp.bursts[0], off_step_db=20),))
    assert sorted(cells([hit("switch", 10, 102, 30), ramp, weak])) == ["ramp weak", "switch"]
