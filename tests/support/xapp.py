"""A stand-in RIC with nodes that report when told to, and real xApps on it."""

import time
from contextlib import asynccontextmanager

import httpx
import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from e2_sim.node.node import E2Node
from e2_sim.node.stacks import STACKS, Stack
from e2_sim.platform import Platform, PlatformSettings, RanFunction
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX
from jamwatch.oran.kpm import slice_condition
from tests.support.rmr import until
from xapp_sem.service import Xapp
from xapp_sem.settings import XappSettings

CLEAN_DB, JAMMED_DB = 30.0, 5.0
SNR_ONLY = Stack(names=("PUSCH_SNR",))


class Cell:
    """A node, and the second of the log that it has reached."""

    def __init__(self, platform, node):
        self.node, self.name, self.time_s = node, node.name, float(int(time.time()))
        self._platform = platform

    async def connect(self):
        node = self.node
        self.link = await self._platform.connect(node, [RanFunction(*function) for function in node.functions])
        node.link = self.link.send

    async def send(self, snr_db=CLEAN_DB, ues=2, **channels):
        values = np.full((ues, CHANNEL_COUNT), np.nan)
        for channel, value in {"ul_snr": snr_db + self.time_s % 2, **channels}.items():
            values[:, CHANNEL_INDEX[channel]] = value
        await self.node.report(self.time_s, self.node.ue_keys(np.arange(ues)), values)
        self.time_s += 1

    async def report(self, xapp, seconds, snr_db=CLEAN_DB, ues=2, **channels):
        """Send a report for each second, and wait until the xApp has taken them."""
        expected = xapp.intake.received + seconds
        for _ in range(seconds):
            await self.send(snr_db, ues, **channels)
        await until(lambda: xapp.intake.received >= expected)


class Ric:
    def __init__(self, platform, folder):
        self.platform, self.folder, self.cells = platform, folder, []

    async def add_cell(self, stack=SNR_ONLY, own_slice=(1, None), split_at_bytes=8000):
        stack = STACKS.get(stack, stack)
        cell = Cell(self.platform, E2Node(len(self.cells) + 1, stack, slice_condition(*own_slice), split_at_bytes))
        self.cells.append(cell)
        await cell.connect()
        return cell

    def settings(self, **overrides):
        platform = self.platform
        is_osc = platform.settings.profile == "osc"
        return {
            **dict.fromkeys(("http_port", "https_port", "grpc_port", "rmr_port", "route_port"), 0),
            **{f"{part}_url": platform.parts[part].url for part in ("appmgr", "submgr", "e2mgr")},
            "submgr_status_port": platform.submgr.status_port or 0,
            "a1_url": platform.a1.url if is_osc else None,
            "alarm_url": platform.alarms.url if is_osc else None,
            "rapp_url": None,
            "profile": platform.settings.profile,
            "data_dir": self.folder,
            "clock": "header",
            "poll_s": 0.1,
            **overrides,
        }

    def xapp(self, **overrides):
        return Xapp(XappSettings(**self.settings(**overrides)))


@asynccontextmanager
async def running_ric(folder, **settings):
    async with Platform(PlatformSettings.on_free_ports(submgr_status_port=0, **settings)) as platform:
        yield Ric(platform, folder)


def client(xapp, role="admin", **options):
    return client_at(xapp.url, role and getattr(xapp.tokens, role), **options)


def client_at(url, token, **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.AsyncClient(base_url=url, headers=headers, trust_env=False, timeout=60, **options)


def metric_values(text):
    """From `name` or `name{label value}`, without the prefix, to each sample's value."""
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {
        sample.name.removeprefix("jamwatch_xapp_") + "".join(f"{{{value}}}" for value in sample.labels.values()): (
            sample.value
        )
        for sample in samples
    }
