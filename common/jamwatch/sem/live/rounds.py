"""A cell's clock, and its rounds: a round is one report from each UE, however they are split into messages."""

import math

from jamwatch.compiled import compiled
from jamwatch.sem.live.records import Record

VANISHING_UES = 3
LEAST_SILENCE_S, SILENT_PERIODS = 5.0, 3
# A UE that joins this soon after the cell's tests fired is judged against the cell's reference.
_WARY_S = 10.0
# A shorter disturbance makes the cell neither wary nor hold its baselines.
_SUSTAINED_S = 2.0
# A hold lapses when reports have shown nothing for this long, or none has come for much longer.
_UNWITNESSED_S, _LONGEST_OUTAGE_S = 30.0, 3600.0
_LATEST_REPORT_S = 10.0


@compiled
def silence_s(period_s: float) -> float:
    """The time without reports after which a cell is silent."""
    return max(LEAST_SILENCE_S, SILENT_PERIODS * period_s)


@compiled
def quorum(cell: Record, settings: Record) -> int:
    """How many UEs speak for the cell: its only one, else a share of them and at least two."""
    voters = max(cell.voters, cell.last_voters)
    return 1 if voters <= 1 else max(2, math.ceil(settings.ue_share * voters - 1e-9))


@compiled
def cell_fires(cell: Record) -> bool:
    fires: bool = cell.firing_s >= _SUSTAINED_S
    return fires


@compiled
def cell_time_s(cell: Record, time_s: float) -> float:
    """The report's time on the cell's clock. Three times running that are far in the past mean a clock step."""
    if cell.round == 0:
        cell.last_s = cell.ticked_s = time_s
        cell.judged_s = cell.warming_s = cell.wary_until_s = -math.inf
    if time_s + cell.offset_s >= cell.last_s - max(_LATEST_REPORT_S, 3 * cell.period_s):
        cell.late_run = 0
    elif time_s != cell.late_s:
        cell.late_s = time_s
        cell.late_run += 1
        if cell.late_run >= 3:
            cell.offset_s = cell.last_s + cell.period_s - time_s
    now_s: float = time_s + cell.offset_s
    return now_s


@compiled
def is_round_over(cell: Record, now_s: float, ue_has_reported: bool) -> bool:
    overdue = now_s - cell.round_start_s > (1.5 * cell.period_s if cell.period_s > 0 else silence_s(0.0))
    return ue_has_reported or overdue or cell.round == 0


@compiled
def recent_ues(cell: Record) -> int:
    """The most UEs in any round of late: the links that a jammer cuts do not all fail at once."""
    most: int = max(cell.ues, cell.peak_ues, cell.older_peak_ues)
    return most


@compiled
def _follow_period(cell: Record, step_s: float) -> None:
    if cell.period_s == 0:
        cell.period_s = step_s
    # One outage is not a new period.
    if step_s <= silence_s(cell.period_s) or cell.step_s > silence_s(cell.period_s):
        cell.period_s += 0.25 * (min(step_s, max(cell.step_s, silence_s(cell.period_s))) - cell.period_s)
    cell.step_s = step_s


@compiled
def start_round(cell: Record, settings: Record, now_s: float) -> None:
    if cell.round > 0:
        step_s, fired = now_s - cell.round_start_s, cell.firing >= quorum(cell, settings)
        _follow_period(cell, step_s)
        if fired:
            cell.firing_s = min(cell.firing_s + cell.period_s, 2 * _SUSTAINED_S)
        elif cell.voters > 0 or cell.round_start_s - cell.judged_s > _UNWITNESSED_S:
            cell.firing_s = max(cell.firing_s - cell.period_s, 0.0)
        cut_off = step_s > silence_s(cell.period_s) and (fired or recent_ues(cell) >= VANISHING_UES)
        if step_s > _LONGEST_OUTAGE_S:
            cell.firing_s = 0
        elif cell_fires(cell) or cut_off:
            cell.wary_until_s = now_s + _WARY_S
    cell.peak_ues = max(cell.peak_ues, cell.ues)
    if now_s - cell.peak_s >= silence_s(cell.period_s):
        cell.older_peak_ues = cell.peak_ues if cell.step_s <= silence_s(cell.period_s) else 0
        cell.peak_s, cell.peak_ues = now_s, 0
    cell.round += 1
    cell.round_start_s = now_s
    cell.last_ues, cell.last_voters, cell.last_suspects = cell.ues, cell.voters, cell.suspects
    cell.ues = cell.voters = cell.firing = cell.suspects = 0
