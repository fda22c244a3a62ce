"""When a cell's triggers fire: as time passes, as a round ends, and as a report raises its round's level.

A silence, or a round that cannot be judged, adds no time towards an incident and none towards recovery.
"""

import math

from jamwatch.compiled import inlined
from jamwatch.sem.live.cell import machine, tally
from jamwatch.sem.live.cell.machine import CALM, JAMMED, fire
from jamwatch.sem.live.cell.tally import DOUBTFUL, FLAGGED, HARMED, QUIET
from jamwatch.sem.live.records.cell import Alert
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import STALLED, Evidence
from jamwatch.sem.live.records.settings import Settings
from jamwatch.sem.live.rounds import MIN_GROUP_UES, QUORUM_WEIGHT, silence_s

# Report times jitter, so five reports may add up to a little under five seconds.
_JITTER_ALLOWANCE = 0.95


@inlined
def _counted_s(round_s: float, settings: Settings) -> float:
    """The time that a round counts for. However slow the reports, it takes two rounds to open an incident."""
    return min(round_s, float(settings.incident_open_s) / 2)


@inlined
def pass_time(alert: Alert, cell: int, settings: Settings, now_s: float, events: Records, written: int) -> int:
    """Fire the triggers that a silence causes. They are dated from the last report, whenever this is called."""
    silent_after_s = silence_s(alert.period_s)
    if alert.last_evidence_s == math.inf and not alert.is_telemetry_lost:
        alert.last_evidence_s = now_s  # Telemetry is back, so the wait for evidence starts again.
    # A silence is no evidence if we dropped the reports ourselves, or if the subscription is gone.
    is_silence_evidence = alert.period_s > 0 and not (alert.is_silence_excused or alert.is_telemetry_lost)
    if alert.collapse_weight > 1 - QUORUM_WEIGHT and now_s > alert.collapsed_s + silent_after_s:
        # The collapse must have lasted two rounds, since one outlier is usual as a UE leaves or its traffic ends.
        has_lasted = alert.harm_s >= 2 * _JITTER_ALLOWANCE * _counted_s(max(alert.period_s, 1.0), settings)
        if is_silence_evidence and has_lasted and alert.collapse_weight >= QUORUM_WEIGHT:
            written = fire(alert, cell, machine.COLLAPSE, alert.collapsed_s + silent_after_s, events, written)
        tally.end_collapse(alert)

    silent_from_s = alert.last_s + silent_after_s
    if now_s <= silent_from_s or alert.ues == 0:
        return written
    if alert.state == CALM and is_silence_evidence and alert.level > QUIET and alert.doubts & STALLED:
        # The gNB released the stalled UEs before the doubt had lasted long enough.
        written = fire(alert, cell, machine.CONCERN, silent_from_s, events, written)
    if alert.state == CALM:
        machine.forget_evidence(alert)
        if is_silence_evidence and alert.active_ues >= MIN_GROUP_UES:
            alert.affected_ues, alert.total_ues = alert.active_ues, alert.ues
            alert.onset_s = alert.last_s - alert.offset_s
            written = fire(alert, cell, machine.VANISHING, silent_from_s, events, written)
    alert.is_silence_excused = True
    alert.flagged_ues = alert.standing_flagged_ues = 0
    alert.flag_weight = alert.harm_weight = 0
    lapse_s = max(silent_from_s, alert.last_evidence_s) + settings.unconfirmed_s
    if now_s > lapse_s:
        written = fire(alert, cell, machine.LAPSE, lapse_s, events, written)
    return written


@inlined
def _calm_needed_s(alert: Alert, settings: Settings) -> float:
    """The clean time that ends a state. It is longer than a pulsed jammer's pauses, so that they make one incident."""
    return max(float(settings.incident_close_s), 1.25 * alert.longest_pause_s)


@inlined
def end_round(alert: Alert, cell: int, settings: Settings, now_s: float, events: Records, written: int) -> int:
    """Let evidence fade after a round that showed less, end the state if it is over, and begin the next round."""
    round_s, is_clean = alert.period_s, alert.is_judged and alert.level == QUIET
    if alert.is_judged or (alert.level > QUIET and alert.state != JAMMED):
        alert.last_evidence_s = max(alert.last_evidence_s, alert.last_s)
    if is_clean:
        alert.pause_s, alert.calm_s = alert.pause_s + round_s, alert.calm_s + round_s
    if alert.is_judged and alert.level < HARMED:
        # Harm fades slowly in a clean round, which may be a pulsed jammer's pause. It fades fast in a round with a mild
        # loss, since a mild loss that is harmful now and then is only noise.
        alert.harm_s = max(alert.harm_s - round_s * (settings.evidence_decay_ratio if is_clean else 1.0), 0.0)
    if alert.level == QUIET:
        alert.concern_s = max(alert.concern_s - round_s * settings.evidence_decay_ratio, 0.0)

    max_wait_s = settings.unconfirmed_s if alert.state == JAMMED else silence_s(round_s)
    if alert.state == CALM:
        if alert.concern_s == 0 and alert.harm_s == 0:
            machine.forget_evidence(alert)
    elif is_clean and alert.calm_s >= _calm_needed_s(alert, settings) - 1e-3:
        written = fire(alert, cell, machine.RECOVERY, now_s, events, written)
    elif alert.last_s - alert.last_evidence_s > max_wait_s:
        written = fire(alert, cell, machine.LAPSE, now_s, events, written)
    tally.start_round(alert)
    return written


@inlined
def _end_pause(alert: Alert, settings: Settings) -> None:
    """Remember the pause that ends now, if it was short enough to be a pulsed jammer's."""
    is_pulsed = alert.pause_s <= 2 * settings.incident_close_s
    alert.longest_pause_s, alert.pause_s = max(alert.longest_pause_s, alert.pause_s) if is_pulsed else 0, 0


@inlined
def raise_level(alert: Alert, level: int, settings: Settings, evidence: Evidence, events: Records, written: int) -> int:
    """Raise the round to a more severe level, count its time, and fire the trigger that this completes."""
    now_s, counted_s = evidence.time_s, _counted_s(evidence.round_s, settings)
    if alert.level == QUIET:
        if alert.state == CALM and alert.concern_s == 0 and alert.harm_s == 0:
            alert.onset_s = now_s - alert.offset_s
        # Mild losses come and go on real links, so they have to last twice as long.
        is_mild = level == FLAGGED and not alert.doubts & STALLED
        alert.concern_s = min(alert.concern_s + counted_s / (2 if is_mild else 1), settings.incident_open_s)
    # One stray flag does not start the wait for recovery again, unless this jammer comes in pulses.
    if (
        level == HARMED
        or (level == FLAGGED and alert.longest_pause_s > 0)
        or (alert.previous_level > QUIET and level >= (FLAGGED if alert.state == JAMMED else DOUBTFUL))
    ):
        alert.calm_s = 0
    if level >= FLAGGED:
        _end_pause(alert, settings)
    alert.level = level
    if level == HARMED:
        alert.last_evidence_s = now_s
        alert.harm_s += counted_s
        if alert.harm_s >= _JITTER_ALLOWANCE * settings.incident_open_s:
            return fire(alert, evidence.cell, machine.HARM, now_s, events, written)
    if alert.concern_s >= _JITTER_ALLOWANCE * settings.incident_open_s:
        written = fire(alert, evidence.cell, machine.CONCERN, now_s, events, written)
    return written
