import sys

import pytest

from tests.support.programs import Program, environment
from tests.support.rmr import soon
from tests.support.xapp import client, running_ric
from xapp_sem.detection.warm_up import load_kernels
from xapp_sem.ric.source import load_decoders


@pytest.fixture(scope="session", autouse=True)
def compiled():
    load_kernels()
    load_decoders()


@pytest.fixture
async def ric(tmp_path):
    async with running_ric(tmp_path) as ric:
        yield ric


@pytest.fixture
async def cell(ric):
    return await ric.add_cell()


@pytest.fixture
async def xapp(ric, cell):
    async with ric.xapp() as xapp:
        await soon(xapp.subscribed(1))
        yield xapp


@pytest.fixture
async def api(xapp):
    async with client(xapp) as api:
        yield api


@pytest.fixture
def command(tmp_path):
    """`jamwatch xapp` as a process of its own."""

    def program(ric, **overrides):
        env = environment("JAMWATCH_XAPP_", **ric.settings(**overrides))
        return Program([sys.executable, "-m", "jamwatch_cli", "xapp"], tmp_path / "xapp.log", env)

    return program
