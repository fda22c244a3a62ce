"""Registers, for a moment, the departed shards whose subscriptions we are taking over.

The routing manager adds a subscriber only if it knows all the others. A shard that has stopped is not registered, and
cannot be taken off its subscription first: with its last subscriber gone, the node would be sent a deletion.
"""

import asyncio
import json
import re
from collections.abc import Collection
from contextlib import suppress

from xapp_sem.descriptor import CONFIG_PATH, VERSION
from xapp_sem.ric.peer import Peer, PeerError
from xapp_sem.ric.registration import listed_instances

_SERVICE = re.compile(r"service-ricxapp-(.+)-rmr\.ricxapp")


class Placeholders:
    """A placeholder claims no message and no policy type."""

    def __init__(self, appmgr: Peer) -> None:
        self._appmgr = appmgr
        self._names: dict[str, str] = {}  # by RMR address
        self._turn = asyncio.Lock()

    async def register(self, addresses: Collection[str]) -> None:
        """Register those of these RMR addresses that no xApp has."""
        async with self._turn:
            listed = await listed_instances(self._appmgr)
            for address in addresses:
                host, _, port = address.rpartition(":")
                # The application manager makes an xApp's address from its name.
                service = _SERVICE.fullmatch(host)
                name = service[1] if service else f"departed-{port}"
                if not any(each.name == name or f"{each.ip}:{each.port}" == address for each in listed):
                    await self._appmgr.call("POST", "/ric/v1/register", _entry(name, host, int(port)))
                    self._names[address] = name

    async def withdraw(self, keep: Collection[str] = ()) -> None:
        async with self._turn:
            for address in [each for each in self._names if each not in keep]:
                name = self._names.pop(address)
                with suppress(PeerError):
                    # The shard itself may have come back meanwhile, and its entry has messages.
                    if any(each.name == name and not each.rx_messages for each in await listed_instances(self._appmgr)):
                        await self._appmgr.call("POST", "/ric/v1/deregister", _names(name))


def _names(name: str) -> dict[str, str]:
    return {"appName": name, "appInstanceName": name}


def _entry(name: str, host: str, port: int) -> dict[str, str]:
    data_port = {"name": "rmrdata", "container": name, "port": port, "rxMessages": [], "txMessages": [], "policies": []}
    return _names(name) | {
        "appVersion": VERSION,
        "httpEndpoint": f"{host}:{port}",
        "rmrEndpoint": f"{host}:{port}",
        "configPath": CONFIG_PATH,
        "config": json.dumps({"name": name, "version": VERSION, "messaging": {"ports": [data_port]}}),
    }
