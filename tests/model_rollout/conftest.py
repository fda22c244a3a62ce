from contextlib import asynccontextmanager

import numpy as np
import pytest
from structlog.testing import capture_logs

from jamwatch.sem.results import DECISION
from tests.support.models import model_server
from tests.support.programs import eventually
from tests.support.rmr import soon
from tests.support.xapp import client, metric_values, running_ric

POLICIES = "/A1-P/v2/policytypes/20101/policies"


class Site:
    """An xApp with two cells, as its operator sees it. `decisions` are those of the reports last sent."""

    def __init__(self, ric, xapp, api, cells):
        self.ric = ric
        self.xapp, self.api, self.cells, self._batches = xapp, api, cells, []
        xapp.monitor.batch_listeners.append(lambda *batch: self._batches.append(batch[-1]))

    async def put(self, sha256, mode="deciding", name=None, **fields):
        answer = await self.api.put(f"{POLICIES}/{name or mode}", json={"sha256": sha256, "mode": mode, **fields})
        assert answer.status_code == 202, answer.text

    async def delete(self, name):
        assert (await self.api.delete(f"{POLICIES}/{name}")).status_code == 202

    async def view(self, cell=0, key="model"):
        return (await self.api.get(f"/api/v1/cells/{self.cells[cell].name}")).json()[key]

    async def reaches(self, state, cell=0, key="model"):
        """The model's view, once it has this state or this reason for a fallback."""

        async def check():
            view = await self.view(cell, key)
            return state in (view["state"], view["reason"]) and view

        return await eventually(check)

    async def report(self, seconds, snr_db=30, cell=0, ues=2, rsrp_mean=-80):
        self._batches.clear()
        await self.cells[cell].report(self.xapp, seconds, snr_db, ues, rsrp_mean=rsrp_mean)
        return self.decisions

    @property
    def decisions(self):
        return np.concatenate([np.empty(0, DECISION), *self._batches])

    async def metrics(self):
        return metric_values((await self.api.get("/metrics")).text)

    async def problems(self):
        return (await self.api.get("/api/v1/status")).json()["problems"]

    async def says(self, reason, logs, mode="deciding"):
        """The status's words for a fallback, once the metrics and the log have it too."""

        async def problem():
            return (await self.problems()).get(f"{mode} model: {reason}")

        text = await eventually(problem)
        assert (await self.metrics())[f"model_cells{{{mode}}}{{{reason}}}"] >= 1
        told = [(line["log_level"], line["reason"]) for line in logs if line["event"] == "model fell back to SEM"]
        assert ("warning", reason) in told
        return text

    async def sem_detects(self, cell=0, **channels):
        """Whether a jam is flagged by SEM alone, and opens an incident."""
        await self.report(20, cell=cell, **channels)
        decisions = await self.report(10, 5, cell, **channels)
        is_sems = (decisions["jammed"] == decisions["sem_jammed"]).all()
        return is_sems and decisions["jammed"][-1] and self.xapp.incidents()[-1].cell == self.cells[cell].name


@pytest.fixture(autouse=True)
def runtime(library):
    library("onnx"), library("onnxruntime")


@pytest.fixture
def logs():
    with capture_logs() as lines:
        yield lines


@pytest.fixture
async def server():
    async with model_server() as server:
        yield server


@pytest.fixture
async def site_with(tmp_path, server):
    """By default nothing counts as overload, however busy the machine is."""
    async with running_ric(tmp_path) as ric:
        cells = [await ric.add_cell("lossless") for _ in range(2)]

        @asynccontextmanager
        async def start(**settings):
            async with ric.xapp(**{"rapp_url": server.url, "lossless": True} | settings) as xapp, client(xapp) as api:
                await soon(xapp.subscribed(len(cells)))
                yield Site(ric, xapp, api, cells)

        yield start


@pytest.fixture
async def site(site_with):
    async with site_with() as site:
        yield site
