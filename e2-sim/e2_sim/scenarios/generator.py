"""Turns a scenario and a seed into a log."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from e2_sim.scenarios.jammer import Interference, interference
from e2_sim.scenarios.link import link
from e2_sim.scenarios.power import power_channels
from e2_sim.scenarios.propagation import interference_on_plan, propagate
from e2_sim.scenarios.randomness import Flags, last_step_where, spells, uniform
from e2_sim.scenarios.rsrp import rsrp_channels
from e2_sim.scenarios.scenario import Jammer, Scenario
from e2_sim.scenarios.scheduler import demand, scheduler_channels
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX, CHANNEL_NAMES
from jamwatch.logs.log import Log

START_S = 1_767_225_600  # 2026-01-01 00:00 UTC
PRESENT_SHARE = 0.7


def generate(scenario: Scenario, seed: int = 0, channels: Collection[str] = CHANNEL_NAMES) -> Log:
    """A simulated log, sorted by time. It has every channel but `rsrq` and `dl_sinr`."""
    grid = (scenario.duration_s, scenario.cells, scenario.ues_per_cell)
    values = np.full((*grid, CHANNEL_COUNT), np.nan, np.float32)
    ue = np.empty(grid, np.int64)
    label = np.empty(grid[:2], np.int8)
    paths = propagate(scenario, seed)
    for cell in range(scenario.cells):
        rng = np.random.default_rng([seed, scenario.noise_key, cell])
        if paths:
            jam = interference_on_plan(rng, paths, cell, scenario.ues_per_cell)
        else:
            jam = interference(rng, _jammer_at(scenario, cell), scenario.duration_s, scenario.ues_per_cell)
        ue[:, cell], label[:, cell] = _fill_cell(rng, scenario, jam, channels, values[:, cell]), jam.label

    reported = ue >= 0
    second, cell_of_row, _ = np.nonzero(reported)
    rows = values[reported].astype(np.float64)
    rows.round(2, out=rows)
    rows += 0.0  # Rounding leaves negative zeros.
    return Log(
        time_s=np.add(second, START_S + 1, dtype=np.float64),
        cell=cell_of_row.astype(np.int32),
        ue=ue[reported],
        values=rows,
        label=label[second, cell_of_row],
        cell_names=scenario.cell_names,
        ue_names=[str(number + 1) for number in range(ue.max() + 1)],
    )


def _jammer_at(scenario: Scenario, cell: int) -> Jammer | None:
    if scenario.jammer is None or cell >= math.ceil(scenario.jammed_share * scenario.cells):
        return None
    return replace(scenario.jammer, gain_db=scenario.jammer.gain_db - cell * scenario.next_cell_loss_db)


def _fill_cell(
    rng: np.random.Generator,
    scenario: Scenario,
    jam: Interference,
    kept: Collection[str],
    values: NDArray[np.float32],
) -> NDArray[np.int64]:
    """Write one cell's values. Return the UE in each place, or -1."""
    reports, ues = scenario.duration_s, scenario.ues_per_cell
    wanted = demand(rng, scenario)
    links = link(rng, jam, wanted.grant_prbs, scenario)

    present = _present(rng, scenario, links.up.max(axis=1), wanted.dl_kbps + wanted.ul_kbps > 0)
    joined = present & np.diff(present, axis=0, prepend=False)
    attaching = joined & (np.arange(reports) > 0)[:, None]
    noisy = uniform(rng, (ues,)) < scenario.noisy_share

    channels = rsrp_channels(rng, jam, links, scenario.radio, noisy, attaching)
    channels |= scheduler_channels(rng, jam, links, scenario.radio, wanted)
    channels |= power_channels(rng, jam, links)
    # NIST's RSSI is no measurement: it is the mean RSRP spread over the latest grant.
    channels["rssi"] = channels["rsrp_mean"] + 10 * np.log10(12 * wanted.grant_prbs)
    for name in channels.keys() & set(kept):
        values[:, :, CHANNEL_INDEX[name]] = channels[name]

    connection = np.maximum.accumulate(np.where(joined, joined.cumsum().reshape(joined.shape), 0), axis=0) - 1
    return np.where(present, connection, -1)


def _present(rng: np.random.Generator, scenario: Scenario, heard: Flags, busy: Flags) -> Flags:
    """Whether the gNB lists a UE in each place."""
    reports, ues = heard.shape
    present = np.ones_like(heard)
    if scenario.session_s is not None:
        present &= spells(rng, (reports, ues), scenario.session_s * (1 - PRESENT_SHARE)) < PRESENT_SHARE
    if scenario.release_s is not None:
        present &= np.arange(reports)[:, None] - last_step_where(heard) <= scenario.release_s
    if scenario.inactivity_s is not None:
        present &= np.arange(reports)[:, None] - last_step_where(busy) <= scenario.inactivity_s
    return present
