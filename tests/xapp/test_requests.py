"""What each stack is asked for."""

import json
from dataclasses import replace

import pytest

from e2_sim.node.stacks import STACKS
from jamwatch.errors import InputError
from jamwatch.oran.kpm import OID_V3, Action, FunctionDefinition, ReportStyle, decode_trigger, slice_condition
from jamwatch.service.settings import load_settings
from tests.support.rmr import soon, until
from tests.support.xapp import SNR_ONLY, client
from xapp_sem.ric.e2_manager import RanFunction
from xapp_sem.ric.request import kpm_offer, request_for
from xapp_sem.settings import XappSettings

RC_OID = "1.3.6.1.4.1.53148.1.1.2.3"


def function(names, style=4, oid=OID_V3, **fields):
    definition = FunctionDefinition((ReportStyle(style, tuple(names)),), oid).encode().hex()
    return RanFunction.model_validate({"ranFunctionDefinition": definition, "ranFunctionOid": oid, **fields})


def asked(names, **settings):
    return request_for(kpm_offer([function(names)]), XappSettings(**settings)).names


@pytest.mark.parametrize("stack", ["nist", "oai", "srsran"])
async def test_each_stack_accepts_the_request_and_reports(ric, stack):
    cell = await ric.add_cell(stack, own_slice=(2, 0x00ABCD))
    async with ric.xapp(slice_sst=2, slice_sd="00abcd", period_ms=500, service_model="kpm") as xapp:
        await soon(xapp.subscribed(1))
        await cell.report(xapp, 3, dl_kbps=5000, dl_prbs=40, rsrp_mean=-80, rsrp_count=16)

        [subscription] = ric.platform.submgr.subscriptions.values()
        action = Action.decode(subscription.actions[0][1])
        assert set(action.names) <= set(STACKS[stack].names)
        assert (action.style, action.conditions) == (4, (slice_condition(2, 0x00ABCD),))
        assert action.granularity_ms == decode_trigger(subscription.trigger) == 500
        assert {"dl_kbps", "dl_prbs"} <= set(xapp.monitor.detector.status()[0].channels)


def test_nist_is_asked_in_the_order_that_aligns_its_statistics():
    names = asked(STACKS["nist"].names, measurements="all")
    assert names[:4] == ("RSRP.Mean", "RSRP.Count", "RSSI", "RSRQ")
    assert set(names[4:9]) == {f"RSRP.{each}" for each in ("Minimum", "Quartile1", "Median", "Quartile3", "Maximum")}
    assert asked(["RSRP.Count", "RSRP.Mean"]) == ("RSRP.Mean", "RSRP.Count")
    assert asked(["N_RSRP_MEAS", "RSRP"]) == ("RSRP", "N_RSRP_MEAS")


def test_only_what_sem_reads_is_asked_for_unless_the_user_maps_it():
    nist = STACKS["nist"].names
    left_out = {"RSSI", "RSRP.Minimum", "RSRP.Quartile1", "RSRP.Median", "RSRP.Maximum"}
    assert set(asked(nist, measurements="all")) - set(asked(nist)) == left_out
    assert asked(nist)[:4] == ("RSRP.Mean", "RSRP.Count", "RSRQ", "RSRP.Quartile3")
    assert "RSSI" in asked(nist, measurements="fewest", kpm_names={"RSSI": "rssi"})
    assert asked(STACKS["oai"].names, measurements="fewest") == asked(STACKS["oai"].names, measurements="all")


def test_srsrans_placeholders_are_left_alone_even_when_advertised():
    names = asked(["CQI", "RSRP", "RSRQ", "DRB.UEThpDl", "RRU.PrbTotDl", "RRU.PrbUsedDl"])
    assert names == ("DRB.UEThpDl", "RRU.PrbUsedDl")


def test_the_function_is_picked_by_oid_and_read_as_the_e2_manager_writes_it():
    kpm = function(["PUSCH_SNR"])  # Its id is 0, so the field is absent.
    spaced = RanFunction.model_validate(
        {"ranFunctionDefinition": "\n ".join(kpm.ran_function_definition.upper()), "ranFunctionOid": f" {OID_V3}\n"}
    )
    control = function(["CQI_SINGLE_CODEWORD"], oid=RC_OID, ranFunctionId=2)
    offer = kpm_offer([control, spaced])
    assert (offer.function_id, offer.names) == (0, ("PUSCH_SNR",))
    assert kpm_offer([function(["PUSCH_SNR"], style=3, oid="OID123")]).style == 3
    with pytest.raises(InputError, match="no KPM function"):
        kpm_offer([control])


def test_definitions_from_real_encoders_give_requests_for_advertised_names(shared):
    entries = json.loads((shared / "vectors" / "generated-ocudu.json").read_text())
    [definition, *_] = [entry["hex"] for entry in entries if "RANfunction-Description" in entry["type"]]
    offer = kpm_offer([RanFunction.model_validate({"ranFunctionDefinition": definition, "ranFunctionOid": OID_V3})])
    assert request_for(offer, XappSettings()).channels == ("dl_kbps", "ul_kbps", "dl_prbs", "ul_prbs")


async def test_a_node_with_nothing_usable_is_not_subscribed_and_the_reason_is_given(ric):
    await ric.add_cell(replace(SNR_ONLY, names=("Vendor.Sinr", "DRB.UEThpDl")))
    async with ric.xapp() as xapp, client(xapp) as api:
        await until(lambda: [node.state for node in xapp.ric.subscriptions.nodes.values()] == ["unusable"])
        [node] = (await api.get("/api/v1/nodes")).json()
        assert "kpm_names" in node["problem"]
        assert node["offered"] == ["Vendor.Sinr", "DRB.UEThpDl"]
        assert not ric.platform.submgr.subscriptions


async def test_a_users_own_name_feeds_the_channel_that_it_is_mapped_to(ric, cell):
    async with ric.xapp(kpm_names={"PUSCH_SNR": "dl_sinr"}) as xapp:
        await soon(xapp.subscribed(1))
        await cell.report(xapp, 2)
        assert xapp.monitor.detector.status()[0].channels == ("dl_sinr",)


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("KPM_NAMES", '{"Vendor.Sinr": "sinr"}', "no channel is called sinr"),
        ("NAME", "httpwatch", "into `rmr`"),
        ("SHARD_INDEX", "1", "below shard_count"),
        ("SUBMGR_URL", "submgr:8088", "JAMWATCH_XAPP_SUBMGR_URL"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_cause(monkeypatch, variable, value, cause):
    monkeypatch.setenv(f"JAMWATCH_XAPP_{variable}", value)
    with pytest.raises(InputError, match=cause):
        load_settings(XappSettings)
