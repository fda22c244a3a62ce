"""Stays registered with the application manager, which is what makes the routing manager send us routes."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress

import structlog
from pydantic import BaseModel, TypeAdapter

from xapp_sem.descriptor import CONFIG_PATH, VERSION, descriptor
from xapp_sem.ric.peer import Peer, PeerError
from xapp_sem.settings import XappSettings

# Each change of registration makes the routing manager send a whole table. It can arrive after one that was sent
# later, and wipe out our routes until the refresh a minute on. So the next change, or subscription, waits for it.
_TABLE_ARRIVES_WITHIN_S = 0.5

log = structlog.get_logger()


class _Instance(BaseModel):
    name: str = ""


class _ListedXapp(BaseModel):
    instances: list[_Instance] | None = None


_XAPPS: TypeAdapter[list[_ListedXapp] | None] = TypeAdapter(list[_ListedXapp] | None)


class Registration:
    """`settings` must hold the real ports. `tried` is set after the first attempt, whatever came of it."""

    def __init__(self, settings: XappSettings, appmgr: Peer, on_registered: Callable[[], None]) -> None:
        self.registered = False
        self.tried = asyncio.Event()
        self._settings, self._appmgr, self._on_registered = settings, appmgr, on_registered
        self._names = {"appName": settings.instance_name, "appInstanceName": settings.instance_name}

    async def keep(self) -> None:
        while True:
            await self._appmgr.watch(self._check())
            self.tried.set()
            await asyncio.sleep(self._settings.poll_s)

    async def withdraw(self) -> None:
        self.registered = False
        with suppress(PeerError):
            await self._appmgr.call("POST", "/ric/v1/deregister", self._names)
            log.info("deregistered")

    async def _check(self) -> None:
        settings = self._settings
        xapps = await self._appmgr.read("/ric/v1/xapps", _XAPPS) or ()
        listed = any(each.name == settings.instance_name for xapp in xapps for each in xapp.instances or ())
        if listed and self.registered:
            return
        if listed:
            # An earlier run's entry: registering over it would keep that run's policy types.
            await self.withdraw()
            await self._let_table_arrive()
        self.registered = False
        entry = self._names | {
            "appVersion": VERSION,
            "httpEndpoint": f"{settings.callback_host}:{settings.http_port}",
            "rmrEndpoint": settings.rmr_address,
            "configPath": CONFIG_PATH,
            "config": json.dumps(descriptor(settings)),
        }
        await self._appmgr.call("POST", "/ric/v1/register", entry)
        self.registered = True
        log.info("registered", name=settings.instance_name)
        await self._let_table_arrive()
        self._on_registered()

    async def _let_table_arrive(self) -> None:
        await asyncio.sleep(min(_TABLE_ARRIVES_WITHIN_S, self._settings.poll_s))
