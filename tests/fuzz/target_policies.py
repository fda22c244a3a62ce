"""Policies, grids and the A1 payloads. The first byte picks the reader; what is accepted must survive a round trip."""

import json

from jamwatch.errors import InputError
from jamwatch.oran.a1 import PolicyQuery, PolicyRequest, PolicyResponse
from jamwatch.policy import MODEL_POLICY_TYPE_ID, POLICY_TYPE_ID, choose, parse_policy
from jamwatch.policy.catalogue import generated_files
from jamwatch.policy.documents import load_object, validated
from rapp_optimizer.tuning.request import Grid


def _policy(type_id, text):
    policy = parse_policy(type_id, text)
    assert parse_policy(type_id, json.dumps(policy.payload())) == policy
    assert choose([policy, policy], (policy.scope.cells or ["any"])[0], shadow=policy.shadow) is policy


def _message(kind, data):
    message = kind.decode(data)
    assert kind.decode(message.encode()) == message
    return message


def _request(data):
    request = _message(PolicyRequest, data)
    _message(PolicyResponse, request.response("jamwatch", accepted=False).encode())
    _policy(request.policy_type_id, request.payload)


def _grid(data):
    grid = validated(Grid, load_object(data))
    assert Grid.model_validate_json(grid.model_dump_json()) == grid


READERS = (
    lambda data: _policy(POLICY_TYPE_ID, data),
    lambda data: _policy(MODEL_POLICY_TYPE_ID, data),
    _request,
    lambda data: _message(PolicyResponse, data),
    lambda data: _message(PolicyQuery, data),
    _grid,
)


def seeds():
    found = [
        b"\4" + PolicyQuery(policy_type_id=POLICY_TYPE_ID).encode(),
        b'\5{"z_threshold": [2.5, "3", 4e0], "mask": "union", "weight_count": [0.3, 0], "gap_s": [0, 1]}',
        b'\0{"scope": {"cells": ["\\ud83d\\udce1", "\\u00e9", 7]}, "\\u0072evision": 1e3, "shadow": "no"}',
        b"\0" + '{"parameters": {"gap_s": 1}}'.encode("utf-16"),
    ]
    for name, text in generated_files().items():
        if name.startswith("examples/"):
            type_id, compact = int(name.removeprefix("examples/")[:5]), json.dumps(json.loads(text))
            request = PolicyRequest(operation="CREATE", payload=compact, policy_instance_id="a", policy_type_id=type_id)
            old_shape = json.dumps(request.model_dump() | {"payload": json.loads(text), "policy_instance_id": 1})
            found += [bytes([type_id - POLICY_TYPE_ID]) + compact.encode(), b"\2" + request.encode()]
            found += [b"\2" + old_shape.encode(), b"\3" + request.response("jamwatch", accepted=True).encode()]
    return found


def check(data):
    try:
        READERS[sum(data[:1]) % len(READERS)](data[1:])
    except InputError as refusal:
        assert 0 < len(str(refusal).encode()) < 5000 and "\n" not in str(refusal)
        raise
