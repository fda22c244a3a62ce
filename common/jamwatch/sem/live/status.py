"""A cell's state in a word. Only a cell that could show jamming, and does not, is clear."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from jamwatch.sem.live import signals
from jamwatch.sem.live.baseline import WARMUP_REPORTS
from jamwatch.sem.live.reasons import channel_names
from jamwatch.sem.live.records import Record, Records
from jamwatch.sem.live.rounds import LEAST_SILENCE_S, SILENT_PERIODS
from jamwatch.sem.results import CellState, CellStatus, Incident

CELL_STATES: tuple[CellState, ...] = get_args(CellState)
_QUALITY = sum(1 << signal for signal in range(signals.COUNT, signals.DL_LOAD))
_TELLING_ALONE = sum(1 << signal for signal, floors in enumerate(signals.ALONE_FLOORS) if floors)


@dataclass(frozen=True)
class Summary:
    """By cell index. `state` indexes CELL_STATES."""

    state: NDArray[np.int_]
    ues: NDArray[np.int32]
    flagged_ues: NDArray[np.int32]


def has_real_channels(cells: Records) -> NDArray[np.bool_]:
    """A value that never moves is a placeholder. A healthy RSRP count may never move, but then its RSRP does."""
    counts = cells["channels"] >> int(signals.CHANNEL_OF[signals.COUNT]) & 1
    alone = cells["moved"] & (_TELLING_ALONE | counts << signals.RSRP) != 0
    real: NDArray[np.bool_] = alone | (np.bitwise_count(cells["moved"] & _QUALITY) >= 2)
    return real


def summarise(cells: Records, watches: Records) -> Summary:
    silence_s = np.maximum(LEAST_SILENCE_S, SILENT_PERIODS * cells["period_s"])
    reporting = (cells["round"] > 0) & (cells["ticked_s"] - cells["last_s"] <= silence_s)
    judged = cells["judged_s"] >= cells["last_s"] - silence_s
    first_that_holds: dict[CellState, NDArray[np.bool_]] = {
        "jammed": watches["open"] > 0,
        "silent": watches["lost"] > 0,
        "idle": ~reporting,
        "clear": judged & has_real_channels(cells),
        "warming_up": (cells["round"] <= 2 * WARMUP_REPORTS) | (~judged & (cells["warming_s"] >= cells["last_s"])),
    }
    codes = [CELL_STATES.index(state) for state in first_that_holds]
    return Summary(
        state=np.select(list(first_that_holds.values()), codes, CELL_STATES.index("blind")),
        ues=np.maximum(cells["ues"], cells["last_ues"]) * reporting,
        flagged_ues=(watches["flagged"] + watches["still_flagged"]) * reporting,
    )


def describe(name: str, cell: Record, summary: Summary, index: int, incident: Incident | None) -> CellStatus:
    return CellStatus(
        cell=name,
        state=CELL_STATES[summary.state[index]],
        ues=int(summary.ues[index]),
        flagged_ues=int(summary.flagged_ues[index]),
        channels=channel_names(int(cell["channels"])),
        last_report_s=float(cell["last_s"] - cell["offset_s"]) if cell["round"] > 0 else None,
        period_s=float(cell["period_s"]) or None,
        incident=incident,
    )
