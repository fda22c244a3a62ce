from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from e2_sim.scenarios.catalogue import PAPER, SCENARIOS, fleet, named
from e2_sim.scenarios.generator import generate
from e2_sim.scenarios.idle import BLER_KEPT_PER_S, MCS_DECAY_PER_S, idle_bler, idle_mcs
from e2_sim.scenarios.randomness import wander
from e2_sim.scenarios.rsrp import statistics
from e2_sim.scenarios.scenario import IDLE, UPLOAD, Jammer, download
from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_NAMES, CHANNELS, GNB_CHANNELS, PAPER_CHANNELS
from jamwatch.logs.log import UNKNOWN
from jamwatch.logs.reader import read_log
from jamwatch_cli.commands.sim import app

RECORDINGS = Path(__file__).parents[1] / "live" / "logs"


def table(scenario, seed=0):
    log = generate(scenario, seed)
    return pd.DataFrame(log.values, columns=CHANNEL_NAMES).assign(
        time=log.time_s, cell=log.cell, ue=log.ue, label=log.label
    )


def recording(name):
    [path] = RECORDINGS.glob(f"*/{name}.csv")
    return pd.read_csv(path)


def under_noise(name, rise_db):
    """Twenty cells of a scenario, under bursts that raise the noise by `rise_db` in the median."""
    scenario = SCENARIOS[name]
    jammer = Jammer(rise_db + 15, (20, 20), (30, 30), links=scenario.jammer.links)
    return table(replace(scenario, jammer=jammer, duration_s=300, cells=20))


def changes(real, simulated, rise_db):
    """How far each channel's median moves under the noise: in the recording, and in the simulated log."""
    real_rise_db = real[["true_ul_noise_db", "true_dl_noise_db"]].max(axis=1)
    return (
        real[real_rise_db == rise_db].median(numeric_only=True) - real[real_rise_db == 0].median(numeric_only=True),
        simulated.query("label == 1").median() - simulated.query("label == 0").median(),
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


def test_no_two_scenarios_share_their_noise():
    assert len({scenario.noise_key for scenario in SCENARIOS.values()}) == len(SCENARIOS)


@pytest.mark.parametrize("rise_db", [6, 12])
@pytest.mark.parametrize(
    ("scenario", "name"),
    [("uplink-only", "oai-noise/ul-3ue"), ("downlink-only", "oai-noise/dl-weak-3ue")],
)
def test_noise_on_one_link_moves_what_it_moves_on_oai(scenario, name, rise_db):
    real, simulated = changes(recording(name), under_noise(scenario, rise_db), rise_db)
    tolerances = {
        "ul_snr": 2,
        "rsrp_mean": 1.5,
        "rsrp_count": 1,
        "ul_mcs": 4,
        "dl_mcs": 4,
        "dl_bler": 0.1,
        "dl_kbps": 150,
    }
    for channel, tolerance in tolerances.items():
        assert simulated[channel] == pytest.approx(real[channel], abs=tolerance), channel


@pytest.mark.parametrize(("name", "rise_db"), [("ul-3ue", 6), ("ulramp-3ue", 12)])
def test_under_power_control_uplink_noise_takes_only_headroom_as_on_oai(name, rise_db):
    rows = recording(f"oai-power-control/{name}")
    rows["true_ul_noise_db"] = (rows.true_ul_noise_db / 3).round() * 3
    real, simulated = changes(rows, under_noise("power-control", rise_db), rise_db)
    for channel in ("phr", "ul_snr", "rsrp_mean", "ul_mcs", "dl_mcs"):
        assert simulated[channel] == pytest.approx(real[channel], abs=2), channel
    assert simulated.ul_rsrp == pytest.approx(-simulated.phr, abs=1)


def test_at_full_power_ul_rsrp_stays_under_noise_and_falls_with_a_wide_grant():
    median = under_noise("uplink-only", 12).groupby("label").median()
    assert median.ul_rsrp[1] == pytest.approx(median.ul_rsrp[0], abs=0.5)
    rows = table(replace(SCENARIOS["uplink-only"], jammer=None, ues_per_cell=1, traffic=(UPLOAD,))).query("ul_snr < 45")
    widening_db = rows.rssi - rows.rsrp_mean
    for channel in ("ul_snr", "ul_rsrp", "phr"):
        assert np.polyfit(widening_db, rows[channel], 1)[0] == pytest.approx(-1, abs=0.05), channel


def test_strong_uplink_noise_makes_a_weak_ues_downlink_look_jammed_as_on_oai():
    real = recording("oai-noise/ul-3ue").query("true_ul_noise_db == 18")
    for rows in (real, under_noise("uplink-only", 18).query("label == 1 and dl_prbs > 0")):
        weak, strong = (
            rows.query("ul_snr < 7").median(numeric_only=True),
            rows.query("ul_snr > 12").median(numeric_only=True),
        )
        assert (weak.dl_mcs, weak.dl_bler > 0.7, weak.rsrp_count < 3) == (0, True, True)
        assert (strong.dl_mcs > 20, strong.dl_bler < 0.15, strong.rsrp_count > 11) == (True, True, True)


def test_the_same_snr_from_path_loss_keeps_its_feedback_as_on_oai():
    for rows in (recording("oai-lab/edge-3ue"), table(replace(SCENARIOS["walking"], jammer=None, traffic=(UPLOAD,)))):
        assert rows.query("ul_snr < 9").dl_bler.median() < 0.25


def test_a_broken_link_freezes_as_on_oai():
    frozen = ["ul_snr", "phr", "cqi", "dl_mcs", "ul_mcs", "dl_bler", "ul_bler"]
    for rows in (
        recording("oai-noise/ul-3ue").query("true_ul_noise_db == 40"),
        under_noise("uplink-only", 40).query("label == 1"),
    ):
        silent = (rows[["rsrp_count", "dl_kbps", "ul_kbps", "dl_prbs", "ul_prbs"]] == 0).all(axis=1)
        steps = rows.groupby(["cell", "ue"])[["time", *frozen]].diff()[silent].query("time == 1")
        assert silent.mean() > 0.8
        assert (steps[frozen] == 0).all(axis=1).mean() > 0.98


@pytest.mark.parametrize("link", ["dl", "ul"])
def test_an_idle_links_mcs_and_bler_decay_and_return_as_on_oai(link):
    # This UE has no traffic from its 61st report to its 120th.
    real = recording("oai-lab/idle-3ue").query("ue == 3").iloc[59:123]
    busy = ~np.isin(np.arange(len(real)), range(1, 61))[:, None]
    mcs = idle_mcs(np.full(busy.shape, 28.0), busy, MCS_DECAY_PER_S[link])
    np.testing.assert_allclose(mcs[:, 0], real[f"{link}_mcs"], atol=3)
    # The last errors are counted up to two reports after the traffic stops.
    real_bler = real[f"{link}_bler"].to_numpy()[2:60, None]
    bler = idle_bler(real_bler, np.arange(len(real_bler))[:, None] == 0, BLER_KEPT_PER_S[link])
    np.testing.assert_allclose(bler, real_bler, atol=0.01)


def test_the_mcs_follows_short_spells_of_traffic():
    busy = np.array([0, 1, 0, 1, 1, 0, 1, 1, 1], bool)[:, None]
    assert idle_mcs(np.full(busy.shape, 27.0), busy, 4)[:, 0].tolist() == [0, 10, 6, 16, 26, 22, 27, 27, 27]


def test_idle_ues_are_released_and_return_with_their_traffic():
    rows = table(replace(SCENARIOS["idle-release"], jammer=None))
    released = rows[rows.groupby("ue").time.transform("max") < rows.time.max()].groupby("ue")
    assert released.ngroups > 20
    assert (released.tail(10).dl_kbps == 0).all()
    assert (released.tail(1)[["ul_mcs", "ul_bler"]] == 0).all(axis=None)
    assert (rows[rows.time > rows.time.min()].query("ue > 3").groupby("ue").dl_kbps.first() > 0).all()


def test_snr_readings_saturate_about_as_often_as_on_oai():
    real = pd.concat(map(pd.read_csv, RECORDINGS.glob("*/oai-*/*.csv")))
    assert (table(SCENARIOS["downlink-only"]).ul_snr >= 45).mean() == pytest.approx((real.ul_snr >= 45).mean(), rel=0.5)


def test_a_jammer_reaches_its_share_of_the_ues():
    snr_db = table(SCENARIOS["part-of-the-cell"]).groupby(["label", "ue"]).ul_snr.median()
    loss_db = snr_db[0] - snr_db[1]
    assert (loss_db[:5] > 12).all()
    assert (loss_db[5:].abs() <= 1).all()


def test_a_walk_lowers_rsrp_and_snr_together_as_on_oai():
    # The first UE walks away for a minute, and is moved in steps after that.
    real = recording("oai-lab/walk-3ue").query("ue == 1").iloc[:90]
    simulated = table(replace(SCENARIOS["walking"], jammer=None, traffic=(download(0.1),))).query("ue == 0")
    for rows in (real, simulated):
        smooth = rows[["rsrp_mean", "ul_snr"]].rolling(9).median().dropna()
        assert 12 < np.ptp(smooth.rsrp_mean) < 22
        assert 2 < smooth.rsrp_mean.diff(10).abs().max() < 8
        assert np.polyfit(smooth.rsrp_mean, smooth.ul_snr, 1)[0] == pytest.approx(1, abs=0.25)


def test_the_command_keeps_a_gnbs_own_metrics(tmp_path):
    result = CliRunner().invoke(app, ["sim", "generate", "demo", "--out", str(tmp_path), "--channels", "gnb"])
    assert result.exit_code == 0, result.output
    assert set(pd.read_csv(tmp_path / "demo.csv").dropna(axis=1, how="all")) & set(CHANNEL_NAMES) == set(GNB_CHANNELS)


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
