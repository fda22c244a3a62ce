"""Counts a cell's UEs round by round, so that each report can be weighed against what the others show."""

import math

from jamwatch.compiled import inlined
from jamwatch.sem.live import rounds
from jamwatch.sem.live.detectors.doubts import has_steady_traffic
from jamwatch.sem.live.gauges import DOWN, UP, is_frozen
from jamwatch.sem.live.records.cell import Cell
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import COARSE, JUDGED, STALLED, Evidence
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import Ue
from jamwatch.sem.live.ues import WARMUP_REPORTS


@inlined
def _note_onset(ue: Ue, cell: Cell, is_flagged: bool, settings: Settings) -> None:
    """Note when the UE was first flagged, and whether enough others were flagged within a second or the next report."""
    if is_flagged and ue.onset_s == -math.inf:
        ue.onset_s = ue.last_s
        if ue.onset_s - cell.onset_s > rounds.OVERDUE_PERIODS * max(cell.period_s, 1.0):
            cell.onset_s, cell.onsets = ue.onset_s, 0
        cell.onsets += 1
        if cell.onsets >= max(rounds.joint_onset_quorum(cell, settings), 2):
            cell.joint_onset_from_s, cell.joint_onset_until_s = cell.onset_s, ue.onset_s
    ue.is_flagged = is_flagged
    if is_flagged and ue.last_s - ue.onset_s > settings.recent_s:
        are_others_clean = cell.previous_clean_ues > 0 and cell.previous_judged_ues > 1
        ue.is_singled_out |= are_others_clean and not rounds.is_quorum_flagged(cell)
    ue.has_joint_onset |= cell.joint_onset_from_s <= ue.onset_s <= cell.joint_onset_until_s


@inlined
def count_report(ue: Ue, links: Records, cell: Cell, is_flagged: bool, settings: Settings, evidence: Evidence) -> None:
    """Count a report in its round, and note in its evidence what share of a quorum its UE is."""
    now_s = ue.last_s = evidence.time_s
    ue.round = cell.round
    _note_onset(ue, cell, is_flagged, settings)
    cell.ues += 1
    cell.loaded_ues += has_steady_traffic(ue, settings)
    # A frozen UE does not count, since OAI goes on listing a UE whose link has broken, with its last values.
    if evidence.facts & JUDGED and (is_flagged or not is_frozen(ue, now_s, settings.recent_s)):
        is_firing = links[UP].is_firing or links[DOWN].is_firing
        cell.judged_ues += 1
        cell.firing_ues += is_firing
        cell.joint_onset_ues += is_firing and ue.has_joint_onset
        cell.clean_ues += ue.reports >= WARMUP_REPORTS and not is_firing and evidence.score <= settings.sustain_score
    if evidence.facts & (JUDGED | COARSE) == JUDGED and now_s - ue.changed_s < settings.stale_s:
        cell.covered_ues += 1
        cell.judged_s = now_s
    elif ue.reports < WARMUP_REPORTS:
        cell.warming_s = now_s + cell.period_s

    quorum = rounds.joint_onset_quorum(cell, settings) if ue.has_joint_onset else rounds.quorum(cell, settings)
    if ue.is_singled_out:
        # A UE that was flagged among clean ones must not become a quorum just because the others have left.
        quorum = max(quorum, 2)
    if evidence.facts & STALLED:
        # Stalled UEs cannot be judged, so their quorum is of the UEs with steady traffic. Otherwise it could be one UE,
        # whose traffic may simply have ended.
        quorum = max(quorum, rounds.quorum_of(max(cell.loaded_ues, cell.previous_loaded_ues), settings))
    evidence.weight = 1 / quorum
    cell.flag_weight += evidence.weight * is_flagged
    evidence.period_s, evidence.round_s = cell.period_s, min(cell.round_interval_s, cell.period_s)
    evidence.ues = max(cell.ues, cell.previous_ues)
