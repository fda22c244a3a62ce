"""The RMR_* variables of OSC's library, and one of our own."""

import re
import socket
from collections.abc import Mapping
from pathlib import Path

from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from jamwatch.errors import InputError

DEFAULT_CONTROL_PORT = 4561
_NO_ROUTE_MANAGER = "-1"


class RmrSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RMR_", env_ignore_empty=True)

    seed_rt: Path | None = Field(None, description="A route file to load at the start.")
    rtg_svc: str | None = Field(
        None,
        description="A port: wait there for route pushes. host:port: also ask that route manager for a table. "
        "-1: open no control port, and re-read the route file every minute.",
    )
    ctl_port: int = Field(
        DEFAULT_CONTROL_PORT, ge=0, le=65535, description="The port for route pushes, unless RMR_RTG_SVC is a port."
    )
    src_id: str | None = Field(
        None, description="The host name to which peers reply. Default: the listening address, or else the host name."
    )
    rtreq_freq: int = Field(5, ge=1, le=300, description="Seconds between requests for a first table.")
    bind_if: str = Field("127.0.0.1", description="The address to listen on; 0.0.0.0 for all.")
    stash_rt: Path | None = Field(None, description="A file in which to save the routes after each push.")
    hosts: dict[str, str] = Field(
        {},
        description='Addresses to dial in place of those that routes name, as JSON: {"name:4562": "127.0.0.1:4562"}.',
    )

    @field_validator("rtg_svc")
    @classmethod
    def _port_or_address(cls, value: str | None) -> str | None:
        if value is not None and value != _NO_ROUTE_MANAGER:
            split_address(value if ":" in value else f"host:{value}")
        return value

    @property
    def route_manager(self) -> str | None:
        """Whom to ask for a table. The old spelling tcp:host:port only names a port to listen on."""
        service = self.rtg_svc or ""
        return service if ":" in service and not service.startswith("tcp:") else None

    @property
    def control_port(self) -> int | None:
        if self.rtg_svc == _NO_ROUTE_MANAGER:
            return None
        return self.ctl_port if self.rtg_svc is None or self.route_manager else int(self.rtg_svc.rpartition(":")[2])

    @property
    def host_name(self) -> str:
        if self.src_id:
            return re.sub(r":\d+$", "", self.src_id)
        return socket.gethostname().partition(".")[0] if self.bind_if in ("0.0.0.0", "::") else self.bind_if


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not (host and port.isascii() and port.isdigit() and len(port) <= 5 and int(port) <= 65535):
        raise InputError(f"{address[:80]!r} is not a host and a port from 0 to 65535")
    return host.strip("[]"), int(port)


def look_up(hosts: Mapping[str, str], address: str) -> tuple[str, int]:
    """Where to dial: by the entry for host:port, else by that for the host, else the address itself."""
    host, port = split_address(hosts.get(address, address))
    return hosts.get(host, host), port
