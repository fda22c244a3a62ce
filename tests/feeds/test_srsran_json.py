"""srsRAN's, OCUDU's and srsENB's JSON, a message at a time."""

import doctest
import json
from unittest.mock import Mock

import pytest

from jamwatch.feeds import json_stream, srsran_json
from jamwatch.feeds.reports import NO_CELL
from jamwatch.feeds.srsran_json import SrsranJson
from tests.feeds.texts import (
    ENB_UE,
    SAMPLE,
    START_S,
    UE,
    enb_report,
    json_lines,
    parsed,
    samples,
    udp_report,
    websocket_report,
)


def sent(*reports):
    parser = SrsranJson()
    for number, report in enumerate(reports):
        parser.message(report if isinstance(report, bytes) else json.dumps(report), 100.0 + number)
    return parser


def test_the_example():
    assert doctest.testmod(srsran_json).failed == 0


@pytest.mark.parametrize("layout", [udp_report, websocket_report])
def test_each_release_gives_the_same_reports_with_a_cell_per_pci(layout):
    reports = sent(layout(0, UE), layout(1, UE, UE | {"pci": 5})).take()
    assert (reports.time_s - START_S).tolist() == [0, 1, 1]
    assert (reports.arrival_s.tolist(), reports.cell.tolist()) == ([100, 101, 101], [4, 4, 5])
    assert (set(reports.rnti), samples(reports)) == ({17921}, [SAMPLE | {"ul_rsrp": -12.5}] * 3)


def test_srsenb_has_percentages_and_its_own_placeholders():
    idle = dict.fromkeys(ENB_UE, 0) | {"ue_rnti": 71, "dl_cqi": 0.100000001}
    sector = {"sector_container": {"sector_id": 2, "ue_list": [{"ue_container": ENB_UE}]}}
    reports = sent(enb_report(0, ENB_UE, idle), {"timestamp": START_S + 1, "sector_list": [sector]}).take()
    assert samples(reports) == [SAMPLE, {"dl_kbps": 0, "ul_kbps": 0}, SAMPLE]
    assert reports.cell.tolist() == [4, 4, 2]


@pytest.mark.parametrize(
    ("layout", "cqi", "expected"), [(udp_report, 0, None), (websocket_report, -1, None), (websocket_report, 0, 0)]
)
def test_no_cqi_report_as_each_release_writes_it(layout, cqi, expected):
    assert samples(sent(layout(0, UE | {"cqi": cqi})).take())[0].get("cqi") == expected


def test_no_headroom_is_a_reading_once_the_connection_has_reported_some():
    written = {0: 0, 1: 6, 2: 0, 3: 0, 60: 0, 61: -2}
    parser = sent(*(websocket_report(second, UE | {"last_phr": phr}) for second, phr in written.items()))
    assert [sample.get("phr") for sample in samples(parser.take())] == [None, 6, 0, 0, None, -2]


def test_an_empty_cell_is_heard_and_other_layers_are_no_fault():
    others = {"cmd": "metrics_subscribe"}, {"cmd": "metrics_subscribe", "error": "off"}, {"rlc_metrics": {}}
    parser = sent(websocket_report(3), udp_report(4), *others)
    reports = parser.take()
    assert (len(reports), reports.heard_s, parser.take().heard_s) == (0, {4: START_S + 3, NO_CELL: START_S + 4}, {})
    assert (parser.scheduler_reports, parser.other_reports, parser.refusal, parser.faults.count) == (2, 3, "off", 0)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b"", "no JSON object"),
        (b"\xff\x00hello", "no JSON object"),
        (json.dumps(udp_report(1, UE)).encode()[:60], "cut short"),
        (b'{"timestamp": oops, "ue_list": []}', "not valid JSON"),
        (b'{"a":' * 33 + b"1" + b"}" * 33, "limit is 32 levels"),
        (b"{x\n" * 20_000, "not valid JSON"),
        (b'{"a":' * 100_000, "limit is 32 levels"),
        (b'{"a":' + b"9" * 5000 + b"}", "thousands of digits"),
        ({"ue_list": [UE]}, "has no 'timestamp'"),
        (udp_report(1e10, UE), "1970 to 2199"),
        (udp_report(1, UE, UE | {"cqi": "good"}), "wrong kind"),
        (udp_report(1, UE, UE | {"rnti": 2**40}), "0 to 65535"),
        (udp_report(1, UE | {"dl_brate": 10**400}), "wrong kind"),
        ({"timestamp": 1, "cells": [[]]}, "wrong kind"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_bad_message_costs_only_itself(bad, cause):
    parser = sent(udp_report(0, UE), bad, udp_report(2, UE))
    assert (parser.take().time_s - START_S).tolist() == [0, 2]
    assert parser.faults.count == 1
    assert cause in parser.faults.latest


@pytest.mark.parametrize("piece_bytes", [100, 10_000])
def test_a_report_past_the_limit_is_skipped(monkeypatch, piece_bytes):
    monkeypatch.setattr(json_stream, "MAX_REPORT_BYTES", 1000)
    parser, text = SrsranJson(), json_lines([udp_report(0, *[UE] * 9), udp_report(1, UE)])
    assert len(parsed(parser, text, range(0, len(text), piece_bytes))) == 1
    assert (parser.faults.count, "limit of" in parser.faults.first) == (1, True)


def test_faults_after_a_large_report_do_not_each_scan_it_again(monkeypatch):
    """Each of the decoder's errors counts the lines of all the text before it."""
    decoder = Mock(wraps=json.JSONDecoder())
    monkeypatch.setattr(json_stream, "_DECODER", decoder)
    parser, large = SrsranJson(), json_lines([{"a": "x" * 2**20}])
    reports = parsed(parser, large + "{x\n" * 200 + json_lines([udp_report(0, UE)]))
    assert (len(reports), parser.faults.count) == (1, 200)
    assert sum(call.args[1] for call in decoder.raw_decode.call_args_list) < 2 * len(large)


def test_a_large_report_in_small_pieces_is_read():
    text = json_lines([udp_report(0, *[UE] * 3000), udp_report(1, UE)])
    assert len(parsed(SrsranJson(), text, range(0, len(text), 50_000))) == 3001
