"""When a cell's triggers fire: as time passes, as a round ends, and as a report raises its round's level.

Rounds that can show nothing, and silence, count neither for a jam nor against one.
"""

import math

from jamwatch.compiled import inlined
from jamwatch.sem.live.cell import machine, tally
from jamwatch.sem.live.cell.machine import CALM, JAMMED, fire
from jamwatch.sem.live.cell.tally import DOUBTFUL, FLAGGED, HARMED, QUIET
from jamwatch.sem.live.records import STALLED, Evidence, Records, Settings, Watch
from jamwatch.sem.live.rounds import LEAST_CROWD, WHOLE, silence_s

# Report times jitter, so five reports may add up to a little under five seconds.
_NEARLY = 0.95


@inlined
def _counted_s(round_s: float, settings: Settings) -> float:
    """However slow the reports, one round is not sustained evidence."""
    return min(round_s, float(settings.incident_open_s) / 2)


@inlined
def pass_time(watch: Watch, cell: int, settings: Settings, now_s: float, events: Records, written: int) -> int:
    """Apply what a silence shows. Events are dated by the last report, so it does not matter when this is called."""
    quiet_s = silence_s(watch.period_s)
    if watch.witnessed_s == math.inf and not watch.is_lost:
        watch.witnessed_s = now_s  # Our own gap is over, and the wait for something to judge starts again.
    # Reports that we lost ourselves, or that the subscription lost, say nothing about the air.
    is_telling = watch.period_s > 0 and not (watch.is_excused or watch.is_lost)
    if watch.collapse_weight > 1 - WHOLE and now_s > watch.collapsed_s + quiet_s:
        # One odd report as a UE leaves or its traffic ends is not a collapse.
        has_lasted = watch.harm_s >= 2 * _NEARLY * _counted_s(max(watch.period_s, 1.0), settings)
        if is_telling and has_lasted and watch.collapse_weight >= WHOLE:
            written = fire(watch, cell, machine.COLLAPSE, watch.collapsed_s + quiet_s, events, written)
        tally.end_collapse(watch)

    silent_from_s = watch.last_s + quiet_s
    if now_s <= silent_from_s or watch.ues == 0:
        return written
    if watch.state == CALM and is_telling and watch.level > QUIET and watch.doubts & STALLED:
        # The gNB released the stalled UEs before the doubt had lasted long enough.
        written = fire(watch, cell, machine.CONCERN, silent_from_s, events, written)
    if watch.state == CALM:
        machine.forget_evidence(watch)
        if is_telling and watch.active >= LEAST_CROWD:
            watch.affected, watch.total, watch.onset_s = watch.active, watch.ues, watch.last_s - watch.offset_s
            written = fire(watch, cell, machine.VANISHING, silent_from_s, events, written)
    watch.is_excused = True
    watch.flagged = watch.standing_flagged = 0
    watch.flag_weight = watch.harm_weight = 0
    lapse_s = max(silent_from_s, watch.witnessed_s) + settings.unconfirmed_s
    if now_s > lapse_s:
        written = fire(watch, cell, machine.LAPSE, lapse_s, events, written)
    return written


@inlined
def _calm_needed_s(watch: Watch, settings: Settings) -> float:
    """A pulsed jammer's incident must outlast its pauses."""
    return max(float(settings.incident_close_s), 1.25 * watch.longest_pause_s)


@inlined
def end_round(watch: Watch, cell: int, settings: Settings, now_s: float, events: Records, written: int) -> int:
    round_s, is_clean = watch.period_s, watch.is_judged and watch.level == QUIET
    if watch.is_judged or (watch.level > QUIET and watch.state != JAMMED):
        watch.witnessed_s = max(watch.witnessed_s, watch.last_s)
    if is_clean:
        watch.pause_s, watch.calm_s = watch.pause_s + round_s, watch.calm_s + round_s
    if watch.is_judged and watch.level < HARMED:
        # A pulsed jammer is clean between its pulses. A mild loss that is harmful now and then is only noisy.
        watch.harm_s = max(watch.harm_s - round_s * (settings.least_duty if is_clean else 1.0), 0.0)
    if watch.level == QUIET:
        watch.concern_s = max(watch.concern_s - round_s * settings.least_duty, 0.0)

    if watch.state == CALM:
        if watch.concern_s == 0 and watch.harm_s == 0:
            machine.forget_evidence(watch)
    elif is_clean and watch.calm_s >= _calm_needed_s(watch, settings) - 1e-3:
        written = fire(watch, cell, machine.RECOVERY, now_s, events, written)
    elif watch.last_s - watch.witnessed_s > (settings.unconfirmed_s if watch.state == JAMMED else silence_s(round_s)):
        written = fire(watch, cell, machine.LAPSE, now_s, events, written)
    tally.start_round(watch)
    return written


@inlined
def _end_pause(watch: Watch, settings: Settings) -> None:
    is_pulsed = watch.pause_s <= 2 * settings.incident_close_s
    watch.longest_pause_s, watch.pause_s = max(watch.longest_pause_s, watch.pause_s) if is_pulsed else 0, 0


@inlined
def raise_level(watch: Watch, level: int, settings: Settings, evidence: Evidence, events: Records, written: int) -> int:
    """Take the round to a graver level than it had."""
    now_s, counted_s = evidence.time_s, _counted_s(evidence.round_s, settings)
    if watch.level == QUIET:
        if watch.state == CALM and watch.concern_s == 0 and watch.harm_s == 0:
            watch.onset_s = now_s - watch.offset_s
        # Mild losses come and go on real links, so they have to last twice as long.
        is_mild = level == FLAGGED and not watch.doubts & STALLED
        watch.concern_s = min(watch.concern_s + counted_s / (2 if is_mild else 1), settings.incident_open_s)
    # One stray flag does not start the wait for recovery again, unless this jammer comes in pulses.
    if (
        level == HARMED
        or (level == FLAGGED and watch.longest_pause_s > 0)
        or (watch.last_level > QUIET and level >= (FLAGGED if watch.state == JAMMED else DOUBTFUL))
    ):
        watch.calm_s = 0
    if level >= FLAGGED:
        _end_pause(watch, settings)
    watch.level = level
    if level == HARMED:
        watch.witnessed_s = now_s
        watch.harm_s += counted_s
        if watch.harm_s >= _NEARLY * settings.incident_open_s:
            return fire(watch, evidence.cell, machine.HARM, now_s, events, written)
    if watch.concern_s >= _NEARLY * settings.incident_open_s:
        written = fire(watch, evidence.cell, machine.CONCERN, now_s, events, written)
    return written
