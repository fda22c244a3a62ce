"""Files from stock gNBs and their collectors: console text, databases, exports, and tables in a stack's own fields."""

import gzip
import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from jamwatch.errors import InputError
from jamwatch.logs.finding import find_logs
from jamwatch.logs.options import Limits, ReadOptions
from jamwatch.logs.parsing import influx
from jamwatch.logs.reader import read_log, read_log_and_use
from jamwatch.sem.live import detect_log
from tests.feeds import texts
from tests.feeds.texts import START_S, UE, oai_frame, oai_ue
from tests.support.logs import assert_same_log, column, read_text

OAI_LOG = "".join(oai_frame(n, oai_ue(n)) for n in range(3))
IDLE = dict.fromkeys(UE, 0) | {"pci": 4, "rnti": 17922, "pusch_rsrp_db": -99.9}
UES_BY_SECOND = [[UE | {"last_phr": phr}, IDLE] for phr in (0, 5, 0)]
JSON = texts.json_lines(texts.udp_report(n, *ues) for n, ues in enumerate(UES_BY_SECOND))
FIELDS = pd.DataFrame([{"timestamp": START_S + n, **ue} for n, ues in enumerate(UES_BY_SECOND) for ue in ues])
LONG = FIELDS.melt(["timestamp", "pci", "rnti"], var_name="_field", value_name="_value")


def test_each_case_gives_one_incident(shared):
    logs = find_logs([shared / "cases/files"])
    incidents = {path.name: len(detect_log(read_log(path)).incidents) for path, _ in logs}
    assert incidents == {path.name: 1 for path in (shared / "cases/files").iterdir()}


def test_real_oai_files(shared):
    quiet, snapshot, jammed = (
        read_log(shared / "data/formats" / name)
        for name in ("oai-gnb.log", "nrMAC_stats.log", "oai-console-uplink-jam.txt")
    )
    assert (len(quiet), detect_log(quiet).incidents) == (58, [])
    assert (snapshot.ue_names, column(snapshot, "ul_snr")) == (["b276", "bf96", "76c9"], [29.5, 25, 23.5])
    flagged_s = jammed.time_s[detect_log(jammed).decisions["jammed"] == 1]
    assert (len(jammed), flagged_s.min(), flagged_s.max()) == (36, 5.12, 14.08)


@pytest.mark.parametrize(
    "content",
    [
        "[HW] waiting\n" * 50_000 + OAI_LOG,
        '{"config": 1}\n' + OAI_LOG,
        "\0" * 200_000 + OAI_LOG,
        OAI_LOG.replace("\n", "\r\r\n"),
        "".join(f"oai-gnb  | {line}" for line in OAI_LOG.splitlines(True)),
        gzip.compress(OAI_LOG.encode()),
        texts.json_lines({"log": line, "stream": "stdout"} for line in OAI_LOG.splitlines(True)),
    ],
    ids=["long start", "JSON first", "rotated in place", "terminal", "compose", "gzip", "Docker's file"],
)
def test_oais_log_as_it_is_captured(tmp_path, content):
    assert_same_log(read_text(tmp_path, content), read_text(tmp_path, OAI_LOG))


def test_a_stamped_log_that_starts_inside_a_report_has_no_rows_in_1970(tmp_path):
    text = oai_ue(0) + "\n" + oai_frame(1, oai_ue(1), stamp=f"{START_S}.000000 ")
    assert read_text(tmp_path, text).time_s.tolist() == [START_S]


def test_limits_and_true_causes(tmp_path):
    with pytest.raises(InputError, match="limit of 2 rows"):
        read_text(tmp_path, OAI_LOG, limits=Limits(max_rows=2))
    with pytest.raises(InputError, match="OAI's log has no statistics of a UE"):
        read_text(tmp_path, oai_frame(0) + oai_frame(1))
    with pytest.raises(InputError, match="list no UE"):
        read_text(tmp_path, texts.CONSOLE_HEADER)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (texts.console_row() * 3, "console table have no header"),
        ("rat  pci  rsrp   pl   cfo | mcs  snr  iter  brate  bler\n", "srsUE's console is not read"),
        ("2025-06-15T15:06:40.1 [METRICS ] Scheduler UE pci=1 metrics: cqi=15\n", "srsRAN's log file are not read"),
        (json.dumps({"timestamp": 1, "ue_list": [{"rnti": 70, "cells": [{"cqi": 9}]}]}), "has srsRAN's fields"),
    ],
    ids=["no header", "srsUE", "srsRAN's log", "Amarisoft"],
)
def test_other_output_of_a_stack_is_refused_for_what_it_is(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path, text)


@pytest.mark.parametrize("line", ["Received: {}\n", "2025-06-15 15:06:40,123 INFO metrics {}\n", "{}\0"])
def test_json_as_a_collector_prints_it(tmp_path, line):
    (path := tmp_path / "metrics.log").write_text("".join(map(line.format, JSON.splitlines())))
    assert find_logs([tmp_path])[0][0] == path
    assert_same_log(read_log(path), read_text(tmp_path, JSON))


@pytest.mark.parametrize("text", ['{"run": 1}\ntime,cqi\n1,9\n', 'raw\ttime\tcqi\n{"a": 1}\t1\t9\n'])
def test_json_above_or_inside_a_table_leaves_it_a_table(tmp_path, text):
    assert column(read_text(tmp_path, text), "cqi") == [9]


def test_a_damaged_report_is_skipped_with_a_warning(tmp_path):
    (path := tmp_path / "log").write_text(JSON.replace("\n", '\n{"timestamp": oops}\n', 1))
    log, use = read_log_and_use(path)
    assert_same_log(log, read_text(tmp_path, JSON))
    assert use.warnings == ["line 2 is not valid JSON (Expecting value); 1 damaged part is skipped"]


def annotated(rows):
    rows = rows.rename(columns={"timestamp": "_time"})
    rows = pd.concat([pd.DataFrame({"": "", "result": "", "table": 0}, rows.index), rows], axis=1)
    rows["_time"] = pd.to_datetime(rows["_time"], unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    annotations = "".join(f"#{word}{',x' * (rows.shape[1] - 1)}\n" for word in ("group", "datatype", "default"))
    return annotations + rows.to_csv(index=False, lineterminator="\r\n") + "\r\n"


CELL_TOTALS = LONG[LONG._field == "dl_brate"].drop(columns="rnti").assign(_value=7)
TABLES = {
    "CSV": FIELDS.to_csv(index=False),
    "Parquet": FIELDS.to_parquet(),
    "rates with units": FIELDS.assign(dl_brate=["3M", "0bps"] * 3, ul_brate=["8.8 kbps", "0"] * 3).to_csv(index=False),
    "flattened": pd.json_normalize(list(map(json.loads, JSON.splitlines())), "ue_list", "timestamp").to_csv(),
    "long": LONG.to_csv(index=False),
    "long Parquet": LONG.to_parquet(),
    "InfluxDB": annotated(CELL_TOTALS) + annotated(LONG[:30]) + annotated(LONG[25:][LONG.columns[::-1]]),
    "InfluxDB, pivoted": annotated(FIELDS[:2]) + annotated(FIELDS[2:].assign(more=1)),
}


@pytest.mark.parametrize("table", TABLES)
def test_a_table_of_srsrans_fields_reads_as_its_json(tmp_path, monkeypatch, table):
    monkeypatch.setattr(influx, "_LINES_AT_ONCE", 7)
    assert_same_log(read_text(tmp_path, TABLES[table]), read_text(tmp_path, JSON))


def test_the_long_form_takes_the_users_word_and_names_rows_of_the_file(tmp_path):
    text = "time,site,metric,value\n1,a,sinr,9\n1,b,sinr,8\n2,a,load,1\n2,a,sinr,7\n"
    log = read_text(tmp_path, text, columns={"cell": "site", "ul_snr": "sinr"})
    assert (log.cell.tolist(), column(log, "ul_snr")) == ([0, 1, 0], [9, 8, 7])
    with pytest.raises(InputError, match=r"row 2.*two values"):
        read_text(tmp_path, text, columns={"ul_snr": "sinr"})
    with pytest.raises(InputError, match=r"no usable channel.*time, sinr, load"):
        read_text(tmp_path, text)
    assert column(read_text(tmp_path, text, columns={"ul_snr": "value"}), "ul_snr") == [9, 8, 1, 7]


def test_srsrans_console_saved_as_a_table(tmp_path):
    header, row = (
        ",".join(line.replace("|", "").split()) for line in (texts.CONSOLE_HEADER.splitlines()[-1], texts.console_row())
    )
    log = read_text(tmp_path, f"time,{header}\n0,{row}\n")
    assert_same_log(log, read_text(tmp_path, texts.CONSOLE_HEADER + texts.console_row()))


def test_thousands_in_a_time_are_told_from_the_channels(tmp_path):
    assert read_text(tmp_path, "time (ms);ul_snr\n1.000;20,5\n2.000;21\n").time_s.tolist() == [1, 2]
    assert read_text(tmp_path, "time;ul_snr\n1.750.000.000.000;20,5\n").time_s.tolist() == [START_S]


def test_srsltes_zeros_are_no_samples(tmp_path):
    text = (
        "Timestamp,RNTI,,dl_mcs,tx_brate downlink [Mbps],tx_errors downlink (%),dl_cqi,,ul_mcs,"
        "rx_brate uplink [Mbps],rx_errors uplink (%),ul_sinr,phr\n"
        "1750000000000,70,,9.5,1.5,10,11.5,,0,0,100,-2.5,31\n1750000000250,70,,0,0,0,0,,0,0,0,0,0\n"
    )
    log = read_text(tmp_path, text)
    expected = {"dl_mcs": 9.5, "dl_bler": 0.1, "cqi": 11.5, "ul_mcs": 0, "ul_bler": 1, "ul_snr": -2.5, "phr": 31}
    assert {name: column(log, name) for name in expected} == {name: [value, None] for name, value in expected.items()}
    assert column(log, "dl_kbps") == [1500, 0]


def test_in_any_table_an_snr_of_zero_with_no_traffic_is_no_sample(tmp_path):
    rows = "1,0,0\n2,0,500\n"
    assert column(read_text(tmp_path, f"time,x,ul_kbps\n{rows}", columns={"ul_snr": "x"}), "ul_snr") == [None, 0]
    assert column(read_text(tmp_path, f"time,ul_snr,ul_kbps\n{rows}"), "ul_snr") == [0, 0]


@pytest.mark.parametrize(
    ("titles", "columns"),
    [
        ("pusch_snr_db,ul_mcs,note", {}),
        ("snr,ul_mcs,note", {"ul_snr": "snr"}),
        ("ul_snr,ul_mcs,ul_kbps", {}),
    ],
)
def test_an_idle_links_zeros_in_a_table_that_was_cut_down_or_renamed(tmp_path, titles, columns):
    log = read_text(tmp_path, f"time,{titles},ul_bler\n1,25,20,900,0\n2,0,0,0,0\n3,2,0,0,1\n", columns=columns)
    assert (column(log, "ul_snr"), column(log, "ul_mcs")) == ([25, None, 2], [20, None, 0])


def test_srsues_csv_has_milliseconds_percentages_and_a_row_per_carrier(tmp_path):
    header = "time;cc;pci;rsrp;pl;cfo;dl_mcs;dl_snr;dl_turbo;dl_brate;dl_bler\n"
    log = read_text(tmp_path, header + "500;0;7;-70;70;1;27;30;0.5;3.0e+07;1\n500;1;0;0;0;0;0;0;0;0;0\n#eof\n")
    assert (log.time_s.tolist(), log.ue_names) == ([0.5, 0.5], ["0", "1"])
    expected = {"rsrp_mean": -70, "dl_sinr": 30, "dl_mcs": 27, "dl_bler": 0.01}
    assert {name: column(log, name) for name in expected} == {name: [value, None] for name, value in expected.items()}


def flexric_rows(period_s, count, du=None):
    step = np.arange(count)
    totals = {"dl_aggr_tbs": (125_000 * period_s * step).round(), "dl_aggr_prb": (1000 * period_s * step).round()}
    keys = {"tstamp": START_S * 10**6 + step * round(period_s * 1e6), "nb_id": 3584, "cu_du_id": du, "rnti": 40001}
    return pd.DataFrame(keys | totals | {"pusch_snr": 27.5, "wb_cqi": 0, "dl_mcs1": 27, "phr": 30})


def database(path, **tables):
    with closing(sqlite3.connect(path)) as connection:
        for name, rows in tables.items():
            rows.to_sql(name, connection, index=False)
    return path


def test_flexrics_totals_become_rates_for_each_du(tmp_path):
    rows = pd.concat([flexric_rows(1, 3, "1"), flexric_rows(1, 3, "2").assign(dl_aggr_tbs=[9e9, 0, 250_000])])
    log = read_log(database(tmp_path / "a ?#.db", MAC_UE=rows, other=FIELDS))
    assert (log.cell_names, column(log, "dl_kbps")) == (["3584/1", "3584/2"], [None, 1000, 1000, None, None, 2000])
    assert [column(log, name)[1] for name in ("dl_prbs", "dl_mcs", "cqi", "phr")] == [1000, 27, None, 30]
    assert_same_log(read_text(tmp_path, rows.to_csv(index=False)), log)


def test_flexrics_reports_of_every_10_ms_are_thinned(tmp_path):
    log = read_log(database(tmp_path / "db", MAC_UE=flexric_rows(0.01, 10_000)))
    assert (log.cell_names, (log.time_s - START_S).tolist()) == (["3584"], list(range(100)))
    assert set(column(log, "dl_kbps")) == {None, 1000}


def test_a_database_that_is_being_written_is_read_with_its_journal(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "db")) as writer:
        writer.execute("PRAGMA journal_mode=WAL")
        flexric_rows(1, 3).to_sql("MAC_UE", writer, index=False)
        assert len(read_log(path)) == 3
    assert (len(read_log(path)), [each.name for each in tmp_path.iterdir()]) == (3, ["db"])


def test_other_databases(tmp_path):
    assert_same_log(read_log(database(tmp_path / "a", ue=FIELDS, other=FIELDS[["pci"]])), read_text(tmp_path, JSON))
    with pytest.raises(InputError, match="tables one, two could each be it"):
        read_log(database(tmp_path / "b", one=FIELDS, two=FIELDS))
    with pytest.raises(InputError, match="MAC_UE has no rows"):
        read_log(database(tmp_path / "c", MAC_UE=flexric_rows(1, 0)))
    with pytest.raises(InputError, match="limit of 2 rows"):
        read_log(tmp_path / "a", ReadOptions(limits=Limits(max_rows=2)))
    with pytest.raises(InputError, match="database is damaged"):
        read_text(tmp_path, (tmp_path / "a").read_bytes()[:5000])
    with closing(sqlite3.connect(tmp_path / "d")) as connection:
        endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i AS time, i AS cqi FROM n"
        connection.execute(f"CREATE VIEW MAC_UE AS {endless}")
    with pytest.raises(InputError, match="has no table"):
        read_log(tmp_path / "d")


def test_a_folder_gives_its_captures_by_their_content(tmp_path):
    (tmp_path / "run.log").write_text(OAI_LOG)
    (tmp_path / "notes.txt").write_text("time,cqi\n1,2\n")
    database(tmp_path / "xapp_db_1", MAC_UE=flexric_rows(1, 3))

    def stems(**options):
        return [str(stem) for _, stem in find_logs([tmp_path], **options)]

    assert stems() == ["run", "xapp_db_1"]
    (tmp_path / "run.json").write_text(JSON)
    assert (stems(with_captures=False), stems()) == (["run"], ["run", "run.log", "xapp_db_1"])
