"""What happened in a period: incidents, the time that cells could not be watched, and policy changes.

Every figure is the sum of the rows below it. Times are whole seconds, so that this also holds of what is printed.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from pydantic import BaseModel, Field

from jamwatch.errors import InputError
from jamwatch.sem.results import JUDGED_STATES
from rapp_optimizer.data.incidents import Incidents, JudgedIncident
from rapp_optimizer.data.labels import standing_labels
from rapp_optimizer.reporting.history import StateHistory
from rapp_optimizer.reporting.stretches import Stretch, overlap_s
from rapp_optimizer.rollout.models import Revision
from rapp_optimizer.rollout.rollouts import Rollouts
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.labels import LabelRow

MAX_LISTED = 100_000
_PAGE = 10_000
_HOUR_S = 3600


class Figures(BaseModel):
    """Of one cell, or added up over all."""

    incidents: int = Field(0, description="Those that are listed.")
    confirmed: int = 0
    rejected: int = Field(0, description="The false incidents.")
    jammed_s: float = Field(0, description="The sum over its incidents.")
    suspect_s: float = 0
    watched_s: float = Field(0, description="Time in which the cell was clear, suspect or jammed.")
    blind_s: float = 0
    silent_s: float = 0
    false_incidents_per_hour: float | None = Field(
        None,
        description="Rejected incidents per watched cell-hour. Null if there are incidents, and none has a verdict.",
    )
    unrecorded_s: float = Field(0, description="Time with no state: the rApp was down, or did not know the cell.")
    opened_in_period: int = Field(0, description="Unlike `incidents`, this adds up over consecutive periods.")


class ReportedIncident(JudgedIncident):
    jammed_s: float = Field(description="Its time in the period, less outages and what an earlier incident covers.")


class PeriodReport(BaseModel):
    start_s: float
    end_s: float = Field(description="Now, if the period has not ended yet.")
    total: Figures
    cells: dict[str, Figures] = Field(description="The longest jammed first, and then the longest suspect.")
    incidents: list[ReportedIncident] = Field(
        description="Those that overlap the period, or whose confirmation does, newest first."
    )
    policy_changes: list[Revision]


def report_on(
    database: Database, incidents: Incidents, rollouts: Rollouts, start_s: float, end_s: float
) -> PeriodReport:
    if (end_s := min(end_s, time.time())) <= start_s:
        raise InputError("the period must start before it ends, and before now")
    period, history = (start_s, end_s), StateHistory(database, start_s, end_s)
    found: defaultdict[str, list[JudgedIncident]] = defaultdict(list)
    for incident in _incidents(database, incidents, start_s, end_s):
        found[incident.cell].append(incident)
    states, outages = history.seconds_by_state(), history.outages(found.keys())
    rows = {cell: list(_with_jammed_time(own, outages.get(cell, []), period)) for cell, own in found.items()}
    cells = {cell: _figures(rows.get(cell, []), states.get(cell, {}), period) for cell in {*rows, *states}}
    return PeriodReport(
        start_s=start_s,
        end_s=end_s,
        total=_total(cells.values()),
        cells=dict(
            sorted(cells.items(), key=lambda item: (-item[1].jammed_s, -item[1].incidents, -item[1].suspect_s, item[0]))
        ),
        incidents=sorted((row for own in rows.values() for row in own), key=lambda row: (-row.onset_s, row.id)),
        policy_changes=rollouts.history(start_s, end_s, MAX_LISTED),
    )


def _incidents(database: Database, incidents: Incidents, start_s: float, end_s: float) -> list[JudgedIncident]:
    if incidents.find(None, start_s, end_s, None, 1, MAX_LISTED):
        raise InputError(f"that period has more than the limit of {MAX_LISTED:,} incidents; take a shorter one")
    found: dict[str, JudgedIncident] = {}
    for offset in range(0, MAX_LISTED, _PAGE):
        page = incidents.find(None, start_s, end_s, None, _PAGE, offset)
        found |= {incident.id: incident for incident in page}
        if len(page) < _PAGE:
            break
    jams = standing_labels().where(LabelRow.label == "jammed", LabelRow.start_s < end_s, LabelRow.end_s > start_s)
    with database.reading() as session:
        confirmed = {label.incident_id for label in session.scalars(jams) if label.incident_id}
    return [*found.values(), *map(incidents.get, confirmed - found.keys())]


def _with_jammed_time(
    incidents: Sequence[JudgedIncident], outages: Sequence[Stretch], period: Stretch
) -> Iterator[ReportedIncident]:
    """Of one cell. A second that two incidents cover counts for the one that began first."""
    counted_until_s, end_s = period
    for incident in sorted(incidents, key=lambda each: _bounds(each, end_s)):
        from_s, until_s = _bounds(incident, end_s)
        from_s, until_s, jammed_s = max(from_s, counted_until_s), min(until_s, end_s), 0
        if incident.verdict != "rejected" and from_s < until_s:
            # Rounding the bounds, and not the lengths, keeps the sum within the period.
            jammed_s = max(round(until_s) - round(from_s) - round(overlap_s(outages, from_s, until_s)), 0)
            counted_until_s = until_s
        yield ReportedIncident(**vars(incident), jammed_s=jammed_s)


def _bounds(incident: JudgedIncident, end_s: float) -> Stretch:
    from_s, until_s = incident.onset_s, end_s if incident.closed_s is None else incident.closed_s
    if incident.label and incident.verdict == "confirmed":
        from_s = incident.label.start_s
        if not incident.verdict_is_open_ended:
            until_s = incident.label.end_s
    return from_s, until_s


def _figures(incidents: Sequence[ReportedIncident], seconds: Mapping[str, float], period: Stretch) -> Figures:
    def time_in(*states: str) -> int:
        return round(sum(seconds.get(state, 0) for state in states))

    start_s, end_s = period
    figures = Figures(
        incidents=len(incidents),
        confirmed=sum(incident.verdict == "confirmed" for incident in incidents),
        rejected=sum(incident.verdict == "rejected" for incident in incidents),
        opened_in_period=sum(start_s <= incident.opened_s < end_s for incident in incidents),
        jammed_s=sum(incident.jammed_s for incident in incidents),
        suspect_s=time_in("suspect"),
        watched_s=time_in(*JUDGED_STATES),
        blind_s=time_in("blind"),
        silent_s=time_in("silent"),
        unrecorded_s=max(round(end_s - start_s - sum(seconds.values())), 0),
    )
    return _with_rate(figures)


def _total(cells: Collection[Figures]) -> Figures:
    added_up = Figures.model_fields.keys() - {"false_incidents_per_hour"}
    return _with_rate(Figures(**{name: sum(getattr(cell, name) for cell in cells) for name in added_up}))


def _with_rate(figures: Figures) -> Figures:
    if figures.watched_s and (figures.confirmed or figures.rejected or not figures.incidents):
        figures.false_incidents_per_hour = figures.rejected * _HOUR_S / figures.watched_s
    return figures
