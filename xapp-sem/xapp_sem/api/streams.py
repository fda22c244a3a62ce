"""The gRPC streams. Detection only appends to lists here, so no reader can slow it."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any

import grpc
import numpy as np
from numpy.typing import NDArray

from jamwatch.api import xapp_pb2, xapp_pb2_grpc
from jamwatch.api.conversions import Batch, batch_to_messages, incident_to_message, rows_of
from jamwatch.errors import InputError
from jamwatch.sem.results import DECISION, Decisions, Incident, Suspicion
from jamwatch.service.tokens import Tokens
from xapp_sem.api.selection import Selection
from xapp_sem.detection.intake import Intake
from xapp_sem.detection.monitor import Cells, Floats, Monitor, Ues
from xapp_sem.settings import XappSettings

MAX_READERS = 16
MAX_WAITING_ROWS = 250_000
MAX_WAITING_INCIDENTS = 20_000
MAX_LEAD_IN_BYTES = 768 << 20
# Rows are gathered to save on messages, but not so many that packing them holds up detection.
_GATHERED_ROWS, _GATHER_S = 1024, 0.05
_MESSAGE_OVERHEAD_ROWS = 8

Context = grpc.aio.ServicerContext[Any, Any]


class _Reader:
    def __init__(self) -> None:
        self.waiting: deque[tuple[Any, int]] = deque()  # each message and its weight
        self.weight = 0
        self._filled = asyncio.Event()

    def put(self, message: Any, weight: int) -> None:
        self.waiting.append((message, weight))
        self.weight += weight
        self._filled.set()

    def pop(self) -> tuple[Any, int]:
        message, weight = self.waiting.popleft()
        self.weight -= weight
        return message, weight

    async def next(self) -> Any:
        while not self.waiting:
            self._filled.clear()
            await self._filled.wait()
        return self.pop()[0]


class Streams(xapp_pb2_grpc.DetectionServicer):
    def __init__(
        self, run_id: str, monitor: Monitor, intake: Intake, tokens: Tokens, history: Callable[[], Iterable[Incident]]
    ) -> None:
        self.dropped_reports = 0
        self._run_id, self._monitor, self._intake = run_id, monitor, intake
        self._tokens, self._history = tokens, history
        self._report_readers: set[_Reader] = set()
        self._incident_readers: set[_Reader] = set()
        self._selections: set[Selection] = set()
        self._gathered: list[tuple[NDArray[Any], ...]] = []
        self._first_row = 0
        self._revisions = monitor.revisions
        self._timer: asyncio.TimerHandle | None = None
        monitor.batch_listeners.append(self._gather)
        monitor.incident_listeners += [self._send_incident, self._note_trouble]
        monitor.suspicion_listeners.append(self._note_trouble)

    @property
    def readers(self) -> int:
        return len(self._report_readers) + len(self._incident_readers)

    async def StreamReports(self, request: Any, context: Context) -> AsyncIterator[xapp_pb2.ReportBatch]:
        async with self._reading(context, self._report_readers) as reader:
            if request.max_quiet_reports_per_s > 0:
                selection = Selection(request.max_quiet_reports_per_s, time.monotonic())
                self._selections.add(selection)
                context.add_done_callback(lambda _: self._selections.discard(selection))  # type: ignore[arg-type]
                async for message in self._selected(reader, selection):
                    yield message
            while True:
                yield await reader.next()

    async def _selected(self, reader: _Reader, selection: Selection) -> AsyncIterator[xapp_pb2.ReportBatch]:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(selection.round_ends_s - time.monotonic()):
                    message = await reader.next()
                if selection.passes(message):
                    yield message
            if selection.round_is_over(now_s := time.monotonic()):
                room_bytes = MAX_LEAD_IN_BYTES // max(1, len(self._selections))
                # This sorts and compresses, which would hold up detection if it ran on the event loop.
                for message in await asyncio.to_thread(selection.end_round, now_s, room_bytes):
                    yield message

    async def StreamIncidents(self, request: Any, context: Context) -> AsyncIterator[xapp_pb2.Incident]:
        async with self._reading(context, self._incident_readers) as reader:
            for incident in list(self._history()):
                yield incident_to_message(incident)
            while reader.weight < MAX_WAITING_INCIDENTS:
                yield await reader.next()
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "too far behind; call again to catch up")

    @asynccontextmanager
    async def _reading(self, context: Context, readers: set[_Reader]) -> AsyncIterator[_Reader]:
        if self._tokens.role_of_call(context.invocation_metadata()) is None:
            await context.abort(grpc.StatusCode.UNAUTHENTICATED, "send a valid token as `authorization: Bearer`")
        if self.readers >= MAX_READERS:
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, f"more than the limit of {MAX_READERS} readers")
        reader = _Reader()
        readers.add(reader)
        # A call that ends while it waits to write never resumes this generator.
        context.add_done_callback(lambda _: readers.discard(reader))  # type: ignore[arg-type]
        await context.send_initial_metadata(())
        yield reader

    def _send_incident(self, incident: Incident) -> None:
        for reader in self._incident_readers:
            if reader.weight <= MAX_WAITING_INCIDENTS:
                reader.put(incident_to_message(incident), 1)

    def _note_trouble(self, trouble: Incident | Suspicion) -> None:
        """A jam that silences every UE leaves no report to show it."""
        for selection in self._selections:
            selection.troubled_cells.append(trouble.cell)

    def _gather(self, time_s: Floats, cell: Cells, ue: Ues, values: Floats, decisions: Decisions) -> None:
        if self._revisions is not self._monitor.revisions or not self._report_readers:
            self._send_gathered()
            self._revisions = self._monitor.revisions
        if not self._report_readers:
            return
        if not self._gathered:
            self._first_row = self._monitor.reports - len(time_s)
            self._timer = asyncio.get_running_loop().call_later(_GATHER_S, self._send_gathered)
        # Joining arrays of records is slow, so they are joined as bytes.
        self._gathered.append((time_s, cell, ue, values, decisions.view(np.uint8)))
        if self._monitor.reports - self._first_row >= _GATHERED_ROWS:
            self._send_gathered()

    def _send_gathered(self) -> None:
        if not self._gathered or self._timer is None:
            return
        self._timer.cancel()
        time_s, cell, ue, values, decision_bytes = map(np.concatenate, zip(*self._gathered, strict=True))
        self._gathered = []
        names = self._monitor.cell_names
        batch = Batch(
            run_id=self._run_id,
            first_row=self._first_row,
            dropped_indications=self._intake.dropped["overload"],
            cell_names=names,
            policy_revisions=self._revisions[: len(names)].tolist(),
            time_s=time_s,
            cell=cell,
            ue=ue,
            values=values,
            decisions=decision_bytes.view(DECISION),
        )
        for message in batch_to_messages(batch):
            for reader in self._report_readers:
                reader.put(message, rows_of(message) + _MESSAGE_OVERHEAD_ROWS)
                while reader.weight > MAX_WAITING_ROWS:
                    self.dropped_reports += reader.pop()[1] - _MESSAGE_OVERHEAD_ROWS


@asynccontextmanager
async def serve_streams(streams: Streams, settings: XappSettings) -> AsyncIterator[int]:
    """Serve for the length of the block, and yield the real port."""
    options = {
        "grpc.so_reuseport": 0,
        "grpc.max_receive_message_length": 1024,
        # A reader that vanished without closing gives up its place; one that pings to find the same of us is welcome.
        "grpc.keepalive_time_ms": 30_000,
        "grpc.http2.min_ping_interval_without_data_ms": 1000,
    }
    server = grpc.aio.server(options=list(options.items()))
    xapp_pb2_grpc.add_DetectionServicer_to_server(streams, server)
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    address = f"{host}:{settings.grpc_port}"
    try:
        if settings.tls:
            certificate, key = (path.read_bytes() for path in settings.tls)
            port = server.add_secure_port(address, grpc.ssl_server_credentials([(key, certificate)]))
        else:
            port = server.add_insecure_port(address)
    except RuntimeError as error:
        raise InputError(f"cannot listen for gRPC on {address}") from error
    await server.start()
    try:
        yield port
    finally:
        await server.stop(None)
