"""`jamwatch detect` and `jamwatch evaluate`, as a user runs them."""

import json
import subprocess
import sys
import time

import matplotlib.image
import numpy as np
import pandas as pd
import pytest

from jamwatch.logs.writer import write_log
from jamwatch_cli import progress
from jamwatch_cli.main import main
from tests.support.suspect import CLEAR_WITHIN_S, SUSPECT_WITHIN_S, suspect_log

START_S = 1750000000


def jammed_log():
    """One UE at 1 Hz, jammed from second 60 to second 80."""
    second, random = np.arange(140), np.random.default_rng(0)
    on = (second >= 60) & (second < 80)
    snr = (random.normal(30, 0.4, 140) - 25 * on).round(1)
    columns = {"rsrp_mean": -85, "ul_snr": snr, "ul_mcs": 27 - 22 * on, "label": on * 1}
    return pd.DataFrame({"time": START_S + second, "cell": "north", "ue": 1, **columns})


@pytest.fixture
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logs" / "deep").mkdir(parents=True)
    jammed_log().to_csv("logs/a.csv", index=False)
    return tmp_path / "logs"


@pytest.fixture
def jamwatch(monkeypatch, capsys):
    def run(words, status=0):
        monkeypatch.setattr(sys, "argv", ["jamwatch", *words.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        output = capsys.readouterr()
        assert stopped.value.code == status, output.err
        return output

    return run


@pytest.mark.parametrize("method", ["live", "paper"])
def test_detect_keeps_paths_stems_and_row_order(logs, jamwatch, method):
    jammed_log()[::-1].to_csv(logs / "deep" / "v1.2.CSV.gz", sep=";", decimal=",", index=False)
    jamwatch(f"detect logs --out out --method {method}")
    forward, backward = pd.read_csv("out/a.csv"), pd.read_csv("out/deep/v1.2.csv")
    pd.testing.assert_frame_equal(backward[::-1].reset_index(drop=True), forward)
    assert forward.jammed[62:78].all()
    assert not forward.jammed[:58].any()
    incident = json.loads((logs.parent / "out/deep/v1.2.incidents.jsonl").read_text())
    assert set(forward.incident.dropna()) == {incident["id"]}


def test_a_bad_log_costs_only_itself(logs, jamwatch):
    (logs / "0.csv").write_text("time,cqi\n1,high\n")
    assert "logs/0.csv: row 2" in jamwatch("detect logs --out out", status=2).err
    assert len(pd.read_csv("out/a.csv")) == 140
    assert list(json.loads(jamwatch("evaluate logs --json", status=2).out)["logs"]) == ["a"]


def test_no_log_is_overwritten(logs, jamwatch):
    before = (logs / "a.csv").read_bytes()
    (logs.parent / "link").symlink_to(logs)
    jammed_log().to_parquet("a.parquet")
    assert "overwrite the input" in jamwatch("detect logs --out link", status=2).err
    assert "does not hold earlier decisions" in jamwatch("detect a.parquet --out logs", status=2).err
    assert (logs / "a.csv").read_bytes() == before


def test_two_logs_never_share_an_output(logs, jamwatch):
    jammed_log()[:9].to_csv(logs / "deep" / "a.csv", index=False)
    jamwatch("detect logs/a.csv logs/deep --out both")
    assert [len(pd.read_csv(name)) for name in ("both/a.csv", "both/deep/a.csv")] == [140, 9]
    jammed_log().to_parquet(logs / "A.parquet")
    assert "would both have results" in jamwatch("detect logs --out out", status=2).err
    assert not (logs.parent / "out").exists()


def test_results_among_the_logs_are_not_read_as_logs(logs, jamwatch):
    for out in ("logs/one", "logs/one", "logs/two"):
        assert len(jamwatch(f"detect logs logs/a.csv --out {out}").out.splitlines()) == 1


@pytest.mark.parametrize("method", ["live", "paper"])
def test_a_log_with_empty_channels_gets_decisions_and_a_warning(logs, jamwatch, method):
    jammed_log().assign(rsrp_mean=None, ul_snr=None, ul_mcs=None).to_csv(logs / "a.csv", index=False)
    assert "blind in cell north" in jamwatch(f"detect logs --out out --plot --method {method}").err
    assert pd.read_csv("out/a.csv").jammed.tolist() == [0] * 140


def test_a_policy_applies_to_the_cells_in_its_scope(logs, jamwatch):
    for cell, incidents in (("north", 0), ("south", 1)):
        (logs / "p.json").write_text(json.dumps({"scope": {"cells": [cell]}, "parameters": {"incident_open_s": 99}}))
        output = jamwatch("evaluate logs --policy logs/p.json --json")
        assert json.loads(output.out)["overall"]["incidents"] == incidents
        assert ("cold start" in output.err) == (cell == "south")


def test_evaluate_agrees_with_the_decisions(logs, jamwatch):
    jamwatch("detect logs --out out")
    jammed, label = pd.read_csv("out/a.csv").jammed, jammed_log().label
    f1 = 2 * (jammed & label).sum() / (jammed.sum() + label.sum())
    overall = json.loads(jamwatch("evaluate logs --json").out)["overall"]
    assert (overall["f1"], overall["bursts_caught"], overall["false_incidents"]) == (pytest.approx(f1), 1, 0)
    assert f"{f1:.3f}" in jamwatch("evaluate logs").out


def test_a_schedule_and_other_column_names_give_the_same_scores(logs, jamwatch):
    expected = jamwatch("evaluate logs --json").out
    jammed_log().drop(columns="label").rename(columns={"ul_snr": "SINR"}).to_csv(logs / "a.csv", index=False)
    assert "no row has a label" in jamwatch("evaluate logs", status=2).err
    (logs / "jams.csv").write_text("start,end\n2025-06-15 15:07:40,2025-06-15 15:08:00\n")
    assert jamwatch("evaluate logs --json --labels logs/jams.csv --column ul_snr=SINR").out == expected
    (logs / "jams.csv").write_text("start,end\n2025-06-15 17:07:40,2025-06-15 17:08:00\n")
    assert "time zone" in jamwatch("evaluate logs --labels logs/jams.csv", status=2).err


def test_a_schedule_is_checked_against_all_the_logs_before_anything_is_written(logs, jamwatch):
    jammed_log().assign(time=lambda log: log.time + 86_400).to_csv(logs / "b.csv", index=False)
    rows = "".join(f"2025-06-{day},17:07:43,17:08:03,NORTH\n" for day in (15, 16, 17))
    (logs / "jams.csv").write_text(f"date,start,end,cell\n{rows}")
    line = "detect logs --out out --labels logs/jams.csv --zone Europe/Berlin"
    refusal = jamwatch(line, status=2).err
    assert "row 4: 2025-06-17 17:07:43 to 17:08:03 Europe/Berlin touches no report" in refusal
    assert "--skip-outside" in refusal and not (logs.parent / "out").exists()
    warnings = jamwatch(f"{line} --skip-outside").err
    assert (
        "touch no report: 4" in warnings and "b.csv: The schedule fits the reports far better 3 s earlier" in warnings
    )


def test_an_end_on_the_wrong_day_does_not_label_the_rest_of_the_log(logs, jamwatch):
    (logs / "jams.csv").write_text("start,end\n2025-06-15 15:07:40,2025-06-16 15:08:00\n")
    assert "is a jam of 24 hours" in jamwatch("evaluate logs --labels logs/jams.csv", status=2).err


def test_the_plot_shows_flags_where_the_burst_is(logs, jamwatch):
    jammed_log().assign(cell=r"$\broken$").to_csv(logs / "a.csv", index=False)
    jamwatch("detect logs --out out --plot")
    pixels = matplotlib.image.imread("out/a.png")[:-40, :, :3]
    flagged_x = np.nonzero((abs(pixels - np.array([0xD5, 0x5E, 0]) / 255) < 0.01).all(axis=2))[1] / pixels.shape[1]
    assert 0.4 < flagged_x.min() < flagged_x.max() < 0.65


def test_a_suspect_spell_is_in_the_decisions_its_own_file_the_plot_and_the_scores(logs, jamwatch):
    log = suspect_log(poor_s=40)
    write_log(log, logs / "a.csv")
    assert "0 incidents, 1 suspect spell (" in jamwatch("detect logs --out out --plot").out
    decisions, second = pd.read_csv("out/a.csv"), log.time_s - START_S
    assert decisions.suspect[(second >= SUSPECT_WITHIN_S) & (second < 40)].all()
    assert not decisions.suspect[second > 40 + CLEAR_WITHIN_S].any() and decisions.incident.isna().all()
    spell = json.loads((logs.parent / "out/a.suspicions.jsonl").read_text())
    assert list(spell) == ["format_version", "cell", "since_s", "direction", "reason", "ended_s"] and spell["reason"]
    pixels = matplotlib.image.imread("out/a.png")[:, :, :3]
    suspect_x = np.nonzero((abs(pixels - np.array([0xC2, 0xA5, 0xCF]) / 255) < 0.01).all(axis=2))[1] / pixels.shape[1]
    assert suspect_x.min() < 0.2 and 0.4 < suspect_x.max() < 0.65
    overall = json.loads(jamwatch("evaluate logs --json").out)["overall"]
    assert (overall["bursts"], overall["bursts_noticed"], overall["bursts_caught"]) == (1, 1, 0)


def test_decisions_without_the_suspect_column_are_passed_over_and_replaced(logs, jamwatch):
    jamwatch("detect logs --out logs/old")
    pd.read_csv("logs/old/a.csv").drop(columns="suspect").to_csv("logs/old/a.csv", index=False)
    (logs / "old/a.suspicions.jsonl").unlink()
    for out in ("out", "logs/old"):
        assert len(jamwatch(f"detect logs --out {out}").out.splitlines()) == 1
    assert "suspect" in pd.read_csv("logs/old/a.csv")


def test_a_long_run_shows_progress(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_LINE_EVERY_S", 0.01)
    with progress.Progress() as shown:
        shown.part("b", 1, 2)(0.5)
        for _ in range(3000):
            if "75% b (2 of 2)" in capsys.readouterr().err:
                return
            time.sleep(0.01)
    pytest.fail("no progress was shown")


def test_detect_does_not_load_pandas(logs):
    command = [sys.executable, "-X", "importtime", "-m", "jamwatch_cli", "detect", "logs", "--out", "out"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "pyarrow.csv" in imports
    assert " pandas\n" not in imports


def test_detect_says_which_columns_it_used_and_does_without_odd_labels(logs, jamwatch):
    for name in "ab":
        jammed_log().assign(label="barrage", band=78).to_csv(logs / f"{name}.csv", index=False)
    output = jamwatch("detect logs --out out --column ul_mcs=-")
    assert output.out.count("1 incident") == 2
    assert output.err.count("used time, cell, ue, rsrp_mean, ul_snr\n") == 1
    assert all(words in output.err for words in ("ul_mcs (as asked)", "band (no channel", "'barrage' is not a label"))
    assert "is not a label" in jamwatch("evaluate logs", status=2).err


def test_events_have_their_cells_and_with_coordinates_a_region(logs, jamwatch):
    jamwatch("sim generate hunt --out hunt --plan-out plans")
    jamwatch("detect hunt --out plain")
    (log,), (cells,) = (logs.parent / "hunt").iterdir(), (logs.parent / "plans").glob("*.cells.csv")
    # The list of cells may lie among the logs.
    cells = cells.rename(log.with_name("cells.csv"))
    assert "no coordinates" not in jamwatch(f"detect hunt --out placed --cells {cells}").err

    def records(folder, kind):
        return [
            json.loads(line) for line in (logs.parent / folder / f"{log.stem}.{kind}.jsonl").read_text().splitlines()
        ]

    for folder in ("plain", "placed"):
        events, incidents = records(folder, "events"), records(folder, "incidents")
        assert sorted(each for event in events for each in event["incidents"]) == sorted(
            each["id"] for each in incidents
        )
        largest = max(events, key=lambda event: len(event["cells"]))
        assert len(largest["cells"]) >= 3
        assert (largest["region"] is not None) == (folder == "placed")
    assert "no coordinates for cell north" in jamwatch(f"detect logs --out out --cells {cells}").err
    cells.write_text("cell,name\nnorth,Hill\n")
    assert "no cell has coordinates" in jamwatch(f"detect logs --out out --cells {cells}", status=2).err
