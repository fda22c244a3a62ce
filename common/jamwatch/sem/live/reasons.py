"""Turns the kernel's record of an incident or a suspicion into words."""

import math

from jamwatch.logs.channels import CHANNEL_NAMES, CHANNELS, Role
from jamwatch.sem.live.cell import machine
from jamwatch.sem.live.gauges import SINR_DB_PER_RATE_DB
from jamwatch.sem.live.records.layout import Record
from jamwatch.sem.live.records.report import STALLED
from jamwatch.sem.results import Direction, Incident, Outcome, Suspicion

_OUTCOMES: dict[int, Outcome] = {
    machine.RECOVERY: "cleared",
    machine.LAPSE: "unconfirmed",
    machine.ACCEPTANCE: "accepted",
}
# The keys say whether the uplink is hit, and whether the downlink is.
_DIRECTIONS: dict[tuple[bool, bool], Direction] = {
    (True, False): "uplink",
    (False, True): "downlink",
    (True, True): "both",
    (False, False): "unknown",
}
_STEADY_POWER_DB = 3


def channel_names(bits: int) -> tuple[str, ...]:
    return tuple(name for index, name in enumerate(CHANNEL_NAMES) if bits >> index & 1)


def _direction(alert: Record) -> Direction:
    return _DIRECTIONS[bool(alert["uplink_votes"] > 0), bool(alert["downlink_votes"] > 0)]


def _symptom(alert: Record) -> str:
    channel, fall = CHANNELS[alert["main_channel"]], float(alert["main_channel_fall"])
    if channel.role == Role.COUNT:
        return "RSRP count at zero" if math.isnan(fall) else f"RSRP count {fall:.0f} under baseline"
    if channel.role == Role.THROUGHPUT:
        lost_share = 1 - 10 ** (-max(fall, 0) / SINR_DB_PER_RATE_DB / 10)
        return f"{channel.title.split()[0]} bits per PRB {min(lost_share, 0.99):.0%} under baseline"
    if channel.role == Role.ERRORS:
        return f"{channel.title} {-100 * fall / channel.db_per_unit:.0f} points over baseline"
    return f"{channel.title} {fall / channel.db_per_unit:.0f}{' dB' if channel.unit == 'dB' else ''} under baseline"


def _power(alert: Record) -> str:
    change_db = float(alert["power_change_db"])
    if math.isnan(change_db):
        return ""
    if abs(change_db) < _STEADY_POWER_DB:
        return ", RSRP steady"
    return f", RSRP {abs(change_db):.0f} dB {'up' if change_db > 0 else 'down'}"


def _what_was_seen(alert: Record) -> str:
    if alert["cause"] == machine.VANISHING:
        return f"all {alert['total_ues']} UEs vanished together from a node that is still connected"
    ues = f"{alert['affected_ues']} of {alert['total_ues']} UEs"
    if alert["degraded_channels"]:
        loss = f"{_symptom(alert)} on {ues}{_power(alert)}"
        return f"{loss}, and then nothing from them" if alert["cause"] == machine.COLLAPSE else loss
    if alert["doubts"] & STALLED:
        return f"steady traffic stopped dead on {ues}"
    if alert["doubts"]:
        return f"{CHANNELS[alert['main_channel']].title} too low for the RSRP on {ues}, with no better level known"
    return f"flags on {ues}"


def _possible_causes(alert: Record) -> str:
    if alert["cause"] == machine.VANISHING:
        return "a jammer that cut them off at once, or a gNB that released them or stopped reporting"
    if not alert["degraded_channels"] and alert["doubts"] & STALLED:
        return "a jammer that broke the links, or traffic that ended"
    if not alert["degraded_channels"] and alert["doubts"]:
        return "a jammer that was already on, or a strong neighbour cell"
    if math.isnan(alert["power_change_db"]):
        return "interference, or UEs that moved or were obstructed"
    return "weak interference, or a busier neighbour cell"


def incident_of(cell: str, alert: Record) -> Incident:
    """`alert` is an event, or the present record of a cell with an open incident."""
    outcome = _OUTCOMES.get(int(alert["ending"]))
    return Incident(
        cell=cell,
        onset_s=float(alert["onset_s"]),
        opened_s=float(alert["opened_s"]),
        affected_ues=int(alert["affected_ues"]),
        total_ues=int(alert["total_ues"]),
        direction=_direction(alert),
        reason=_what_was_seen(alert),
        channels=channel_names(int(alert["degraded_channels"])),
        closed_s=float(alert["closed_s"]) if outcome else None,
        outcome=outcome,
    )


def suspicion_of(cell: str, alert: Record) -> Suspicion:
    """`alert` is an event, or the present record of a suspect cell."""
    return Suspicion(
        cell=cell,
        since_s=float(alert["opened_s"]),
        direction=_direction(alert),
        reason=f"{_what_was_seen(alert)}: {_possible_causes(alert)}",
        ended_s=None if alert["ending"] == machine.NONE else float(alert["closed_s"]),
    )
