from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from e2_sim.scenarios.catalogue import PAPER, SCENARIOS, fleet, named
from e2_sim.scenarios.generator import generate
from e2_sim.scenarios.randomness import wander
from e2_sim.scenarios.rsrp import statistics
from e2_sim.scenarios.scenario import IDLE
from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_NAMES, CHANNELS, PAPER_CHANNELS
from jamwatch.logs.log import UNKNOWN
from jamwatch.logs.reader import read_log
from jamwatch_cli.commands.sim import app


def table(scenario, seed=0):
    log = generate(scenario, seed)
    return pd.DataFrame(log.values, columns=CHANNEL_NAMES).assign(
        time=log.time_s, cell=log.cell, ue=log.ue, label=log.label
    )


def burst_lengths(rows):
    label = rows.groupby("time").label.first()
    return (label == 1).groupby((label != 1).cumsum()).sum().loc[lambda lengths: lengths > 0].iloc[:-1]


def test_the_seed_decides_the_log():
    first, again, other = (table(PAPER["log6"], seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_the_eight_span_the_sizes_of_the_papers_logs():
    rows = [scenario.duration_s * scenario.ues_per_cell for scenario in PAPER.values()]
    assert (len(rows), min(rows), max(rows)) == (8, 926, 65075)
    assert sum(scenario.duration_s for scenario in PAPER.values()) / 3600 == pytest.approx(25, abs=0.5)


@pytest.mark.parametrize("name", SCENARIOS)
def test_values_are_ones_that_a_gnb_could_report(name):
    rows = table(replace(SCENARIOS[name], duration_s=400))
    for channel in CHANNELS:
        assert rows[channel.name].dropna().between(channel.lowest, channel.highest).all(), channel.name
    heard = rows[rows.rsrp_count > 0]
    assert (np.diff(heard[list(PAPER_CHANNELS[:5])], axis=1) >= 0).all()
    assert rows.loc[rows.rsrp_count == 0, list(PAPER_CHANNELS[:7])].isna().all(axis=None)
    assert (rows.ul_snr % 0.5 == 0).all()
    assert (heard.rsrp_min % 1 == 0).all()
    assert rows.time.is_monotonic_increasing
    assert not rows.duplicated(["time", "cell", "ue"]).any()


@pytest.mark.parametrize(("name", "shortest", "longest"), [("log1", 59, 60), ("log4", 29, 30), ("log7", 9, 30)])
def test_bursts_last_as_stated_and_switches_are_unlabelled(name, shortest, longest):
    rows = table(PAPER[name])
    assert burst_lengths(rows).between(shortest, longest).all()
    assert 0 < (rows.label == UNKNOWN).mean() < 0.04


def test_the_jammer_lowers_quality_and_leaves_rsrp():
    rows = table(replace(PAPER["log2"], noisy_share=0)).query("rsrp_count > 0 and ue == 0")
    median = rows.groupby("label").median()
    assert median.ul_snr[1] < median.ul_snr[0] - 15
    assert median.rsrp_mean[1] == pytest.approx(median.rsrp_mean[0], abs=1)


def test_counts_fall_to_zero_only_with_a_jammer():
    assert (table(SCENARIOS["quiet"]).rsrp_count > 0).all()
    assert (table(PAPER["log1"]).query("label == 1").rsrp_count == 0).mean() > 0.2


def test_ues_dropped_in_an_outage_return_under_new_ids():
    rows = table(SCENARIOS["reattach"])
    assert rows.ue.nunique() > 20
    assert rows.groupby("time").size().max() == 3
    assert (rows.groupby("ue").time.diff().dropna() == 1).all()


def test_a_fleet_has_every_row_and_jams_a_tenth_of_its_cells():
    rows = table(fleet(cells=20, ues_per_cell=4, duration_s=150))
    assert len(rows) == 20 * 4 * 150
    assert rows.query("label == 1").cell.nunique() == 2


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        ([-64, -116, -65, -65], [-116, -90.5, -65, -64.5, -64, -77.5, 4]),
        ([-80, -84, -82, -81, -83], [-84, -83, -82, -81, -80, -82, 5]),
        ([-70], [-70, -70, -70, -70, -70, -70, 1]),
        ([], [np.nan] * 6 + [0]),
    ],
)
def test_rsrp_statistics_follow_nists_rule(samples, expected):
    padded = np.array([samples + [-1] * (16 - len(samples))], np.float32)
    found = statistics(padded, padded != -1)
    np.testing.assert_array_equal([values[0] for values in found.values()], expected)


def test_wander_has_its_spread_and_memory():
    level = wander(np.random.default_rng(0), (2000, 100), sigma=3, memory_steps=10)
    assert level.std() == pytest.approx(3, rel=0.03)
    assert (level[10:] * level[:-10]).mean() / 9 == pytest.approx(np.exp(-1), abs=0.03)


def test_noise_is_like_the_real_logs(shared):
    def spread_of_steps(rows, channel):
        return rows.groupby(["cell", "ue"])[channel].diff().abs().mean()

    indoor = pd.read_csv(shared / "data/quiet/oai-indoor/01.csv")
    driving = pd.read_csv(shared / "data/quiet/phone-driving/01.csv")
    still = table(replace(SCENARIOS["quiet"], traffic=(IDLE,), noisy_share=0))
    moving = table(replace(SCENARIOS["mobility"], jammer=None))
    assert (still.rsrp_count == 16).mean() == pytest.approx((indoor.rsrp_count == 16).mean(), abs=0.03)
    assert spread_of_steps(still, "ul_snr") == pytest.approx(spread_of_steps(indoor, "ul_snr"), rel=0.3)
    step_db = [rows.groupby(["cell", "ue"]).rsrp_mean.diff().std() for rows in (moving, driving)]
    assert step_db[0] == pytest.approx(step_db[1], rel=0.2)


def test_the_command_writes_logs_that_read_back(tmp_path):
    result = CliRunner().invoke(app, ["sim", "generate", "log6", "--out", str(tmp_path), "--channels", "nine"])
    assert result.exit_code == 0, result.output
    written, made = read_log(tmp_path / "log6.csv"), generate(PAPER["log6"], channels=PAPER_CHANNELS)
    np.testing.assert_array_equal(written.values, made.values)
    np.testing.assert_array_equal(written.label, made.label)
    assert np.isnan(written.values[:, len(PAPER_CHANNELS) :]).all()


def test_an_unknown_scenario_is_refused_with_the_choices():
    with pytest.raises(InputError, match="mobility"):
        named("mobilty")
