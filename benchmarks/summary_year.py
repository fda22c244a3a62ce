"""Simulated summaries of a fleet, for benchmarks that need a year of them."""

import os
from collections.abc import Sequence

import numpy as np
from sqlalchemy import select

from jamwatch.summaries import MINUTE_S, SUMMARY_CHANNELS, Summaries, merge
from rapp_optimizer.store.tables.summaries import SummaryPartRow
from rapp_optimizer.summaries.blocks import DAY_MINUTES
from rapp_optimizer.summaries.store import SummaryStore, part_row
from rapp_optimizer.summaries.upkeep import SummaryUpkeep

DAY_S = 86_400
# Each channel's usual level, and the spread of its mean from one minute to the next.
_LEVELS = {
    "ul_snr": (20, 0.5),
    "ul_rsrp": (-20, 1),
    "rsrp_mean": (-90, 1),
    "dl_sinr": (18, 0.7),
    "cqi": (11, 0.3),
    "ul_bler": (0.06, 0.01),
    "dl_bler": (0.06, 0.01),
    "ul_kbps": (2000, 300),
    "dl_kbps": (20_000, 3000),
}


def simulated_day(cells: Sequence[str], day: int, seed: int = 0) -> Summaries:
    """About 50 UEs a cell, which come and go and report once a second, on every channel that is summarised."""
    random = np.random.default_rng(seed)
    cell, minute = np.divmod(np.arange(len(cells) * DAY_MINUTES), DAY_MINUTES)
    size = len(cell)
    ues = np.maximum(50 - 30 * np.cos(2 * np.pi * minute / DAY_MINUTES) + random.normal(0, 2, size), 1)
    reports = (MINUTE_S * ues * random.uniform(0.95, 1, size)).astype(np.int64)
    means = np.array([random.normal(*_LEVELS[name], size) for name in SUMMARY_CHANNELS], np.float32)
    never = np.zeros(size, np.int64)
    return Summaries(
        cell_names=cells,
        cell=cell.astype(np.int32),
        minute=day * DAY_MINUTES + minute,
        reports=reports,
        flagged=never,
        suspect=never,
        in_incident=never,
        ues=ues.astype(np.int64),
        lowest_snr_db=random.normal(5, 1.5, size).astype(np.float32),
        means=means,
        samples=np.broadcast_to(reports.astype(np.float32), means.shape),
    )


def write_year(store: SummaryStore, cells: Sequence[str], end_s: float, days: int = 365) -> None:
    """Fill an empty store with the whole days before `end_s`. All are hard links to one file, to save time and room."""
    last_day = int(end_s // DAY_S) - 1
    SummaryUpkeep(store).write(merge([simulated_day(cells, last_day)]), end_s)
    with store.database.writing() as session:
        model = session.scalars(select(SummaryPartRow)).one()
        for day in range(last_day - days + 1, last_day):
            name, first = f"summaries/{day}.arrow", day * DAY_MINUTES
            os.link(store.folder.root / str(model.file), store.folder.root / name)
            session.add(part_row(first, first + DAY_MINUTES - 1, (day + 1) * DAY_S, model.size_bytes, file=name))
