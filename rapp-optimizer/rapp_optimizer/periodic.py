"""Blocking work that repeats in a thread, so that it never holds up the API or the streams."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import structlog

log = structlog.get_logger()


@asynccontextmanager
async def repeating(step: Callable[[], object], pause_s: float) -> AsyncIterator[None]:
    """Repeat a step for the length of the block, which ends only once the step in hand has."""
    stop = threading.Event()

    def repeat() -> None:
        last_failure = ""
        while not stop.is_set():
            try:
                step()
                last_failure = ""
            except Exception as error:
                if str(error) != last_failure:
                    log.exception("background work failed, and will be tried again", work=step.__qualname__)
                last_failure = str(error)
            stop.wait(pause_s)

    thread = threading.Thread(target=repeat, name=step.__qualname__, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        await asyncio.to_thread(thread.join)
