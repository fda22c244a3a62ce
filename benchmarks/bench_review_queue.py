"""What judging the review queue at a site gains on later data from that site.

Each group's first half of logs is the site's past. The corpus's labels stand in for the operator: they are revealed in
the stretches that the queue asks about, and nowhere else. The search's answer is then scored on the other half, less
any run that was also in a judged stretch.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.bench_tuning_accuracy import DATA
from benchmarks.figures import Figure
from benchmarks.simulated import only
from jamwatch.logs.channels import CHANNEL_NAMES, PAPER_CHANNELS, TRAFFIC_CHANNELS
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.logs.metrics import EventMetrics, EventScorer, SampleMetrics, sample_metrics
from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log
from jamwatch.sem.parameters import Parameters
from rapp_optimizer.data.review_queue import Question, worth_most
from rapp_optimizer.tuning.search import search

QUESTIONS = 6
# The groups in which the cold start misses most, on each set of channels that can judge them.
SITES = [
    ("uplink-weak", "nine", PAPER_CHANNELS),
    ("uplink-weak", "traffic", TRAFFIC_CHANNELS),
    ("uplink-weak", "all", CHANNEL_NAMES),
    ("downlink-weak", "traffic", TRAFFIC_CHANNELS),
    ("downlink-weak", "all", CHANNEL_NAMES),
    ("cochannel-medium", "all", CHANNEL_NAMES),
]
_DAY_S = 86_400


def judged(past: Sequence[Log]) -> dict[str, Log]:
    """The logs are put a day apart, as if they had been recorded in turn."""
    logs = [replace(log, time_s=log.time_s - log.time_s.min() + day * _DAY_S) for day, log in enumerate(past)]
    questions = []
    for found in map(detect_log, logs):
        spans = [("suspect", each.cell, each.since_s, each.ended_s) for each in found.suspicions]
        spans += [("incident", each.cell, each.onset_s, each.closed_s) for each in found.incidents]
        questions += [Question(kind=kind, cell=cell, start_s=a, end_s=b) for kind, cell, a, b in spans if b]
    asked = worth_most(questions, QUESTIONS)
    labelled = {}
    for day, log in enumerate(logs):
        is_asked = np.any([(log.time_s >= q.judge_from_s) & (log.time_s < q.judge_until_s) for q in asked], axis=0)
        labelled[str(day)] = replace(log, label=np.where(is_asked, log.label, UNKNOWN).astype(np.int8))
    return labelled


def without_runs_of(labelled: Sequence[Log], log: Log) -> Log:
    """Only its jammed reports are left out, since in some groups every clean run recurs."""
    if log.source is None or log.source_names is None:
        return log
    seen = {each.source_names[code] for each in labelled for code in np.unique(each.source[each.label == 1])}
    is_seen = np.isin(log.source_names, list(seen))[log.source] & (log.label == 1)
    return replace(log, label=np.where(is_seen, UNKNOWN, log.label).astype(np.int8))


def scores(logs: Sequence[Log], parameters: Parameters) -> dict[str, float]:
    samples, events = SampleMetrics(), EventMetrics()
    for log in logs:
        decisions = detect_log(log, parameters).decisions
        samples += sample_metrics(log.label, decisions["jammed"])
        events += EventScorer(log).score(decisions["jammed"], decisions["incident_opened_s"])
    return {
        "recall": samples.recall or 0.0,
        f"of {events.bursts} bursts paged": events.bursts_caught,
        "false incidents": events.false_incidents,
        "of clean reports flagged": 1 - (samples.specificity or 0.0),
    }


def measure() -> list[Figure]:
    figures = []
    for group, set_name, channels in SITES if DATA.is_dir() else ():
        logs = [only(read_log(path), channels) for path in sorted((DATA / "interference" / group).glob("*.csv"))]
        labelled = judged(logs[: len(logs) // 2])
        later = [without_runs_of(list(labelled.values()), log) for log in logs[len(logs) // 2 :]]
        result = search(labelled)
        before, after = scores(later, Parameters()), scores(later, result.parameters)
        work = f"{group}, {set_name} channels ({result.outcome}), from"
        figures += [Figure(f"{work} {before[name]:.3g}", after[name], name, True) for name in after]
    return figures
