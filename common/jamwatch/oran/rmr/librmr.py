"""The optional transport over OSC's own library, for sites that require it."""

import asyncio
import importlib
import os
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from ctypes import string_at
from typing import Any, Self

from jamwatch.errors import InputError
from jamwatch.oran.rmr.frames import field_text, load_kernels
from jamwatch.oran.rmr.inbox import QueueLimits
from jamwatch.oran.rmr.indications import Indications
from jamwatch.oran.rmr.message import HEALTHY, Message, MessageType
from jamwatch.oran.rmr.settings import RmrSettings
from jamwatch.oran.rmr.transport import Transport

_USUAL_MESSAGE_BYTES = 4096
_POLL_MS = 100
_XID_BYTES = 32

Buffer = Any  # A ctypes pointer to the library's rmr_mbuf_t.


class LibrmrTransport(Transport):
    """The library takes its settings from the environment and never gives up its ports, so use one to a process."""

    def __init__(
        self,
        port: int = 4560,
        settings: RmrSettings | None = None,
        *,
        lossless: bool = False,
        limits: QueueLimits | None = None,
    ) -> None:
        self._settings = settings or RmrSettings()
        if lossless or self._settings.hosts:
            raise InputError("OSC's RMR library has no lossless mode and no RMR_HOSTS; use the built-in transport")
        try:
            self._rmr = importlib.import_module("ricxappframe.rmr.rmr")
        except (ImportError, OSError) as error:
            raise InputError(
                f"this transport needs librmr_si.so, and `pip install --no-deps ricxappframe mdclogpy`: {error}"
            ) from error
        self._limits = limits or QueueLimits()
        super().__init__(port, False, self._limits)
        # A reply goes out in its request's buffer. Only the sending thread uses or frees these.
        self._requests: dict[int, tuple[Message, Buffer]] = {}
        self._sender = ThreadPoolExecutor(1, "rmr-send")

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(load_kernels)
        settings = self._settings
        self.port = _bindable_port(settings.bind_if, self.port)
        if settings.control_port is not None:
            self.control_port = _bindable_port(settings.bind_if, settings.control_port)
        _export(settings, self.control_port)
        self._context = self._rmr.rmr_init(str(self.port).encode(), _USUAL_MESSAGE_BYTES, self._rmr.RMRFL_MTCALL)
        self._receiving = asyncio.create_task(self._receive())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._receiving.cancel()
        await asyncio.wait([self._receiving])
        await self._on_sender(self._rmr.rmr_close, self._context)
        self._sender.shutdown(wait=False)

    async def send(self, message: Message) -> bool:
        return bool(await self._on_sender(self._send, message))

    async def reply(self, request: Message, message_type: int, payload: bytes) -> bool:
        return bool(await self._on_sender(self._reply, request, message_type, payload))

    def _on_sender(self, work: Callable[..., Any], *arguments: Any) -> asyncio.Future[Any]:
        """The library blocks while it dials."""
        return asyncio.get_running_loop().run_in_executor(self._sender, work, *arguments)

    async def _receive(self) -> None:
        while True:
            indications, others = await asyncio.to_thread(self._read)
            if indications:
                self._inbox.put_indications(Indications.of(indications, time.time()))
            for message, buffer in others:
                self._sender.submit(self._remember, message, buffer)
                if message.message_type == MessageType.HEALTH_CHECK_REQ:
                    self._sender.submit(self._reply, message, MessageType.HEALTH_CHECK_RESP, HEALTHY)
                else:
                    self._inbox.put_message(message)
            await self._inbox.wait_for_room(for_indications=False, for_messages=True)

    def _read(self) -> tuple[list[Message], list[tuple[Message, Buffer]]]:
        """Wait a moment for one message, then take whatever else has come."""
        rmr = self._rmr
        indications: list[Message] = []
        others: list[tuple[Message, Buffer]] = []
        for wait_ms in [_POLL_MS] + [0] * (self._limits.messages - 1):
            buffer = rmr.rmr_torcv_msg(self._context, None, wait_ms)
            if not buffer or buffer.contents.state != rmr.RMR_OK:
                rmr.rmr_free_msg(buffer or None)  # Given a null pointer, the library prints a complaint.
                break
            fields = buffer.contents
            common = fields.mtype, string_at(fields.payload, fields.len), fields.sub_id
            meid = field_text(rmr.rmr_get_meid(buffer))
            if fields.mtype == MessageType.RIC_INDICATION:
                indications.append(Message(*common, meid))
                rmr.rmr_free_msg(buffer)
            else:
                others.append(
                    (Message(*common, meid, string_at(fields.xaction, _XID_BYTES), rmr.get_src(buffer)), buffer)
                )
        return indications, others

    def _remember(self, request: Message, buffer: Buffer) -> None:
        self._requests[id(request)] = request, buffer
        if len(self._requests) > 3 * self._limits.messages:  # More than can be waiting in the inbox.
            self._rmr.rmr_free_msg(self._requests.pop(next(iter(self._requests)))[1])

    def _send(self, message: Message) -> bool:
        buffer = self._rmr.rmr_alloc_msg(self._context, len(message.payload), meid=message.meid.encode())
        self._rmr.set_transaction_id(buffer, message.xid.ljust(_XID_BYTES, b"\0"))
        buffer.contents.sub_id = message.sub_id
        return self._transmit(self._rmr.rmr_send_msg, buffer, message.message_type, message.payload)

    def _reply(self, request: Message, message_type: int, payload: bytes) -> bool:
        if id(request) not in self._requests:
            return False
        buffer = self._rmr.rmr_realloc_payload(self._requests[id(request)][1], len(payload), copy=True, clone=True)
        return self._transmit(self._rmr.rmr_rts_msg, buffer, message_type, payload)

    def _transmit(
        self, how: Callable[[Any, Buffer], Buffer], buffer: Buffer, message_type: int, payload: bytes
    ) -> bool:
        self._rmr.set_payload_and_length(payload, buffer)
        buffer.contents.mtype = message_type
        buffer = how(self._context, buffer)
        sent = bool(buffer) and buffer.contents.state == self._rmr.RMR_OK
        self._rmr.rmr_free_msg(buffer or None)
        return sent


def _bindable_port(host: str, port: int) -> int:
    """The library can neither report a free port that it took, nor say why it cannot listen."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as trial:
            return int(trial.getsockname()[1])
    except OSError as error:
        raise InputError(f"cannot listen for RMR on {host}:{port}: {error.strerror}") from error


def _export(settings: RmrSettings, control_port: int | None) -> None:
    """Give the library our settings, with our defaults: its own are every interface, and a host named routemgr."""
    variables = settings.model_dump(exclude={"hosts"}) | {
        "src_id": settings.host_name,
        "ctl_port": control_port,
        "rtg_svc": settings.route_manager or control_port or -1,
    }
    for name, value in variables.items():
        if value is None:
            os.environ.pop(f"RMR_{name.upper()}", None)
        else:
            os.environ[f"RMR_{name.upper()}"] = str(value)
