"""Tier 2: turns the detectors' votes into a flag for each report, and the flags into the cell's state."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import inlined, kernel
from jamwatch.sem import ensemble
from jamwatch.sem.live.cell import machine, tally, triggers
from jamwatch.sem.live.records.cell import Alert
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import (
    ACCEPTED,
    COARSE,
    HARMFUL,
    JUDGED,
    LATE,
    NEW_ROUND,
    NEW_UE,
    REPORT,
    Evidence,
)
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.records.ue import UeFlag

# One row can begin or end several states. A silence can end a suspect spell, open an incident and end that, and the
# report after the silence can begin another state.
MAX_EVENTS_PER_ROW = 6


@inlined
def _smoothed_flag(ue_flag: UeFlag, fired: bool, settings: Settings, evidence: Evidence) -> bool:
    """The paper's gap merging and persistence, from earlier reports only. Half a period of slack absorbs jitter."""
    now_s, slack_s = evidence.time_s, evidence.period_s / 2
    if fired:
        if now_s - ue_flag.end_s > settings.gap_s + 3 * slack_s:
            ue_flag.start_s = now_s
        ue_flag.end_s = now_s
    in_run = fired or (settings.gap_s > 0 and now_s - ue_flag.end_s < settings.gap_s + slack_s)
    flagged: bool = in_run and ue_flag.end_s - ue_flag.start_s >= settings.persistence_s - slack_s
    return flagged


@inlined
def _count_report(
    alert: Alert,
    ue_flag: UeFlag,
    settings: Settings,
    evidence: Evidence,
    facts: int,
    jammed: bool,
    events: Records,
    written: int,
) -> int:
    """Add a report to its cell's round, and fire any trigger that follows. Return the number of events written."""
    if facts & NEW_ROUND:
        written = triggers.end_round(alert, evidence.cell, settings, evidence.time_s, events, written)
        alert.is_silence_excused, alert.period_s, alert.offset_s = False, evidence.period_s, evidence.offset_s
    alert.last_s = evidence.time_s if alert.ues == 0 else max(alert.last_s, evidence.time_s)
    alert.ues = evidence.ues
    level = tally.count_report(alert, ue_flag, evidence, facts, jammed)
    if (jammed or facts & tally.DOUBTS) and alert.state != machine.JAMMED:
        tally.add_to_reason(alert, evidence, jammed)
    return triggers.raise_level(alert, level, settings, evidence, events, written) if level > alert.level else written


@kernel
def decide(
    evidence_of: Records,
    override: NDArray[np.int8],
    settings_of: Records,
    ue_flags: Records,
    alerts: Records,
    decisions: Records,
    events: Records,
) -> int:
    """Fill a decision for each row, and return the number of events written."""
    written = 0
    for row in range(len(evidence_of)):
        evidence, decision = evidence_of[row], decisions[row]
        cell, facts, now_s = evidence.cell, int(evidence.facts), evidence.time_s
        alert, settings, ue_flag = alerts[cell], settings_of[cell], ue_flags[evidence.slot]
        written = triggers.pass_time(alert, cell, settings, now_s, events, written)
        if facts & ACCEPTED:
            written = machine.fire(alert, cell, machine.ACCEPTANCE, now_s, events, written)
            tally.end_collapse(alert)

        detectors = evidence.detectors
        if ensemble.count_stepped(evidence.count_step, 0.0, settings.count_threshold):
            detectors |= ensemble.COUNT
        vote = ensemble.vote(detectors, settings.weight_baseline, settings.weight_count, settings.weight_abrupt)
        masks = ensemble.masks(detectors, vote, settings.theta)
        fired = masks & int(settings.mask) != 0
        if facts & NEW_UE:
            ue_flag.end_s = -math.inf
        jammed = sem_jammed = _smoothed_flag(ue_flag, fired, settings, evidence) if facts & REPORT else fired
        if len(override) > 0 and override[row] >= 0 and facts & (REPORT | LATE):
            # A learned model was trained on what should page, so its flag is all that an incident needs.
            jammed, facts = override[row] > 0, facts | JUDGED | HARMFUL
        if facts & REPORT:
            written = _count_report(alert, ue_flag, settings, evidence, facts, jammed, events, written)

        decision.jammed, decision.sem_jammed = jammed, sem_jammed
        decision.judged = evidence.facts & (JUDGED | COARSE) == JUDGED
        decision.detectors, decision.vote, decision.masks = detectors, vote, masks
        decision.score, decision.signs = evidence.score, evidence.degraded_channels
        decision.incident_opened_s = alert.opened_s if alert.state == machine.JAMMED else math.nan
        decision.suspect = alert.state == machine.SUSPECT
    return written
