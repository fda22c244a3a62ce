from dataclasses import replace

import numpy as np
import pytest

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.log import UNKNOWN
from jamwatch.logs.metrics import EventScorer, sample_metrics
from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.tuning.request import RULE_FIELDS, SearchRequest
from rapp_optimizer.tuning.result import SearchResult
from rapp_optimizer.tuning.search import Cancelled, search
from tests.support.bursts import CYCLE_S, burst_log

DEAF = Parameters(z_threshold=100, noise_floor_scale=100)
TO_COLD_START = SearchRequest(grid={"z_threshold": [Parameters().z_threshold, 100], "noise_floor_scale": [1, 100]})


def measured(log, parameters):
    decisions = detect_log(log, parameters).decisions
    events = EventScorer(log).score(decisions["jammed"], decisions["incident_opened_s"])
    return sample_metrics(log.label, decisions["jammed"]), events


def extremes():
    """Each parameter at each end of its range, and the rules that hear too little or too much."""
    for name, limits in Parameters.model_json_schema()["properties"].items():
        if name not in RULE_FIELDS:
            yield {name: limits.get("minimum", 0.01)}
            yield {name: limits.get("maximum", 1000)}
    yield {"mask": "weighted", "theta": 1}
    yield {"weight_baseline": 0, "weight_count": 1, "weight_abrupt": 0}
    yield {"mask": "union", "abrupt_fraction": 0.01, "noise_floor_scale": 0.01, "z_threshold": 0.01}


@pytest.mark.parametrize("values", list(extremes()), ids=str)
def test_it_recovers_from_any_bad_parameter(two_logs, values):
    result = search(two_logs, Parameters(**values), workers=1)
    samples, events = measured(burst_log(seed=3), result.parameters)
    assert samples.f1 >= 0.95
    assert (events.bursts_caught, events.incidents) == (4, 4)


def test_it_learns_a_weak_jammer_that_the_current_parameters_miss():
    logs = {str(seed): burst_log(seed, drop_db=4, noise_db=0.1) for seed in (1, 2)}
    result = search(logs, Parameters(noise_floor_scale=8))
    assert (result.outcome, result.method, result.missed_limits) == ("improved", "leave_one_log_out", [])
    assert result.unseen_gain > 0.5
    assert measured(burst_log(3, drop_db=4, noise_db=0.1), result.parameters)[0].f1 >= 0.95


def test_good_parameters_are_left_alone(two_logs):
    current = search(two_logs).parameters.model_copy(update={"unconfirmed_s": 123.0})
    result = search(two_logs, current)
    assert (result.outcome, result.parameters, result.changes) == ("no_better", current, [])
    assert "No better than now" in result.message


def test_only_the_harmful_value_is_changed(two_logs):
    result = search(two_logs, Parameters(persistence_s=60, unconfirmed_s=123, count_threshold=7))
    assert {change.name for change in result.changes} == {"persistence_s"}


def test_among_equals_the_nearest_wins(two_logs):
    request = SearchRequest(grid={"persistence_s": [0], "unconfirmed_s": [20, 280, 2000]})
    assert search(two_logs, Parameters(persistence_s=60), request).parameters == Parameters(unconfirmed_s=280)


@pytest.mark.parametrize("current", [Parameters(z_threshold=0.6, incident_open_s=2), Parameters(gap_s=9)])
def test_the_report_agrees_with_the_live_detector_and_the_metrics(current):
    rng = np.random.default_rng(0)
    log = burst_log(noise_db=2, cells=("north", "south"))
    log = replace(log, label=np.where(rng.random(len(log)) < 0.2, UNKNOWN, log.label).astype(np.int8))
    logs = {"shuffled": log.take(rng.permutation(len(log))), "quiet": burst_log(5, drop_db=0, noise_db=2)}
    logs |= {"long": burst_log(6, bursts=250, noise_db=2), "after it": burst_log(7, noise_db=2)}
    result = search(logs, current, SearchRequest(grid={"z_threshold": [2, 4], "gap_s": [0, 1]}))
    for report in result.logs:
        for score, parameters in [
            (report.default, Parameters()),
            (report.current, current),
            (report.candidate, result.parameters),
        ]:
            samples, events = measured(logs[report.name], parameters)
            assert (score.recall, score.false_flags) == (samples.recall, samples.false_positives)
            assert (score.false_incidents, score.bursts_in_incident) == (events.false_incidents, events.bursts_caught)
            assert score.false_incidents_per_hour == pytest.approx(events.false_incidents_per_cell_hour)
    assert SearchResult.model_validate_json(result.model_dump_json()) == result


def test_unlabelled_jamming_is_not_held_against_a_candidate():
    log = burst_log(bursts=6)
    log.label[3 * CYCLE_S :] = UNKNOWN
    result = search({"half": log}, DEAF, TO_COLD_START)
    assert (result.outcome, result.method, result.folds) == ("improved", "split_by_time", 3)
    assert (result.overall.candidate.false_incidents, result.coverage.bursts) == (0, 3)
    assert result.overall.candidate.precision > 0.95


def test_a_gain_on_one_log_alone_is_not_trusted():
    """Only one log's labels trail its bursts, so a long gap wins there and loses on the other."""
    trailing = burst_log(1)
    trailing.label[:] |= np.roll(trailing.label, 20)
    request = SearchRequest(grid={"gap_s": [0, 20]}, recall_floor=0, false_alarm_share=1)
    logs = {"trailing": trailing, "also": trailing, "plain": burst_log(2)}
    assert search({"trailing": trailing, "also": trailing}, request=request).parameters.gap_s == 20
    assert search(logs, request=request).outcome == "no_better"


def test_the_budget_and_the_floor_pull_opposite_ways():
    """The clean log has short dips as deep as the jamming. Waiting them out costs recall."""
    dips = burst_log(4, drop_db=0)
    dips.values[np.arange(len(dips)) % CYCLE_S >= CYCLE_S - 9, CHANNEL_INDEX["ul_snr"]] -= 15
    logs, grid = {"a": burst_log(1), "b": burst_log(2), "dips": dips}, {"persistence_s": [0, 9]}
    quiet = search(logs, request=SearchRequest(grid=grid, recall_floor=0.5, false_incidents_per_hour=0))
    alert = search(logs, DEAF, SearchRequest(grid=grid | TO_COLD_START.grid.root, false_incidents_per_hour=1000))
    both = search(logs, request=SearchRequest(grid=grid, false_incidents_per_hour=0))
    assert (quiet.parameters.persistence_s, quiet.overall.candidate.false_incidents) == (9, 0)
    assert (alert.parameters.persistence_s, alert.missed_limits) == (0, [])
    assert (both.outcome, both.missed_limits) == ("no_better", ["false incidents exceed 0 a cell-hour"])
    few, many = (point.score for point in both.trade)
    assert few.false_incidents < many.false_incidents and few.recall < many.recall


def test_an_alarm_that_never_ends_is_no_part_of_the_trade(two_logs):
    stuck = Parameters(gap_s=60)
    assert search(two_logs, stuck, SearchRequest(grid={"gap_s": [59]})).trade == []
    assert [point.parameters.gap_s for point in search(two_logs, stuck, SearchRequest(grid={"gap_s": [0]})).trade] == [
        0
    ]


def test_chosen_cells_alone_are_used():
    log = burst_log(cells=("north", "south"))
    result = search({"both": log}, DEAF, TO_COLD_START.model_copy(update={"cells": ["south"]}))
    assert result.coverage.jammed_reports == np.count_nonzero(log.label) // 2
    assert search({"both": log}, request=SearchRequest(cells=["west"])).outcome == "not_enough_labels"


@pytest.mark.parametrize(
    ("logs", "needs"),
    [
        ({}, ["2 more bursts of jamming", "20 more reports labelled jammed", "30 more reports labelled clean"]),
        ({"one": burst_log(bursts=1)}, ["1 more burst of jamming"]),
        ({"together": burst_log(bursts=1, cells=("a", "b"))}, ["1 more burst of jamming, at another time"]),
    ],
)
def test_too_few_labels_keep_the_current_parameters_and_say_what_is_needed(logs, needs):
    result = search(logs, DEAF)
    assert (result.outcome, result.parameters, result.coverage.needs) == ("not_enough_labels", DEAF, needs)
    assert needs[0] in result.message


def test_progress_rises_to_one_and_threads_do_not_change_the_result(two_logs):
    shares = []
    assert search(two_logs, DEAF, progress=shares.append, workers=3) == search(two_logs, DEAF, workers=1)
    assert shares == sorted(shares) and shares[-1] == 1 and 10 < len(shares) <= 101


def test_a_search_stops_when_cancelled(two_logs):
    shares = []
    with pytest.raises(Cancelled):
        search(two_logs, progress=shares.append, cancelled=lambda: len(shares) >= 3, workers=2)
    assert shares[-1] < 0.1


@pytest.mark.filterwarnings("ignore:.*tasks .* have been")
def test_a_dask_cluster_does_the_work_and_gives_the_same_result(two_logs, library):
    distributed = library("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        address = cluster.scheduler_address
        assert search(two_logs, DEAF, TO_COLD_START, dask_address=address) == search(two_logs, DEAF, TO_COLD_START)
        with distributed.Client(address) as client:
            assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 4
        with pytest.raises(Cancelled):
            search(two_logs, cancelled=lambda: True, dask_address=address)
        cluster.scale(0)
        cluster.sync(cluster._correct_state)
        with pytest.raises(InputError, match="no workers"):
            search(two_logs, dask_address=address)


@pytest.mark.parametrize(("seen", "other"), [("01", "02"), ("02", "01")])
def test_on_real_logs_tuning_does_no_worse_than_the_cold_start(shared, seen, other):
    weak, quiet = shared / "data/interference/uplink-weak", shared / "data/quiet/oai-indoor/01.csv"
    result = search({"weak": read_log(weak / f"{seen}.csv"), "quiet": read_log(quiet)}, DEAF)
    log = read_log(weak / f"{other}.csv")
    assert measured(log, result.parameters)[0].f1 >= measured(log, Parameters())[0].f1
