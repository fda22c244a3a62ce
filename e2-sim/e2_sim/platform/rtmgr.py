"""The routing manager: derives routes from registrations and subscriptions, and pushes them."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

import structlog

from e2_sim.platform.appmgr import AppManager, Xapp
from e2_sim.platform.dns import COMPOSE_XAPP_ADDRESSES, ClusterDns
from e2_sim.platform.part import Part
from e2_sim.platform.settings import PlatformSettings
from jamwatch.oran.rmr import Message, MessageType
from jamwatch.oran.rmr.settings import DEFAULT_CONTROL_PORT

_REFRESH_S, _RECONNECT_S, _REQUESTS_IGNORED_S = 65.0, 10.0, 70.0
_ANSWER_TIMEOUT_S, _SENDS = 0.2, 4
_LINES_PER_MESSAGE = 2000
_E2MGR = "service-ricplt-e2mgr-rmr.ricplt:3801"
_COMPOSE_ROUTES = [
    "newrt|start",
    f"mse|{MessageType.RIC_INDICATION}|-1|{';'.join(COMPOSE_XAPP_ADDRESSES)}",
    "newrt|end",
]

log = structlog.get_logger()


class RoutingManager(Part):
    """Pushes to xApps over RMR, and hands the same text to the platform's own parts in process.

    In srsRAN's RIC it is a stub that agrees to everything and pushes nothing; routes come from one static file.

    The real one sends each table from a thread of its own, so a later update can overtake one and be wiped out by it.
    With `late_table_s`, the table that a registration brings reaches the E2 termination a second time, that much later.
    """

    name = "rtmgr"
    rmr_service = "service-ricplt-rtmgr-rmr.ricplt:4560"

    def __init__(self, settings: PlatformSettings, dns: ClusterDns, appmgr: AppManager) -> None:
        super().__init__(settings, dns)
        self.parts: Mapping[str, Part] = {}
        self.subscribers: Callable[[], Mapping[int, Sequence[str]]] = dict
        self.connected_nodes: Callable[[], Sequence[str]] = list
        self.late_table_s = 0.0
        self._is_stub = settings.profile == "srsran"
        self._appmgr = appmgr
        self._xapps: dict[str, Xapp] = {}
        self._unsent: dict[str, list[str] | None] = {}  # By instance: the lines of an update, or None for a full table.
        self._pushing: set[str] = set()
        self._heeds_requests = False
        appmgr.listeners.append(self._registration_changed)

    def knows(self, address: str) -> bool:
        return self._is_stub or any(xapp.address == address for xapp in self._xapps.values())

    def route_subscription(self, instance_id: int, subscribers: Sequence[str]) -> None:
        """Tell everybody who now gets this subscription's indications."""
        if self.running and not self._is_stub:
            self._distribute(self._subscription_routes(instance_id, subscribers) or [f"del|12050|{instance_id}"])

    def supply(self, part: Part) -> None:
        """Give a part that has just started its routes."""
        if self._is_stub or self.running:
            part.rmr.routes.apply(_text(_COMPOSE_ROUTES if self._is_stub else self._table()))

    def on_start(self) -> None:
        if not self._is_stub:
            self._xapps = dict(self._appmgr.xapps)
            self._distribute(None)
            self.spawn(self._refresh())
            self.spawn(self._heed_requests())

    def on_stop(self) -> None:
        self._xapps, self._unsent, self._pushing, self._heeds_requests = {}, {}, set(), False

    async def on_message(self, message: Message) -> None:
        asker = message.payload.partition(b" ")[0].decode(errors="replace")
        if message.message_type == MessageType.ROUTE_TABLE_REQUEST and self._heeds_requests and self.knows(asker):
            self.spawn(self._send(asker, self._table()))  # To the data port, not the one that asked.

    def _registration_changed(self, instance: str) -> None:
        if not self.running or self._is_stub:
            return
        if new := self._appmgr.xapps.get(instance):
            old = self._xapps.get(instance)
            # Registering again does not change the message and policy lists.
            self._xapps[instance] = old if old and old.address == new.address else new
        else:
            self._xapps.pop(instance, None)
        self._distribute(None)
        if self.late_table_s:
            self.spawn(self._arrive_late(_text(self._table())))

    async def _arrive_late(self, table: str) -> None:
        await self.wait(self.late_table_s)
        self.parts["e2term"].rmr.routes.apply(table)

    async def _refresh(self) -> None:
        while True:
            await self.wait(_REFRESH_S)
            self._distribute(None)

    async def _heed_requests(self) -> None:
        await self.wait(_REQUESTS_IGNORED_S)
        self._heeds_requests = True

    def _distribute(self, update: list[str] | None) -> None:
        text = _text(self._lines(update))
        for part in self.parts["e2term"], self.parts["a1"]:
            if part.running:
                part.rmr.routes.apply(text)
        for instance in self._xapps:
            waiting = self._unsent.get(instance, [])
            self._unsent[instance] = None if update is None or waiting is None else waiting + update
            if instance not in self._pushing:
                self._pushing.add(instance)
                self.spawn(self._push(instance))

    async def _push(self, instance: str) -> None:
        retried = False
        while instance in self._unsent and instance in self._xapps:
            address = f"{self._xapps[instance].host}:{DEFAULT_CONTROL_PORT}"
            if await self.rmr.connections.to(address):
                await self._send(address, self._lines(self._unsent.pop(instance)))
            elif retried:
                log.warning("leaving an xApp without routes until the next refresh", address=address)
                del self._unsent[instance]
            else:
                retried = True
                await self.wait(_RECONNECT_S)
        self._pushing.discard(instance)

    async def _send(self, address: str, lines: list[str]) -> None:
        """A large table takes several messages, and only the last is answered."""
        *pieces, last = (lines[at : at + _LINES_PER_MESSAGE] for at in range(0, len(lines), _LINES_PER_MESSAGE))
        for _ in range(_SENDS):
            for piece in pieces:
                await self.rmr.send_to(address, _push_of(piece))
                await asyncio.sleep(0)
            if await self.rmr.call(_push_of(last), address, _ANSWER_TIMEOUT_S):
                return

    def _lines(self, update: list[str] | None) -> list[str]:
        return self._table() if update is None else ["updatert|start", *update, "updatert|end"]

    def _table(self) -> list[str]:
        submgr, a1, e2term = (self.parts[name].rmr_address for name in ("submgr", "a1", "e2term"))
        routes = [
            *(f"mse|{request},{submgr}|-1|%meid" for request in (12010, 12020)),
            *(f"mse|{answer}|-1|{submgr}" for answer in (12011, 12021, 12012, 12022)),
            *(f"mse|{a1_type}|-1|{a1}" for a1_type in (20012, 20011)),
            f"mse|,{_E2MGR}|-1|{e2term}",  # The real table has this line with no type.
        ]
        for xapp in self._xapps.values():
            if xapp.rx_messages or xapp.tx_messages:
                routes += [f"mse|{request},{xapp.address}|-1|{submgr}" for request in (12010, 12020)]
                routes += [f"mse|12040,{xapp.address}|-1|%meid"]
                routes += [f"mse|{answer}|-1|{xapp.address}" for answer in (12041, 12042)]
                routes += [f"mse|20010|{policy_type}|{xapp.address}" for policy_type in xapp.policies]
        for instance_id, subscribers in self.subscribers().items():
            routes += self._subscription_routes(instance_id, subscribers)
        owners = [f"mme_ar|{e2term}|{meid}" for meid in self.connected_nodes()]
        return ["newrt|start", *routes, "newrt|end", "meid_map|start", *owners, f"meid_map|end|{len(owners)}"]

    def _subscription_routes(self, instance_id: int, subscribers: Sequence[str]) -> list[str]:
        targets = ";".join(filter(self.knows, subscribers))
        return [f"mse|{kind}|{instance_id}|{targets}" for kind in (12050, 12041, 12042) if targets]


def _text(lines: list[str]) -> str:
    return "\n".join(lines) + "\n"


def _push_of(lines: list[str]) -> Message:
    return Message(MessageType.ROUTE_TABLE_DATA, _text(lines).encode(), sub_id=0)
