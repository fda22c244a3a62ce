"""What happened in a period: incidents, the time that cells could not be watched, and policy changes."""

import time
from collections import defaultdict

from pydantic import BaseModel, Field
from sqlalchemy import case, func, select

from jamwatch.errors import InputError
from jamwatch.sem.results import JUDGED_STATES
from rapp_optimizer.data.incidents import Incidents, JudgedIncident
from rapp_optimizer.rollout.models import Revision
from rapp_optimizer.rollout.rollouts import Rollouts
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables import CellSpanRow

MAX_LISTED = 100_000
_PAGE = 10_000
_HOUR_S = 3600


class Figures(BaseModel):
    """Of one cell, or added up over all."""

    incidents: int = Field(0, description="Those that opened in the period.")
    confirmed: int = 0
    rejected: int = Field(0, description="The false incidents.")
    jammed_s: float = Field(0, description="Time in incidents that were not rejected, within a verdict's bounds.")
    suspect_s: float = 0
    watched_s: float = Field(0, description="Time in which the cell was clear, suspect or jammed.")
    blind_s: float = 0
    silent_s: float = 0
    false_incidents_per_hour: float | None = Field(
        None,
        description="Rejected incidents per watched cell-hour. Null if there are incidents, and none has a verdict.",
    )


class PeriodReport(BaseModel):
    start_s: float
    end_s: float = Field(description="Now, if the period has not ended yet.")
    total: Figures
    cells: dict[str, Figures] = Field(description="The longest jammed first, and then the longest suspect.")
    incidents: list[JudgedIncident] = Field(description="Those that overlap the period, newest first.")
    policy_changes: list[Revision]


def report_on(
    database: Database, incidents: Incidents, rollouts: Rollouts, start_s: float, end_s: float
) -> PeriodReport:
    if (end_s := min(end_s, time.time())) <= start_s:
        raise InputError("the period must start before it ends, and before now")
    found = _incidents(incidents, start_s, end_s)
    cells: defaultdict[str, Figures] = defaultdict(Figures)
    total = Figures()
    for cell, state, seconds in _time_in_states(database, start_s, end_s):
        for figures in (cells[cell], total):
            figures.watched_s += seconds * (state in JUDGED_STATES)
            figures.suspect_s += seconds * (state == "suspect")
            figures.blind_s += seconds * (state == "blind")
            figures.silent_s += seconds * (state == "silent")
    for incident in found:
        for figures in (cells[incident.cell], total):
            figures.jammed_s += _jammed_s(incident, start_s, end_s)
            if start_s <= incident.opened_s < end_s:
                figures.incidents += 1
                figures.confirmed += incident.verdict == "confirmed"
                figures.rejected += incident.verdict == "rejected"
    for figures in (*cells.values(), total):
        if figures.watched_s and (figures.confirmed or figures.rejected or not figures.incidents):
            figures.false_incidents_per_hour = figures.rejected * _HOUR_S / figures.watched_s
    return PeriodReport(
        start_s=start_s,
        end_s=end_s,
        total=total,
        cells=dict(
            sorted(cells.items(), key=lambda item: (-item[1].jammed_s, -item[1].incidents, -item[1].suspect_s, item[0]))
        ),
        incidents=found,
        policy_changes=rollouts.history(start_s, end_s, MAX_LISTED),
    )


def _incidents(incidents: Incidents, start_s: float, end_s: float) -> list[JudgedIncident]:
    if incidents.find(None, start_s, end_s, None, 1, MAX_LISTED):
        raise InputError(f"that period has more than the limit of {MAX_LISTED:,} incidents; take a shorter one")
    found: dict[str, JudgedIncident] = {}
    for offset in range(0, MAX_LISTED, _PAGE):
        page = incidents.find(None, start_s, end_s, None, _PAGE, offset)
        found |= {incident.id: incident for incident in page}
        if len(page) < _PAGE:
            break
    return list(found.values())


def _jammed_s(incident: JudgedIncident, start_s: float, end_s: float) -> float:
    if incident.verdict == "rejected":
        return 0
    from_s, until_s = incident.onset_s, end_s if incident.closed_s is None else incident.closed_s
    if incident.label and incident.verdict == "confirmed":
        from_s = incident.label.start_s
        if not incident.verdict_is_open_ended:
            until_s = incident.label.end_s
    return max(min(until_s, end_s) - max(from_s, start_s), 0)


def _time_in_states(database: Database, start_s: float, end_s: float) -> list[tuple[str, str, float]]:
    span = CellSpanRow
    from_s = case((span.start_s < start_s, start_s), else_=span.start_s)
    until_s = case((span.ongoing | (span.end_s > end_s), end_s), else_=span.end_s)
    query = select(span.cell, span.state, func.sum(until_s - from_s)).group_by(span.cell, span.state)
    with database.reading() as session:
        rows = session.execute(query.where(span.start_s < end_s, span.ongoing | (span.end_s > start_s)))
        return [(cell, state, seconds) for cell, state, seconds in rows]
