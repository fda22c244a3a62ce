"""Bytes from real encoders, against the values that reference decoders gave."""

import math

import numpy as np
import pytest

from jamwatch.errors import InputError
from jamwatch.oran import kpm
from jamwatch.oran.e2ap import IndicationIds, encode_indication
from tests.support.e2 import IDS, real_message, vectors

UE_KINDS = {"gNB-UEID": "gnb", "gNB-DU-UEID": "du", "gNB-CU-UP-UEID": "cu-up"}


@pytest.fixture(scope="module")
def entries(shared):
    return vectors(shared)


def of_type(entries, ending):
    found = [(key, bytes.fromhex(e["hex"]), e["decoded"]) for key, e in entries.items() if e["type"].endswith(ending)]
    assert found
    return found


def only(choice):
    (value,) = choice.values()
    return value


def ue_name(ue):
    ((kind, fields),) = ue.items()
    return f"{UE_KINDS[kind]}:{next(iter(fields.values()))}"


def name_of(item):
    return item["measType"].get("measName") or f"#{item['measType']['measID']}"


def numbers(record):
    return [math.nan if only(value) is None else float(only(value)) for value in record["measRecord"]]


def expected_rows(message, ue="node"):
    if "ueMeasReportList" in message:
        return [
            row
            for each in message["ueMeasReportList"]
            for row in expected_rows(each["measReport"], ue_name(each["ueID"]))
        ]
    if "measCondUEidList" in message:
        ((item,), (record,)) = message["measCondUEidList"], message["measData"]
        matched = zip(item["matchingUEidList"], numbers(record), strict=True)
        return [(ue_name(each["ueID"]), {name_of(item): value}) for each, value in matched]
    names = [name_of(item) for item in message.get("measInfoList", [])] or [f"[{n}]" for n in range(1, 99)]
    return [(ue, dict(zip(names, numbers(record), strict=False))) for record in message["measData"]]


def test_messages_give_their_stated_values_by_name_and_in_columns(entries):
    for key, data, decoded in of_type(entries, "IndicationMessage"):
        if decoded is None:
            continue
        expected = expected_rows(only(only(decoded)))
        np.testing.assert_equal(kpm.list_reports(data, bare=True), expected, key)
        names = list(expected[0][1])
        decoder = kpm.IndicationDecoder({name: column for column, name in enumerate(names)}, len(names), bare=True)
        reports = decoder.decode([data], np.array([decoder.subscription(names)]))
        np.testing.assert_equal(reports.values, [list(values.values()) for _, values in expected], key)


def test_indications_give_their_messages_and_are_written_back_the_same(entries):
    whole = [(key, data) for key, data, decoded in of_type(entries, "PDU") if decoded and data[1] == 5]
    assert len(whole) >= 5
    for key, data in whole:
        header, message = (entries[f"{key}/E2SM-KPM-Indication{part}"] for part in ("Header", "Message"))
        reports = kpm.IndicationDecoder({}, 0).decode([data])
        ids = IndicationIds(123, reports.instance[0], 2, 1)
        assert encode_indication(ids, bytes.fromhex(header["hex"]), bytes.fromhex(message["hex"])) == data
        if message["decoded"]:
            np.testing.assert_equal(kpm.list_reports(data), expected_rows(only(only(message["decoded"]))), key)


@pytest.mark.parametrize(
    ("key", "reason"),
    [
        ("ocudu-indication-style4-128ue-fragmented", "non-conforming length"),
        ("ocudu-message-style4-128ue-fragmented", "non-conforming length"),
        ("ocudu-indication-style2-rsrp-stub-snr-3.5", "end before"),
        ("ocudu-f1-not-satisfied", "out of its range"),
        ("osc-e2setup-response", "not an E2AP RIC indication"),
    ],
)
def test_malformed_bytes_are_refused_with_a_reason(entries, key, reason):
    with pytest.raises(InputError, match=reason):
        kpm.list_reports(bytes.fromhex(entries[key]["hex"]), bare=entries[key]["type"] != "E2AP-PDU")


def test_headers_give_each_stacks_time(entries):
    stamps_s = {"flexric-kpm3": 1749056896.902, "flexric-kpm2": 1749056896, "srsran-indic": 1736906546.5407}
    decoder = kpm.IndicationDecoder({}, 0)
    for key, header, decoded in of_type(entries, "IndicationHeader"):
        ntp_s = int(only(only(decoded))["colletStartTime"], 16) / 2**32 - 2_208_988_800
        (stamp_s,) = decoder.decode([encode_indication(IDS, header, real_message(b""))]).stamp_s
        assert stamp_s == pytest.approx(stamps_s.get(key[:12], ntp_s), abs=1e-4), key


def test_function_definitions_and_triggers_are_read_and_written_back_the_same(entries):
    for key, data, decoded in of_type(entries, "RANfunction-Description"):
        definition = kpm.FunctionDefinition.decode(data)
        assert definition.oid == decoded["ranFunction-Name"]["ranFunction-E2SM-OID"]
        for style in decoded["ric-ReportStyle-List"]:
            names = tuple(item["measName"] for item in style["measInfo-Action-List"])
            assert definition.names(style["ric-ReportStyle-Type"]) == names
        assert definition.encode() == data, key
    for _, data, decoded in of_type(entries, "EventTriggerDefinition"):
        assert kpm.decode_trigger(data) == only(only(decoded))["reportingPeriod"]
        assert kpm.encode_trigger(kpm.decode_trigger(data)) == data


def test_actions_are_read_and_written_back_the_same(entries):
    for key, data, decoded in of_type(entries, "ActionDefinition"):
        if key.startswith("osc-subscription-request-style3"):  # KPM 2.00, whose conditions have another layout
            with pytest.raises(InputError, match="action definition"):
                kpm.Action.decode(data)
            continue
        action, outer = kpm.Action.decode(data), only(decoded["actionDefinition-formats"])
        inner = outer.get("subscriptInfo") or outer.get("subscriptionInfo") or outer
        assert action.style == decoded["ric-Style-Type"] and action.granularity_ms == inner["granulPeriod"]
        assert action.names == tuple(map(name_of, inner.get("measInfoList") or inner["measCondList"]))
        ues = [each["ueID"] for each in outer.get("matchingUEidList", [outer] * ("ueID" in outer))]
        assert list(map(kpm.ue_name, action.ues)) == list(map(ue_name, ues))
        # Keys leave out the GUAMI and RAN UE id, which FlexRIC's actions have.
        assert action.encode() == data or (ues and key.startswith("flexric")), key
