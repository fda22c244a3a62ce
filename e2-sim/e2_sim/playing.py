"""What playing to a RIC and playing a feed share: the log that the settings name, and stopping at a signal."""

import asyncio
import signal
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from e2_sim.scenarios.catalogue import named
from e2_sim.scenarios.generator import generate
from e2_sim.settings import SimSettings
from jamwatch.errors import InputError
from jamwatch.logs.log import Log


def log_of(settings: SimSettings) -> Log:
    if settings.log is None:
        log = generate(named(settings.scenario), settings.seed)
    else:
        from jamwatch.logs.reader import read_log  # Slow to load, and only needed here.

        log = read_log(settings.log)
    return log if settings.cell is None else _one_cell(log, settings.cell)


def _one_cell(log: Log, name: str) -> Log:
    if name not in log.cell_names:
        raise InputError(f"the log has no cell {name!r}; its cells begin with {', '.join(log.cell_names[:5])}")
    log = log.take(log.cell == log.cell_names.index(name))
    return replace(log, cell=np.zeros_like(log.cell), cell_names=[name])


async def until_signalled(job: Coroutine[Any, Any, None]) -> bool:
    """Return whether the job ended by itself, and not at SIGTERM or SIGINT."""
    task = asyncio.create_task(job)
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with suppress(asyncio.CancelledError):
        await task
    return not task.cancelled()
