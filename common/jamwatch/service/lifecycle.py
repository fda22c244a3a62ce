"""Running a service until it is told to stop, and its background work until the service stops."""

import asyncio
import signal
from collections.abc import AsyncIterator, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

import structlog

log = structlog.get_logger()


async def run_until_signalled(service: AbstractAsyncContextManager[object]) -> None:
    """Enter the service, and leave it in good order on SIGTERM or SIGINT."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with service:
        await stop.wait()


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
