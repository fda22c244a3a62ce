"""Serves prepared report streams over gRPC, in place of xApps, whose own cost has other benchmarks."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event

import grpc
import numpy as np

from benchmarks.report_batches import batches
from jamwatch.api import xapp_pb2
from jamwatch.logs.log import Log

ROWS_PER_MESSAGE = 1024
# Each message, and the seconds from the start at which it is sent.
Timetable = Sequence[tuple[float, xapp_pb2.ReportBatch]]


def stream_of(log: Log) -> Timetable:
    """The messages that an xApp would send for this log, each at the time of its last report."""
    start_s = log.time_s.min()
    return [(float(np.frombuffer(each.time_s).max() - start_s), each) for each in batches(log, ROWS_PER_MESSAGE)]


@contextmanager
def serving(timetable: Timetable, shards: int, start: Event) -> Iterator[dict[str, list[str]]]:
    """Every shard sends the same, once `start` is set. Yields the rApp's settings that lead to them."""
    packed, stop = [(at_s, message.SerializeToString()) for at_s, message in timetable], Event()

    def reports(*_: object) -> Iterator[bytes]:
        start.wait()
        began_s = time.monotonic()
        for at_s, message in packed:
            stop.wait(began_s + at_s - time.monotonic())
            yield message
        stop.wait()

    def incidents(*_: object) -> Iterator[bytes]:
        stop.wait()
        yield from ()

    methods = {"StreamReports": reports, "StreamIncidents": incidents}
    handlers = {name: grpc.unary_stream_rpc_method_handler(method) for name, method in methods.items()}
    with ExitStack() as stack:
        server = grpc.server(stack.enter_context(ThreadPoolExecutor(4 * shards)))
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("jamwatch.v1.Detection", handlers)])
        addresses = [f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}" for _ in range(shards)]
        server.start()
        stack.callback(server.stop, None)
        stack.callback(stop.set)
        stack.callback(start.set)
        yield {"xapp_grpc": addresses, "xapp_urls": [f"http://{address}" for address in addresses]}
