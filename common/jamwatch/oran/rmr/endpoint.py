"""An RMR endpoint on asyncio, which needs no native library."""

import asyncio
import itertools
import secrets
import time
from collections.abc import Coroutine
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import structlog

from jamwatch.errors import InputError
from jamwatch.oran.rmr.connections import Connection, Connections, Resolve
from jamwatch.oran.rmr.frames import Received, encode_frame, field_text, load_kernels
from jamwatch.oran.rmr.inbox import QueueLimits
from jamwatch.oran.rmr.message import HEALTHY, Message, MessageType
from jamwatch.oran.rmr.routes import Outcome, RouteTable
from jamwatch.oran.rmr.settings import RmrSettings, look_up
from jamwatch.oran.rmr.transport import Transport

SEED_REREAD_S = 60.0
_MAX_TASKS = 1024

log = structlog.get_logger()


class RmrEndpoint(Transport):
    """`resolve` turns an address from a route into the one to dial; by default the `hosts` setting does."""

    def __init__(
        self,
        port: int = 4560,
        settings: RmrSettings | None = None,
        *,
        lossless: bool = False,
        limits: QueueLimits | None = None,
        resolve: Resolve | None = None,
    ) -> None:
        super().__init__(port, lossless, limits or QueueLimits())
        self.settings = settings or RmrSettings()
        self.routes = RouteTable()
        self.connections = Connections(self._deliver, resolve or partial(look_up, self.settings.hosts))
        self.address = ""  # The name:port by which routes and replies know this endpoint, once it listens.
        self._calls: dict[tuple[int, bytes], asyncio.Future[Message]] = {}
        self._call_ids = itertools.cycle(range(2, 256))  # OSC's library keeps 1 for itself.
        self._tasks: set[asyncio.Task[Any]] = set()

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(load_kernels)
        settings = self.settings
        try:
            self.port = await self.connections.listen(settings.bind_if, self.port)
            self.address = f"{settings.host_name}:{self.port}"
            self.routes.own_addresses = {self.address, f"{settings.bind_if}:{self.port}"}
            if settings.seed_rt:
                self._read_seed(settings.seed_rt)
            if settings.control_port is not None:
                self.control_port = await self.connections.listen(settings.bind_if, settings.control_port)
        except BaseException:
            await self.connections.close()
            raise
        if settings.route_manager:
            self._spawn(self._request_table(settings.route_manager))
        if settings.seed_rt and self.control_port is None:
            self._spawn(self._reread_seed(settings.seed_rt))
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await self.connections.close()

    @property
    def lost_senders(self) -> int:
        return self.connections.lost_senders

    async def send(self, message: Message) -> bool:
        targets = self.routes.targets(message.message_type, message.sub_id, message.meid)
        return any([await self.send_to(target, message) for target in targets])

    async def send_to(self, address: str, message: Message) -> bool:
        """Send past the route table, as OSC's wormholes do."""
        return self._write(await self.connections.to(address), message, self.port)

    async def reply(self, request: Message, message_type: int, payload: bytes) -> bool:
        connection = (
            await self.connections.to(request.src)
            or self.connections.opened_by(request.src)
            or await self.connections.to(request.src_ip)
        )
        return self._write(connection, request.answer(message_type, payload), self.port)

    async def call(self, message: Message, address: str | None = None, timeout_s: float = 1.0) -> Message | None:
        """Send, by the route table unless given an address, and wait for the reply. None if none comes."""
        request = replace(message, xid=secrets.token_hex(16).encode(), call_id=next(self._call_ids), awaits_reply=True)
        key = request.call_id, request.xid
        answer = self._calls[key] = asyncio.get_running_loop().create_future()
        try:
            sent = await (self.send_to(address, request) if address else self.send(request))
            return await asyncio.wait_for(answer, timeout_s) if sent else None
        except TimeoutError:
            return None
        finally:
            del self._calls[key]

    def _write(self, connection: Connection | None, message: Message, port: int) -> bool:
        if connection is None or not connection.is_open:
            return False
        own_ip = connection.transport.get_extra_info("sockname")[0]
        src = self.address if port == self.port else f"{self.address.rpartition(':')[0]}:{port}"
        signed = replace(message, src=src, src_ip=f"{own_ip}:{port}")
        return connection.write(encode_frame(signed))

    def _deliver(self, connection: Connection, received: Received) -> None:
        has_indications, has_messages = len(received.indications) > 0, False
        if has_indications:
            connection.brought_indications = True
            self._inbox.put_indications(received.indications)
        for message in received.messages:
            connection.peer_src = message.src
            if not self._handle(connection, message):
                self._inbox.put_message(message)
                has_messages = True
        if received.fault:
            self.refused_frames += 1
            peer = connection.transport.get_extra_info("peername")
            log.warning("closing an RMR connection", peer=peer, reason=received.fault)
            connection.close()
        elif self._inbox.full(for_indications=has_indications, for_messages=has_messages):
            connection.transport.pause_reading()
            self._spawn(self._resume(connection, has_indications, has_messages))

    async def _resume(self, connection: Connection, for_indications: bool, for_messages: bool) -> None:
        await self._inbox.wait_for_room(for_indications=for_indications, for_messages=for_messages)
        connection.transport.resume_reading()

    def _handle(self, connection: Connection, message: Message) -> bool:
        """Deal with a message if it is RMR's own business, and say whether it was."""
        if message.call_id and not message.awaits_reply:
            answer = self._calls.get((message.call_id, message.xid))
            if answer and not answer.done():
                answer.set_result(message)
        elif message.message_type == MessageType.HEALTH_CHECK_REQ:
            if len(self._tasks) < _MAX_TASKS:
                self._spawn(self.reply(message, MessageType.HEALTH_CHECK_RESP, HEALTHY))
        elif message.message_type == MessageType.ROUTE_TABLE_DATA:
            self._take_push(connection, message)
        else:
            return False
        return True

    def _take_push(self, connection: Connection, push: Message) -> None:
        if self.control_port is None:
            return
        outcomes = self.routes.apply(field_text(push.payload))
        outcome = next((each for each in outcomes if each.error), outcomes[0] if outcomes else Outcome())
        if outcome.error:
            log.warning("refused a route table", reason=outcome.error)
        if outcomes or push.awaits_reply:
            # The route manager waits only 200 ms, which leaves no time to look its name up and dial it.
            self._write(connection, push.answer(MessageType.ROUTE_TABLE_STATE, outcome.payload()), self.control_port)
        if outcomes and self.settings.stash_rt:
            try:
                self.settings.stash_rt.write_text(self.routes.text(), "utf-8")
            except OSError as error:
                log.warning("cannot save the routes", reason=str(error))

    def _read_seed(self, path: Path) -> None:
        try:
            text = path.read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise InputError(f"cannot read the route file {path} (RMR_SEED_RT) as UTF-8 text: {error}") from error
        outcomes = self.routes.apply(text, seed=True)
        errors = [each.error for each in outcomes if each.error] if outcomes else ["it has no line newrt|end"]
        if errors:
            raise InputError(f"cannot use the route file {path} (RMR_SEED_RT): {errors[0]}")

    async def _reread_seed(self, path: Path) -> None:
        while True:
            await asyncio.sleep(SEED_REREAD_S)
            try:
                self._read_seed(path)
            except InputError as error:
                log.warning("keeping the old routes", reason=str(error))

    async def _request_table(self, route_manager: str) -> None:
        while self.control_port is not None and not self.routes.has_full_table:
            payload = f"{self.address} ts={int(time.time())}\n\0".encode()
            request = Message(MessageType.ROUTE_TABLE_REQUEST, payload, sub_id=0)
            self._write(await self.connections.to(route_manager), request, self.control_port)
            await asyncio.sleep(self.settings.rtreq_freq)

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
