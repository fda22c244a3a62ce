"""JSON schemas for the charts' values and the descriptor's controls, from the settings models."""

from typing import Any

from pydantic_settings import BaseSettings

Schema = dict[str, Any]
DRAFT_7 = "http://json-schema.org/draft-07/schema#"

# The deployment fixes these, or they are secrets, which have no place in values.
_NOT_FOR_VALUES = {
    *("host", "port", "data_dir", "admin_token", "read_token", "tls_cert_file", "tls_key_file"),
    *("name", "shard_count", "shard_index", "callback_host", "webhook_url", "webhook_token", "redis_password"),
    *("http_port", "https_port", "grpc_port", "rmr_port", "route_port", "rapp_ca_file"),
    *("database_url", "xapp_urls", "xapp_grpc", "xapp_token", "xapp_token_file", "ca_file"),
    *("heartbeat_url", "pagerduty_url", "apprise_urls"),
    *("e2_address", "platform"),
}
_TYPES = {bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}
_DNS_LABEL = {"pattern": "^[a-z0-9]([a-z0-9-]{0,28}[a-z0-9])?$"}
_NARROWED: dict[str, Schema] = {
    "name": _DNS_LABEL | {"not": {"pattern": "http"}},
    "namespace": _DNS_LABEL,
    "shards": {"minimum": 1, "maximum": 1024},
    "repository": {"minLength": 1},
    "pullPolicy": {"enum": ["Always", "IfNotPresent", "Never"]},
    "serviceType": {"enum": ["ClusterIP", "NodePort", "LoadBalancer"]},
    "e2Address": {"pattern": r"^\S+:\d{1,5}$"},
}


def settings_schema(model: type[BaseSettings]) -> Schema:
    fields = model.model_json_schema(by_alias=False)["properties"]
    kept = (name for name, field in model.model_fields.items() if not field.validation_alias)
    return _closed(
        {
            name: {
                word: value for word, value in fields[name].items() if word not in ("title", "description", "default")
            }
            for name in kept
            if name not in _NOT_FOR_VALUES
        }
    )


def values_schema(defaults: dict[str, Any], model: type[BaseSettings]) -> Schema:
    """Each value has the type of its default, and a name that the defaults lack is a mistake."""
    # Helm adds `global` when the chart is part of another.
    members = _like(defaults)["properties"] | {"settings": settings_schema(model), "global": {"type": "object"}}
    return {"$schema": DRAFT_7, **_closed(members)}


def _like(default: Any, name: str = "") -> Schema:
    if isinstance(default, dict) and default and name != "resources":
        return _closed({member: _like(value, member) for member, value in default.items()})
    return {"type": _TYPES[type(default)], **_NARROWED.get(name, {})}


def _closed(members: dict[str, Schema]) -> Schema:
    return {"type": "object", "additionalProperties": False, "properties": members}
