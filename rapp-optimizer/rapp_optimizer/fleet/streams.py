"""Reads one xApp's gRPC streams, and calls again whenever they break."""

import asyncio
from collections.abc import Awaitable, Callable

import grpc
import structlog

from jamwatch.api import xapp_pb2, xapp_pb2_grpc
from jamwatch.api.conversions import incident_from_message
from jamwatch.api.views import IncidentView
from rapp_optimizer.data.incidents import Incidents
from rapp_optimizer.peers import Peers
from rapp_optimizer.recording.recorder import Recorder
from rapp_optimizer.settings import RappSettings

log = structlog.get_logger()

_RETRY_S = 0.5
# Without pings, a peer that vanished would look like one with nothing to say. Servers refuse more frequent ones.
_CHANNEL_OPTIONS = [
    ("grpc.keepalive_time_ms", 300_000),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.enable_http_proxy", 0),
]


class XappStreams:
    def __init__(
        self, recorder: Recorder, incidents: Incidents, peers: Peers, settings: RappSettings, tls: bool
    ) -> None:
        ca_file = settings.ca_file
        self._request = xapp_pb2.StreamReportsRequest(
            max_quiet_reports_per_s=settings.max_quiet_reports_per_s / len(settings.xapp_grpc)
        )
        self.problems = {"reports": "not connected yet", "incidents": "not connected yet"}
        self._recorder = recorder
        self._incidents = incidents
        self._peers = peers
        self._credentials = grpc.ssl_channel_credentials(ca_file.read_bytes() if ca_file else None) if tls else None

    async def run(self) -> None:
        address = self._recorder.xapp
        async with (
            grpc.aio.secure_channel(address, self._credentials, _CHANNEL_OPTIONS)
            if self._credentials
            else grpc.aio.insecure_channel(address, _CHANNEL_OPTIONS)
        ) as channel:
            stub = xapp_pb2_grpc.DetectionStub(channel)
            await asyncio.gather(
                self._keep_reading("reports", lambda: self._read_reports(stub)),
                self._keep_reading("incidents", lambda: self._read_incidents(stub)),
            )

    async def _keep_reading(self, stream: str, read: Callable[[], Awaitable[None]]) -> None:
        while True:
            problem = "the xApp ended the stream"
            try:
                await read()
            except grpc.aio.AioRpcError as error:
                problem = _in_words(error)
            except Exception as error:  # Whatever it is, the recording must not end for good.
                problem = str(error).partition("\n")[0]
            if stream not in self.problems:
                log.warning("a stream broke", xapp=self._recorder.xapp, stream=stream, cause=problem)
            self.problems[stream] = problem
            await asyncio.sleep(_RETRY_S)

    async def _read_reports(self, stub: "xapp_pb2_grpc.DetectionAsyncStub") -> None:
        call = stub.StreamReports(self._request, metadata=self._metadata())
        await self._attach("reports", call)
        async for message in call:
            self._recorder.add(message)

    async def _read_incidents(self, stub: "xapp_pb2_grpc.DetectionAsyncStub") -> None:
        call = stub.StreamIncidents(xapp_pb2.StreamIncidentsRequest(), metadata=self._metadata())
        try:
            await self._attach("incidents", call)
            async for message in call:
                incident = IncidentView.of(incident_from_message(message))
                await asyncio.to_thread(self._incidents.note, self._recorder.xapp, [incident])
        finally:
            call.cancel()

    async def _attach(self, stream: str, call: grpc.aio.Call) -> None:
        await call.initial_metadata()
        if not call.done():
            self.problems.pop(stream, None)

    def _metadata(self) -> tuple[tuple[str, str], ...]:
        return tuple(self._peers.xapp_authorization().items())


def _in_words(error: grpc.aio.AioRpcError) -> str:
    """Of a failed connection, gRPC's own text is a line of its internals."""
    if error.code() == grpc.StatusCode.UNAVAILABLE:
        is_tls = "handshake" in (error.details() or "").lower()
        return "TLS failed on its gRPC port" if is_tls else "its gRPC port cannot be reached"
    return f"{error.code().name}: {error.details()}"
