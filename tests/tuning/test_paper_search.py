"""The paper's supervised mode, checked against running its method plainly on every point of a grid."""

import itertools
import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from typer.testing import CliRunner

from jamwatch.errors import InputError
from jamwatch.logs.metrics import sample_metrics
from jamwatch.logs.writer import write_log
from jamwatch.policy.paper import read_paper_policy
from jamwatch.sem.paper import PaperParameters, detect_paper
from jamwatch.sem.paper_sweep import DetectorPass
from jamwatch_cli.main import app
from rapp_optimizer.tuning.paper_grid import DEFAULT_GRID, paper_candidates
from rapp_optimizer.tuning.paper_search import search_paper
from tests.support.bursts import burst_log

GRID = {
    "z_threshold": [3.0, 6.0],
    "mask": ["hybrid", "union", "weighted"],
    "theta": [0.2, 0.7],
    "gap_samples": [3, 30],
    "persistence_samples": [1, 3, 8],
}


def f1_of(log, parameters):
    return sample_metrics(log.label, detect_paper(log, parameters).decisions["jammed"]).f1


@pytest.fixture
def jamwatch(tmp_path, monkeypatch, two_logs):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logs").mkdir()
    for name, log in two_logs.items():
        write_log(log, tmp_path / "logs" / f"{name}.csv")
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def test_a_shared_pass_decides_as_the_method_does():
    log = burst_log(noise_db=3, cells=("north", "south", "east"))
    log = replace(log, cell=log.cell // 2, ue=log.cell.astype(np.int64) % 2)
    log = log.take(np.random.default_rng(0).permutation(len(log)))
    detectors, order = DetectorPass(log, PaperParameters()), np.lexsort((log.time_s, log.ue, log.cell))
    for candidate in paper_candidates({name: GRID[name] for name in GRID if name != "z_threshold"}, PaperParameters()):
        assert np.array_equal(detectors.decide(candidate), detect_paper(log, candidate).decisions["jammed"][order])


def test_the_choice_is_the_best_of_the_grid_and_a_held_out_log_has_no_say():
    logs = {"a": burst_log(1), "b": burst_log(2, noise_db=3), "c": burst_log(3, drop_db=2)}
    points = [PaperParameters(**dict(zip(GRID, each, strict=True))) for each in itertools.product(*GRID.values())]
    result = search_paper(logs | {"quiet": burst_log(4, drop_db=0)}, grid=GRID)
    best = max(fmean(f1_of(log, point) for log in logs.values()) for point in points)
    assert result.mean.supervised.f1 == pytest.approx(best) and best > result.mean.cold_start.f1
    assert result.logs["quiet"].supervised.f1 is None

    without_c = search_paper({name: logs[name] for name in "ab"}, grid=GRID).parameters.plain()
    assert result.logs["c"].held_out.f1 == f1_of(logs["c"], without_c)
    assert search_paper({"a": logs["a"]}, grid=GRID).mean.held_out is None


def test_the_default_grid_leaves_tier_1_and_the_hybrid_mask_alone():
    cold = PaperParameters()
    candidates = paper_candidates(DEFAULT_GRID, cold)
    assert candidates[0] == cold
    assert {(each.window, each.z_threshold, each.abrupt_fraction, each.mask) for each in candidates} == {
        (50, 3, 0.4, "hybrid")
    }


def test_evaluate_gets_the_same_figures_from_the_file_and_the_live_method_refuses_it(jamwatch):
    tuned = json.loads(jamwatch("tune logs --method paper --out paper.json --json"))
    evaluated = json.loads(jamwatch("evaluate logs --method paper --policy paper.json --json"))
    assert tuned["changes"]
    for name, modes in tuned["logs"].items():
        assert modes["supervised"].items() <= evaluated["logs"][name].items()
    assert "held out" in jamwatch("tune logs --method paper --policy paper.json --out paper.json")
    for line in ("evaluate logs --policy paper.json", "tune logs --out paper.json"):
        with pytest.raises(InputError, match="for `--method paper`"):
            jamwatch(line)


@pytest.mark.parametrize(
    ("options", "given", "cause"),
    [
        ("--recall-floor 0.5", {}, "--recall-floor is for the live method"),
        ("--grid given.json", {"gap_s": [1]}, 'did you mean "gap_samples"'),
        ("--grid given.json", {"window": [10**9]}, "window = 1000000000"),
        ("--grid given.json", {"weight_count": [0.9]}, "adds up to 1"),
        ("--grid given.json", dict.fromkeys(["window", "z_threshold"], (*range(3, 50),)), "the limit is 1,000"),
        ("--policy given.json", {"method": "paper", "parameters": {"windw": 9}}, 'did you mean "window"'),
        ("--policy given.json", {"method": "paper", "parameters": {"gap_samples": True}}, "true and false"),
        ("--out given.json", {"parameters": {"z_threshold": 4}}, "would replace a file"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(jamwatch, tmp_path, options, given, cause):
    (tmp_path / "given.json").write_text(json.dumps(given))
    with pytest.raises(InputError, match=cause):
        jamwatch(f"tune logs --method paper --out new.json {options}")
    assert (
        not (tmp_path / "new.json").exists()
        and json.loads((tmp_path / "given.json").read_text()).keys() == given.keys()
    )


def test_a_file_of_format_1_opens():
    stored = read_paper_policy(Path(__file__).parents[1] / "samples/paper-parameters-v1.json")
    assert (stored.parameters_for("any").gap_samples, stored.parameters.weight_count) == (30, 0.6)


def test_logs_with_no_jamming_are_refused():
    with pytest.raises(InputError, match="both jammed and clean"):
        search_paper({"quiet": burst_log(drop_db=0)})
