"""NIST's CSV and srsRAN's JSON. The rows are made up."""

import json

import pytest

from jamwatch.errors import InputError
from jamwatch.logs.parsing import captures
from jamwatch.logs.reader import read_log
from tests.support.logs import assert_same_log, column, read_text


def test_nist_before_units(tmp_path):
    log = read_text(
        tmp_path, "Time ( UNIX ms ),UE ID,DRB.UEThpDl,RSRP,N_RSRP_MEAS,RSRQ,\n1750000000250,3,9.50,0.00,0,6.10,\n"
    )
    assert (log.time_s.tolist(), log.ue_names) == ([1750000000.25], ["3"])
    assert [column(log, name) for name in ("dl_kbps", "rsrp_mean", "rsrp_count", "rsrq")] == [[9.5], [0], [0], [None]]


def test_nist_with_the_nine_channels_saved_by_a_windows_spreadsheet(tmp_path):
    text = (
        "Time (UNIX ms),Reporting Time Offset (ms),UE ID,DRB.RlcSduDelayDl (\N{MICRO SIGN}s),RRU.PrbTotDl (PRBs),"
        "RSRP.Mean (dBm),RSRP.Quartile1 (dBm),RSRP.Count,RSRQ (dB),PUSCH_SNR (dB),PUCCH_SNR (dB),\n"
        "1750000000000,0,3,1.00,-120,NaN,nan,0,0.00,21.50,40.00,\n"
    )
    log = read_text(tmp_path, text.encode("cp1252"))
    assert [column(log, name) for name in ("dl_prbs", "rsrp_mean", "rsrp_q1", "ul_snr")] == [
        [-120],
        [None],
        [None],
        [21.5],
    ]


def test_later_nist_has_nodes_and_no_radio_columns(tmp_path):
    text = "Time (UNIX ms),E2 Node ID,UE ID,DRB.UEThpUl (kbps),RRU.PrbTotUl (%)\n1750000000000,DU:2,1,800.00,12\n"
    log = read_text(tmp_path, text)
    assert (log.cell_names, column(log, "ul_kbps"), column(log, "ul_prbs")) == (["DU:2"], [800], [12])


def test_rsrq_is_read_outside_nists_files_or_when_mapped(tmp_path):
    assert column(read_text(tmp_path, "Time,RSRP,RSRQ (dB)\n0,-80,-11\n"), "rsrq") == [-11]
    assert column(read_text(tmp_path, "Time,N_PRB,RSRQ\n0,5,-11\n", columns={"rsrq": "RSRQ"}), "rsrq") == [-11]


@pytest.mark.parametrize(("tag", "rows", "ues", "zero_counts"), [("v1.4.0", 4210, 6, 0), ("v1.4.2", 225, 1, 59)])
def test_nists_own_samples(shared, tag, rows, ues, zero_counts):
    log = read_log(shared / "data" / "formats" / f"nist-{tag}.csv")
    assert (len(log), len(log.ue_names), column(log, "rsrp_count").count(0)) == (rows, ues, zero_counts)
    assert set(column(log, "rsrq")) == {None}


BUSY = {"pci": 4, "rnti": 17921, "cqi": 12, "pusch_snr_db": 24.5, "dl_mcs": 20, "dl_brate": 3e6, "dl_nof_ok": 75}
BUSY |= {"dl_nof_nok": 25, "ul_mcs": 0, "ul_brate": 2e3, "ul_nof_ok": 5, "ul_nof_nok": 0}
BUSY |= {"pusch_rsrp_db": -12.5, "last_phr": 23}
IDLE = dict.fromkeys(BUSY, 0) | {"pci": 4, "rnti": 17922}
OLD = [{"timestamp": 1750000000.5 + n, "ue_list": [{"ue_container": BUSY}, {"ue_container": IDLE}]} for n in range(2)]
NEW_UES = [BUSY, {key: value for key, value in IDLE.items() if key not in ("cqi", "pusch_snr_db", "pci")}]
NEW = [
    {"timestamp": "2025-06-15T15:06:39.500", "cells": [{"cell_metrics": {"pci": 4}}]},
    {"timestamp": "2025-06-15T15:06:40.500", "cells": [{"cell_metrics": {"pci": 4}, "ue_list": NEW_UES}]},
    {"timestamp": "2025-06-15T15:06:41.000", "app_resource_usage": {"cpu_usage_percent": 3}},
    {"timestamp": "2025-06-15T15:06:41.500", "cells": [{"cell_metrics": {"pci": 4}, "ue_list": NEW_UES}]},
]


def lines(reports, **style):
    return "".join(json.dumps(report, **style) + "\n" for report in reports)


def test_srsran_values_and_placeholders(tmp_path):
    log = read_text(tmp_path, lines(OLD[:1]))
    assert (log.time_s.tolist(), log.cell_names, log.ue_names) == ([1750000000.5] * 2, ["4"], ["17921", "17922"])
    expected = {"ul_snr": 24.5, "cqi": 12, "dl_mcs": 20, "dl_bler": 0.25, "ul_mcs": 0, "ul_bler": 0}
    assert {name: column(log, name) for name in expected} == {name: [value, None] for name, value in expected.items()}
    assert column(log, "dl_kbps") == [3000, 0]
    assert (column(log, "ul_rsrp"), column(log, "phr")) == ([-12.5, None], [23, None])
    assert column(log, "rsrp_mean") == [None, None]


def test_srsrans_received_power_and_headroom_as_each_release_writes_them_and_in_a_table(tmp_path):
    written = [(-99.8, "-3"), (-99.9, "n/a"), (-99.9000015258789, None), (0.0, 0), (None, 38)]
    ues = [{"pci": 4, "rnti": n, "pusch_rsrp_db": rsrp, "last_phr": phr} for n, (rsrp, phr) in enumerate(written)]
    table = "time,rnti,pusch_rsrp_db,last_phr\n" + "".join(f"1,{n},{a},{b}\n" for n, (a, b) in enumerate(written))
    for text in (lines([{"timestamp": 1, "ue_list": ues}]), table.replace("None", "")):
        log = read_text(tmp_path, text)
        assert column(log, "ul_rsrp") == [-99.8, None, None, None, None]
        assert column(log, "phr") == [-3, None, None, None, 38]


@pytest.mark.parametrize(
    "titles",
    ["ul_rsrp,phr", "UL RSRP (dBm),PHR (dB)", "PUSCH_RSRP,Power headroom", "Jamwatch.UlRsrp,Jamwatch.PowerHeadroom"],
)
def test_under_other_titles_every_received_power_and_headroom_is_a_value(tmp_path, titles):
    log = read_text(tmp_path, f"time,RSRP,{titles}\n1,-80,-99.9,0\n2,-81,0,-4\n")
    assert [column(log, name) for name in ("rsrp_mean", "ul_rsrp", "phr")] == [[-80, -81], [-99.9, 0], [0, -4]]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(OLD),
        lines(OLD, indent=2),
        lines(NEW),
        "Receiver started\n" + lines(NEW),
        lines(OLD) + lines(OLD)[:70],
        "".join(f"2025-06-15 15:06:40 < {line}" for line in lines(NEW).splitlines(True)),
    ],
    ids=["list", "indented", "by cell", "greeting", "cut short", "stamped"],
)
def test_srsran_layouts(tmp_path, monkeypatch, text):
    expected = read_text(tmp_path, lines(OLD))
    monkeypatch.setattr(captures, "_PIECE_BYTES", 50)
    assert_same_log(read_text(tmp_path, text), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format_version": 1}', "no report has a UE"),
        ('Started\n\n{"timestamp": oops}\n', "line 3 is not valid JSON"),
        (lines([{"cmd": "x"}, {"ue_list": [BUSY]}]), "report at line 2 has no 'timestamp'"),
        (lines([{"timestamp": 1, "ue_list": [BUSY | {"cqi": "good"}]}]), "line 1 has a value of the wrong kind"),
        ('{"a":' * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_json_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text)
