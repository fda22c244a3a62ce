"""`replay` writes the same bytes as `detect`."""

import http.server
import json
import os
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest

from e2_sim.scenarios.catalogue import SCENARIOS, fleet
from e2_sim.scenarios.generator import generate
from jamwatch.logs.writer import write_log
from jamwatch.sem.live import detect_log
from jamwatch.sem.parameters import Parameters
from jamwatch_cli.embedded.replay import replay_log
from tests.support.suspect import suspect_log

ODD_NAMES = ["Zürich, north", 'say "hi"', "=1+1", "x" * 200, "gnb_001_001_00000001", "007"]


def jamwatch(*arguments, env=None):
    command = [sys.executable, "-m", "jamwatch_cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))


def files_of(command, out, *arguments):
    done = jamwatch(command, *arguments, "--out", out / command)
    assert done.returncode == 0, done.stderr
    return {path.relative_to(out / command): path.read_bytes() for path in (out / command).rglob("*.*")}


def assert_same_files(out, *arguments):
    detected, replayed = (files_of(command, out, *arguments) for command in ("detect", "replay"))
    assert replayed == detected
    return {str(path): content.decode() for path, content in replayed.items()}


async def assert_same_detection(log):
    expected, found = detect_log(log), await replay_log(log, lambda cell: Parameters())
    for field in expected.decisions.dtype.names:
        np.testing.assert_array_equal(found.decisions[field], expected.decisions[field], field)
    assert (found.incidents, found.blind_cells) == (expected.incidents, expected.blind_cells)
    assert found.suspicions == expected.suspicions
    return found


def jammed_cells(cells, duration_s=100):
    return generate(replace(SCENARIOS["demo"], cells=cells, duration_s=duration_s))


def mangled(log, seed):
    """Shuffled, with rows repeated, dropped and emptied, wild values, and times off the second."""
    rng = np.random.default_rng(seed)
    log = log.take(rng.integers(len(log), size=2 * len(log)))
    log.values[rng.random(len(log)) < 0.05] = np.nan
    wild = rng.random(log.values.shape) < 0.01
    log.values[wild] = rng.choice([np.inf, -np.inf, -0.0, 1e308, 5e-324, -1, 2**32, 0.1], wild.sum())
    late_s = rng.integers(1_000_000, size=len(log)) * (rng.random(len(log)) < 0.3) / 1e6
    return replace(log, time_s=np.round((log.time_s + late_s) * 1e6) / 1e6)


def test_real_logs(shared, tmp_path):
    files = assert_same_files(tmp_path, shared / "data/interference/uplink-strong", shared / "data/formats")
    assert sum(content.count("\n") for name, content in files.items() if name.endswith(".incidents.jsonl")) > 100


def test_odd_names_nested_folders_and_a_policy_scoped_to_cells(tmp_path):
    log = replace(mangled(jammed_cells(len(ODD_NAMES)), 0), cell_names=ODD_NAMES, ue_names=ODD_NAMES[:3])
    (tmp_path / "logs/deep").mkdir(parents=True)
    write_log(log, tmp_path / "logs/deep/odd.csv")
    write_log(log.take(slice(1)), tmp_path / "logs/one-row.parquet")
    never = {"scope": {"cells": [ODD_NAMES[0], ODD_NAMES[4]]}, "parameters": {"incident_open_s": 600}}
    (tmp_path / "policy.json").write_text(json.dumps(never))

    files = assert_same_files(tmp_path, tmp_path / "logs", "--policy", tmp_path / "policy.json")

    paged = {json.loads(line)["cell"] for line in files["deep/odd.incidents.jsonl"].splitlines()}
    assert paged == set(ODD_NAMES) - set(never["scope"]["cells"])


@pytest.mark.parametrize("seed", range(1, 5))
async def test_mangled_logs(seed):
    assert (await assert_same_detection(mangled(jammed_cells(3), seed))).incidents


@pytest.mark.parametrize("scenario", ["reattach", "churn", "mobility"])
async def test_hard_scenarios(scenario):
    assert (await assert_same_detection(generate(replace(SCENARIOS[scenario], duration_s=600)))).incidents


async def test_many_cells():
    assert (await assert_same_detection(generate(fleet(120, 2, 100, session_s=100)))).incidents


async def test_a_cell_whose_report_fills_several_indications():
    assert (await assert_same_detection(generate(replace(SCENARIOS["demo"], ues_per_cell=90, duration_s=50)))).incidents


async def test_times_counted_from_zero():
    log = jammed_cells(1)
    assert (await assert_same_detection(replace(log, time_s=log.time_s - log.time_s[0]))).incidents


async def test_a_cell_that_falls_silent_and_a_blind_one():
    log = jammed_cells(3, duration_s=500)
    log.values[log.cell == 1] = np.nan
    found = await assert_same_detection(log.take((log.cell != 2) | (log.time_s < log.time_s[0] + 30)))
    assert found.blind_cells == ["cell-2"]
    assert [each.outcome for each in found.incidents if each.cell == "cell-3"] == ["unconfirmed"]


def test_a_suspect_spell_that_ends_and_one_that_outlasts_its_log(tmp_path):
    for name, poor_s in (("ends", 40), ("lasts", 100)):
        write_log(suspect_log(poor_s), tmp_path / f"{name}.csv")
    files = assert_same_files(tmp_path, tmp_path / "ends.csv", tmp_path / "lasts.csv")
    ends, lasts = (json.loads(files[f"{name}.suspicions.jsonl"]) for name in ("ends", "lasts"))
    assert ends["cell"] == "north" and ends["ended_s"] and lasts["ended_s"] is None


def test_a_policy_among_the_logs_is_not_read_as_one(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    (logs / "log.csv").write_text("time,ul_snr\n0,30\n1,31\n")
    (policy := logs / "policy.json").write_text(json.dumps({"parameters": {"gap_s": 1}}))
    assert sorted(assert_same_files(tmp_path, logs, "--policy", policy)) == [
        "log.csv",
        "log.events.jsonl",
        "log.incidents.jsonl",
        "log.suspicions.jsonl",
    ]


def test_a_deployments_settings_are_ignored_and_nothing_is_left_behind(tmp_path):
    posts = []

    class Webhook(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(self.path)

    write_log(jammed_cells(1), tmp_path / "log.csv")
    (scratch := tmp_path / "scratch").mkdir()
    with http.server.HTTPServer(("127.0.0.1", 0), Webhook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {
            "JAMWATCH_XAPP_WEBHOOK_URL": f"http://127.0.0.1:{server.server_port}/page",
            "JAMWATCH_XAPP_SHARD_COUNT": "7",
            "JAMWATCH_SIM_STACK": "oai",
            "RMR_RTG_SVC": "-1",
            **dict.fromkeys(("TMPDIR", "XDG_STATE_HOME"), str(scratch)),
        }
        done = jamwatch("replay", tmp_path / "log.csv", "--out", tmp_path / "out", env=env)
        server.shutdown()
    assert "2 incidents" in done.stdout, done.stderr
    assert (posts, list(scratch.iterdir())) == ([], [])
