"""Turns the kernel's record of an incident or a suspicion into words."""

import math

from jamwatch.logs.channels import CHANNEL_NAMES, CHANNELS, Role
from jamwatch.sem.live.cell import machine
from jamwatch.sem.live.gauges import SINR_DB_PER_RATE_DB
from jamwatch.sem.live.records import STALLED, Stored
from jamwatch.sem.results import Direction, Incident, Outcome, Suspicion

_OUTCOMES: dict[int, Outcome] = {
    machine.RECOVERY: "cleared",
    machine.LAPSE: "unconfirmed",
    machine.ACCEPTANCE: "accepted",
}
# By whether the uplink is hit, and the downlink.
_DIRECTIONS: dict[tuple[bool, bool], Direction] = {
    (True, False): "uplink",
    (False, True): "downlink",
    (True, True): "both",
    (False, False): "unknown",
}
_STEADY_POWER_DB = 3


def channel_names(bits: int) -> tuple[str, ...]:
    return tuple(name for index, name in enumerate(CHANNEL_NAMES) if bits >> index & 1)


def _direction(story: Stored) -> Direction:
    return _DIRECTIONS[bool(story["uplink_votes"] > 0), bool(story["downlink_votes"] > 0)]


def _symptom(story: Stored) -> str:
    channel, fall = CHANNELS[story["lead"]], float(story["lead_fall"])
    if channel.role == Role.COUNT:
        return "RSRP count at zero" if math.isnan(fall) else f"RSRP count {fall:.0f} under baseline"
    if channel.role == Role.THROUGHPUT:
        lost_share = 1 - 10 ** (-max(fall, 0) / SINR_DB_PER_RATE_DB / 10)
        return f"{channel.title.split()[0]} bits per PRB {min(lost_share, 0.99):.0%} under baseline"
    if channel.role == Role.ERRORS:
        return f"{channel.title} {-100 * fall / channel.db_per_unit:.0f} points over baseline"
    return f"{channel.title} {fall / channel.db_per_unit:.0f}{' dB' if channel.unit == 'dB' else ''} under baseline"


def _power(story: Stored) -> str:
    change_db = float(story["power_change_db"])
    if math.isnan(change_db):
        return ""
    if abs(change_db) < _STEADY_POWER_DB:
        return ", RSRP steady"
    return f", RSRP {abs(change_db):.0f} dB {'up' if change_db > 0 else 'down'}"


def _what_was_seen(story: Stored) -> str:
    if story["cause"] == machine.VANISHING:
        return f"all {story['total']} UEs vanished together from a node that is still connected"
    ues = f"{story['affected']} of {story['total']} UEs"
    if story["signs"]:
        loss = f"{_symptom(story)} on {ues}{_power(story)}"
        return f"{loss}, and then nothing from them" if story["cause"] == machine.COLLAPSE else loss
    if story["doubts"] & STALLED:
        return f"steady traffic stopped dead on {ues}"
    if story["doubts"]:
        return f"{CHANNELS[story['lead']].title} too low for the RSRP on {ues}, with no better level known"
    return f"flags on {ues}"


def _possible_causes(story: Stored) -> str:
    if story["cause"] == machine.VANISHING:
        return "a jammer that cut them off at once, or a gNB that released them or stopped reporting"
    if not story["signs"] and story["doubts"] & STALLED:
        return "a jammer that broke the links, or traffic that ended"
    if not story["signs"] and story["doubts"]:
        return "a jammer that was already on, or a strong neighbour cell"
    if math.isnan(story["power_change_db"]):
        return "interference, or UEs that moved or were obstructed"
    return "weak interference, or a busier neighbour cell"


def incident_of(cell: str, story: Stored) -> Incident:
    """`story` is an event, or the watch of a cell with an open incident."""
    outcome = _OUTCOMES.get(int(story["ending"]))
    return Incident(
        cell=cell,
        onset_s=float(story["onset_s"]),
        opened_s=float(story["opened_s"]),
        affected_ues=int(story["affected"]),
        total_ues=int(story["total"]),
        direction=_direction(story),
        reason=_what_was_seen(story),
        channels=channel_names(int(story["signs"])),
        closed_s=float(story["closed_s"]) if outcome else None,
        outcome=outcome,
    )


def suspicion_of(cell: str, story: Stored) -> Suspicion:
    """`story` is an event, or the watch of a suspect cell."""
    return Suspicion(
        cell=cell,
        since_s=float(story["opened_s"]),
        direction=_direction(story),
        reason=f"{_what_was_seen(story)}: {_possible_causes(story)}",
        ended_s=None if story["ending"] == machine.NONE else float(story["closed_s"]),
    )
