"""The one interface between telemetry and detection.

A source hands its reports to the `Intake`, and tells it when a cell's telemetry is lost or back. What comes after
that does not know which kind of source it was.
"""

from collections.abc import Coroutine
from contextlib import AbstractAsyncContextManager
from enum import IntEnum
from typing import Any, Protocol

from xapp_sem.detection.monitor import Floats


class Rank(IntEnum):
    """Where two sources cover one cell, the higher is preferred. A gNB's own metrics have the more channels."""

    RIC = 0
    FEED = 1


class Source(AbstractAsyncContextManager[Any], Protocol):
    """It listens while it is entered, and reads while its jobs run."""

    @property
    def clock_steps(self) -> int:
        """How often a clock that times its reports has stepped."""

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        """They run until they are cancelled."""

    def review(self, heard_until_s: Floats) -> None:
        """Called four times a second, to say which of its cells have telemetry.

        For each of its cells, it also writes the time up to which it would have heard a report. A silence is judged
        only up to that time, and NaN leaves the cell's time standing.
        """

    def cell_now_s(self, cell: int) -> float:
        """The present, on the clock of this cell's reports."""
