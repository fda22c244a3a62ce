"""Lets time pass for the cells, each as far as its source can vouch that it would have heard a report."""

import asyncio
import time
from collections.abc import Iterable

import numpy as np

from xapp_sem.detection.monitor import Monitor
from xapp_sem.detection.source import Source

TICK_S = 0.25


async def let_time_pass(sources: Iterable[Source], monitor: Monitor) -> None:
    """A cell with no source has no telemetry, so its silence is never evidence. It keeps the system's time."""
    while True:
        await asyncio.sleep(TICK_S)
        heard_until_s = np.full(len(monitor.cell_names), time.time())
        for source in sources:
            source.review(heard_until_s)
        cells = np.flatnonzero(np.isfinite(heard_until_s))
        monitor.tick(heard_until_s[cells], cells)
