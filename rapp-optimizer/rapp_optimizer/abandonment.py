"""Lets long work find out that nobody waits for it any more. A thread cannot be stopped from outside."""

import threading
from contextvars import ContextVar

# The API sets it for each request that only reads. The threads that serve the request inherit it.
caller_has_gone: ContextVar[threading.Event | None] = ContextVar("caller_has_gone", default=None)


class AbandonedError(Exception):
    """The caller hung up before the answer was ready."""


def stop_if_abandoned() -> None:
    """Call it between the pieces of a long read. Outside a request that only reads, it does nothing."""
    if (has_gone := caller_has_gone.get()) and has_gone.is_set():
        raise AbandonedError("the caller has gone")
