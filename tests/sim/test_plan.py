"""Plans: what the cells hear follows from where they are, and the truth says what the log shows."""

import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from e2_sim.platform import PlatformSettings
from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import START_S, generate
from e2_sim.scenarios.layouts import constant, on_plan, pulsed, ramping, random_layout
from e2_sim.scenarios.propagation import propagate
from e2_sim.scenarios.scenario import PlacedCell, PlacedJammer, Plan
from e2_sim.scenarios.truth import cells_csv, jammer_truths
from e2_sim.service import Simulator
from e2_sim.settings import SimSettings
from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.logs.reader import read_log
from jamwatch_cli.commands.sim import app
from rapp_optimizer.fleet.directory_file import read_details

AT_THE_ORIGIN = ((0, 0, 0),)
# This gain is 20 dB over the noise at 1 km.
GAIN_DB = 35


def scenario(cells, *jammers, duration_s=100, **propagation):
    return on_plan("", Plan(tuple(cells), jammers, **propagation), duration_s)


def in_a_row(*east_m):
    return [PlacedCell(f"at {each}", each, 0) for each in east_m]


def over_noise_db(cells, route=AT_THE_ORIGIN, **options):
    return propagate(scenario(cells, PlacedJammer(constant(GAIN_DB, 0, 1e6), route), **options), 0)[0].over_noise_db


def median(log, channel, cell, from_s, to_s):
    rows = (log.cell == cell) & (log.time_s > START_S + from_s) & (log.time_s <= START_S + to_s)
    return np.median(log.values[rows, CHANNEL_INDEX[channel]])


@pytest.mark.parametrize("exponent", [2.0, 3.5])
def test_power_falls_with_distance_by_the_exponent(exponent):
    levels_db = over_noise_db(in_a_row(1000, 10_000), exponent=exponent, shadowing_db=0)[0]
    assert levels_db == pytest.approx([20, 20 - 10 * exponent], abs=0.01)


def test_a_sector_hears_what_it_faces():
    cells = [PlacedCell("a", 0, -1000, azimuth_deg) for azimuth_deg in (0, 32.5, 327.5, 180)]
    assert over_noise_db(cells, shadowing_db=0)[0] == pytest.approx([27, 24, 24, 2], abs=0.01)


def test_shadowing_has_its_spread_and_is_mostly_shared_on_a_site():
    cells = [PlacedCell(str(cell // 2), 1000, 0) for cell in range(2000)]
    shadowing_db = over_noise_db(cells, duration_s=1)[0] - 20
    assert (shadowing_db.mean(), shadowing_db.std()) == pytest.approx((0, 8), abs=0.6)
    assert np.corrcoef(shadowing_db[0::2], shadowing_db[1::2])[0, 1] == pytest.approx(0.8, abs=0.05)
    assert np.corrcoef(shadowing_db[1:-1:2], shadowing_db[2::2])[0, 1] == pytest.approx(0, abs=0.1)


def test_shadowing_changes_as_a_jammer_moves_and_is_the_same_when_it_returns():
    cells = [PlacedCell(str(cell), 0, 1e6) for cell in range(500)]
    levels_db = over_noise_db(cells, route=((1, 0, 0), (101, 500, 0), (201, 0, 0)), duration_s=201)
    correlation = np.corrcoef(levels_db)[0]
    assert correlation[[1, 10, 100, 200]] == pytest.approx([np.exp(-0.1), np.exp(-1), 0, 1], abs=0.15)


@pytest.mark.parametrize(("links", "uplink", "downlink"), [("uplink", 1, 0), ("downlink", 0, 1), ("both", 1, 1)])
def test_the_reports_show_the_rise_that_the_truth_states(links, uplink, downlink):
    jammer = PlacedJammer(replace(constant(GAIN_DB, 50, 50), links=links), AT_THE_ORIGIN)
    played = scenario(in_a_row(1200, 1700, 9000), jammer, shadowing_db=0)
    log, (truth,) = generate(played), jammer_truths(played)
    assert list(truth.rise_db.values()) == pytest.approx([17.3, 12.2, 0.2], abs=0.1)
    for cell, rise_db in enumerate(truth.rise_db.values()):
        lost = {name: median(log, name, cell, 0, 50) - median(log, name, cell, 51, 99) for name in ("phr", "cqi")}
        assert lost["phr"] == pytest.approx(uplink * rise_db, abs=2)
        assert (lost["cqi"] > 2) == (downlink and rise_db > 10)


def test_labels_follow_the_on_times_in_the_cells_that_hear_the_jammer():
    jammer = PlacedJammer(pulsed(GAIN_DB, 20, 10, 25), AT_THE_ORIGIN)
    played = scenario(in_a_row(1000, 4500, 9000), jammer, shadowing_db=0, duration_s=95)
    log, (truth,) = generate(played), jammer_truths(played)
    assert (np.array(truth.on_s) - START_S).tolist() == [[20, 30], [55, 65], [90, 95]]
    on = np.any([(log.time_s > on_s) & (log.time_s <= off_s) for on_s, off_s in truth.on_s], axis=0)
    assert (log.label == np.where(on, np.array([1, -1, 0])[log.cell], 0)).all()


def test_a_ramp_climbs_to_its_full_power():
    played = scenario(in_a_row(1000), PlacedJammer(ramping(GAIN_DB, 10, 90, 60), AT_THE_ORIGIN), shadowing_db=0)
    log = generate(played)
    lost_db = [median(log, "phr", 0, 0, 10) - median(log, "phr", 0, at_s - 3, at_s + 2) for at_s in (20, 57, 90)]
    assert lost_db == pytest.approx([0, 10.6, 20], abs=2.5)


def test_the_powers_of_two_jammers_add_up():
    jammers = (PlacedJammer(replace(constant(30, at_s, 400), links="uplink"), AT_THE_ORIGIN) for at_s in (200, 400))
    log = generate(scenario(in_a_row(1000), *jammers, shadowing_db=0, duration_s=800))
    none, first, both, second = (median(log, "phr", 0, at_s, at_s + 200) for at_s in (0, 200, 400, 600))
    assert (none - first, none - both, none - second) == pytest.approx((15, 18, 15), abs=1.1)


def test_a_moving_jammer_reaches_the_west_first():
    log = generate(played := SCENARIOS["hunt-moving"])
    east_m = np.array([cell.east_m for cell in played.plan.cells])[log.cell]
    early, late = (abs(log.time_s - START_S - at_s) < 10 for at_s in (75, 225))
    assert east_m[early & (log.label == 1)].mean() < -200 < 200 < east_m[late & (log.label == 1)].mean()


def test_a_random_layout_depends_on_its_seed_and_keeps_its_sites_for_a_second_jammer():
    one, two = random_layout(1).plan, random_layout(1, jammers=2).plan
    assert random_layout(1).plan == one != random_layout(2).plan
    assert (two.cells, two.jammers[:1]) == (one.cells, one.jammers)
    assert two.jammers[1].route != two.jammers[0].route


def test_generate_writes_cells_that_the_rapp_reads_and_the_truth(tmp_path):
    arguments = ["sim", "generate", "hunt-two", "--seed", "3", "--out", tmp_path / "logs", "--plan-out", tmp_path]
    assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0
    log, plan = read_log(tmp_path / "logs/hunt-two.csv"), SCENARIOS["hunt-two"].plan
    cells, unused = read_details(tmp_path / "hunt-two.cells.csv", lambda _: None)
    assert ([each.cell for each in cells], unused) == (log.cell_names, [])
    points_m = plan.frame.to_metres([each.latitude_deg for each in cells], [each.longitude_deg for each in cells])
    assert points_m == pytest.approx(np.array([(cell.east_m, cell.north_m) for cell in plan.cells]), abs=0.1)

    jammers = json.loads((tmp_path / "hunt-two.truth.json").read_text())["jammers"]
    assert plan.frame.to_metres(*jammers[1]["track"][0][1:]) == pytest.approx([800, -250], abs=0.1)
    jammed = {log.cell_names[cell] for cell in log.cell[log.label == 1]}
    assert jammed >= {cell for jammer in jammers for cell, rise_db in jammer["rise_db"].items() if rise_db > 3} != set()


async def test_played_cells_are_listed_under_their_nodes(tmp_path):
    ports = {name: 0 for name in PlatformSettings.model_fields if name.endswith("_port")}
    settings = SimSettings(cell="cell-03", cells_out=tmp_path / "cells.csv", scenario="hunt", platform=ports)
    async with Simulator(settings) as sim:
        (cell,), _ = read_details(tmp_path / "cells.csv", lambda _: None)
    assert (cell.cell, cell.name, cell.site) == (sim.nodes[0].name, "cell-03", "Station")
    with pytest.raises(InputError, match="no plan"):
        cells_csv(SCENARIOS["demo"])
