"""What the default 20 GiB keeps of 1,000 cells and 50,000 UEs after 15 days, with no label or verdict.

A simulated fleet of 20 cells stands in for it, under a limit that holds as many hours of all its reports.
"""

import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.figures import Figure
from benchmarks.versions import CURRENT, Version, released
from jamwatch.keeping import in_sample
from rapp_optimizer.recording.thinning import FULL_MARGINS_S, RULES, SHORT_MARGINS_S, Level

DAY_S = 86_400
START_S, DAYS, CELLS, PERIOD_S = 20_000 * DAY_S, 15, 20, 15
FLEET_REPORTS_PER_HOUR = 50_000 * 3600
# What the real logs take in each version, and a full year of the fleet's summaries, which only this version keeps.
BYTES_PER_REPORT, RELEASED_BYTES_PER_REPORT, SUMMARY_BYTES = 5.0, 18.7, 3.6e9
# Spells come in bouts. As on the real quiet logs, 2.3% of the reports are then in a spell, 5.1% within its short
# margins and 8.7% within its full ones.
BOUTS_PER_CELL_HOUR, SPELLS_PER_BOUT, SPELL_S, SPELLS_APART_S = 0.47, 3, 60, 150
# That is 100,000 a year in 1,000 cells.
INCIDENTS_PER_CELL_HOUR, INCIDENT_S = 0.0114, 60

Flags = NDArray[np.bool_]  # by report time and cell


def widened(flags: Flags, before_s: float, after_s: float) -> Flags:
    wide = flags.copy()
    for step in range(1, int(before_s // PERIOD_S) + 1):
        wide[:-step] |= flags[step:]
    for step in range(1, int(after_s // PERIOD_S)):
        wide[step:] |= flags[:-step]
    return wide


def kept_by(version: Version, columns: dict[str, NDArray[np.generic]], limit_hours: float) -> Flags:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder) / "reports.npz", allow_pickle=False, **columns)
        version.run("record_weeks.py", folder, limit_hours)
        return np.isin(columns["policy_revision"], np.load(Path(folder) / "kept.npy")).reshape(-1, CELLS)


def days_whole(wanted: Flags, kept: Flags) -> float:
    """How far back every wanted report is there. No report older than the oldest that is kept counts."""
    lost = np.flatnonzero((wanted & ~kept).any(axis=1))
    return float(len(kept) - max(lost[-1] + 1 if len(lost) else 0, kept.any(axis=1).argmax())) * PERIOD_S / DAY_S


def measure() -> list[Figure]:
    random, names = np.random.default_rng(0), [f"cell-{number}" for number in range(CELLS)]
    time_s, cell = np.meshgrid(START_S + np.arange(0.0, DAYS * DAY_S, PERIOD_S), np.arange(CELLS), indexing="ij")
    bouts, onsets = (
        random.random(time_s.shape) < per_hour * PERIOD_S / 3600
        for per_hour in (BOUTS_PER_CELL_HOUR, INCIDENTS_PER_CELL_HOUR)
    )
    spells = np.any([np.roll(bouts, nth * SPELLS_APART_S // PERIOD_S, 0) for nth in range(SPELLS_PER_BOUT)], axis=0)
    suspect, jammed = widened(spells, 0, SPELL_S), widened(onsets, 0, INCIDENT_S)
    columns = {
        "time": time_s.ravel(),
        "cell": np.array(names)[cell.ravel()],
        "ue": np.ones(time_s.size, np.int64),
        "suspect": suspect.ravel().astype(np.uint8),
        "incident_opened_s": np.where(jammed, time_s, np.nan).ravel(),
        "policy_revision": np.arange(time_s.size),  # Here it numbers the reports.
    }
    now = kept_by(CURRENT, columns, ((20 << 30) - SUMMARY_BYTES) / BYTES_PER_REPORT / FLEET_REPORTS_PER_HOUR)
    before = kept_by(released(), columns, (20 << 30) / RELEASED_BYTES_PER_REPORT / FLEET_REPORTS_PER_HOUR)
    return [
        Figure(
            f"20 GiB keeps {work}",
            days_whole(wanted, now),
            "days",
            True,
            None,
            "released",
            days_whole(wanted, before),
            limit,
        )
        for work, wanted, limit in [
            ("every incident, with its full lead-in", widened(jammed, *FULL_MARGINS_S), 14),
            ("every suspect spell, with a lead-in of a minute", widened(suspect, *SHORT_MARGINS_S), 14),
            ("every suspect spell, with its full lead-in", widened(suspect, *FULL_MARGINS_S), 14),
            ("a sample of quiet time", in_sample(names, cell, time_s, RULES[Level.SMALL_SAMPLE].sample_share), 14),
            ("all reports", np.ones_like(suspect), None),
        ]
    ]
