"""Turns the kernel's record of an incident into words."""

import math

from jamwatch.logs.channels import CHANNEL_NAMES, CHANNELS
from jamwatch.sem.live import signals
from jamwatch.sem.live.records import ACCEPTED_LEVEL, CLEARED, UNCONFIRMED, Record
from jamwatch.sem.results import Direction, Incident, Outcome

_OUTCOMES: dict[int, Outcome] = {CLEARED: "cleared", UNCONFIRMED: "unconfirmed", ACCEPTED_LEVEL: "accepted"}
_DIRECTIONS: dict[int, Direction] = {
    signals.UPLINK: "uplink",
    signals.DOWNLINK: "downlink",
    signals.UPLINK + signals.DOWNLINK: "both",
}
_STEADY_RSRP_DB = 3


def channel_names(bits: int) -> tuple[str, ...]:
    return tuple(name for index, name in enumerate(CHANNEL_NAMES) if bits >> index & 1)


def _symptom(lead: int, change: float) -> str:
    channel = CHANNELS[signals.CHANNEL_OF[lead]]
    if lead == signals.COUNT:
        return "RSRP count at zero" if math.isnan(change) else f"RSRP count {-change:.0f} under baseline"
    if lead in (signals.DL_EFFICIENCY, signals.UL_EFFICIENCY):
        return (
            f"{channel.title.split()[0]} bits per PRB {min(1 - 10 ** (min(change, 0) / 10), 0.99):.0%} under baseline"
        )
    if channel.harm > 0:
        return f"{channel.title} {change * 100:.0f} points over baseline"
    return f"{channel.title} {-change:.0f}{' dB' if channel.unit == 'dB' else ''} under baseline"


def _reason(story: Record) -> str:
    if story["vanished"]:
        return f"all {story['total']} UEs vanished together from a node that is still connected"
    symptom = _symptom(int(story["lead"]), float(story["lead_change"])) if story["signs"] else "flags"
    reason = f"{symptom} on {story['affected']} of {story['total']} UEs"
    change_db = float(story["rsrp_change"])
    if not story["signs"] or math.isnan(change_db):
        return reason
    if abs(change_db) < _STEADY_RSRP_DB:
        return f"{reason}, RSRP steady"
    return f"{reason}, RSRP {abs(change_db):.0f} dB {'up' if change_db > 0 else 'down'}"


def incident_of(cell: str, story: Record, outcome_code: int = 0) -> Incident:
    """`story` is an event, or the watch of a cell with an open incident."""
    outcome = _OUTCOMES.get(outcome_code)
    return Incident(
        cell=cell,
        onset_s=float(story["onset_s"]),
        opened_s=float(story["opened_s"]),
        affected_ues=int(story["affected"]),
        total_ues=int(story["total"]),
        direction=_DIRECTIONS.get(int(story["links"]), "unknown"),
        reason=_reason(story),
        channels=channel_names(int(story["signs"])),
        closed_s=float(story["closed_s"]) if outcome else None,
        outcome=outcome,
    )
