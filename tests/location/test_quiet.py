"""Which cells count as having heard nothing."""

from dataclasses import replace

import numpy as np
import pytest

from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from jamwatch.events.collector import collect
from jamwatch.events.event import find_events
from jamwatch.events.quiet import quiet_cells
from jamwatch.sem.live import detect_log

ON_S = 60
SILENCES = {
    "from the start of the jam": lambda at_s: at_s >= ON_S,
    "in each pulse": lambda at_s: (at_s >= ON_S) & ((at_s - ON_S) % 40 < 15),
    "until just before the jam": lambda at_s: at_s < ON_S - 2,
}


def quiet_in(log):
    measured, collector = collect(log, detect_log(log))
    return quiet_cells(max(find_events(measured), key=lambda event: len(event.cells)), collector.minutes)


@pytest.mark.parametrize("later_s", [0, 20, 40])
@pytest.mark.parametrize("is_silent", SILENCES.values(), ids=SILENCES)
def test_a_cell_that_could_not_have_heard_the_jammer_is_not_quiet(is_silent, later_s):
    log = generate(replace(SCENARIOS["hunt"], duration_s=200))
    log = replace(log, time_s=log.time_s + later_s)
    cell, *others = quiet_in(log)
    lost = (log.cell == log.cell_names.index(cell)) & is_silent(log.time_s - log.time_s.min())
    assert others and quiet_in(log.take(np.flatnonzero(~lost))) == others
