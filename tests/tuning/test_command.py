import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from jsonschema import Draft7Validator

from jamwatch.logs.log import UNKNOWN
from jamwatch.logs.writer import write_log
from jamwatch.policy import policy_type, read_policy
from tests.support.bursts import burst_log


@pytest.fixture
def jamwatch(tmp_path):
    for folder, log in (("jammed", burst_log(cells=("north", "south"))), ("quiet", burst_log(drop_db=0))):
        (tmp_path / folder).mkdir()
        write_log(log, tmp_path / folder / "01.csv")
    (tmp_path / "deaf.json").write_text('{"revision": 4, "parameters": {"persistence_s": 60}}')

    def run(arguments):
        command = [sys.executable, "-m", "jamwatch_cli", *arguments.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_the_result_is_an_a1_policy_that_detect_obeys(jamwatch, tmp_path):
    tuned = jamwatch("tune jammed quiet jammed/01.csv --policy deaf.json --cell north --out jammed/new.json --json")
    assert [log["name"] for log in json.loads(tuned.stdout)["logs"]] == ["jammed/01", "quiet/01"]
    written = json.loads((tmp_path / "jammed/new.json").read_text())
    Draft7Validator(policy_type(20100)["create_schema"]).validate(written)
    assert (written["revision"], written["scope"]) == (5, {"cells": ["north"]})
    assert "8 incidents" in jamwatch("detect jammed/01.csv --policy jammed/new.json --out decisions").stdout

    again = jamwatch("tune jammed quiet --policy jammed/new.json --out jammed/new.json")
    assert "No better than now" in again.stdout and "Wrote the current parameters" in again.stdout
    assert json.loads((tmp_path / "jammed/new.json").read_text()) == written


def test_with_no_labels_it_writes_the_current_parameters_and_says_so(jamwatch, tmp_path):
    log = burst_log()
    write_log(replace(log, label=np.full(len(log), UNKNOWN, np.int8)), tmp_path / "unlabelled.csv")
    tuned = jamwatch("tune unlabelled.csv --policy deaf.json --out new.json")
    assert tuned.returncode == 0 and "Not enough labels" in tuned.stdout
    assert read_policy(tmp_path / "new.json") == read_policy(tmp_path / "deaf.json")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--out quiet/01.csv", "not a policy"),
        ("--out new.json --cell west", "no log has the cell 'west'"),
        ("--out new.json --recall-floor 90", "recall_floor"),
        ("--out new.json --grid deaf.json", "deaf.json: revision: unknown name"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(jamwatch, tmp_path, arguments, cause):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    tuned = jamwatch(f"tune jammed {arguments}")
    assert tuned.returncode == 2 and cause in tuned.stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
