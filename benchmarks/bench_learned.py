"""Raw reports in to a learned model's flags out, features included, on one core."""

import time

import numpy as np

from benchmarks.figures import Figure
from e2_sim.scenarios import catalogue, generator
from jamwatch.learned.extras import has_extra
from jamwatch.learned.model import LearnedModel
from jamwatch.learned.runner import ModelRunner
from jamwatch.logs.channels import CHANNEL_NAMES, PAPER_CHANNELS
from jamwatch.logs.log import Log
from rapp_optimizer.learned.request import Kind
from tests.support.training import train_model

TARGET = 10_000
MOST_BATCHES = 3000


def _model(kind: Kind, channels: tuple[str, ...]) -> LearnedModel:
    logs = {name: generator.generate(catalogue.named(name), 3, channels) for name in ("log3", "log4", "log7")}
    return LearnedModel(train_model(logs, kind))


def _rate(model: LearnedModel, log: Log, batch_rows: int) -> float:
    batches = [log.take(slice(start, start + batch_rows)) for start in range(0, len(log), batch_rows)[:MOST_BATCHES]]
    runner = ModelRunner(model)
    runner.step(log.time_s[:1], log.cell[:1], log.ue[:1], np.array(log.values[:1]))  # Loads the kernels.
    start_s = time.process_time()
    for batch in batches:
        runner.step(batch.time_s, batch.cell, batch.ue, batch.values)
    return sum(map(len, batches)) / (time.process_time() - start_s)


def measure() -> list[Figure]:
    log = generator.generate(catalogue.fleet(cells=20, ues_per_cell=32, duration_s=60), 4)
    log = log.take(log.time_order())
    cases: list[tuple[Kind, tuple[str, ...], dict[int, int | None]]] = [
        ("lightgbm", PAPER_CHANNELS, {1: None, 32: TARGET, 1024: TARGET}),
        ("lightgbm", CHANNEL_NAMES, {32: TARGET}),
        ("xgboost", PAPER_CHANNELS, {32: TARGET}),
        ("random_forest", PAPER_CHANNELS, {32: TARGET}),
    ]
    if has_extra("dl"):
        cases.append(("tcn", PAPER_CHANNELS, {32: None}))
    figures = []
    for kind, channels, targets in cases:
        model = _model(kind, channels)
        for batch_rows, target in targets.items():
            work = f"{kind}, {len(model.card.channels)} channels, batches of {batch_rows}"
            figures.append(Figure(work, _rate(model, log, batch_rows), "UE reports/s", True, target))
    return figures
