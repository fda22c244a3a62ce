"""The state that a cell is shown in. It is clear only if most of its UEs could show jamming, and do not."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from jamwatch.sem.live.cell.machine import JAMMED, SUSPECT
from jamwatch.sem.live.reasons import channel_names, incident_of, suspicion_of
from jamwatch.sem.live.records.layout import Record, Records
from jamwatch.sem.live.rounds import silence_s
from jamwatch.sem.live.rule import RULE
from jamwatch.sem.live.ues import ATTACHING_REPORTS, WARMUP_REPORTS
from jamwatch.sem.results import CellState, CellStatus

CELL_STATES: tuple[CellState, ...] = get_args(CellState)


@dataclass(frozen=True)
class Summary:
    """Each array has an item for each cell. `state` is an index into CELL_STATES."""

    state: NDArray[np.int_]
    ues: NDArray[np.int32]
    flagged_ues: NDArray[np.int32]


def summarise(cells: Records, alerts: Records) -> Summary:
    silent_after_s = silence_s(cells["period_s"])
    reporting = (cells["round"] > 0) & (cells["ticked_s"] - cells["last_s"] <= silent_after_s)
    ues = np.maximum(cells["ues"], cells["previous_ues"])
    is_covered = (cells["covered_s"] >= cells["last_s"] - silent_after_s) | (2 * cells["covered_ues"] > ues)
    # However fast a new cell reports, it needs some seconds of baseline before a step can show.
    is_new = (cells["round"] - ATTACHING_REPORTS) * cells["period_s"] < RULE.recent_s
    first_that_holds: dict[CellState, NDArray[np.bool_]] = {
        "jammed": alerts["state"] == JAMMED,
        "silent": alerts["is_telemetry_lost"],
        "suspect": alerts["state"] == SUSPECT,
        "idle": ~reporting,
        "clear": is_covered & ~is_new,
        "warming_up": is_new | (cells["round"] <= 2 * WARMUP_REPORTS) | (cells["warming_s"] >= cells["last_s"]),
    }
    codes = [CELL_STATES.index(state) for state in first_that_holds]
    return Summary(
        state=np.select(list(first_that_holds.values()), codes, CELL_STATES.index("blind")),
        ues=ues * reporting,
        flagged_ues=(alerts["flagged_ues"] + alerts["standing_flagged_ues"]) * reporting,
    )


def describe(name: str, cell: Record, alert: Record, summary: Summary, index: int) -> CellStatus:
    return CellStatus(
        cell=name,
        state=CELL_STATES[summary.state[index]],
        ues=int(summary.ues[index]),
        flagged_ues=int(summary.flagged_ues[index]),
        channels=channel_names(int(cell["channels"])),
        last_report_s=float(cell["last_s"] - cell["offset_s"]) if cell["round"] > 0 else None,
        period_s=float(cell["period_s"]) or None,
        incident=incident_of(name, alert) if alert["state"] == JAMMED else None,
        suspicion=suspicion_of(name, alert) if alert["state"] == SUSPECT else None,
    )
