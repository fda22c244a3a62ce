"""Tier 2: the vote, the masks, gap merging and persistence make flags, and flags move the cell's state."""

import math

import numpy as np
from numpy.typing import NDArray

from jamwatch.compiled import inlined, kernel
from jamwatch.sem import ensemble
from jamwatch.sem.live.cell import machine, tally, triggers
from jamwatch.sem.live.records import (
    ACCEPTED,
    COARSE,
    HARMFUL,
    JUDGED,
    LATE,
    NEW_ROUND,
    NEW_UE,
    REPORT,
    Evidence,
    Records,
    Run,
    Settings,
    Watch,
)

# A silence can end a suspicion, open an incident and end that. The report after it can begin another state.
MOST_EVENTS_PER_ROW = 6


@inlined
def _flag(run: Run, fired: bool, settings: Settings, evidence: Evidence) -> bool:
    """Merge gaps and wait for persistence, looking back only. Half a period of slack absorbs jitter."""
    now_s, slack_s = evidence.time_s, evidence.period_s / 2
    if fired:
        if now_s - run.end_s > settings.gap_s + 3 * slack_s:
            run.start_s = now_s
        run.end_s = now_s
    in_run = fired or (settings.gap_s > 0 and now_s - run.end_s < settings.gap_s + slack_s)
    flagged: bool = in_run and run.end_s - run.start_s >= settings.persistence_s - slack_s
    return flagged


@inlined
def _count_report(
    watch: Watch,
    run: Run,
    settings: Settings,
    evidence: Evidence,
    kind: int,
    jammed: bool,
    events: Records,
    written: int,
) -> int:
    if kind & NEW_ROUND:
        written = triggers.end_round(watch, evidence.cell, settings, evidence.time_s, events, written)
        watch.is_excused, watch.period_s, watch.offset_s = False, evidence.period_s, evidence.offset_s
    watch.last_s = evidence.time_s if watch.ues == 0 else max(watch.last_s, evidence.time_s)
    watch.ues = evidence.ues
    level = tally.count_report(watch, run, evidence, kind, jammed)
    if (jammed or kind & tally.DOUBTS) and watch.state != machine.JAMMED:
        tally.add_to_story(watch, evidence, jammed)
    return triggers.raise_level(watch, level, settings, evidence, events, written) if level > watch.level else written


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
    """Fill a decision for each row, and return the number of events written."""
    written = 0
    for row in range(len(evidence_of)):
        evidence, decision = evidence_of[row], decisions[row]
        cell, kind, now_s = evidence.cell, int(evidence.kind), evidence.time_s
        watch, settings, run = watches[cell], settings_of[cell], runs[evidence.slot]
        written = triggers.pass_time(watch, cell, settings, now_s, events, written)
        if kind & ACCEPTED:
            written = machine.fire(watch, cell, machine.ACCEPTANCE, now_s, events, written)
            tally.end_collapse(watch)

        detectors = evidence.detectors
        if ensemble.count_stepped(evidence.count_step, 0.0, settings.count_threshold):
            detectors |= ensemble.COUNT
        vote = ensemble.vote(detectors, settings.weight_baseline, settings.weight_count, settings.weight_abrupt)
        masks = ensemble.masks(detectors, vote, settings.theta)
        fired = masks & int(settings.mask) != 0
        if kind & NEW_UE:
            run.end_s = -math.inf
        jammed = sem_jammed = _flag(run, fired, settings, evidence) if kind & REPORT else fired
        if len(override) > 0 and override[row] >= 0 and kind & (REPORT | LATE):
            # A learned model was trained on what should page, so its flag is all that an incident needs.
            jammed, kind = override[row] > 0, kind | JUDGED | HARMFUL
        if kind & REPORT:
            written = _count_report(watch, run, settings, evidence, kind, jammed, events, written)

        decision.jammed, decision.sem_jammed = jammed, sem_jammed
        decision.judged = evidence.kind & (JUDGED | COARSE) == JUDGED
        decision.detectors, decision.vote, decision.masks = detectors, vote, masks
        decision.score, decision.signs = evidence.score, evidence.signs
        decision.incident_opened_s = watch.opened_s if watch.state == machine.JAMMED else math.nan
        decision.suspect = watch.state == machine.SUSPECT
    return written
