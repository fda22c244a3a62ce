import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from jamwatch.errors import InputError
from jamwatch.policy import POLICY_MODELS, parse_policy, policy_type
from jamwatch.policy.catalogue import generated_files

FOLDER = Path(__file__).parents[2] / "a1-policies"


def test_the_committed_types_and_examples_match_the_models():
    committed = {path.relative_to(FOLDER).as_posix(): path.read_text() for path in FOLDER.rglob("*.json")}
    assert committed == generated_files(), "run: jamwatch policy types --out a1-policies"


@pytest.mark.parametrize("type_id", POLICY_MODELS)
def test_a_type_is_what_the_mediator_takes(type_id):
    body = policy_type(type_id)
    assert set(body) == {"name", "description", "policy_type_id", "create_schema"}
    Draft7Validator.check_schema(body["create_schema"])
    assert "$ref" not in json.dumps(body)
    assert "`" not in json.dumps(body), "the mediator would store this type, never find it, and never replace it"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("examples/*.json")), ids=lambda path: path.stem)
def test_each_example_passes_both_the_mediator_and_the_xapp(path):
    type_id = int(path.name[:5])
    mediator = Draft7Validator(policy_type(type_id)["create_schema"])
    assert mediator.is_valid(json.loads(path.read_text()))
    assert mediator.is_valid(parse_policy(type_id, path.read_bytes()).payload())


@pytest.mark.parametrize(
    "payload",
    [
        {"parameters": {"z_threshold": 0}},
        {"parameters": {"mask": "any"}},
        {"parameters": {"threshold": 3}},
        {"scope": {"cells": []}},
        {"revision": -1},
        {"format_version": 2},
    ],
)
def test_the_schema_refuses_what_the_xapp_refuses(payload):
    assert not Draft7Validator(policy_type(20100)["create_schema"]).is_valid(payload)
    with pytest.raises(InputError):
        parse_policy(20100, payload)
