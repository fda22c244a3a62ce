"""A cell's state in a word. Only a cell whose UEs could mostly show jamming, and do not, is clear."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from jamwatch.sem.live.cell.machine import JAMMED, SUSPECT
from jamwatch.sem.live.reasons import channel_names, incident_of, suspicion_of
from jamwatch.sem.live.records import Records, Stored
from jamwatch.sem.live.rounds import LEAST_SILENCE_S, SILENT_PERIODS
from jamwatch.sem.live.rule import RULE
from jamwatch.sem.live.ues import ATTACHING_REPORTS, WARMUP_REPORTS
from jamwatch.sem.results import CellState, CellStatus

CELL_STATES: tuple[CellState, ...] = get_args(CellState)


@dataclass(frozen=True)
class Summary:
    """By cell index. `state` indexes CELL_STATES."""

    state: NDArray[np.int_]
    ues: NDArray[np.int32]
    flagged_ues: NDArray[np.int32]


def summarise(cells: Records, watches: Records) -> Summary:
    silence_s = np.maximum(LEAST_SILENCE_S, SILENT_PERIODS * cells["period_s"])
    reporting = (cells["round"] > 0) & (cells["ticked_s"] - cells["last_s"] <= silence_s)
    ues = np.maximum(cells["ues"], cells["last_ues"])
    is_covered = (cells["covered_s"] >= cells["last_s"] - silence_s) | (2 * cells["live"] > ues)
    # However fast a new cell reports, a step shows only against the seconds before it.
    is_new = (cells["round"] - ATTACHING_REPORTS) * cells["period_s"] < RULE.recent_s
    first_that_holds: dict[CellState, NDArray[np.bool_]] = {
        "jammed": watches["state"] == JAMMED,
        "silent": watches["is_lost"],
        "suspect": watches["state"] == SUSPECT,
        "idle": ~reporting,
        "clear": is_covered & ~is_new,
        "warming_up": is_new | (cells["round"] <= 2 * WARMUP_REPORTS) | (cells["warming_s"] >= cells["last_s"]),
    }
    codes = [CELL_STATES.index(state) for state in first_that_holds]
    return Summary(
        state=np.select(list(first_that_holds.values()), codes, CELL_STATES.index("blind")),
        ues=ues * reporting,
        flagged_ues=(watches["flagged"] + watches["standing_flagged"]) * reporting,
    )


def describe(name: str, cell: Stored, watch: Stored, summary: Summary, index: int) -> CellStatus:
    return CellStatus(
        cell=name,
        state=CELL_STATES[summary.state[index]],
        ues=int(summary.ues[index]),
        flagged_ues=int(summary.flagged_ues[index]),
        channels=channel_names(int(cell["channels"])),
        last_report_s=float(cell["last_s"] - cell["offset_s"]) if cell["round"] > 0 else None,
        period_s=float(cell["period_s"]) or None,
        incident=incident_of(name, watch) if watch["state"] == JAMMED else None,
        suspicion=suspicion_of(name, watch) if watch["state"] == SUSPECT else None,
    )
