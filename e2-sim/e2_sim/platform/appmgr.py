"""The application manager: xApps register with it, and the routing manager learns of them from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI, HTTPException, Response
from pydantic import BaseModel, Field, Json, TypeAdapter, ValidationError, field_validator

from e2_sim.platform.dns import ClusterDns
from e2_sim.platform.part import CamelCase, Part
from e2_sim.platform.settings import PlatformSettings
from jamwatch.oran.rmr.settings import DEFAULT_CONTROL_PORT, split_address

_FETCH_TRIES, _FETCH_INTERVAL_S = 5, 4.0


class _Names(CamelCase):
    app_name: str
    app_instance_name: str


class _Registration(_Names):
    http_endpoint: str
    rmr_endpoint: str
    app_version: str = ""
    config_path: str = "/ric/v1/config"
    config: str = ""

    @field_validator("http_endpoint", "rmr_endpoint")
    @classmethod
    def _host_and_port(cls, endpoint: str) -> str:
        if ":" in split_address(endpoint)[0]:
            raise ValueError("an endpoint is host:port, with no scheme")
        return endpoint


class _Port(CamelCase):
    name: str = ""
    port: int | None = None
    rx_messages: list[str] = Field(default_factory=list)
    tx_messages: list[str] = Field(default_factory=list)
    policies: list[int] = Field(default_factory=list)


class _Messaging(BaseModel):
    ports: list[_Port] = []


class _Descriptor(BaseModel):
    messaging: _Messaging = _Messaging()
    rmr: _Port | None = None


class _ServedConfig(BaseModel):
    config: Json[_Descriptor]


@dataclass(frozen=True)
class Xapp:
    name: str
    version: str
    host: str
    port: int
    rx_messages: list[str]
    tx_messages: list[str]
    policies: list[int]

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"


class AppManager(Part):
    name = "appmgr"

    def __init__(self, settings: PlatformSettings, dns: ClusterDns) -> None:
        super().__init__(settings, dns)
        self.xapps: dict[str, Xapp] = {}
        self.listeners: list[Callable[[str], None]] = []
        self._stored: dict[str, _Registration] = {}

    def add_routes(self, app: FastAPI) -> None:
        @app.get("/ric/v1/health/alive")
        @app.get("/ric/v1/health/ready")
        async def health() -> None: ...

        @app.post("/ric/v1/register")
        async def register(registration: _Registration) -> Response:
            if not await self._register(registration):
                raise HTTPException(400, "no usable descriptor was sent or served")
            return Response(status_code=201)

        @app.post("/ric/v1/deregister")
        async def deregister(names: _Names) -> Response:
            instance = names.app_instance_name
            if instance not in self.xapps or self.xapps[instance].name != names.app_name:
                raise HTTPException(400, "no such xApp")
            del self.xapps[instance], self._stored[instance]
            self._announce(instance)
            return Response(status_code=204)

        @app.get("/ric/v1/xapps")
        async def list_xapps() -> list[dict[str, Any]]:
            listed: dict[str, dict[str, Any]] = {}
            for instance, xapp in self.xapps.items():
                entry = listed.setdefault(xapp.name, {"name": xapp.name, "version": xapp.version, "instances": []})
                entry["instances"].append(_instance(instance, xapp))
            return list(listed.values())

    def on_start(self) -> None:
        for registration in self._stored.values():
            self.spawn(self._register(registration))

    def on_stop(self) -> None:
        self.xapps.clear()

    async def _register(self, registration: _Registration) -> bool:
        descriptor = await self._descriptor(registration)
        if descriptor is None or not self.running:
            return False
        instance = registration.app_instance_name
        host, port = split_address(registration.rmr_endpoint)
        if self.settings.cluster_names or host.startswith("service-"):
            host = f"service-ricxapp-{instance}-rmr.ricxapp"
        ports = descriptor.messaging.ports
        route_port = next((each.port for each in ports if each.name == "rmrroute"), None)
        lists = [descriptor.rmr] if descriptor.rmr else ports
        # An entry with no messages needs no routes, and must not take the port from an xApp on the same host.
        if route_port or any(each.rx_messages or each.tx_messages for each in lists):
            self.dns.forward(host, DEFAULT_CONTROL_PORT, route_port or DEFAULT_CONTROL_PORT)
        self.xapps[instance] = Xapp(
            registration.app_name,
            registration.app_version,
            host,
            port,
            [name for each in lists for name in each.rx_messages],
            [name for each in lists for name in each.tx_messages],
            [policy for each in lists for policy in each.policies],
        )
        self._stored[instance] = registration.model_copy(update={"config": ""})  # The real one does not store it.
        self._announce(instance)
        return True

    async def _descriptor(self, registration: _Registration) -> _Descriptor | None:
        if registration.config:
            try:
                return _Descriptor.model_validate_json(registration.config)
            except ValidationError:
                return None
        for _ in range(_FETCH_TRIES):
            response = await self.request("GET", f"http://{registration.http_endpoint}{registration.config_path}")
            try:
                return TypeAdapter(list[_ServedConfig]).validate_json(response.content if response else "")[0].config
            except (ValidationError, IndexError):
                await self.wait(_FETCH_INTERVAL_S)
        return None

    def _announce(self, instance: str) -> None:
        for listener in self.listeners:
            listener(instance)


def _instance(name: str, xapp: Xapp) -> dict[str, Any]:
    messages = {"txMessages": xapp.tx_messages, "rxMessages": xapp.rx_messages, "policies": xapp.policies}
    return {"name": name, "status": "deployed", "ip": xapp.host, "port": xapp.port, **messages}
