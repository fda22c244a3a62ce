"""Tree models deciding in `jamwatch xapp`, with its default settings, from RMR bytes to decisions.

Reports come at a real pace, as a model stands aside at any other period. Only those that the model judged are counted,
against the whole process's CPU time: decoding, SEM, features, the model, saving and polling.
"""

import asyncio
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure
from benchmarks.xapp_load.rig import TOKEN, Rig, XappProcess, rig
from benchmarks.xapp_load.traffic import Traffic
from jamwatch.logs.channels import CHANNEL_COUNT, CHANNEL_INDEX, CHANNELS
from jamwatch.logs.log import Log
from jamwatch.oran.kpm import IndicationDecoder
from jamwatch.policy import MODEL_POLICY_TYPE_ID
from rapp_optimizer.learned.request import Kind
from rapp_optimizer.learned.result import TITLES
from tests.support.programs import eventually
from tests.support.rapp import running_rapp
from tests.support.training import train_model
from tests.support.xapp import client_at

NODES = 320
UES, FEW_UES = 32, 4
REPORTS_PER_S = UES * NODES
SECONDS = 8.0
TARGET = 10_000
PEAK_REPORTS_PER_S = 150_000
TREES: tuple[Kind, ...] = ("xgboost", "random_forest", "lightgbm")


def measure() -> list[Figure]:
    logs = {f"{ues} UEs": _training_log(ues) for ues in (UES, FEW_UES)}
    models = {kind: train_model(logs, kind) for kind in TREES}
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(_measure(models, Path(folder)))


def _training_log(ues: int) -> Log:
    """The traffic's own UEs at its own period, jammed so faintly that the trees grow large."""
    columns = {channel.kpm_names[0]: index for index, channel in enumerate(CHANNELS)}
    pdus = [message.payload for message in Traffic(0, [("node", 1)] * 40, ues).messages()]
    values = IndicationDecoder(columns, CHANNEL_COUNT).decode(pdus).values.copy()
    round_of, ue = np.divmod(np.arange(len(values)), ues)
    jammed = round_of % 30 >= 22
    values[:, CHANNEL_INDEX["ul_snr"]] -= jammed * np.random.default_rng(2).uniform(0, 3, len(values))
    cell, names = np.zeros(len(values), np.int32), list(map(str, range(ues)))
    return Log(round_of * ues / UES, cell, ue, values, jammed.astype(np.int8), ["cell"], names)


async def _measure(models: dict[Kind, bytes], folder: Path) -> list[Figure]:
    figures, loadings, batches = [], [], folder / "batches.npy"
    async with (
        rig(NODES) as load,
        running_rapp(folder / "rapp", xapp_token=TOKEN) as rapp,
        load.xapp(("benchmarks.xapp_load.timed_xapp", str(batches)), rapp_url=rapp.url) as xapp,
    ):
        traffic = await xapp.traffic(UES)
        for kind, content in models.items():
            sha256, before = rapp.parts.model_files.add(content), await xapp.metrics()
            sending = asyncio.create_task(load.send(traffic, 4.0, per_s=NODES))
            await xapp.metrics_after(before["indications_total"] + NODES)
            loadings.append(await _roll_out(xapp, traffic.nodes[0][0], sha256))
            await sending
            figures.append(await _rate(load, xapp, traffic, kind))
        figures.append(await _rate(load, xapp, await xapp.traffic(FEW_UES), kind))
        figures.append(await _overload(load, xapp, traffic))
    decided_s = np.load(batches)[:, 0]
    pauses_s = np.diff(decided_s)
    pause_s = max(pauses_s[(decided_s[1:] > start_s) & (decided_s[:-1] < end_s)].max() for start_s, end_s in loadings)
    return [*figures, Figure("longest time between decisions while a model loads", 1000 * pause_s, "ms", False)]


async def _roll_out(xapp: XappProcess, cell: str, sha256: str) -> tuple[float, float]:
    """When the policy was sent, and when the model was seen to have loaded."""

    async def has_loaded() -> bool:
        model = (await xapp.get(f"/api/v1/cells/{cell}")).json()["model"]
        return bool(model["state"] != "loading" and model["reason"] != "load_error")

    async with client_at(xapp.url, TOKEN) as api:
        start_s, path = time.monotonic(), f"/A1-P/v2/policytypes/{MODEL_POLICY_TYPE_ID}/policies/model"
        (await api.put(path, json={"sha256": sha256, "mode": "deciding"})).raise_for_status()
    await eventually(has_loaded, xapp.program.output)
    return start_s, time.monotonic()


async def _rate(load: Rig, xapp: XappProcess, traffic: Traffic, kind: Kind) -> Figure:
    before = await xapp.metrics()
    writes = await load.send(traffic, SECONDS, per_s=REPORTS_PER_S / traffic.ues)
    after = await xapp.metrics_after(before["indications_total"] + writes[-1, 1])
    rise = {name: after[name] - before.get(name, 0) for name in after}
    assert rise["dropped_indications_total{overload}"] == 0
    judged = rise["reports_total"] - rise["model_reports_total{deciding}{left_to_sem}"]
    work = (
        f"xApp, {TITLES[kind]} deciding, {traffic.ues} UEs an indication ({judged / rise['reports_total']:.0%} judged)"
    )
    return Figure(work, judged / rise["process_cpu_seconds_total"], "reports/CPU s", True, TARGET)


async def _overload(load: Rig, xapp: XappProcess, traffic: Traffic) -> Figure:
    """More than the model can take, and less than SEM can."""
    before = await xapp.metrics()
    writes = await load.send(traffic, SECONDS, per_s=PEAK_REPORTS_PER_S / traffic.ues)
    after = await xapp.metrics_after(before["indications_total"] + writes[-1, 1])
    lost = traffic.ues * writes[-1, 1] - (after["reports_total"] - before["reports_total"])
    state = "overload" if after["model_cells{deciding}{overload}"] else "no overload"
    return Figure(f"lost at {PEAK_REPORTS_PER_S:,} a second with a model ({state})", lost, "reports", False, 0)
