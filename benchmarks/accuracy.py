"""The scores of docs/accuracy.md: `python -m benchmarks.accuracy CORPUS SCORER`.

SCORER is the corpus's score.py, whose definitions are used as they are.
"""

import runpy
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.simulated import HARD_SCENARIOS, burst_figures, only
from e2_sim.scenarios.catalogue import PAPER, SCENARIOS
from e2_sim.scenarios.generator import generate
from jamwatch.logs.channels import CHANNEL_INDEX, CHANNEL_NAMES, GNB_CHANNELS, PAPER_CHANNELS, TRAFFIC_CHANNELS
from jamwatch.logs.metrics import sample_metrics
from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log
from jamwatch.sem.paper import detect_paper
from tests.live.situations import SITUATIONS, fault

CHANNEL_SETS = {"all": CHANNEL_NAMES, "nine": PAPER_CHANNELS, "gnb": GNB_CHANNELS, "traffic": TRAFFIC_CHANNELS}
# What a broadband jammer might take from each channel, for adding to the quiet logs.
ADDED_LOSS = {"ul_snr": 15, "dl_sinr": 20, "rsrq": 6, "cqi": 7}
UNSEEN_SEEDS = range(1000, 1010)
UNSEEN_SITES = range(1000, 1100)


@cache
def corpus_logs(corpus):
    """Each log, with its kind and group, both as the scorer reads it and as the detector does."""
    return [
        (*path.parts[-3:-1], pd.read_csv(path, dtype={"cell": str, "ue": str}), read_log(path))
        for path in sorted(Path(corpus).glob("*/*/*.csv"))
    ]


def score(corpus, scorer, detect, channels=CHANNEL_NAMES):
    """The scorer's figures by group, for the logs that a source with these channels could have written."""
    definitions, rows = runpy.run_path(str(scorer)), []
    set_name = next(name for name, each in CHANNEL_SETS.items() if set(each) == set(channels))
    for kind, group, table, log in corpus_logs(corpus):
        if set_name == "all" or definitions["can_judge"](table, set_name):
            detection = detect(only(log, channels))
            columns = {"jammed": "jammed", "incident": "incident_opened_s", "suspect": "suspect"}
            decided = pd.DataFrame({name: detection.decisions[field] for name, field in columns.items()})
            decided.attrs["incidents"] = len(detection.incidents)
            rows.append({"group": group, **definitions[kind](table, decided)})
    groups = pd.DataFrame(rows).groupby("group", sort=False)
    result = groups.mean()
    result.update(groups.sum(min_count=1).filter(["incidents", "hours"]))
    return result


def added_to_quiet(corpus, detect=detect_log):
    """Recall on 20 s of loss in every 120 s of each quiet connection, from its 30th second."""
    rows = []
    for _, group, _, log in (each for each in corpus_logs(corpus) if each[0] == "quiet"):
        phase_s = (log.time_s - pd.Series(log.time_s).groupby([log.cell, log.ue]).transform("min").to_numpy()) % 120
        has_snr = np.isfinite(log.values[:, [CHANNEL_INDEX["ul_snr"], CHANNEL_INDEX["dl_sinr"]]]).any(axis=1)
        on, values = (phase_s >= 30) & (phase_s < 50) & has_snr, log.values.copy()
        for name, loss in ADDED_LOSS.items():
            values[on, CHANNEL_INDEX[name]] -= loss
        values[:, CHANNEL_INDEX["cqi"]] = values[:, CHANNEL_INDEX["cqi"]].clip(0)
        if on.any():
            rows.append({"group": group, "recall": detect(replace(log, values=values)).decisions["jammed"][on].mean()})
    return pd.DataFrame(rows).groupby("group").mean()


def papers_logs():
    rows = {}
    for name, scenario in PAPER.items():
        logs = [generate(scenario, seed, PAPER_CHANNELS) for seed in UNSEEN_SEEDS[:3]]
        for method, detect in (("live", detect_log), ("paper", detect_paper)):
            scores = [sample_metrics(log.label, detect(log).decisions["jammed"]) for log in logs]
            rows.setdefault(name, {})[f"{method} f1"] = np.mean([each.f1 for each in scores])
            rows[name][f"{method} least recall"] = min(each.recall for each in scores)
    table = pd.DataFrame(rows).T
    return pd.concat([table, table.mean().to_frame("mean").T])


def hard_scenarios():
    rows = {}
    for name in (*HARD_SCENARIOS, "walking", "power-control", "part-of-the-cell", "idle-release", "weak"):
        logs = [generate(SCENARIOS[name], seed) for seed in UNSEEN_SEEDS]
        for set_name, channels in CHANNEL_SETS.items():
            rows[name, set_name] = burst_figures(logs, channels)
    return pd.DataFrame(rows).T


def situations():
    rows = {}
    for name, make in SITUATIONS.items():
        rows[name] = np.mean([not fault(name, each, detect_log(each.log)) for each in map(make, UNSEEN_SITES)])
    return pd.Series(rows).to_frame("right")


def show(title, table):
    print(f"\n{title}\n{table.round(4).to_string(na_rep='')}", flush=True)


def main(corpus, scorer):
    for set_name, channels in CHANNEL_SETS.items():
        show(f"live, {set_name} channels", score(corpus, scorer, detect_log, channels))
    show("paper", score(corpus, scorer, detect_paper))
    show("simulated loss added to the quiet logs", added_to_quiet(corpus))
    show("simulated logs after the paper's, nine channels", papers_logs())
    show("simulated scenarios", hard_scenarios())
    show("simulated situations", situations())


if __name__ == "__main__":
    main(*sys.argv[1:])
