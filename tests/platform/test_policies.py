import json

import pytest

from jamwatch.oran.a1 import PolicyQuery, PolicyResponse
from jamwatch.oran.rmr import Message, MessageType
from tests.support.ric import POLICY_TYPE
from tests.support.rmr import soon, until


def response(status):
    return PolicyResponse(policy_type_id=20100, policy_instance_id="p1", handler_id="jam", status=status).encode()


async def next_request(xapp):
    request = json.loads((await soon(xapp.rmr.receive_message())).payload)
    return request["operation"], request["policy_instance_id"], request["payload"]


async def expect_statuses(http, base, steps):
    for method, path, body, status in steps:
        assert (await http.request(method, base + path, json=body)).status_code == status, (method, path, body)


async def test_the_mediator_answers_with_the_real_statuses(ric, http):
    types = "/A1-P/v2/policytypes"
    policy = f"{types}/20100/policies/p1"
    steps = [
        ("GET", "/A1-P/v2/healthcheck", None, 200),
        ("GET", "/a1-p/healthcheck", None, 404),
        ("GET", f"{types}/20100", None, 404),
        ("PUT", policy, {}, 503),
        ("GET", f"{policy}/status", None, 503),
        ("PUT", f"{types}/7", POLICY_TYPE, 400),
        ("PUT", f"{types}/20100", POLICY_TYPE, 201),
        ("PUT", f"{types}/20100", POLICY_TYPE, 400),
        ("GET", policy, None, 503),
        ("DELETE", policy, None, 503),
        ("GET", f"{policy}/status", None, 404),
        ("PUT", policy, {"threshold": "high"}, 400),
        ("PUT", policy, {"threshold": 1}, 202),  # Although no xApp can get it.
        ("GET", policy, None, 200),
        ("DELETE", f"{types}/20100", None, 400),
        ("DELETE", policy, None, 202),
        ("DELETE", f"{types}/20100", None, 204),
    ]
    await expect_statuses(http, ric.a1.url, steps)


async def test_a_query_brings_each_policy_as_a_create(xapp, http, policies):
    for policy_id in "p1", "p2", "p1":
        await http.put(f"{policies}/{policy_id}", json={})
        await next_request(xapp)
    assert await xapp.rmr.send(Message(MessageType.A1_POLICY_QUERY, PolicyQuery(policy_type_id=20100).encode()))
    assert [await next_request(xapp) for _ in range(2)] == [("CREATE", "p1", "{}"), ("CREATE", "p2", "{}")]


async def test_the_callback_spells_its_status_with_a_space(xapp, http, policies):
    destination = f"http://{xapp.host('http')}:{xapp.http_port}/told"
    await http.put(f"{policies}/p1", json={}, params={"notificationDestination": destination})
    request = await soon(xapp.rmr.receive_message())
    for payload in response("OK") + b"\0", response("ERROR"):  # The first is not JSON, and is ignored.
        assert await xapp.rmr.reply(request, MessageType.A1_POLICY_RESP, payload)
    assert await soon(xapp.posted.get()) == (
        "/told",
        {"enforceStatus": "NOT ENFORCED", "enforceReason": "OTHER_REASON"},
    )


@pytest.mark.parametrize(
    ("message_type", "payload"),
    [(20011, b'{"policy_type_id":20100}'), (20012, b'{"policy_type_id":"20100"}'), (20012, b'{"policy_type_id":1}\0')],
)
async def test_other_mistakes_kill_the_mediator_too(ric, xapp, http, policies, message_type, payload):
    assert await xapp.rmr.send(Message(message_type, payload))
    await until(lambda: not ric.a1.running)
    await ric.a1.start()
    assert (await http.get(policies)).json() == []


V2 = {"policy_id": "p1", "ric_id": "ric1", "policytype_id": "20100", "service_id": "rapp", "policy_data": {}}
R1 = {"policyId": "p1", "nearRtRicId": "ric1", "policyTypeId": "20100", "serviceId": "rapp", "policyObject": {}}
LIFE_CYCLES = {
    "/a1-policy/v2": [
        ("PUT", "/services", {"service_id": "rapp", "keep_alive_interval_seconds": 0}, 201),
        ("PUT", "/policies", R1, 400),
        ("PUT", "/policies", V2 | {"ric_id": "other"}, 404),
        ("PUT", "/policies", V2 | {"policytype_id": "7"}, 404),
        ("PUT", "/policies", V2 | {"policy_data": {"other": 1}}, 400),
        ("PUT", "/policies", V2, 201),
        ("PUT", "/policies", V2 | {"policy_data": {"threshold": 2}}, 200),
    ],
    "/a1-policy-management/v1": [
        ("PUT", "/services", {"serviceId": "rapp", "keepAliveIntervalSeconds": 0}, 201),
        ("POST", "/policies", V2, 400),
        ("PUT", "/policies/p1", {}, 404),
        ("POST", "/policies", R1, 201),
        ("POST", "/policies", R1, 409),
        ("PUT", "/policies/p1", {"threshold": 2}, 200),
    ],
}


@pytest.mark.parametrize("prefix", LIFE_CYCLES)
async def test_the_policy_service_carries_a_policy_to_the_xapp(ric, xapp, http, policies, prefix):
    ending = [
        ("PUT", "/services/rapp/keepalive", None, 200),
        ("PUT", "/services/other/keepalive", None, 404),
        ("GET", "/policy-types/20100", None, 200),
        ("GET", "/policies/p1/status", None, 200),
        ("DELETE", "/policies/p1", None, 204),
        ("GET", "/policies/p1/status", None, 404),
    ]
    await expect_statuses(http, ric.pms.url + prefix, LIFE_CYCLES[prefix] + ending)
    expected = [("CREATE", "p1", "{}"), ("UPDATE", "p1", '{"threshold":2}'), ("DELETE", "p1", "")]
    assert [await next_request(xapp) for _ in expected] == expected


async def test_the_policy_service_notices_types_and_an_absent_mediator_at_its_next_check(ric, http):
    v2, r1 = f"{ric.pms.url}/a1-policy/v2", f"{ric.pms.url}/a1-policy-management/v1"
    assert (await http.get(f"{v2}/policy-types")).json() == {"policytype_ids": []}
    await http.put(f"{ric.a1.url}/A1-P/v2/policytypes/20100", json=POLICY_TYPE)
    await until(lambda: ric.pms.schemas)
    listed = {"ricId": "ric1", "state": "AVAILABLE", "policyTypeIds": ["20100"]}
    assert (await http.get(f"{r1}/rics")).json() == {"rics": [listed]}
    assert (await http.post(f"{r1}/policies", json=R1)).headers["location"] == f"{r1}/policies/p1"
    await ric.a1.stop()
    await until(lambda: ric.pms.ric_state == "UNAVAILABLE")
    assert (await http.put(f"{v2}/policies", json=V2)).status_code == 423


async def test_once_used_the_policy_service_removes_policies_that_are_not_its_own(ric, http, policies):
    await http.put(f"{policies}/direct", json={})
    await http.get(f"{ric.pms.url}/a1-policy/v2/status")
    assert (await http.get(policies)).json() == ["direct"]
    await http.put(f"{ric.pms.url}/a1-policy/v2/policies", json=V2)
    assert (await http.get(policies)).json() == ["p1"]


async def test_a_service_that_falls_silent_loses_its_policies(ric, xapp, http, policies):
    v2 = f"{ric.pms.url}/a1-policy/v2"
    await http.put(f"{v2}/policies", json=V2)
    await http.put(f"{v2}/services", json={"service_id": "rapp", "keep_alive_interval_seconds": 1})
    assert [(await next_request(xapp))[0] for _ in range(2)] == ["CREATE", "DELETE"]
