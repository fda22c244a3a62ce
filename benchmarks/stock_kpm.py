"""Accuracy on stock KPM in its real units, on simulated logs: `python -m benchmarks.stock_kpm`."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from benchmarks.simulated import burst_figures, only
from e2_sim.node.stock import KBPS, PRBS, OaiMeter, SrsranMeter
from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from e2_sim.scenarios.scenario import download
from e2_sim.scenarios.scheduler import DL_PRBS_PER_S, UL_PRBS_PER_S
from jamwatch.logs.channels import TRAFFIC_CHANNELS
from jamwatch.sem.live import detect_log
from jamwatch.sem.live.offline import detector_for
from jamwatch.sem.live.status import CELL_STATES
from jamwatch.sem.parameters import Parameters

SEEDS = range(1000, 1010)
NAMED = ("log1", "log3", "log4", "mobility", "churn", "traffic-changes", "reattach", "walking", "part-of-the-cell")
NAMED += ("idle-release", "downlink-only", "weak")
# UEs come and go while the traffic of the others changes, which is what a mix-up needs to look like a jam.
MIXING = replace(SCENARIOS["traffic-changes"], ues_per_cell=4, session_s=300)
MIXING = replace(MIXING, traffic=(*MIXING.traffic, download(5), download(25)))
JAMMED = {name: SCENARIOS[name] for name in NAMED} | {"mixing": MIXING}
JAMMED |= {f"{mbps} Mb/s": replace(SCENARIOS["log4"], traffic=(download(mbps),)) for mbps in (1, 2, 3, 5, 25, 150)}
QUIET = {name: replace(JAMMED[name], jammer=None) for name in ("churn", "traffic-changes", "idle-release", "mixing")}
# A UE's data waits for the others', but a scheduler still serves each of up to this many in turn.
MOST_SHARING = 10
CELL_PRBS_PER_S = np.array([DL_PRBS_PER_S, UL_PRBS_PER_S])


def _reports(log):
    """The rows of each report of a simulated log of one cell."""
    starts = np.flatnonzero(np.diff(log.time_s, prepend=np.nan) != 0)
    return [slice(*bounds) for bounds in pairwise([*starts, len(log)])]


def _metered(log, meter):
    return replace(log, values=np.concatenate([meter.read(log.ue[rows], log.values[rows]) for rows in _reports(log)]))


def srsran(log):
    return _metered(log, SrsranMeter(counted=True))


def oai(log):
    return _metered(log, OaiMeter(counted=True))


def old_srsran(log):
    """Releases 24.10 and 25.04 read past the end of their list. We assume that they find the UE's last value there."""
    log = srsran(log)
    log.values[:, PRBS] = pd.DataFrame(log.values[:, PRBS]).groupby(log.ue).ffill()
    return log


def burst_time(log):
    """A node that divides a UE's data by the time for which it had any, and gives PRBs in percent.

    We assume processor sharing: a UE is served at the rate of the whole carrier, times the share that others leave.
    """
    values, share = log.values.copy(), log.values[:, PRBS] / CELL_PRBS_PER_S
    others = pd.DataFrame(share).groupby(log.time_s).transform("sum").to_numpy() - share
    served_share = np.maximum(1 - others, 1 / MOST_SHARING)
    values[:, KBPS] /= (share / served_share).clip(1e-9, 1)
    values[:, PRBS] = np.floor(100 * share)
    return replace(log, values=values)


NODES = {"counts": lambda log: log, "srsran": srsran, "old srsran": old_srsran, "oai": oai, "burst time": burst_time}


def state_shares(logs):
    """The share of clean reports after which the cell is in each state."""
    states = []
    for log in logs:
        detector = detector_for(log, Parameters())
        for rows in _reports(log):
            detector.step(log.time_s[rows], log.cell[rows], log.ue[rows], log.values[rows])
            if log.label[rows.start] == 0:
                states.append(detector.summary().state[0])
    return dict(zip(CELL_STATES, np.bincount(states, minlength=len(CELL_STATES)) / len(states), strict=True))


def figures(logs, node):
    """Bursts count if they find a UE that truly has traffic, whatever the node says of it."""
    reported = [node(only(log, TRAFFIC_CHANNELS)) for log in logs]
    detections = iter(map(detect_log, reported))
    shares = state_shares(reported[:2])
    found = burst_figures(logs, TRAFFIC_CHANNELS, lambda _: next(detections))
    return found | {state: shares[state] for state in ("clear", "blind", "warming_up", "suspect", "jammed")}


def table(scenarios, seeds=SEEDS):
    rows = {}
    for name, scenario in scenarios.items():
        logs = [generate(scenario, seed) for seed in seeds]
        rows |= {(name, node_name): figures(logs, node) for node_name, node in NODES.items()}
    return pd.DataFrame(rows).T


def main():
    print(f"simulated bursts\n{table(JAMMED).round(3).to_string()}", flush=True)
    print(f"\nsimulated, with no jammer\n{table(QUIET).dropna(axis=1).round(3).to_string()}")


if __name__ == "__main__":
    main()
