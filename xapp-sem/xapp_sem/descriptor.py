"""The xApp descriptor: one source for registration, for the configuration URL and for packaging."""

from importlib.metadata import version
from typing import Any

from jamwatch.oran.rmr.settings import DEFAULT_CONTROL_PORT
from jamwatch.policy import POLICY_MODELS
from xapp_sem.settings import XappSettings

VERSION = version("jamwatch")
ALIVE_PATH = "/ric/v1/health/alive"
READY_PATH = "/ric/v1/health/ready"
CONFIG_PATH = "/ric/v1/config"


def descriptor(settings: XappSettings, image_registry: str = "registry.example.org") -> dict[str, Any]:
    """OSC's `config-file.json`. It has no `rmr` object, which would make the platform ignore `messaging`."""
    name = settings.instance_name
    route_port = settings.route_port or DEFAULT_CONTROL_PORT
    ports = {"http": settings.http_port, "grpc": settings.grpc_port, "rmrroute": route_port}
    if settings.tls:
        ports["api"] = settings.https_port
    data_port = {
        "name": "rmrdata",
        "container": name,
        "port": settings.rmr_port,
        "rxMessages": ["RIC_INDICATION", "A1_POLICY_REQ"],
        "txMessages": ["A1_POLICY_RESP", "A1_POLICY_QUERY"],
        # A policy type is routed to one xApp only, so one shard claims it and shares what it gets.
        "policies": sorted(POLICY_MODELS) if settings.shard_index == 0 else [],
    }

    def probe(path: str) -> dict[str, Any]:
        return {"httpGet": {"path": path, "port": settings.http_port}, "initialDelaySeconds": 5, "periodSeconds": 5}

    return {
        "name": name,
        "version": VERSION,
        "containers": [{"name": name, "image": {"registry": image_registry, "name": "jamwatch", "tag": VERSION}}],
        "livenessProbe": probe(ALIVE_PATH),
        "readinessProbe": probe(READY_PATH),
        "messaging": {
            "ports": [*({"name": kind, "container": name, "port": port} for kind, port in ports.items()), data_port]
        },
    }
