"""A cell's clock, and its rounds: a round is one report from each UE, however they are split into messages."""

import math

from jamwatch.compiled import inlined
from jamwatch.sem.live.records import Cell, Settings

LEAST_SILENCE_S, SILENT_PERIODS = 5.0, 3
# Two people may well leave, or walk the same way, together.
LEAST_CROWD = 3
# Weights are sums of fractions, which rounding can leave just under 1.
WHOLE = 0.9999
# A report that is this much later than the last has missed its turn.
OVERDUE_PERIODS = 1.5
_LATEST_REPORT_S = 10.0


@inlined
def silence_s(period_s: float) -> float:
    """The time without reports after which a cell is silent."""
    return max(LEAST_SILENCE_S, SILENT_PERIODS * period_s)


@inlined
def quorum_of(ues: int, settings: Settings) -> int:
    """How many of so many UEs speak for the cell: its only one, else a share of them and at least two."""
    return 1 if ues <= 1 else max(2, math.ceil(settings.ue_share * ues - 1e-9))


@inlined
def quorum(cell: Cell, settings: Settings) -> int:
    return quorum_of(max(cell.voters, cell.last_voters), settings)


@inlined
def step_quorum(cell: Cell, settings: Settings) -> int:
    """How many UEs speak for the cell if they were hit together. Chance coincidences grow slowly with their number."""
    return math.ceil(math.sqrt(quorum(cell, settings)))


@inlined
def is_hit(cell: Cell) -> bool:
    """Whether enough UEs were flagged in the last round to speak for the cell."""
    return cell.last_weight >= WHOLE


@inlined
def cell_time_s(cell: Cell, time_s: float) -> float:
    """The report's time on the cell's clock. Three times running that are far in the past mean a clock step."""
    if cell.round == 0:
        cell.last_s = cell.ticked_s = time_s
        cell.judged_s = cell.covered_s = cell.warming_s = cell.onset_s = -math.inf
    if time_s + cell.offset_s >= cell.last_s - max(_LATEST_REPORT_S, 3 * cell.period_s):
        cell.late_run = 0
    elif time_s != cell.late_s:
        cell.late_s = time_s
        cell.late_run += 1
        if cell.late_run >= 3:
            cell.offset_s = cell.last_s + cell.period_s - time_s
    return time_s + cell.offset_s


@inlined
def is_round_over(cell: Cell, now_s: float, ue_has_reported: bool) -> bool:
    overdue = now_s - cell.round_start_s > (OVERDUE_PERIODS * cell.period_s if cell.period_s > 0 else silence_s(0.0))
    return ue_has_reported or overdue or cell.round == 0


@inlined
def _follow_period(cell: Cell, step_s: float) -> None:
    if cell.period_s == 0:
        cell.period_s = step_s
    # One outage is not a new period.
    if step_s <= silence_s(cell.period_s) or cell.step_s > silence_s(cell.period_s):
        cell.period_s += 0.25 * (min(step_s, max(cell.step_s, silence_s(cell.period_s))) - cell.period_s)
    cell.step_s = step_s


@inlined
def start_round(cell: Cell, now_s: float) -> None:
    if cell.round > 0:
        _follow_period(cell, now_s - cell.round_start_s)
    if 2 * cell.live > cell.ues:
        cell.covered_s = cell.round_start_s
    cell.round += 1
    cell.round_start_s = now_s
    cell.last_ues, cell.last_voters, cell.last_firing = cell.ues, cell.voters, cell.firing
    cell.last_in_step, cell.last_weight, cell.last_loaded = cell.in_step, cell.weight, cell.loaded
    # UEs cannot vouch for the cell across a gap.
    cell.last_witnesses = cell.witnesses if cell.step_s <= 2 * cell.period_s else 0
    cell.ues = cell.voters = cell.live = cell.firing = cell.witnesses = cell.in_step = cell.loaded = 0
    cell.weight = 0
