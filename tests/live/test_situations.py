"""The defaults reach the right result in each situation, on its log and on simulated logs of other sites."""

from pathlib import Path

import numpy as np
import pytest

from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log
from tests.live.situations import SITUATIONS, Situation

LOGS = Path(__file__).parent / "logs" / "situations"
SEEDS = range(25)
PAGE_WITHIN_S = 20
LONGEST_PERIOD_S = 2


def fault(name, situation, detection):
    """How a detection falls short of the right result for the situation's folder, or None."""
    kind, incidents = name.split("/")[0], detection.incidents
    if len(incidents) not in {"page": (1,), "notice": (0, 1), "calm": (0,)}[kind]:
        opened_s = [round(each.opened_s - situation.log.time_s[0]) for each in incidents]
        return f"{len(incidents)} incidents, opened at {opened_s} s"
    if kind == "notice":
        jammed = detection.decisions[situation.log.label == 1]
        if not jammed["suspect"].any() and np.isnan(jammed["incident_opened_s"]).all():
            return "neither suspect nor paged during the jam"
    if kind == "page":
        (onset_s, end_s), (incident,) = situation.jam_s, incidents
        if not 0 <= incident.opened_s - onset_s <= PAGE_WITHIN_S:
            return f"opened {incident.opened_s - onset_s:g} s after the onset"
        # The jam ended at some time in the period before the first clean report.
        if incident.closed_s is not None and incident.closed_s < end_s - LONGEST_PERIOD_S:
            return f"closed as {incident.outcome} {end_s - incident.closed_s:g} s before the jam ended"
    return None


@pytest.mark.parametrize("name", SITUATIONS)
def test_the_log_gets_the_right_result(name):
    log = read_log(LOGS / f"{name}.csv.gz")
    assert fault(name, Situation(log), detect_log(log)) is None


@pytest.mark.parametrize("name", SITUATIONS)
def test_other_sites_get_the_right_result(name):
    situations = {seed: SITUATIONS[name](seed) for seed in SEEDS}
    faults = {seed: fault(name, each, detect_log(each.log)) for seed, each in situations.items()}
    assert {seed: found for seed, found in faults.items() if found} == {}


def test_every_log_has_a_generator():
    assert {f"{path.parent.name}/{path.name}" for path in LOGS.glob("*/*")} == {f"{name}.csv.gz" for name in SITUATIONS}


@pytest.mark.parametrize("name", SITUATIONS)
def test_the_seed_decides_the_site_and_only_calm_ones_have_no_jam(name):
    first, again, other = (SITUATIONS[name](seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.log.values, again.log.values)
    assert not np.array_equal(first.log.values, other.log.values, equal_nan=True)
    assert (first.jam_s is None) == name.startswith("calm/")
