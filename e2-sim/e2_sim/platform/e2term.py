"""The E2 termination: in-process nodes attach to it, and it turns their indications into RMR frames."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from e2_sim.platform.dns import ClusterDns
from e2_sim.platform.e2mgr import E2Manager, NodeRecord, RanFunction
from e2_sim.platform.part import Part
from e2_sim.platform.settings import PlatformSettings
from jamwatch.errors import InputError
from jamwatch.oran.rmr import Message, MessageType
from jamwatch.oran.rmr.connections import Connection
from jamwatch.oran.rmr.frames import Received, encode_frame

TRACE_BYTES = 200  # The real one enables a trace area, which moves its payloads from offset 334 to 534.
MAX_NAME_BYTES = 31
_SENDS_PER_TURN = 256


class Node(Protocol):
    """What the platform needs of an E2 node."""

    @property
    def name(self) -> str: ...
    @property
    def plmn(self) -> bytes: ...
    @property
    def gnb_id(self) -> int: ...

    def subscribe(
        self, requestor_id: int, instance_id: int, function_id: int, trigger: bytes, actions: list[tuple[int, bytes]], /
    ) -> list[int]:
        """Return the ids of the admitted actions, or raise Refused or NodeStopped."""

    def unsubscribe(self, requestor_id: int, instance_id: int, criticality: str, /) -> object:
        """May raise NodeStopped."""

    def reset(self) -> None:
        """The link has ended, and every subscription with it."""


class Link:
    """One node's connection to the platform."""

    def __init__(self, termination: "E2Termination", node: Node) -> None:
        self.node = node
        self._termination = termination
        self._closed = asyncio.Event()

    @property
    def connected(self) -> bool:
        return not self._closed.is_set()

    async def send(self, instance_id: int, pdu: bytes) -> None:
        """Send an E2AP indication. As in the real termination, it is dropped if too large or if the xApp is busy."""
        is_too_large = len(pdu) > self._termination.settings.max_indication_bytes
        if is_too_large or not await self._termination.forward(self, instance_id, pdu, patiently=False):
            self._termination.dropped += 1

    async def send_lossless(self, instance_id: int, pdu: bytes) -> None:
        """Wait until the xApp can take it."""
        if not await self._termination.forward(self, instance_id, pdu, patiently=True):
            raise ConnectionError(f"subscription {instance_id} of {self.node.name} no longer leads to an xApp")

    def disconnect(self) -> None:
        if self.connected:
            self._closed.set()
            self._termination.detach(self)
            self.node.reset()

    async def wait_closed(self) -> None:
        await self._closed.wait()


class E2Termination(Part):
    name = "e2term"
    rmr_service = "service-ricplt-e2term-rmr-alpha.ricplt:38000"

    def __init__(self, settings: PlatformSettings, dns: ClusterDns, e2mgr: E2Manager) -> None:
        super().__init__(settings, dns)
        self.links: dict[str, Link] = {}
        self.dropped = 0
        self._e2mgr = e2mgr
        self._count = 0
        self._runs = asyncio.Event()
        self._runs.set()

    @contextmanager
    def stalled(self) -> Iterator[None]:
        """For the length of the block, messages to it and through it wait, and its nodes stay connected."""
        connections, deliver = self.rmr.connections, self.rmr.connections.deliver
        waiting: list[tuple[Connection, Received]] = []
        connections.deliver = lambda connection, received: waiting.append((connection, received))
        self._runs.clear()
        try:
            yield
        finally:
            connections.deliver = deliver
            self._runs.set()
            for connection, received in waiting:
                deliver(connection, received)

    async def runs_within(self, real_s: float) -> bool:
        """Wait for the end of any stall, and say whether it came in time."""
        if self._runs.is_set():
            return True
        started_s = time.monotonic()
        await self._runs.wait()
        return time.monotonic() - started_s < real_s * self.settings.time_scale

    def attach(self, node: Node, functions: Sequence[RanFunction]) -> Link:
        """E2 Setup. It ends an earlier link of the same name."""
        if not 0 < len(node.name.encode()) <= MAX_NAME_BYTES:
            raise InputError(f"a node's name must have 1 to {MAX_NAME_BYTES} bytes to fit RMR, unlike {node.name!r}")
        if not (self.running and self._e2mgr.running):
            raise ConnectionError("E2 Setup needs both the E2 termination and the E2 manager")
        if node.name in self.links:
            self.links[node.name].disconnect()
        link = self.links[node.name] = Link(self, node)
        self._e2mgr.nodes[node.name] = NodeRecord(node.plmn, node.gnb_id, list(functions), self.rmr_listener)
        self._e2mgr.set_status(node.name, "CONNECTED")
        return link

    def detach(self, link: Link) -> None:
        del self.links[link.node.name]
        self._e2mgr.set_status(link.node.name, "DISCONNECTED")

    async def forward(self, link: Link, instance_id: int, pdu: bytes, *, patiently: bool) -> bool:
        """Send a copy to each of the route's targets, and say whether any took it."""
        self._count += 1
        xid = b"%15d" % self._count
        if self._count % _SENDS_PER_TURN == 0:
            await asyncio.sleep(0)  # A node that runs flat out shares its event loop with the rest.
        await self._runs.wait()
        if not link.connected:
            return False
        rmr, kind = self.rmr, MessageType.RIC_INDICATION
        frame = encode_frame(
            Message(kind, pdu, instance_id, link.node.name, xid, rmr.address, rmr.address), TRACE_BYTES
        )
        taken = False
        for target in rmr.routes.targets(kind, instance_id):
            if connection := await rmr.connections.to(target):
                taken |= connection.write(frame) or (patiently and await connection.write_patiently(frame))
        return taken

    async def flush(self) -> None:
        """Wait until the kernel has every indication sent so far."""
        await self.rmr.connections.drain()

    def on_stop(self) -> None:
        for link in list(self.links.values()):
            link.disconnect()
