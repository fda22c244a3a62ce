"""A CU has nothing to watch, which is normal. OAI's offers the MAC service model all the same, and dies of it."""

import asyncio
from dataclasses import replace

import pytest

from e2_sim.node.stacks import STACKS
from jamwatch.errors import InputError
from jamwatch.oran.kpm import OID_V2, FunctionDefinition, ReportStyle, UeKind
from jamwatch.oran.mac import wire
from tests.support.e2 import FLEXRIC_MAC
from tests.support.rmr import soon, until
from tests.support.saving import webhook
from tests.support.xapp import client, metric_values
from xapp_sem.doctor.walk import walk
from xapp_sem.ric.e2_manager import NodeInfo
from xapp_sem.ric.service_models import service_models_of
from xapp_sem.settings import XappSettings

PDCP = ("DRB.PdcpSduVolumeDL", "DRB.PdcpSduVolumeUL")
TRAFFIC = ("DRB.UEThpDl", "RRU.PrbTotDl")
OAI_CU = replace(STACKS["oai"], names=PDCP, ue_kind=UeKind.CU_UP)
MAC = {"ranFunctionId": 142, "ranFunctionDefinition": wire.DEFINITION.hex().upper(), "ranFunctionOid": wire.OID}


def readable_by(name, interfaces, names, has_mac, node_type="gNB"):
    """`names` is None for a node with no KPM."""
    functions = [MAC] * has_mac
    if names is not None:
        definition = FunctionDefinition((ReportStyle(4, names),) if names else (), OID_V2).encode().hex()
        functions.append({"ranFunctionId": 2, "ranFunctionDefinition": definition, "ranFunctionOid": OID_V2})
    configs = [{} if each == "ng" else {"e2nodeComponentInterfaceType": each} for each in interfaces.split()]
    info = {"gnb": {"ranFunctions": functions, "nodeConfigs": configs}, "gnbNodeType": node_type}
    try:
        return " ".join(service_models_of(name, NodeInfo.model_validate(info)).requests(XappSettings())) or "no radio"
    except InputError:
        return "unusable"


NODES = {
    "OAI's gNB": (("gnb_1", "ng", PDCP + TRAFFIC, True), "kpm mac"),
    "OAI's gNB with no KPM": (("gnb_1", "ng", None, True), "mac"),
    "OAI's DU with no KPM": (("gnbd_1", "f1", None, True), "mac"),
    "OAI's CU": (("gnb_1", "ng f1", PDCP, True), "no radio"),
    "OAI's CU with no KPM": (("gnb_1", "ng f1", None, True), "no radio"),
    "OAI's CU-CP": (("gnb_1", "ng f1 e1", (), True), "no radio"),
    "OAI's CU-UP": (("gnbc_1", "ng f1 e1", PDCP, True), "no radio"),
    "a CU that lists no interface": (("gnb_1", "", PDCP, True), "no radio"),
    "a node that may be a CU or a gNB": (("gnb_1", "", None, True), "unusable"),
    "a CU's interfaces with a DU's names": (("gnb_1", "ng f1", TRAFFIC, True), "kpm"),
    "OCUDU's CU-CP": (("gnb_1", "ng", ("RRC.ConnMean", "UECNTX.ConnEstabAtt"), False), "no radio"),
    "OCUDU's CU-UP": (("gnb_1", "ng", ("DRB.PdcpReordDelayUl", "DRB.PacketSuccessRateUlgNBUu"), False), "no radio"),
    "a CU-UP by its type alone": (("gnb_1", "ng", None, False, "gNB_CU_UP"), "no radio"),
    "a DU with no measurements": (("gnbd_1", "ng", (), False), "unusable"),
    "a DU by its type alone": (("gnb_1", "ng", PDCP, False, "gNB_DU"), "unusable"),
    "a gNB with no KPM": (("gnb_1", "ng", None, False), "unusable"),
    "a gNB with unknown names": (("gnb_1", "ng", ("Vendor.Sinr", *PDCP), False), "unusable"),
    "a gNB that lists its inner interfaces": (("gnb_1", "ng f1 e1", ("DRB.UEThpDl",), False), "unusable"),
}


@pytest.mark.parametrize("kind", NODES)
def test_what_each_kind_of_node_is_read_by(kind):
    node, expected = NODES[kind]
    assert readable_by(*node) == expected


@pytest.mark.parametrize("has_kpm", [True, False])
@pytest.mark.parametrize("kind", FLEXRIC_MAC["nodes"])
def test_of_flexrics_real_nodes_only_those_with_a_mac_are_asked_for_it(kind, has_kpm):
    answer = FLEXRIC_MAC["nodes"][kind]
    info = NodeInfo.model_validate(answer)
    if not has_kpm:
        del info.ran_functions[0]
    requests = service_models_of(answer["ranName"], info).requests(XappSettings())
    assert not requests if kind.startswith("CU") else "mac" in requests


async def test_a_cu_beside_a_du_is_sent_nothing_and_troubles_nobody(ric):
    cu, du = await ric.add_cell(OAI_CU), await ric.add_cell("oai")
    settings = {"period_ms": 100, "lapse_grace_s": 0.5, "telemetry_grace_s": 0.1}
    async with webhook() as inbox, ric.xapp(webhook_url=inbox.url, **settings) as xapp, client(xapp) as api:
        await soon(xapp.subscribed(1))
        await until(lambda: xapp.ric.subscriptions.nodes[cu.name].state == "no_radio")
        await du.report(xapp, 10)
        walking = asyncio.create_task(walk(xapp.settings))
        while not walking.done():
            await du.report(xapp, 1)
        assert {each.verdict for each in walking.result()} == {"ok"}, walking.result()
        assert [cell["cell"] for cell in (await api.get("/api/v1/cells")).json()] == [du.name]
        shown = {node["node"]: node for node in (await api.get("/api/v1/nodes")).json()}[cu.name]
        assert (shown["problem"], shown["service_model"]) == (None, None)
        metrics = metric_values((await api.get("/metrics")).text)
        assert (metrics["nodes{no_radio}"], metrics["nodes{unusable}"], metrics["nodes{failed}"]) == (1, 0, 0)
        assert not cu.node.subscriptions and cu.node.stop_reason is None

        cu.link.disconnect()
        await until(lambda: cu.name not in xapp.ric.subscriptions.nodes)
        assert not xapp.state.outages and not [body for body in inbox.attempts if cu.name in str(body)]


async def test_with_only_a_cu_the_doctor_warns_that_nothing_is_watched(ric):
    await ric.add_cell(OAI_CU)
    async with ric.xapp(period_ms=100) as xapp:
        await until(lambda: [node.state for node in xapp.ric.subscriptions.nodes.values()] == ["no_radio"])
        findings = [each for each in await walk(xapp.settings) if each.hop == "E2 node"]
    assert [each.verdict for each in findings] == ["ok", "warning"]


async def test_the_doctor_gives_each_silent_stack_its_own_remedy(ric):
    srsran, oai, nist = [await ric.add_cell(stack) for stack in ("srsran", "oai", "nist")]
    async with ric.xapp(period_ms=100) as xapp:
        await soon(xapp.subscribed(3))
        findings = [each for each in await walk(xapp.settings) if (each.hop, each.verdict) == ("indications", "failed")]
    remedies = {each.text.partition(":")[0]: each.remedy for each in findings}
    assert "metrics.layers.enable_rlc" in remedies[srsran.name] and "rlc_report_period" in remedies[srsran.name]
    assert [cell for cell in (srsran, oai, nist) if "SLICE_SST" in remedies[cell.name]] == [nist]
