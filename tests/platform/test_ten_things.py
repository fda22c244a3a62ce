"""The ten behaviours of OSC's RIC that break a first attempt at an xApp. The stand-in has each of them."""

import asyncio
import json

import httpx
import pytest

from jamwatch.oran.rmr import Message, MessageType
from jamwatch.oran.rmr.frames import decode_frame
from tests.support.ric import MEID, manual_xapp, platform
from tests.support.rmr import bare_listener, read_frame, read_message, soon, until

ACKNOWLEDGEMENT = {"policy_type_id": 20100, "policy_instance_id": "p1", "handler_id": "jam", "status": "OK"}


async def acknowledge(xapp, **changes):
    assert await xapp.rmr.send(Message(MessageType.A1_POLICY_RESP, json.dumps(ACKNOWLEDGEMENT | changes).encode()))


async def test_the_payload_of_an_indication_starts_at_534(ric, xapp, link):
    async with bare_listener() as (port, accepted):
        ric.dns.add(f"{xapp.host('rmr')}:{xapp.rmr.port}", f"127.0.0.1:{port}")
        await xapp.register()
        e2_id = await xapp.subscribed()
        await link.send(e2_id, b"whole PDU")
        frame = await read_frame(await soon(accepted.get()))
    assert frame[534:] == b"whole PDU"
    message = decode_frame(frame)
    assert (message.message_type, message.sub_id, message.meid) == (12050, e2_id, MEID)
    assert message.xid.rstrip(b"\0") == b"1".rjust(15)


async def test_success_is_notified_with_an_error_cause_and_source(xapp, link):
    await xapp.register()
    rest_id, instance = await xapp.subscribe()
    assert len(rest_id) == 27
    assert instance == {"XappEventInstanceId": 9, "E2EventInstanceId": 1, "ErrorCause": " ", "ErrorSource": "E2Node"}
    assert link.node.requests == [(123, 1, 2, bytes([8, 3, 231]), [(1, b"\x01\x02")])]


async def test_a_type_id_sent_back_as_a_string_kills_the_mediator(ric, xapp, http, policies):
    await http.put(f"{policies}/p1", json={})
    type_id = json.loads((await soon(xapp.rmr.receive_message())).payload)["policy_type_id"]
    assert type_id == "20100"
    await acknowledge(xapp, policy_type_id=type_id)
    await until(lambda: not ric.a1.running)
    await ric.a1.stop()
    assert "policy_type_id" in ric.a1.crash
    with pytest.raises(httpx.ConnectError):
        await http.get(policies)


async def test_a_policy_arrives_as_json_inside_a_json_string(xapp, http, policies):
    for method, body, operation, payload in [
        ("PUT", {"threshold": 3.5}, "CREATE", '{"threshold":3.5}'),
        ("PUT", {"threshold": 4.5}, "UPDATE", '{"threshold":4.5}'),
        ("DELETE", None, "DELETE", ""),
    ]:
        assert (await http.request(method, f"{policies}/p1", json=body)).status_code == 202
        message = await soon(xapp.rmr.receive_message())
        assert (message.message_type, message.sub_id, message.meid) == (20010, 20100, "")
        assert message.src == "service-ricplt-a1mediator-rmr.ricplt:4562"
        names = {"policy_instance_id": "p1", "policy_type_id": "20100"}
        assert json.loads(message.payload) == {"operation": operation, "payload": payload, **names}


async def test_enforced_is_stale_after_an_update_and_after_delete_and_create(ric, xapp, http, policies):
    async def status():
        return (await http.get(f"{policies}/p1/status")).json()

    await http.put(f"{policies}/p1", json={})
    assert await status() == {"enforceStatus": "NOT_ENFORCED", "enforceReason": "OTHER_REASON"}
    await acknowledge(xapp)
    await until(lambda: ric.a1.responses)
    await http.put(f"{policies}/p1", json={"threshold": 1})
    assert await status() == {"enforceStatus": "ENFORCED"}
    await http.delete(f"{policies}/p1")
    await http.put(f"{policies}/p1", json={"threshold": 2})
    assert await status() == {"enforceStatus": "ENFORCED"}


async def test_subscriptions_vanish_silently_when_their_node_disconnects(ric, xapp, link):
    await xapp.register()
    await xapp.subscribed()
    link.disconnect()
    assert await xapp.listed() == []
    await ric.connect(link.node, [])
    _, instance = await xapp.subscribe()  # The very next notification is about this request.
    assert instance["E2EventInstanceId"] == 2


async def test_the_instance_name_decides_the_rmr_host(ric, xapp, http, link):
    await xapp.register(appInstanceName="other", rmrEndpoint=f"127.0.0.1:{xapp.rmr.port}")
    [listed] = (await http.get(f"{ric.appmgr.url}/ric/v1/xapps")).json()
    assert listed["instances"][0]["ip"] == "service-ricxapp-other-rmr.ricxapp"
    for host in xapp.host("http"), "127.0.0.1":
        _, instance = await xapp.subscribe(host=host)
        assert (instance["E2EventInstanceId"], instance["ErrorSource"]) == (0, "RTMGR")
    await xapp.subscribed(host="service-ricxapp-other-http.ricxapp")


async def test_directives_without_routing_needed_succeed_and_create_no_route(ric, xapp, link):
    await xapp.register()
    unrouted = await xapp.subscribed(E2SubscriptionDirectives={"E2TimeoutTimerValue": 2})
    directives = {"E2TimeoutTimerValue": 2, "RMRRoutingNeeded": True}
    routed = await xapp.subscribed(E2SubscriptionDirectives=directives, RANFunctionID=3)
    await link.send(unrouted, b"lost")
    await link.send(routed, b"kept")
    assert (await soon(xapp.rmr.receive_indications())).data.tobytes() == b"kept"
    assert ric.e2term.dropped == 1


async def test_the_route_table_has_a_line_with_no_type_and_is_sent_four_times_unanswered():
    async with platform(time_scale=1) as ric, manual_xapp(ric) as xapp, bare_listener() as (port, accepted):
        ric.dns.add(f"{xapp.host('rmr')}:4561", f"127.0.0.1:{port}")
        await xapp.post_registration()
        reader = await soon(accepted.get())
        pushes = [await read_message(reader) for _ in range(4)]
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(reader.read(1), 0.5)
    assert all(push.message_type == 20 and push.awaits_reply and push.call_id for push in pushes)
    [text] = {push.payload for push in pushes}
    assert b"\nmse|,service-ricplt-e2mgr-rmr.ricplt:3801|" in text
    assert b"\nmse|20011|-1|service-ricplt-a1mediator-rmr.ricplt:4562\n" in text


async def test_what_stock_ricxappframe_sends_is_refused(ric, xapp, http, link):
    request = xapp.request()
    snake_case = {"client_endpoint": request["ClientEndpoint"], "meid": MEID, "ran_function_id": 2}
    assert (await http.post(f"{ric.submgr.url}/ric/v1", json=request)).status_code == 404
    assert (await http.post(xapp.subscriptions_url, json=snake_case)).status_code == 422
    for message_type in 110, 13111:
        alarm = {"managedObjectId": "RIC", "applicationId": str(message_type), "specificProblem": 72004}
        payload = json.dumps(alarm | {"AlarmAction": "RAISE"}).encode()
        assert await xapp.rmr.send_to(ric.alarms.rmr_address, Message(message_type, payload))
    await until(lambda: ric.alarms.active)
    assert [alarm["applicationId"] for alarm in ric.alarms.active] == ["13111"]
