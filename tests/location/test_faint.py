"""Cells that noticed nothing still have a rise, which the event's times bring out."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.layouts import run
from e2_sim.scenarios.catalogue import SCENARIOS
from jamwatch.events.collector import collect
from jamwatch.events.event import event_of, find_events
from jamwatch.events.faint import faint_rises
from jamwatch.events.minutes import CellMinutes
from jamwatch.logs.channels import CHANNEL_INDEX, PAPER_CHANNELS
from jamwatch.summaries import summarise


def played(name, **options):
    result = run(replace(SCENARIOS[name], duration_s=300), 0, **options)
    event = max(find_events(collect(result.log, result.detection)[0]), key=lambda each: len(each.cells))
    return result, event


def rises(result, event, pieces=1):
    minutes = CellMinutes()
    for rows in np.array_split(np.arange(len(result.log)), pieces):
        log = result.log.take(rows)
        decisions = result.detection.decisions[rows]
        minutes.add(summarise(log.cell_names, log.cell, log.time_s, log.ue, log.values, decisions))
    return {cell: rise for cell, rise in faint_rises(event, minutes).items() if cell not in event.cells}


@pytest.mark.parametrize("name", ["hunt", "hunt-ramp"])
def test_faint_rises_are_measured_or_bounded_however_the_log_is_cut(name):
    result, event = played(name)
    whole, in_pieces = rises(result, event), rises(result, event, pieces=17)
    assert any(bound == "measured" for _, bound in whole.values())
    for cell, (rise_db, bound) in whole.items():
        excess_db = result.truths[0].rise_db[cell] - rise_db
        assert (abs(excess_db) if bound == "measured" else excess_db) < 1.2
        assert in_pieces[cell] == (pytest.approx(rise_db, abs=0.05), bound)


def test_noise_that_swings_by_itself_widens_the_bound():
    result, event = played("hunt")
    steady = rises(result, event)
    quietest = min(steady, key=result.truths[0].rise_db.get)
    result.log.values[:, CHANNEL_INDEX["ul_rsrp"]] += 2 * ((result.log.time_s // 60) % 2)
    rise_db, bound = rises(result, event)[quietest]
    assert (bound, steady[quietest][1]) == ("at_most", "at_most")
    assert rise_db > 2 * steady[quietest][0]


def test_cells_without_received_power_have_no_faint_rise():
    assert rises(*played("hunt", channels=PAPER_CHANNELS)) == {}


def test_faint_rises_give_no_region_to_an_event_of_two_cells():
    result, event = played("hunt")
    two = event_of([each for each in event.members if each.cell in event.cells[:2]], event.id)
    assert rises(result, two) == {}
