import asyncio

import pytest

from e2_sim.node.errors import NodeStopped, Refused
from e2_sim.platform import RanFunction
from jamwatch.errors import InputError
from jamwatch.oran.rmr import QueueLimits
from tests.support.ric import KPM, MEID, PlainNode, manual_xapp, platform
from tests.support.rmr import numbers, soon, until


async def test_nodes_are_listed_as_protobuf_json(ric, http):
    link = await ric.connect(PlainNode(), [RanFunction(0, b"\xab", 0, "1.2"), KPM])
    nodeb = f"{ric.e2mgr.url}/v1/nodeb"
    assert (await http.get(f"{nodeb}/{MEID}")).json()["gnb"]["ranFunctions"] == [
        {"ranFunctionDefinition": "AB", "ranFunctionOid": "1.2"},
        {"ranFunctionId": 2, "ranFunctionDefinition": "0A1B", "ranFunctionRevision": 1, "ranFunctionOid": KPM.oid},
    ]
    assert (await http.get(f"{nodeb}/other")).status_code == 404
    link.disconnect()
    identity = {"plmnId": "00F110", "nbId": "0000000000000110011011"}
    assert (await http.get(f"{nodeb}/states")).json() == [
        {"inventoryName": MEID, "globalNbId": identity, "connectionStatus": "DISCONNECTED"}
    ]
    with pytest.raises(InputError, match="31 bytes"):
        await ric.connect(PlainNode("n" * 32), [])


async def test_bad_requests_get_the_real_statuses(xapp, http, link):
    detail = xapp.request()["SubscriptionDetails"][0]
    for changes, status in [
        ({"SubscriptionDetails": [detail | {"EventTriggers": "CAPn"}]}, 400),
        ({"E2SubscriptionDirectives": {"RMRRoutingNeeded": True}}, 400),
        ({"RANFunctionID": "2"}, 400),
        ({"SubscriptionId": "unknown"}, 404),
        ({"RANFunctionID": 4096}, 422),
        ({"SubscriptionDetails": [detail | {"XappEventInstanceId": 65536}]}, 422),
        ({"ClientEndpoint": {"Host": "127.0.0.1", "RMRPort": xapp.rmr.port}}, 500),
        ({"Meid": "unknown"}, 503),
    ]:
        assert (await http.post(xapp.subscriptions_url, json=xapp.request(**changes))).status_code == status, changes
    assert link.node.requests == []


async def test_an_unregistered_xapp_fails_and_can_post_again(xapp, link):
    _, instance = await xapp.subscribe()
    assert (instance["E2EventInstanceId"], instance["ErrorSource"]) == (0, "RTMGR")
    await xapp.register()
    await xapp.subscribed()


async def test_http_in_the_name_breaks_the_rmr_host(ric, link):
    async with manual_xapp(ric, "httpjam") as xapp:
        await xapp.register()
        _, instance = await xapp.subscribe()
    assert "service-ricxapp-rmrjam-rmr" in instance["ErrorCause"]


async def test_an_identical_body_repeats_the_ids_and_spares_the_node(xapp, link):
    await xapp.register()
    assert await xapp.subscribe() == await xapp.subscribe()
    assert len(link.node.requests) == 1
    client = f"{xapp.host('rmr')}:{xapp.rmr.port}"
    assert await xapp.listed() == [
        {"SubscriptionId": 1, "Meid": MEID, "ClientEndpoint": [client], "SubscriptionInstances": None}
    ]


async def test_xapps_share_a_subscription_until_the_last_deletes_it(ric, xapp, http, link):
    async with manual_xapp(ric, "second") as second:
        rest_ids = []
        for each in xapp, second:
            await each.register()
            rest_ids.append((await each.subscribe())[0])
        await link.send(1, b"both")
        for each in xapp, second:
            assert (await soon(each.rmr.receive_indications())).payload(0) == b"both"
        for rest_id, left in zip([*rest_ids, "unknown"], [{1}, set(), set()], strict=True):
            assert (await http.delete(f"{xapp.subscriptions_url}/{rest_id}")).status_code == 204
            assert link.node.subscriptions == left
    with pytest.raises(ConnectionError):
        await link.send_lossless(1, b"nobody")


async def test_refusal_and_partial_acceptance_carry_a_cause(xapp, link):
    await xapp.register()
    _, partial = await xapp.subscribe(actions=2)
    assert partial["E2EventInstanceId"] == 1
    assert "not admitted [2]" in partial["ErrorCause"]
    link.node.raises = Refused("no such style")
    _, refused = await xapp.subscribe()
    assert (refused["E2EventInstanceId"], refused["ErrorSource"]) == (0, "E2Node")
    assert "no such style" in refused["ErrorCause"]
    assert len(await xapp.listed()) == 1


async def test_a_node_that_stops_gives_a_timeout(xapp, link):
    await xapp.register()
    link.node.raises = NodeStopped("assertion")
    _, instance = await xapp.subscribe()
    assert (instance["E2EventInstanceId"], instance["TimeoutType"]) == (0, "E2-Timeout")
    await soon(link.wait_closed())


async def test_a_notification_is_repeated_until_it_gets_exactly_200(xapp, link):
    await xapp.register()
    xapp.post_status = 204
    rest_id, _ = await xapp.subscribe()
    assert (await soon(xapp.posted.get()))[1]["SubscriptionId"] == rest_id


async def test_settled_waits_for_the_notification(ric, xapp, http, link):
    await xapp.register()
    await http.post(xapp.subscriptions_url, json=xapp.request())
    await soon(ric.submgr.settled())
    assert xapp.posted.qsize() == 1


async def test_forgetting_tells_the_node_and_leaves_it_connected(ric, xapp, link):
    await xapp.register()
    await xapp.subscribed()
    ric.submgr.forget(MEID)
    assert (await xapp.listed(), link.node.subscriptions, link.connected) == ([], set(), True)


async def test_lossless_sending_waits_for_a_slow_xapp_where_plain_sending_drops(ric, link):
    async with manual_xapp(ric, lossless=True, limits=QueueLimits(indications=10)) as xapp:
        await xapp.register()
        e2_id = await xapp.subscribed()
        sent = 0
        while not ric.e2term.dropped:
            await link.send(e2_id, sent.to_bytes(20_000, "little"))
            sent += 1
            assert sent < 20_000

        async def send_more():
            for number in range(sent - 1, sent + 1000):
                await link.send_lossless(e2_id, number.to_bytes(20_000, "little"))
            await ric.e2term.flush()

        sending, received = asyncio.create_task(send_more()), []
        while len(received) < sent + 1000:
            received += numbers(await soon(xapp.rmr.receive_indications()))
        await soon(sending)
    assert received == [(MEID, number) for number in range(sent + 1000)]


async def test_by_default_an_xapp_on_loopback_needs_no_cluster_names():
    async with platform(cluster_names=False) as ric, manual_xapp(ric) as xapp:
        link = await ric.connect(PlainNode(), [KPM])
        await xapp.register(rmrEndpoint=f"127.0.0.1:{xapp.rmr.port}")
        await link.send(await xapp.subscribed(host="127.0.0.1"), b"report")
        assert (await soon(xapp.rmr.receive_indications())).payload(0) == b"report"
        assert xapp.rmr.routes.targets(20011) == [f"127.0.0.1:{ric.a1.rmr_port}"]


async def test_srsran_copies_every_indication_to_each_port_whoever_subscribed():
    async with platform(profile="srsran") as ric, manual_xapp(ric) as xapp, manual_xapp(ric) as bystander:
        assert not {"a1", "pms", "alarms"} & set(ric.parts)
        for port, each in (4560, bystander), (4562, xapp):
            ric.dns.add(f"10.0.2.20:{port}", f"127.0.0.1:{each.rmr.port}")
        link = await ric.connect(PlainNode(), [KPM])
        e2_id = await xapp.subscribed(host="10.0.2.20")
        await link.send_lossless(e2_id, b"report")
        await until(lambda: xapp.rmr.backlog and bystander.rmr.backlog)
        assert (await bystander.rmr.receive_indications()).sub_id.tolist() == [e2_id]
        assert xapp.rmr.routes.revision == 0
