"""What a cluster's DNS and Services do: turn the names in routes and callbacks into addresses."""

from ipaddress import ip_address

from e2_sim.platform.settings import PlatformSettings
from jamwatch.oran.rmr.settings import look_up

COMPOSE_XAPP_HOST = "10.0.2.20"
COMPOSE_XAPP_ADDRESSES = [f"{COMPOSE_XAPP_HOST}:{port}" for port in (4560, 4561, 4562)]
_LOOPBACK = "127.0.0.1"


class ClusterDns:
    """A platform on loopback finds every xApp there too, and neither looks up nor dials any other host."""

    def __init__(self, settings: PlatformSettings) -> None:
        self._entries = dict(settings.hosts)
        self._loopback_only = _is_loopback(settings.host)
        self._dial_fixed_ports = settings.dial_fixed_ports
        self._forwarded: dict[str, str] = {}

    def add(self, name: str, address: str) -> None:
        """Map `name:port` to `host:port`, or a bare name to a host."""
        self._entries[name] = address

    def forward(self, host: str, port: int, target_port: int) -> None:
        """Forward one port of a host to another, as a Service does. An entry for it takes precedence."""
        self._forwarded[f"{host}:{port}"] = f"{host}:{target_port}"

    def resolve(self, address: str) -> tuple[str, int]:
        if address not in self._entries:
            address = self._forwarded.get(address, address)
            if not self._dial_fixed_ports and (address.endswith(":4561") or address in COMPOSE_XAPP_ADDRESSES):
                raise ConnectionRefusedError(f"{address} is a fixed port, and nothing maps it to a free one")
        host, port = look_up(self._entries, address)
        if not self._loopback_only or _is_loopback(host):
            return host, port
        if host == COMPOSE_XAPP_HOST or (host.startswith("service-ricxapp-") and host.endswith(".ricxapp")):
            return _LOOPBACK, port
        raise ConnectionRefusedError(f"{host} is unknown to a platform that listens on loopback")


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
