"""A simulated plan, decided offline and put into an rApp that has no xApp."""

import asyncio
from dataclasses import asdict, replace

import numpy as np

from e2_sim.scenarios.catalogue import SCENARIOS
from e2_sim.scenarios.generator import generate
from e2_sim.scenarios.truth import cell_places
from jamwatch.api.conversions import Batch, batch_to_message
from jamwatch.api.views import IncidentView
from jamwatch.sem.live import detect_log
from rapp_optimizer.recording.recorder import Recorder


class Town:
    """Times are seconds from the start of its log, which `later_s` moves."""

    def __init__(self, scenario=SCENARIOS["hunt"], seed=0, later_s=0):
        log = generate(scenario, seed)
        self.scenario, self.log = scenario, replace(log, time_s=log.time_s + later_s)
        self.start_s = float(self.log.time_s.min())
        self.detection = detect_log(self.log)
        self.positions = {each.cell: (each.latitude_deg, each.longitude_deg) for each in cell_places(scenario)}

    def record(self, rapp, from_s=0, until_s=np.inf):
        rows = np.flatnonzero((self.log.time_s >= self.start_s + from_s) & (self.log.time_s < self.start_s + until_s))
        log = self.log.take(rows)
        columns = log.time_s, log.cell, log.ue, log.values, self.detection.decisions[rows]
        recorder = Recorder(f"xapp-{self.start_s}", rapp.parts.database, rapp.parts.folder)
        recorder.add(batch_to_message(Batch("run", rows[0], 0, log.cell_names, [0] * len(log.cell_names), *columns)))
        recorder.flush()

    def tell(self, rapp, until_s=np.inf):
        """The incidents, as they stand at that time."""
        now_s, still_open = self.start_s + until_s, {"closed_s": None, "outcome": None}
        opened = [each for each in self.detection.incidents if each.opened_s < now_s]
        told = [each if (each.closed_s or np.inf) < now_s else replace(each, **still_open) for each in opened]
        rapp.parts.incidents.note("xapp", map(IncidentView.of, told))

    async def place(self, rapp, **names):
        cells = [asdict(each) | {"name": names.get(each.cell, "")} for each in cell_places(self.scenario)]
        await rapp.api.put("/cell-details", {"cells": cells})

    async def play(self, rapp, from_s=0, until_s=np.inf):
        """Returns every event that the rApp then has."""
        self.tell(rapp, until_s)
        self.record(rapp, from_s, until_s)
        return await settled(rapp)


async def settled(rapp):
    await asyncio.to_thread(rapp.parts.event_tracker.catch_up)
    return await rapp.api.get("/events")
