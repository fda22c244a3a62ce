"""An operator at an embedded rApp's REST API, for whom the simulator plays on."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from e2_sim.service import Simulator
from jamwatch.logs.log import UNKNOWN, Log
from rapp_optimizer.client import RappClient
from rapp_optimizer.service import Rapp

_POLL_S = 0.25
_MOST_POLLS = 2400


class Operator:
    """The client blocks, so it is called in a thread: the services share this event loop."""

    def __init__(self, sim: Simulator, rapp: Rapp) -> None:
        self._sim = sim
        self._client = RappClient(rapp.url, rapp.tokens.admin)

    def close(self) -> None:
        self._client.close()

    async def post(self, path: str, **body: Any) -> Any:
        return await asyncio.to_thread(self._client.post, path, body | {"author": "demo"})

    async def put(self, path: str, **body: Any) -> Any:
        return await asyncio.to_thread(self._client.put, path, body)

    async def wait_for(self, path: str, is_ready: Callable[[Any], bool], **query: Any) -> Any:
        """Ask until the answer is ready. Reports go on coming meanwhile, in real time."""
        for _ in range(_MOST_POLLS):
            answer = await asyncio.to_thread(self._client.get, path, **query)
            if is_ready(answer):
                return answer
            await self._sim.player.play(speed=1, for_s=_POLL_S)
        raise TimeoutError(f"the rApp's {path} did not get there: {answer}")

    async def label(self, rows: Log, cell: str) -> int:
        """Push the labels of one cell's rows, which are sorted, as the jammer's schedule. Return how many bursts."""
        time_s = rows.time_s + self._sim.player.offset_s
        edges = [0, *np.flatnonzero(np.diff(rows.label)) + 1, len(rows)]
        runs = [(first, after - 1) for first, after in itertools.pairwise(edges) if rows.label[first] != UNKNOWN]
        for first, last in runs:
            label = "jammed" if rows.label[first] else "clean"
            await self.post("/labels", start_s=time_s[first] - 0.25, end_s=time_s[last] + 0.25, label=label, cell=cell)
        return sum(int(rows.label[first]) for first, _ in runs)
