"""Gathers the reports of all the feeds into one batch, which is much cheaper than deciding each by itself."""

import asyncio

import numpy as np

from jamwatch.feeds.reports import by_channel
from jamwatch.logs.channels import CHANNEL_INDEX
from xapp_sem.detection.intake import Intake
from xapp_sem.detection.monitor import Cells, Floats, Ues
from xapp_sem.detection.source import Rank

_GATHER_S = 0.005


class Batch:
    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._arrivals_s: list[float] = []
        self._rows: list[tuple[Floats, Cells, Ues, Floats]] = []
        self._shed = 0
        self._has_work = asyncio.Event()

    def add(self, arrival_s: float, time_s: float, cell: Cells, rnti: Ues, samples: Floats) -> None:
        """One of a gNB's reports, with a row for each UE."""
        self._arrivals_s.append(arrival_s)
        self._rows.append((np.full(len(cell), time_s), cell, rnti, samples))
        self._has_work.set()

    def note_shed(self, messages: int) -> None:
        self._shed += messages

    async def keep_deciding(self) -> None:
        while True:
            await self._has_work.wait()
            await asyncio.sleep(_GATHER_S)
            self._has_work.clear()
            self.decide()

    def decide(self) -> None:
        if not self._rows:
            return
        arrivals_s, rows, shed = np.array(self._arrivals_s), self._rows, self._shed
        self._arrivals_s, self._rows, self._shed = [], [], 0
        time_s, cell, rnti, samples = map(np.concatenate, zip(*rows, strict=True))
        with self._intake.taking(arrivals_s, shed), self._intake.containing_faults(len(rows), cell):
            self._intake.decide(Rank.FEED, time_s, cell, rnti, by_channel(samples, CHANNEL_INDEX))
