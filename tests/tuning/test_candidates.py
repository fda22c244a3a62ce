import numpy as np
import pytest
from pydantic import ValidationError

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.sem.live import detect_log
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.tuning.candidates import behaviour, candidates_for
from rapp_optimizer.tuning.request import WEIGHT_FIELDS, Grid, read_grid
from tests.support.bursts import burst_log

TENTHS = [tenth / 10 for tenth in range(11)]
EVERY_WEIGHT = dict.fromkeys(WEIGHT_FIELDS, TENTHS)


def test_every_weight_and_theta_give_the_hybrid_mask_at_most_four_rules():
    assert 2 < len(candidates_for(Grid(EVERY_WEIGHT | {"theta": TENTHS[1:], "mask": ["hybrid"]}), Parameters())) <= 4


def test_candidates_that_are_collapsed_do_decide_alike():
    rng = np.random.default_rng(0)
    log = burst_log(bursts=10)
    log.values[rng.random(len(log)) < 0.05, CHANNEL_INDEX["rsrp_count"]] = 2
    log.values[rng.random(len(log)) < 0.03, CHANNEL_INDEX["rsrp_count"]] = 0
    log.values[rng.random(len(log)) < 0.02] = np.nan
    outcomes = {}
    for _ in range(300):
        parameters = Parameters(
            **dict(zip(WEIGHT_FIELDS, rng.multinomial(10, rng.dirichlet([1, 1, 1])) / 10, strict=True)),
            theta=rng.choice(TENTHS[1:]),
            mask=str(rng.choice(["union", "weighted", "hybrid"])),
            count_threshold=rng.choice([1, 20]),
            abrupt_fraction=rng.choice([0.1, 0.9]),
        )
        decisions = detect_log(log, parameters).decisions
        outcome = decisions["jammed"].tobytes() + decisions["incident_opened_s"].tobytes()
        assert outcomes.setdefault(behaviour(parameters), outcome) == outcome
    assert 5 < len(set(outcomes.values())) <= len(outcomes) < 80


def test_what_a_grid_leaves_out_keeps_its_current_value():
    current = Parameters(gap_s=7)
    assert candidates_for(Grid({"z_threshold": [8, 9, 8]}), current) == [
        current,
        Parameters(gap_s=7, z_threshold=8),
        Parameters(gap_s=7, z_threshold=9),
    ]


def test_a_grid_file_may_give_one_value_bare_and_numbers_as_text(tmp_path):
    path = tmp_path / "grid.json"
    path.write_text('{"Z_Threshold": ["2.5", 3], "mask": "union"}', encoding="utf-8-sig")
    assert read_grid(path).root == {"z_threshold": [2.5, 3.0], "mask": ["union"]}


@pytest.mark.parametrize(
    ("axes", "cause"),
    [
        ({}, "a grid names parameters"),
        ({"gap": [1]}, 'did you mean "gap_s"'),
        ({"gap_s": []}, "from 1 to 100 values"),
        ({"gap_s": [1] * 101}, "from 1 to 100 values"),
        ({"gap_s": [-1]}, "gap_s = -1"),
        ({"count_threshold": [float("inf")]}, "finite"),
        ({"gap_s": [True]}, "true and false"),
        ({"z_threshold": list(range(1, 41)), "noise_floor_scale": list(range(1, 41))}, "1,600 Tier 1 settings"),
        (dict.fromkeys(["gap_s", "persistence_s", "incident_open_s"], tuple(range(50))), "125,000 candidates"),
    ],
)
def test_a_bad_grid_is_refused_with_the_cause(axes, cause):
    with pytest.raises(ValidationError, match=cause):
        Grid(axes)


@pytest.mark.parametrize(
    ("axes", "cause"),
    [
        ({"weight_count": [0.95]}, "adds up to 1"),
        (EVERY_WEIGHT | dict.fromkeys(["gap_s", "persistence_s", "incident_open_s"], tuple(range(40))), "the limit is"),
    ],
)
def test_a_grid_that_expands_to_nothing_or_too_much_is_refused(axes, cause):
    with pytest.raises(InputError, match=cause):
        candidates_for(Grid(axes), Parameters())
