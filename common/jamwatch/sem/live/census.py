"""Counts a cell's UEs round by round, so that each report can be weighed against what the others show."""

import math

from jamwatch.compiled import inlined
from jamwatch.sem.live import rounds
from jamwatch.sem.live.detectors.doubts import has_steady_traffic
from jamwatch.sem.live.gauges import DOWN, UP, is_frozen
from jamwatch.sem.live.records import COARSE, JUDGED, STALLED, Cell, Evidence, Records, Settings, Ue
from jamwatch.sem.live.ues import WARMUP_REPORTS


@inlined
def _note_onset(ue: Ue, cell: Cell, is_flagged: bool, settings: Settings) -> None:
    """UEs are in step if enough of them were first flagged within a second, or the report after."""
    if is_flagged and ue.onset_s == -math.inf:
        ue.onset_s = ue.last_s
        if ue.onset_s - cell.onset_s > rounds.OVERDUE_PERIODS * max(cell.period_s, 1.0):
            cell.onset_s, cell.onsets = ue.onset_s, 0
        cell.onsets += 1
        if cell.onsets >= max(rounds.step_quorum(cell, settings), 2):
            cell.step_from_s, cell.step_until_s = cell.onset_s, ue.onset_s
    ue.is_flagged = is_flagged
    if is_flagged and ue.last_s - ue.onset_s > settings.recent_s:
        ue.is_singled_out |= cell.last_witnesses > 0 and cell.last_voters > 1 and not rounds.is_hit(cell)
    ue.is_in_step |= cell.step_from_s <= ue.onset_s <= cell.step_until_s


@inlined
def count_in(ue: Ue, links: Records, cell: Cell, is_flagged: bool, settings: Settings, evidence: Evidence) -> None:
    """Count a report in its round, and tell Tier 2 what it weighs."""
    now_s = ue.last_s = evidence.time_s
    ue.round = cell.round
    _note_onset(ue, cell, is_flagged, settings)
    cell.ues += 1
    cell.loaded += has_steady_traffic(ue, settings)
    # OAI goes on listing a UE whose link has broken, with its last values.
    if evidence.kind & JUDGED and (is_flagged or not is_frozen(ue, now_s, settings.recent_s)):
        is_firing = links[UP].is_firing or links[DOWN].is_firing
        cell.voters += 1
        cell.firing += is_firing
        cell.in_step += is_firing and ue.is_in_step
        cell.witnesses += ue.reports >= WARMUP_REPORTS and not is_firing and evidence.score <= settings.staying_score
    if evidence.kind & (JUDGED | COARSE) == JUDGED and now_s - ue.changed_s < settings.stale_s:
        cell.live += 1
        cell.judged_s = now_s
    elif ue.reports < WARMUP_REPORTS:
        cell.warming_s = now_s + cell.period_s

    quorum = rounds.step_quorum(cell, settings) if ue.is_in_step else rounds.quorum(cell, settings)
    if ue.is_singled_out:
        # Its trouble does not become the cell's because the others have left.
        quorum = max(quorum, 2)
    if evidence.kind & STALLED:
        # Stalled UEs cannot be judged, and traffic stops on one UE or another all the time.
        quorum = max(quorum, rounds.quorum_of(max(cell.loaded, cell.last_loaded), settings))
    evidence.weight = 1 / quorum
    cell.weight += evidence.weight * is_flagged
    evidence.period_s, evidence.round_s = cell.period_s, min(cell.step_s, cell.period_s)
    evidence.ues = max(cell.ues, cell.last_ues)
