"""The defaults reach the right result in each situation, on its log and on simulated logs of other sites."""

from pathlib import Path

import numpy as np
import pytest

from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log
from tests.live.situations import SITUATIONS, Situation, fault

LOGS = Path(__file__).parent / "logs" / "situations"
SEEDS = range(25)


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
