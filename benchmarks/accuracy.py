"""The tables of docs/accuracy.md: `python -m benchmarks.accuracy CORPUS SCORER`.

SCORER is the corpus's score.py, whose definitions are used as they are. Each ablation undoes one departure from the
paper before the kernel compiles, so each runs in a process and a cache of its own.
"""

import multiprocessing
import os
import runpy
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from e2_sim.scenarios.catalogue import PAPER
from e2_sim.scenarios.generator import generate
from jamwatch.compiled import compiled
from jamwatch.logs.channels import CHANNEL_INDEX, CHANNEL_NAMES, PAPER_CHANNELS, TRAFFIC_CHANNELS
from jamwatch.logs.metrics import sample_metrics
from jamwatch.logs.reader import read_log
from jamwatch.sem.live import detect_log, learning, outliers, tier1
from jamwatch.sem.paper import detect_paper
from jamwatch.sem.parameters import Parameters

ABLATIONS = {
    "live": {},
    "learn from every report": {"patch": (learning, "_is_clean", compiled(lambda ue, cell: True))},
    "no noise floors": {"parameters": Parameters(noise_floor_scale=0.001)},
    "either direction counts": {"patch": (outliers, "_harm", compiled(lambda signal, change: abs(change)))},
    "no allowance for fading": {"patch": (outliers, "_fading_db", compiled(lambda fall_db, spread_db: 0.0))},
    "one sign is enough": {"patch": (outliers, "_TOGETHER", 2 / 3)},
    "no lower bar once firing": {"patch": (tier1, "_STAYING_SHARE", 1.0)},
    "no allowance for recovery": {"patch": (tier1, "_UPLINK_ECHO_S", 0.0)},
    "the paper's nine channels": {"channels": PAPER_CHANNELS},
    "page on the first flag": {"parameters": Parameters(incident_open_s=0)},
}
# What a broadband jammer might take from each channel, for adding to the quiet logs.
ADDED_LOSS = {"ul_snr": 15, "dl_sinr": 20, "rsrq": 6, "cqi": 7}
UNSEEN_SEEDS = (101, 102, 103)


def only(log, channels):
    return replace(log, values=np.where(np.isin(CHANNEL_NAMES, channels), log.values, np.nan))


def score(corpus, scorer, detect, channels=CHANNEL_NAMES):
    definitions, rows = runpy.run_path(scorer), []
    for path in sorted(Path(corpus).glob("*/*/*.csv")):
        table = pd.read_csv(path, dtype={"cell": str, "ue": str})
        if set(table) & set(channels):
            decisions = detect(only(read_log(path), channels)).decisions
            decided = pd.DataFrame({"jammed": decisions["jammed"], "incident": decisions["incident_opened_s"]})
            rows.append({"group": path.parent.name, **definitions[path.parts[-3]](table, decided)})
    groups = pd.DataFrame(rows).groupby("group", sort=False)
    result = groups.mean()
    result.update(groups.sum(min_count=1).filter(["incidents", "hours"]))
    return result


def ablate(corpus, scorer, name):
    change = ABLATIONS[name]
    if "patch" in change:
        setattr(*change["patch"])
    parameters = change.get("parameters", Parameters())
    result = score(corpus, scorer, lambda log: detect_log(log, parameters), change.get("channels", CHANNEL_NAMES))
    return {**result.f1.dropna(), "quiet flagged": result.flagged.max(), "quiet incidents": result.incidents.sum()}


def simulated():
    rows = {}
    for name, scenario in PAPER.items():
        logs = [generate(scenario, seed, PAPER_CHANNELS) for seed in UNSEEN_SEEDS]
        for method, detect in (("live", detect_log), ("paper", detect_paper)):
            scores = [sample_metrics(log.label, detect(log).decisions["jammed"]) for log in logs]
            rows.setdefault(name, {})[f"{method} f1"] = np.mean([each.f1 for each in scores])
            rows[name][f"{method} least recall"] = min(each.recall for each in scores)
    table = pd.DataFrame(rows).T
    return pd.concat([table, table.mean().to_frame("mean").T])


def added_to_quiet(corpus):
    """Recall on 20 s of loss in every 120 s of each quiet connection, from its 30th second."""
    rows = []
    for path in sorted(Path(corpus).glob("quiet/*/*.csv")):
        log = read_log(path)
        phase_s = (log.time_s - pd.Series(log.time_s).groupby([log.cell, log.ue]).transform("min").to_numpy()) % 120
        has_snr = np.isfinite(log.values[:, [CHANNEL_INDEX["ul_snr"], CHANNEL_INDEX["dl_sinr"]]]).any(axis=1)
        on, values = (phase_s >= 30) & (phase_s < 50) & has_snr, log.values.copy()
        for name, loss in ADDED_LOSS.items():
            values[on, CHANNEL_INDEX[name]] -= loss
        values[:, CHANNEL_INDEX["cqi"]] = values[:, CHANNEL_INDEX["cqi"]].clip(0)
        jammed = detect_log(replace(log, values=values)).decisions["jammed"]
        rows.append({"group": path.parent.name, "recall": jammed[on].mean()})
    return pd.DataFrame(rows).groupby("group").mean()


def show(title, table):
    print(f"\n{title}\n{table.round(4).to_string(na_rep='')}", flush=True)


def main(corpus, scorer):
    show("live", score(corpus, scorer, detect_log))
    show("paper", score(corpus, scorer, detect_paper))
    show("live, nine channels", score(corpus, scorer, detect_log, PAPER_CHANNELS))
    show("live, traffic channels", score(corpus, scorer, detect_log, TRAFFIC_CHANNELS))
    show("simulated, nine channels", simulated())
    show("simulated loss added to the quiet logs", added_to_quiet(corpus))
    rows = {}
    for name in ABLATIONS:
        with tempfile.TemporaryDirectory() as cache:
            os.environ["NUMBA_CACHE_DIR"] = cache
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                rows[name] = pool.apply(ablate, (corpus, scorer, name))
    show("ablation (F1)", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main(*sys.argv[1:])
