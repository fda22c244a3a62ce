"""A cell's incident, as a state machine driven by rounds and by the passing of time.

A round in which a quorum of UEs is flagged is a hit. Hits add heat, clean rounds let it leak away slowly, and enough
heat opens an incident; so a jammer that pulses opens one too. Enough calm closes it. Rounds that can show nothing,
and silence, are neither.
"""

from jamwatch.compiled import compiled
from jamwatch.sem.live.records import CARRIED, CLEARED, OPENED, UNCONFIRMED, Record, Records
from jamwatch.sem.live.rounds import VANISHING_UES, silence_s

_LEAK_PER_S = 0.125
_LONGEST_PAUSE_S = 20.0
# This many pauses while the heat builds show a pulsed jammer, whose incident must outlast them.
_PAUSES_OF_A_PULSED_JAMMER = 2
# So does a hit this soon after the close of an incident that had a pause in it.
_PULSE_AFTER_CLOSE_S = 5.0


@compiled
def _tell(watch: Record, cell: int, outcome: int, events: Records, told: int) -> int:
    """Write the incident to `events`, unless the caller gave no room, and return the number written."""
    if told == len(events):
        return told
    events[told] = watch
    events[told].cell, events[told].outcome = cell, outcome
    return told + 1


@compiled
def _cool(watch: Record) -> None:
    watch.heat_s = watch.calm_s = watch.pause_s = watch.longest_pause_s = 0
    watch.pauses = watch.signs = watch.links = watch.lead_votes = watch.affected = watch.total = 0
    watch.vanished = False


@compiled
def _open(watch: Record, cell: int, now_s: float, events: Records, told: int) -> int:
    watch.open, watch.opened_s, watch.calm_s = True, now_s - watch.offset_s, 0
    return _tell(watch, cell, OPENED, events, told)


@compiled
def close(watch: Record, cell: int, outcome: int, now_s: float, events: Records, told: int) -> int:
    if watch.open:
        watch.closed_s = max(now_s - watch.offset_s, watch.opened_s)
        told = _tell(watch, cell, outcome, events, told)
        watch.paused_s = watch.closed_s if watch.pauses else 0
    watch.open = False
    _cool(watch)
    return told


@compiled
def pass_time(watch: Record, cell: int, settings: Record, now_s: float, events: Records, told: int) -> int:
    """Apply a silence. Its events are dated by the last report, so it does not matter when this is called."""
    silent_from_s = watch.last_s + silence_s(watch.period_s)
    if now_s <= silent_from_s or watch.ues == 0:
        return told
    if not watch.open:
        _cool(watch)
        # Losses of our own, and of the subscription, say nothing about the air.
        if watch.ues >= VANISHING_UES and watch.period_s > 0 and not (watch.excused or watch.lost):
            watch.vanished, watch.affected, watch.total = True, watch.ues, watch.ues
            watch.onset_s, watch.judged = watch.last_s - watch.offset_s, False
            told = _open(watch, cell, silent_from_s, events, told)
    watch.excused, watch.flagged = True, 0
    if now_s > silent_from_s + settings.unconfirmed_s:
        told = close(watch, cell, UNCONFIRMED, silent_from_s + settings.unconfirmed_s, events, told)
    return told


@compiled
def end_round(watch: Record, cell: int, settings: Record, now_s: float, events: Records, told: int) -> int:
    if not watch.hit:
        watch.hit_run = 0
        if watch.judged:
            watch.pause_s += watch.period_s
            watch.calm_s += watch.period_s
            watch.heat_s -= _LEAK_PER_S * watch.period_s
            pulsed = watch.pauses >= _PAUSES_OF_A_PULSED_JAMMER
            calm_needed_s = max(settings.incident_close_s, 1.5 * watch.longest_pause_s if pulsed else 0.0)
            if watch.calm_s >= calm_needed_s - 1e-3 if watch.open else watch.heat_s <= 0:
                told = close(watch, cell, CLEARED, now_s, events, told)
            watch.judged_s = now_s
        elif now_s - watch.judged_s > settings.unconfirmed_s:
            told = close(watch, cell, UNCONFIRMED, now_s, events, told)
    # A UE counts as flagged until its next report, so that a burst that straddles two rounds is not split.
    watch.round, watch.still_flagged, watch.flagged = watch.round + 1, watch.flagged, 0
    watch.hit = watch.judged = False
    return told


@compiled
def _add_to_story(watch: Record, evidence: Record) -> None:
    """Keep the signal that leads most reports (a running majority vote), as its latest report shows it."""
    watch.signs |= evidence.signs
    # A bare count does not say which link failed, so any other lead outvotes it.
    votes = 1.0 if evidence.links else 0.25
    if evidence.lead != watch.lead and watch.lead_votes >= votes:
        watch.lead_votes -= votes
        return
    watch.lead_votes = votes + (watch.lead_votes if evidence.lead == watch.lead else 0)
    watch.lead, watch.links, watch.lead_change = evidence.lead, evidence.links, evidence.lead_change
    watch.rsrp_change = evidence.rsrp_change


@compiled
def count_flag(watch: Record, settings: Record, evidence: Record, events: Records, told: int) -> int:
    """Count one flagged report towards its round."""
    watch.flagged += 1
    if not watch.open and evidence.signs:
        _add_to_story(watch, evidence)
    if watch.hit or watch.flagged + watch.still_flagged < evidence.quorum:
        return told

    watch.hit, watch.judged_s = True, evidence.time_s
    watch.hit_run += 1
    pause_s, watch.pause_s = watch.pause_s, 0
    if watch.open:
        # One stray flag does not start the wait to close again, unless this jammer comes in pulses.
        if watch.hit_run > 1 or watch.pauses >= _PAUSES_OF_A_PULSED_JAMMER:
            watch.calm_s = 0
        return told
    if watch.heat_s <= 0:
        watch.onset_s = evidence.time_s - watch.offset_s
        if 0 <= watch.onset_s - watch.paused_s < _PULSE_AFTER_CLOSE_S:
            watch.pauses = _PAUSES_OF_A_PULSED_JAMMER
            watch.longest_pause_s = watch.onset_s - watch.paused_s + settings.incident_close_s
    elif pause_s > 0:
        watch.pauses += 1
        watch.longest_pause_s = min(max(watch.longest_pause_s, pause_s), _LONGEST_PAUSE_S)
    # However slow the reports, one round is not sustained evidence.
    heat_s = min(watch.period_s, settings.incident_open_s / 2)
    watch.heat_s += heat_s / 5 if evidence.kind & CARRIED else heat_s
    if watch.heat_s < 0.95 * settings.incident_open_s:
        return told
    watch.affected = min(watch.flagged + watch.still_flagged, watch.ues)
    watch.total = watch.ues
    return _open(watch, evidence.cell, evidence.time_s, events, told)
