import json
import subprocess
import sys
from pathlib import Path

import pytest

from jamwatch.errors import InputError
from jamwatch.policy import MAX_DOCUMENT_BYTES, Policy, Scope, parse_policy, read_policy
from jamwatch.sem.parameters import Parameters

SAMPLES = Path(__file__).parents[1] / "samples"
TYPED = '{"scope": {"cells": ["Nörth", "7"]}, "parameters": {"z_threshold": 4}}'


@pytest.fixture
def read(tmp_path):
    def read_bytes(data):
        path = tmp_path / "policy.json"
        path.write_bytes(data)
        return read_policy(path)

    return read_bytes


def test_stored_samples_open():
    assert read_policy(SAMPLES / "policy-v1.json") == Policy(
        scope=Scope(cells=("north", "south")), revision=7, parameters=Parameters(z_threshold=3.5, mask="union", gap_s=1)
    )
    model = parse_policy(20101, (SAMPLES / "model-policy-v1.json").read_bytes())
    assert (model.sha256[:4], model.shadow, model.revision) == ("0123", False, 2)


def test_an_empty_policy_is_the_cold_start_everywhere(read):
    policy = read(b"{}")
    assert policy.parameters == Parameters()
    assert policy.scope.covers("any cell")


@pytest.mark.parametrize(
    "data",
    [
        TYPED.encode("utf-8-sig"),
        TYPED.encode("utf-16"),
        f"\r\n{TYPED}\r\n".encode(),
        TYPED.replace("z_threshold", "Z_Threshold ").replace("scope", "SCOPE").encode(),
        TYPED.replace("4", '"4.0"').replace('"7"', "7").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, data):
    assert read(data) == Policy(scope=Scope(cells=("Nörth", "7")), parameters=Parameters(z_threshold=4))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        ("// mine\n{}", r"line 1, column 1 \(// mine\).*no comments"),
        ('{"revision": 1,\n}', "line [12]"),
        ("[]", "one JSON object"),
        ('{"revision": 1, "Revision": 2}', '"revision" is given twice'),
        ('{"z_threshold": 4}', 'z_threshold: belongs inside "parameters"'),
        ('{"parameters": {"z_treshold": 4}}', 'did you mean "z_threshold"'),
        ('{"parameters": {"z_threshold": -1}}', "parameters.z_threshold: .*greater than 0"),
        ('{"parameters": {"z_threshold": NaN}}', "parameters.z_threshold"),
        ('{"parameters": {"z_threshold": true}}', "must be a number"),
        ('{"parameters": {"weight_count": 0.9}}', "add up to 1"),
        ('{"scope": {"cells": []}}', "scope.cells"),
        ('{"scope": {"cell": ["a"]}}', 'did you mean "cells"'),
        ('{"format_version": 2}', "reads version 1, not 2"),
        pytest.param('{"a":' + "[" * 17 + "]" * 17 + "}", "nested deeper", id="nested"),
        pytest.param("[" * 100_000, "nested deeper", id="very nested"),
        pytest.param("{}" + " " * MAX_DOCUMENT_BYTES, "larger than the limit", id="large"),
    ],
)
def test_a_mistake_is_named_with_its_file(read, text, cause):
    with pytest.raises(InputError, match=f"policy.json: .*{cause}"):
        read(text.encode())


def test_a_payload_reads_back_as_the_same_policy():
    policy = Policy(scope=Scope(cells=("a",)), revision=3, shadow=True, parameters=Parameters(gap_s=2))
    assert policy.scope.covers("a")
    assert parse_policy(20100, json.dumps(policy.payload())) == parse_policy(20100, policy.payload()) == policy


def test_a_model_is_named_by_a_whole_hash_and_starts_in_shadow():
    assert parse_policy(20101, {"sha256": "a" * 64}).shadow
    for name in ("a" * 63, "a" * 64 + "\n", "../" + "a" * 61):
        with pytest.raises(InputError, match="sha256"):
            parse_policy(20101, {"sha256": name})


def test_an_unknown_type_is_refused():
    with pytest.raises(InputError, match="unknown policy type 7"):
        parse_policy(7, "{}")


def test_reading_a_policy_loads_no_numerical_library():
    code = "import sys, jamwatch.policy; print({'numpy', 'numba', 'pandas', 'jsonschema'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
