"""A1 policies: what they say, which one a cell obeys, and how they are read."""

from jamwatch.policy.choice import choose, parameters_for
from jamwatch.policy.documents import MAX_DOCUMENT_BYTES
from jamwatch.policy.models import (
    MODEL_POLICY_TYPE_ID,
    POLICY_MODELS,
    POLICY_TYPE_ID,
    ModelPolicy,
    Policy,
    Scope,
    parse_policy,
    read_policy,
)
from jamwatch.policy.schema import policy_type

__all__ = [
    "MAX_DOCUMENT_BYTES",
    "MODEL_POLICY_TYPE_ID",
    "POLICY_MODELS",
    "POLICY_TYPE_ID",
    "ModelPolicy",
    "Policy",
    "Scope",
    "choose",
    "parameters_for",
    "parse_policy",
    "policy_type",
    "read_policy",
]
