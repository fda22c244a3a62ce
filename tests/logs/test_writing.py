import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jamwatch.detect.decisions import write_detection
from jamwatch.errors import InputError
from jamwatch.logs.reader import read_log
from jamwatch.logs.spreadsheet import as_text, from_text
from jamwatch.logs.writer import time_text, write_log
from jamwatch.sem.results import DECISION, Detection, Incident
from tests.support.logs import assert_same_log, read_text

TEXT = '''time,cell,ue,ul_snr,rsrp_count,source,label
1750000000.000001,=1+1,"a, ""b""",0.30000000000000004,0,@run,1
1750000000,Zürich,-7,,16,,
'''


@pytest.mark.parametrize("name", ["log.csv", "log.csv.gz", "deep/log.parquet"])
@pytest.mark.parametrize("text", [TEXT, "time,cqi\n0,\n"])
def test_a_written_log_reads_back_exactly(tmp_path, name, text):
    log = read_text(tmp_path, text)
    write_log(log, tmp_path / name)
    assert_same_log(read_log(tmp_path / name), log)


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match="must end in"):
        write_log(read_text(tmp_path, TEXT), tmp_path / "log.xlsx")


def test_times_are_plain_decimals():
    times_s = np.array([0, 1e-6, 10, 10, 1.75e9, 1750000000.25])
    assert time_text(times_s).to_pylist() == ["0", "0.000001", "10", "10", "1750000000", "1750000000.25"]


@given(st.text("'=+-@\t\r a1", max_size=5))
def test_text_never_starts_a_formula_and_comes_back(text):
    assert not as_text(text).lstrip(" ").startswith(tuple("=+-@\t\r"))
    assert from_text(as_text(text)) == text


def test_decisions_and_incidents(tmp_path):
    decisions = np.zeros(2, DECISION)
    given_fields = {"incident_opened_s": [1750000000, np.nan], "vote": [0.8, 0], "score": [2.3456, np.nan]}
    given_fields |= {"signs": [0b110000000, 0], "jammed": [1, 0], "detectors": [3, 0], "masks": [5, 0]}
    given_fields |= {"suspect": [0, 1]}
    for name, values in given_fields.items():
        decisions[name] = values
    incident = Incident("=1+1", 1749999998.0, 1750000000.0, 1, 1, "uplink", "why", ("ul_snr",))
    write_detection(read_text(tmp_path, TEXT), Detection(decisions, [incident]), tmp_path / "out" / "v1.4")

    with (tmp_path / "out" / "v1.4.csv").open(encoding="utf-8") as file:
        assert ["|".join(row) for row in csv.reader(file)] == [
            "time|cell|ue|jammed|incident|vote|union|weighted|hybrid|baseline|count|abrupt|score|signs|suspect",
            """1750000000.000001|'=1+1|a, "b"|1|'=1+1-1750000000000|0.8|1|0|1|1|1|0|2.35|rsrp_count ul_snr|0""",
            "1750000000|Zürich|'-7|0||0|0|0|0|0|0|0|||1",
        ]
    record = json.loads((tmp_path / "out" / "v1.4.incidents.jsonl").read_text())
    assert (record["format_version"], record["id"], record["closed_s"]) == (1, "=1+1-1750000000000", None)
