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
def start_round(cell: Record, settings: Record, now_s: float) -> None:
    if cell.round > 0:
        step_s = now_s - cell.round_start_s
        if cell.period_s == 0:
            cell.period_s = step_s
        # One outage or backlog is not a new period: two steps running must agree on the direction.
        agreed_s = min(max(cell.period_s, min(step_s, cell.step_s)), max(step_s, cell.step_s))
        cell.period_s += 0.25 * (agreed_s - cell.period_s)
        cell.step_s = step_s
        if cell.firing >= quorum(cell, settings):
            cell.firing_s = min(cell.firing_s + cell.period_s, 2 * _SUSTAINED_S)
        elif cell.voters > 0:
            cell.firing_s = max(cell.firing_s - cell.period_s, 0.0)
        vanished = cell.ues >= VANISHING_UES and step_s > silence_s(cell.period_s)
        if cell_fires(cell) or vanished:
            cell.wary_until_s = now_s + _WARY_S
    cell.round += 1
    cell.round_start_s = now_s
    cell.last_ues, cell.last_voters = cell.ues, cell.voters
    cell.ues = cell.voters = cell.firing = 0
