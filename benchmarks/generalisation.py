"""How far the rule rests on any one source: `python -m benchmarks.generalisation CORPUS SCORER [ablation] [held-out]`.

`ablation` takes out one mechanism at a time and names the sources that get worse. `held-out` chooses the rule's
constants without one source, and scores that source. docs/accuracy.md has the results.
"""

import multiprocessing
import os
import sys
import tempfile
from functools import cache, partial
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.accuracy import CHANNEL_SETS, added_to_quiet, score, show
from benchmarks.simulated import HARD_SCENARIOS, burst_figures
from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from jamwatch.compiled import inlined
from jamwatch.sem.live import detect_log, rounds
from jamwatch.sem.live.detectors import baseline, harm, paging
from jamwatch.sem.live.residuals import learning, loss, memory
from jamwatch.sem.live.rule import RULE, Rule
from tests.live.situations import SITUATIONS, fault

# Groups that are not named here are sources of their own.
SOURCES = {
    "pulsed": ("uplink-", "downlink-", "sustained", "shifted", "unspliced"),
    "cochannel": ("cochannel-",),
    "dai": ("reconnecting", "speed-tests"),
    "oai-lab": ("oai-noise", "oai-power-control", "oai-lab"),
    "phones": ("phone-",),
}
MADE_UP = ("situations", "simulator")
# A false incident costs as much as this share of a group's F1, or of its time spent suspect.
INCIDENT_COST = 0.05
LEAST_CHANGE = 0.003
DRAWS, BEST_DRAWS, SPREAD = 200, 12, 1.5

# Each is a change of constants, or a function to put in another's place before the kernels compile.
ABLATIONS = {
    "Added load explains a lower uplink SNR": {"upload_spreading_ratio": 0},
    "An idle link has no MCS or BLER": {"idle_kbps": 1e-3},
    "Lighter traffic is no evidence": {"lighter_traffic_db": 1e3},
    "Lost signal power explains a loss": (loss, "db_per_power_db", lambda role: 0.0),
    "Sigma follows the link's variation": (
        learning,
        "_movement_db",
        lambda history, reading, role, power_db, settings: 0.0,
    ),
    "Changing power or rising levels widen sigma": {"movement_share": 0},
    "Sigma starts wide": {"initial_sigma_db": 0},
    "Falling back to normal is no loss": (loss, "improvement_db", lambda history, role: 0.0),
    "Ramps are measured from the normal level": {"drift_ratio": 1e6},
    "A sinking level is not learnt": (learning, "_is_ramping_down", lambda history, reading, settings: False),
    "Unseen time allows some loss": {"walk_db_per_s": 1e-6},
    "The cell remembers departed UEs": (memory, "needs_remembered_baselines", lambda ue, cell: False),
    "A lower score keeps a flag up": {"sustain_score": 1},
    "Steps count for more than slopes": {"step_share": 0},
    "Simultaneous losses need a lower score": (rounds, "joint_onset_quorum", lambda cell, settings: 10**6),
    "A slope on every UE counts": (paging, "nearly_all_ues_fire", lambda cell: False),
    "Paging needs harm": {"harm_db": 1e-3, "link_margin_db": 0},
    "Paging needs a higher score": {"paging_score": 1},
    "Obstructions are allowed for": {"shadowing_db": 0},
    "Uploads are allowed for": (paging, "_may_be_uploading", lambda ue, now_s, settings: False),
    "A recovering downlink is ignored": (baseline, "is_climbing", lambda index, histories, readings, settings: False),
    "A download's end is ignored": (harm, "has_download_ended", lambda histories, readings, settings: False),
    "Flags outlast stalled traffic": {"stall_s": 1e-3},
    "Implausible quality is suspect": {"strong_rsrp_dbm": 0},
    "Pulses add up": {"evidence_decay_ratio": 1},
}


def source_of(group):
    return next((source for source, prefixes in SOURCES.items() if group.startswith(prefixes)), group)


@cache
def _made_up_logs():
    situations = [(name, make(seed)) for name, make in SITUATIONS.items() for seed in range(8)]
    names = (*HARD_SCENARIOS, "walking", "power-control", "part-of-the-cell", "short-bursts")
    return situations, [generate(SCENARIOS[name], 0) for name in names]


def figures(corpus, scorer, rule):
    """The scorer's figures for each set of channels and group, and each source's cost. A lower cost is better."""
    detect = partial(detect_log, rule=rule)
    table = pd.concat({name: score(corpus, scorer, detect, each) for name, each in CHANNEL_SETS.items()})
    missed = (1 - table.f1) + (1 - table.paged) / 4 + (1 - table.noticed) / 4 + table.lingering
    costs = missed.fillna(table.suspect + INCIDENT_COST * table.incidents)
    # The paper's nine channels cannot show most of this interference, whatever the rule.
    costs = costs.drop("nine").groupby(level=1).mean()
    costs = costs.add((1 - added_to_quiet(corpus, detect).recall) / 10, fill_value=0).groupby(source_of).mean()

    situations, logs = _made_up_logs()
    costs["situations"] = np.mean([bool(fault(name, each, detect(each.log))) for name, each in situations])
    bursts = pd.DataFrame(burst_figures(logs, channels, detect) for channels in CHANNEL_SETS.values())
    costs["simulator"] = ((2 - bursts.paged - bursts.noticed) / 4 + INCIDENT_COST * bursts["false"]).mean()
    return table, costs


def _headline(table, costs):
    every = table.loc["all"]
    return {
        "mean F1": every.f1.mean(),
        "paged": every.paged.mean(),
        "false incidents": table.incidents.drop("nine").sum(),
        "situations right": 1 - costs["situations"],
    }


def _ablate(corpus, scorer, name):
    change = ABLATIONS[name]
    if isinstance(change, dict):
        return figures(corpus, scorer, RULE._replace(**change))
    module, function, replacement = change
    setattr(module, function, inlined(replacement))
    return figures(corpus, scorer, RULE)


def ablation(corpus, scorer):
    whole_table, whole = figures(corpus, scorer, RULE)
    rows = {"The whole rule": _headline(whole_table, whole)}
    for name, change in ABLATIONS.items():
        if isinstance(change, dict):
            table, costs = _ablate(corpus, scorer, name)
        else:
            # A changed kernel needs a process and a cache of its own.
            with (
                tempfile.TemporaryDirectory() as folder,
                patch.dict(os.environ, NUMBA_CACHE_DIR=folder),
                multiprocessing.get_context("spawn").Pool(1) as pool,
            ):
                table, costs = pool.apply(_ablate, (corpus, scorer, name))
        worse, better = (", ".join(costs.index[way * (costs - whole) > LEAST_CHANGE]) for way in (1, -1))
        rows[name] = _headline(table, costs) | {"worse without it": worse, "better without it": better}
    return pd.DataFrame(rows).T.infer_objects()


def _scaled(log_factors):
    """Shares stay under 1, and an RSRP moves by dB."""
    rule = Rule(*(np.array(RULE) * np.exp(log_factors)))
    return rule._replace(
        step_share=min(rule.step_share, 0.9),
        strong_rsrp_dbm=RULE.strong_rsrp_dbm + 10 * np.log10(rule.strong_rsrp_dbm / RULE.strong_rsrp_dbm),
    )


def held_out(corpus, scorer):
    """For each source, the geometric mean of the random rules that do best on all the others."""
    draws = np.random.default_rng(0).uniform(-1, 1, (DRAWS, len(RULE))) * np.log(SPREAD)
    figures(corpus, scorer, RULE)
    with multiprocessing.get_context("fork").Pool() as pool:
        results = pool.map(partial(figures, corpus, scorer), map(_scaled, draws))
    show("random rules", pd.DataFrame(_headline(*each) for each in results).quantile([0.1, 0.5, 0.9]))
    costs, rows = pd.DataFrame(each[1] for each in results), []
    for source in costs.columns.drop(list(MADE_UP)):
        best = costs.drop(columns=source).sum(axis=1).to_numpy().argsort()[:BEST_DRAWS]
        table, _ = figures(corpus, scorer, _scaled(draws[best].mean(axis=0)))
        rows.append(table[table.index.get_level_values(1).map(source_of) == source])
    return pd.concat(rows).drop("nine", level=0)[["f1", "paged", "noticed", "covered", "suspect", "incidents"]]


def main(corpus, scorer, *parts):
    for name, part in (("ablation", ablation), ("held-out", held_out)):
        if name in parts or not parts:
            show(name, part(corpus, scorer))


if __name__ == "__main__":
    main(*sys.argv[1:])
