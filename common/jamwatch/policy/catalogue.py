"""The files of a1-policies/: each policy type, and examples of it."""

import hashlib
import json
from typing import Any

from jamwatch.policy.models import POLICY_MODELS, ModelPolicy, Policy, Scope
from jamwatch.policy.schema import policy_type
from jamwatch.sem.parameters import Parameters

_TWO_CELLS = Scope(cells=("gnb_001_001_00000001", "gnb_001_001_00000002"))
_NO_REAL_MODEL = hashlib.sha256(b"example").hexdigest()


def as_json(document: dict[str, Any]) -> str:
    return json.dumps(document, indent=2) + "\n"


def generated_files() -> dict[str, str]:
    """The text of each file, by its path within the folder."""
    sparse = {
        "20100-two-cells": Policy(scope=_TWO_CELLS, revision=2, parameters=Parameters(z_threshold=4, gap_s=1)),
        "20100-shadow": Policy(revision=3, shadow=True, parameters=Parameters(mask="union", persistence_s=2)),
        "20101-shadow": ModelPolicy(revision=1, sha256=_NO_REAL_MODEL, mode="shadow"),
        "20101-deciding": ModelPolicy(scope=_TWO_CELLS, revision=2, sha256=_NO_REAL_MODEL, mode="deciding"),
    }
    documents = {f"type-{type_id}": policy_type(type_id) for type_id in POLICY_MODELS}
    documents["examples/20100-cold-start"] = Policy(revision=1).payload()
    for name, policy in sparse.items():
        given = policy.model_dump(mode="json", exclude_unset=True)
        documents[f"examples/{name}"] = {"format_version": policy.format_version, **given}
    return {f"{name}.json": as_json(document) for name, document in documents.items()}
