"""Policy types as the A1 mediator takes them: four fields, and a draft-07 schema with no references."""

from typing import Any

from jamwatch.policy.models import MODEL_POLICY_TYPE_ID, POLICY_MODELS, POLICY_TYPE_ID

_NAMES = {POLICY_TYPE_ID: "jamwatch-parameters", MODEL_POLICY_TYPE_ID: "jamwatch-model"}
# Strict validators refuse keywords that they do not know, and generated titles only repeat the names.
_DROPPED_KEYWORDS = ("tier", "title")


def policy_type(type_id: int) -> dict[str, Any]:
    """The body of `PUT /A1-P/v2/policytypes/{type_id}`."""
    schema = POLICY_MODELS[type_id].model_json_schema()
    definitions = schema.pop("$defs")
    return {
        "name": _NAMES[type_id],
        "description": schema["description"],
        "policy_type_id": type_id,
        "create_schema": {"$schema": "http://json-schema.org/draft-07/schema#", **_inlined(schema, definitions)},
    }


def _inlined(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    plain = {keyword: value for keyword, value in schema.items() if keyword not in _DROPPED_KEYWORDS}
    if reference := plain.pop("$ref", None):
        return _inlined(definitions[reference.rpartition("/")[2]], definitions) | plain
    if "properties" in plain:
        plain["properties"] = {name: _inlined(member, definitions) for name, member in plain["properties"].items()}
    return plain
