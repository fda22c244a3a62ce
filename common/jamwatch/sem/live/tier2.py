"""Tier 2: the vote, the masks, gap merging and persistence make flags, and flags make incidents."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import compiled, kernel
from jamwatch.sem import ensemble
from jamwatch.sem.live import incidents
from jamwatch.sem.live.records import (
    ACCEPTED,
    ACCEPTED_LEVEL,
    JUDGED,
    LATE,
    NEW_ROUND,
    NEW_UE,
    REPORT,
    Record,
    Records,
)

# A silence can open an incident and end it, and the report after it can open another.
MOST_EVENTS_PER_ROW = 3


@compiled
def _flag(run: Record, fired: bool, settings: Record, evidence: Record) -> bool:
    """Merge gaps and wait for persistence, looking back only. Half a period of slack absorbs jitter."""
    now_s, slack_s = evidence.time_s, evidence.period_s / 2
    if fired:
        if now_s - run.run_end_s > settings.gap_s + 3 * slack_s:
            run.run_start_s = now_s
        run.run_end_s = now_s
    in_run = fired or (settings.gap_s > 0 and now_s - run.run_end_s < settings.gap_s + slack_s)
    flagged: bool = in_run and run.run_end_s - run.run_start_s >= settings.persistence_s - slack_s
    return flagged


@kernel
def decide(
    evidence_of: Records,
    override: NDArray[np.int8],
    settings_of: Records,
    runs: Records,
    watches: Records,
    decisions: Records,
    events: Records,
) -> int:
    """Fill a decision for each row, and return the number of incident events written."""
    told = 0
    for row in range(len(evidence_of)):
        evidence, decision = evidence_of[row], decisions[row]
        cell, kind, now_s = evidence.cell, evidence.kind, evidence.time_s
        watch, settings = watches[cell], settings_of[cell]
        told = incidents.pass_time(watch, cell, settings, now_s, events, told)
        if kind & ACCEPTED:
            told = incidents.close(watch, cell, ACCEPTED_LEVEL, now_s, events, told)

        detectors = evidence.detectors
        if ensemble.count_stepped(evidence.count_step, 0.0, settings.count_threshold):
            detectors |= ensemble.COUNT
        vote = ensemble.vote(detectors, settings.weight_baseline, settings.weight_count, settings.weight_abrupt)
        masks = ensemble.masks(detectors, vote, settings.theta)
        fired = masks & int(settings.mask) != 0
        if kind & NEW_UE:
            runs[evidence.slot].run_end_s = -math.inf
        jammed = sem_jammed = _flag(runs[evidence.slot], fired, settings, evidence) if kind & REPORT else fired
        overridden = len(override) > 0 and override[row] >= 0 and kind & (REPORT | LATE) != 0
        if overridden:
            jammed = override[row] > 0

        if kind & REPORT:
            if kind & NEW_ROUND:
                told = incidents.end_round(watch, cell, settings, now_s, events, told)
                watch.excused = False
                watch.period_s, watch.offset_s = evidence.period_s, evidence.offset_s
            watch.last_s = now_s if watch.ues == 0 else max(watch.last_s, now_s)
            watch.ues = evidence.ues
            watch.judged |= kind & JUDGED != 0 or overridden
            run = runs[evidence.slot]
            if watch.still_flagged > 0 and run.flagged_round == watch.round - 1 and not kind & NEW_UE:
                watch.still_flagged -= 1
            run.flagged_round = watch.round if jammed else -1
            if jammed:
                told = incidents.count_flag(watch, settings, evidence, events, told)

        decision.jammed, decision.sem_jammed, decision.judged = jammed, sem_jammed, kind & JUDGED != 0
        decision.detectors, decision.vote, decision.masks = detectors, vote, masks
        decision.score, decision.signs = evidence.score, evidence.signs
        decision.incident_opened_s = watch.opened_s if watch.open else math.nan
    return told
