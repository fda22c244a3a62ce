"""`jamwatch xapp`, which also writes down when each batch was decided: `python -m ...timed_xapp FILE.npy`.

The xApp's own histogram starts at the read from the socket, and so cannot see a report that waited to be read.
"""

import asyncio
import sys
import time
from array import array
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import numpy as np
from numpy.typing import NDArray

from jamwatch.service.lifecycle import run_until_signalled
from jamwatch.service.logging import configure_logging
from xapp_sem.service import as_own_process
from xapp_sem.settings import XappSettings


@asynccontextmanager
async def timed(path: str) -> AsyncIterator[None]:
    batches = array("d")
    async with as_own_process(XappSettings()) as xapp:
        xapp.monitor.batch_listeners.append(lambda *_: batches.extend((time.monotonic(), xapp.intake.received)))
        yield
        np.save(path, np.reshape(batches, (-1, 2)))


def latency_ms(writes: NDArray[np.float64], decided: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each indication. Both arrays have rows of a time and a running count of indications."""
    numbers = np.arange(writes[0, 1], writes[-1, 1] + 1)
    sent_s, decided_s = (each[np.searchsorted(each[:, 1], numbers), 0] for each in (writes, decided))
    return np.asarray(1000 * (decided_s - sent_s))


if __name__ == "__main__":
    configure_logging()
    asyncio.run(run_until_signalled(timed(sys.argv[1])))
