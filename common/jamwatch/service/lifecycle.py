"""Running a service until it is told to stop, and its background work until the service stops."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, contextmanager, nullcontext
from typing import Any

import structlog

log = structlog.get_logger()

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


async def run_until_signalled(service: AbstractAsyncContextManager[object], *, abort_start: bool = False) -> None:
    """Enter the service, and leave it in good order on SIGTERM or SIGINT.

    A signal during the start waits for the start to finish, which can include compiling the kernels. With
    `abort_start` it ends the process at once instead. That suits only a service that leaves nothing behind on a RIC.
    """
    stop = asyncio.Event()
    for number in _STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with AsyncExitStack() as exits:
        with _exiting_on_a_signal() if abort_start else nullcontext():
            await exits.enter_async_context(service)
        await stop.wait()


@contextmanager
def _exiting_on_a_signal() -> Iterator[None]:
    """`os._exit` is needed because a normal exit would wait for the thread that compiles."""
    usual = {number: signal.signal(number, lambda *_: os._exit(0)) for number in _STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


@asynccontextmanager
async def background(*jobs: Coroutine[Any, Any, object]) -> AsyncIterator[None]:
    """Run the jobs for the length of the block. One that fails is logged at once."""
    tasks = [asyncio.create_task(job) for job in jobs]
    for task in tasks:
        task.add_done_callback(_log_failure)
    try:
        yield
    finally:
        # A library can swallow a cancellation that lands as its own time-out does, so ask until the job has ended.
        while running := [task for task in tasks if task.cancel()]:
            await asyncio.wait(running, timeout=1)


def _log_failure(task: asyncio.Task[object]) -> None:
    if not task.cancelled() and task.exception():
        log.error("background job failed", exc_info=task.exception())
