"""A cell's clock, and its rounds: a round is one report from each UE, however they are split into messages."""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import inlined
from jamwatch.sem.live.records.cell import Cell
from jamwatch.sem.live.records.settings import Settings

LEAST_SILENCE_S, SILENT_PERIODS = 5.0, 3
# It takes this many UEs to rule out chance, since two people may well leave or walk together.
MIN_GROUP_UES = 3
# The weight of a whole quorum. Weights are sums of fractions, which rounding can leave just under 1.
QUORUM_WEIGHT = 0.9999
# A UE that has not reported for this many periods has missed its turn.
OVERDUE_PERIODS = 1.5
# A report time is far in the past if it is older than this, and than a silence. Several such times mean a clock step.
_MAX_LATENESS_S = 10.0
_LATE_TIMES_OF_A_CLOCK_STEP = 3

Seconds = TypeVar("Seconds", float, NDArray[np.float64])


@inlined
def silence_s(period_s: Seconds) -> Seconds:
    """The time without reports after which a cell is silent. Python may pass an array of periods."""
    seconds: Seconds = np.fmax(LEAST_SILENCE_S, SILENT_PERIODS * period_s)
    return seconds


@inlined
def quorum_of(ues: int, settings: Settings) -> int:
    """The quorum among this many UEs: a share of them and at least two, unless there is only one."""
    return 1 if ues <= 1 else max(2, math.ceil(settings.ue_share * ues - 1e-9))


@inlined
def quorum(cell: Cell, settings: Settings) -> int:
    return quorum_of(max(cell.judged_ues, cell.previous_judged_ues), settings)


@inlined
def joint_onset_quorum(cell: Cell, settings: Settings) -> int:
    """The smaller quorum for UEs with a joint onset, which chance seldom brings about even in a large cell."""
    return math.ceil(math.sqrt(quorum(cell, settings)))


@inlined
def is_quorum_flagged(cell: Cell) -> bool:
    """Whether a quorum of UEs was flagged in the previous round."""
    return cell.previous_flag_weight >= QUORUM_WEIGHT


@inlined
def cell_time_s(cell: Cell, time_s: float) -> float:
    """The report's time on the cell's clock, which runs on when the reports' own clock steps back."""
    if cell.round == 0:
        cell.last_s = cell.ticked_s = time_s
        cell.judged_s = cell.covered_s = cell.warming_s = cell.onset_s = -math.inf
    if time_s + cell.offset_s >= cell.last_s - max(_MAX_LATENESS_S, silence_s(cell.period_s)):
        cell.late_times = 0
    elif time_s != cell.late_s:
        cell.late_s = time_s
        cell.late_times += 1
        if cell.late_times >= _LATE_TIMES_OF_A_CLOCK_STEP:
            cell.offset_s = cell.last_s + cell.period_s - time_s
    return time_s + cell.offset_s


@inlined
def is_round_over(cell: Cell, now_s: float, ue_has_reported: bool) -> bool:
    overdue = now_s - cell.round_start_s > (OVERDUE_PERIODS * cell.period_s if cell.period_s > 0 else silence_s(0.0))
    return ue_has_reported or overdue or cell.round == 0


@inlined
def _update_period(cell: Cell, interval_s: float) -> None:
    """Update the mean reporting period with the time between the last two rounds."""
    if cell.period_s == 0:
        cell.period_s = interval_s
    # One long interval is an outage, and is ignored. Two in a row mean that the period has changed.
    if interval_s <= silence_s(cell.period_s) or cell.round_interval_s > silence_s(cell.period_s):
        cell.period_s += 0.25 * (min(interval_s, max(cell.round_interval_s, silence_s(cell.period_s))) - cell.period_s)
    cell.round_interval_s = interval_s


@inlined
def start_round(cell: Cell, now_s: float) -> None:
    if cell.round > 0:
        _update_period(cell, now_s - cell.round_start_s)
    if 2 * cell.covered_ues > cell.ues:
        cell.covered_s = cell.round_start_s
    cell.round += 1
    cell.round_start_s = now_s
    cell.previous_ues, cell.previous_judged_ues = cell.ues, cell.judged_ues
    cell.previous_firing_ues, cell.previous_joint_onset_ues = cell.firing_ues, cell.joint_onset_ues
    cell.previous_loaded_ues, cell.previous_flag_weight = cell.loaded_ues, cell.flag_weight
    # UEs that were clean before a gap in the reports do not show that the cell is clean after it.
    cell.previous_clean_ues = cell.clean_ues if cell.round_interval_s <= 2 * cell.period_s else 0
    cell.ues = cell.judged_ues = cell.covered_ues = cell.firing_ues = cell.clean_ues = 0
    cell.joint_onset_ues = cell.loaded_ues = cell.flag_weight = 0
