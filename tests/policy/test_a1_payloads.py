import json

import pytest

from jamwatch.errors import InputError
from jamwatch.oran.a1 import PolicyQuery, PolicyRequest, PolicyResponse
from jamwatch.oran.rmr import MessageType


def request(operation="CREATE"):
    return PolicyRequest(operation=operation, payload="{}", policy_instance_id="site", policy_type_id=20100)


def test_the_real_mediators_requests_decode_and_encode_to_the_same_bytes(shared):
    vectors = json.loads((shared / "vectors" / "platform_frames.json").read_text())["vectors"]
    frames = [vector["expect"] for vector in vectors if vector["expect"]["mtype"] == MessageType.A1_POLICY_REQ]
    payloads = [bytes.fromhex(frame["payload_hex"]) for frame in frames]
    requests = [PolicyRequest.decode(payload) for payload in payloads]
    assert [each.operation for each in requests] == ["CREATE", "UPDATE", "DELETE"]
    assert [each.policy_type_id for each in requests] == [frame["sub_id"] for frame in frames]
    assert [each.encode() for each in requests] == payloads


def test_a_request_carries_only_strings():
    assert {type(value) for value in json.loads(request().encode()).values()} == {str}
    assert PolicyRequest.decode(request().encode()) == request()


def test_an_older_mediators_numbers_and_object_are_accepted():
    old = b'{"operation": "UPDATE", "policy_type_id": 20100, "policy_instance_id": 4, "payload": {"revision": 2}}'
    decoded = PolicyRequest.decode(old)
    assert (decoded.policy_instance_id, json.loads(decoded.payload)) == ("4", {"revision": 2})


@pytest.mark.parametrize(
    ("operation", "accepted", "status"),
    [("CREATE", True, "OK"), ("UPDATE", False, "ERROR"), ("DELETE", True, "DELETED")],
)
def test_a_response_has_the_types_that_the_mediator_assumes(operation, accepted, status):
    response = PolicyRequest.decode(request(operation).encode()).response("jamwatch", accepted=accepted)
    expected = {"policy_type_id": 20100, "policy_instance_id": "site", "handler_id": "jamwatch", "status": status}
    assert json.loads(response.encode()) == expected
    assert PolicyResponse.decode(response.encode()) == response


def test_a_query_has_a_numeric_type_id():
    assert PolicyQuery(policy_type_id=20101).encode() == b'{"policy_type_id":20101}'


@pytest.mark.parametrize(
    ("message", "data"),
    [
        (PolicyQuery, b'{"policy_type_id": "20100"}'),
        (PolicyQuery, b'{"policy_type_id": 20100}\0'),
        (PolicyResponse, b'{"policy_type_id": "20100", "policy_instance_id": "a", "handler_id": "h", "status": "OK"}'),
        (PolicyResponse, b'{"policy_type_id": 20100, "policy_instance_id": 1, "handler_id": "h", "status": "OK"}'),
        (PolicyResponse, b'{"policy_type_id": 20100, "policy_instance_id": "a", "status": "OK"}'),
        (PolicyRequest, b'{"operation": "PATCH", "policy_type_id": "20100", "policy_instance_id": "a"}'),
        (PolicyRequest, b"\xff\xfe\xfd"),
    ],
)
def test_a_malformed_message_is_refused(message, data):
    with pytest.raises(InputError, match="A1 policy"):
        message.decode(data)
