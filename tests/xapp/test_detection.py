"""From a node's report to what an operator reads."""

import numpy as np

from jamwatch.logs.channels import CHANNEL_INDEX
from jamwatch.oran.rmr import Message, MessageType
from jamwatch.oran.rmr.frames import encode_frame
from tests.support.rmr import connected, soon, until
from tests.support.xapp import JAMMED_DB, client, metric_values


async def test_a_burst_opens_an_incident_raises_an_alarm_and_clears(ric, cell, xapp, api):
    await cell.report(xapp, 20)
    [view] = (await api.get("/api/v1/cells")).json()
    assert (view["cell"], view["state"], view["ues"], view["policy_revision"]) == (cell.name, "clear", 2, 0)

    onset_s = cell.time_s
    await cell.report(xapp, 10, JAMMED_DB)
    [incident] = (await api.get("/api/v1/incidents", params={"open": True})).json()
    assert (incident["onset_s"], incident["direction"], incident["affected_ues"]) == (onset_s, "uplink", 2)
    assert (await api.get(f"/api/v1/cells/{cell.name}")).json()["incident"] == incident
    await until(lambda: ric.platform.alarms.active)

    await cell.report(xapp, 15)
    assert (await api.get(f"/api/v1/incidents/{incident['id']}")).json()["outcome"] == "cleared"
    assert (await api.get("/api/v1/incidents", params={"open": True})).json() == []
    await until(lambda: not ric.platform.alarms.active)

    metrics = metric_values((await api.get("/metrics")).text)
    assert metrics["indications_total"] == metrics["decision_latency_seconds_count"] == 45
    assert (metrics["reports_total"], metrics["flagged_reports_total"], metrics["incidents_total"]) == (90, 20, 1)
    assert metrics["cells{clear}"] == metrics["nodes{subscribed}"] == metrics["registered"] == 1
    assert not any(cell.name in name for name in metrics)


async def test_an_accepted_level_ends_the_incident_and_becomes_normal(cell, xapp, api):
    await cell.report(xapp, 20)
    await cell.report(xapp, 10, JAMMED_DB)

    assert (await api.post(f"/api/v1/cells/{cell.name}/accept-level")).json()["incident"] is None
    await cell.report(xapp, 30, JAMMED_DB)

    assert [each["outcome"] for each in (await api.get("/api/v1/incidents")).json()] == ["accepted"]
    assert (await api.get(f"/api/v1/cells/{cell.name}")).json()["state"] == "clear"
    assert (await api.post("/api/v1/cells/elsewhere/accept-level")).status_code == 404


async def test_a_bad_or_foreign_indication_costs_only_itself(cell, xapp, api):
    e2_id = xapp.ric.subscriptions.nodes[cell.name].e2_id
    senders = [(e2_id, cell.name), (e2_id, "another_node"), (e2_id + 1, cell.name), (-1, ""), (2**31 - 1, cell.name)]
    async with connected(xapp.rmr_port) as (_, writer):
        for sub_id, meid in senders:
            writer.write(encode_frame(Message(MessageType.RIC_INDICATION, b"\x00\x05\x40junk", sub_id, meid)))
        await until(lambda: xapp.intake.received == len(senders))
    await cell.report(xapp, 3)

    metrics = metric_values((await api.get("/metrics")).text)
    assert metrics["dropped_indications_total{malformed}"] == 1
    assert metrics["dropped_indications_total{unknown_subscription}"] == 4
    assert metrics["reports_total"] == 6
    assert (await api.get("/api/v1/nodes")).json()[0]["malformed_indications"] == 1


async def test_reports_that_overtake_the_notification_are_decided(ric, cell):
    async with ric.xapp() as xapp:
        await soon(cell.node.subscribed.wait())
        await cell.report(xapp, 3)
        await until(lambda: xapp.monitor.reports == 6)
        assert xapp.intake.dropped.total() == 0


async def test_nists_first_report_is_discarded(ric):
    cell = await ric.add_cell("nist")
    async with ric.xapp() as xapp:
        snr_db = []
        xapp.monitor.batch_listeners.append(lambda *batch: snr_db.extend(batch[3][:, CHANNEL_INDEX["ul_snr"]]))
        await soon(xapp.subscribed(1))
        for each in (10, 20, 30):
            await cell.report(xapp, 1, ues=60, ul_snr=each, rsrp_mean=-80, rsrp_count=16)
        await until(lambda: len(snr_db) == 120)

        assert np.unique(snr_db).tolist() == [20, 30]
        assert xapp.intake.dropped["first_report"] > 1  # Sixty UEs fill several indications.


async def test_nodes_and_ues_past_the_limits_are_refused_and_said_to_be(ric):
    first, _ = await ric.add_cell(), await ric.add_cell()
    async with ric.xapp(max_nodes=1, max_ues_per_node=3) as xapp, client(xapp) as api:
        await soon(xapp.subscribed(1))
        await first.report(xapp, 4, ues=5)

        status = (await api.get("/api/v1/status")).json()
        assert (status["nodes"], status["refused_reports"]) == (1, 8)
        assert "max_nodes" in status["problems"]["nodes"]


async def test_a_fault_in_one_batch_is_counted_and_the_next_is_decided(cell, xapp):
    xapp.monitor.decider = lambda *_: 1 / 0
    await cell.report(xapp, 1)
    xapp.monitor.decider = None
    await cell.report(xapp, 1)
    assert (xapp.intake.dropped["fault"], xapp.monitor.reports) == (1, 2)


async def test_an_xapp_that_has_lost_a_job_fails_its_liveness_probe(xapp, api):
    assert (await api.get("/ric/v1/health/alive")).status_code == 200
    xapp.monitor.tick = lambda *_: 1 / 0
    await until(lambda: xapp.has_lost_a_job)
    assert (await api.get("/ric/v1/health/alive")).status_code == 503
