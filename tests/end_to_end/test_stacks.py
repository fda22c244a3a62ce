"""The xApp, as it runs in production, against a node that acts as each gNB."""

import asyncio
from dataclasses import replace

import httpx
import numpy as np
import pytest

from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from e2_sim.scenarios.scenario import download
from jamwatch.logs.channels import CHANNEL_INDEX, PAPER_CHANNELS, TRAFFIC_CHANNELS
from jamwatch.oran.kpm import Action, Condition, encode_trigger
from jamwatch_cli.embedded.wiring import simulator, xapp_for
from jamwatch_cli.embedded.witness import Witness
from tests.support.programs import eventually

UES = 3
LOG = generate(replace(SCENARIOS["demo"], duration_s=60, traffic=(download(8),)))
NIST_RADIO = ("rsrp_q3", "rsrp_mean", "rsrp_count", "ul_snr", "cqi", "dl_mcs", "ul_mcs", "dl_bler", "ul_bler")
NIST_CHANNELS = (*NIST_RADIO, *TRAFFIC_CHANNELS)


@pytest.mark.parametrize(
    ("stack", "channels", "discarded"),
    [("nist", NIST_CHANNELS, UES), ("oai", TRAFFIC_CHANNELS, 0), ("srsran", TRAFFIC_CHANNELS, 0)],
)
async def test_a_burst_opens_an_incident_that_then_clears(tmp_path, stack, channels, discarded):
    async with (
        simulator(LOG, stack=stack, rlc_metrics=True) as sim,
        xapp_for(sim, tmp_path, lossless=False, service_model="kpm") as xapp,
    ):
        witness = Witness(xapp, len(LOG))
        await xapp.subscribed(1)
        await sim.play()
        await witness.reach(len(LOG) - discarded)
        [status] = xapp.monitor.detector.status()
        await eventually(lambda: sim.platform.alarms.history)

    assert sim.nodes[0].stop_reason is None
    assert status.channels == channels
    opened, closed = witness.incidents[:2]
    burst_s = LOG.time_s[LOG.label == 1]
    assert burst_s[0] < opened.opened_s < burst_s[-1] < closed.closed_s
    assert closed.outcome == "cleared"


async def test_the_xapps_request_gets_nists_nine_channels_in_step(tmp_path):
    received = []
    async with simulator(LOG, stack="nist") as sim, xapp_for(sim, tmp_path, lossless=False, measurements="all") as xapp:
        xapp.monitor.batch_listeners.append(lambda time_s, cell, ue, values, decisions: received.append(values))
        witness = Witness(xapp, len(LOG))
        await xapp.subscribed(1)
        await sim.play()
        await witness.reach(len(LOG) - UES)
    nine = [CHANNEL_INDEX[name] for name in PAPER_CHANNELS]
    np.testing.assert_allclose(np.concatenate(received)[:, nine], LOG.values[UES:, nine], atol=1e-9)


@pytest.mark.parametrize(("xapps_slice", "reports"), [({}, 0), ({"slice_sd": "00a0b0"}, len(LOG))])
async def test_oai_reports_only_the_slice_that_is_asked_for(tmp_path, xapps_slice, reports):
    async with (
        simulator(LOG, stack="oai", slice_sd="00A0B0") as sim,
        xapp_for(sim, tmp_path, service_model="kpm", **xapps_slice) as xapp,
    ):
        witness = Witness(xapp, len(LOG))
        await xapp.subscribed(1)
        sent, link = [], sim.nodes[0].link
        sim.nodes[0].link = lambda *indication: sent.append(indication) or link(*indication)
        await sim.play()
        await witness.reach(reports)
    assert len(sent) * UES == witness.rows == reports


async def test_a_node_that_loses_its_link_comes_back_and_flat_out_play_waits_for_it(tmp_path):
    async with simulator(LOG, reconnect_s=0.05) as sim, xapp_for(sim, tmp_path, poll_s=0.05) as xapp:
        witness = Witness(xapp, len(LOG))
        await sim.player.play(0, for_s=10)
        await witness.reach(sim.player.rows_played)
        sim.links[sim.nodes[0].name].disconnect()
        await asyncio.wait_for(sim.play(), 120)
        await witness.reach(len(LOG))
    np.testing.assert_array_equal(witness.time_s, LOG.time_s)


async def test_a_request_meant_for_srsran_takes_an_oai_node_down_for_good():
    action = Action(4, ("DRB.UEThpDl",), 1000, (Condition("ul_rsrp", "less", 1000),))
    actions = [{"ActionID": 1, "ActionType": "report", "ActionDefinition": list(action.encode())}]
    detail = {"XappEventInstanceId": 1, "EventTriggers": list(encode_trigger(1000)), "ActionToBeSetupList": actions}
    async with simulator(LOG, stack="oai", reconnect_s=0.001) as sim, httpx.AsyncClient(trust_env=False) as client:
        [node], ric = sim.nodes, sim.platform
        request = {
            "ClientEndpoint": {"Host": "127.0.0.1", "HTTPPort": httpx.URL(ric.e2mgr.url).port, "RMRPort": 4560},
            "Meid": node.name,
            "RANFunctionID": node.function_id,
            "E2SubscriptionDirectives": {"E2TimeoutTimerValue": 1, "RMRRoutingNeeded": False},
            "SubscriptionDetails": [detail],
        }
        assert (await client.post(f"{ric.submgr.url}/ric/v1/subscriptions", json=request)).status_code == 201
        await ric.submgr.settled()
        [state] = (await client.get(f"{ric.e2mgr.url}/v1/nodeb/states")).json()
    assert state["connectionStatus"] == "DISCONNECTED"
    assert "S-NSSAI" in node.stop_reason
