"""What happened in a period: incidents, the time that cells could not be watched, and policy changes.

Every figure is the sum of the rows below it. Times are whole seconds, so that this also holds of what is printed.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from pydantic import BaseModel, Field
from pydantic_core import to_json
from sqlalchemy import func, select

from jamwatch.errors import InputError
from jamwatch.sem.results import JUDGED_STATES
from rapp_optimizer.abandonment import stop_if_abandoned
from rapp_optimizer.data.incidents import JudgedIncident
from rapp_optimizer.data.labels import VERDICT_OF_LABEL
from rapp_optimizer.reporting.history import StateHistory
from rapp_optimizer.reporting.jammed_time import jammed_times
from rapp_optimizer.reporting.listed import Fields, in_pieces, is_listed
from rapp_optimizer.rollout.models import Revision
from rapp_optimizer.rollout.rollouts import Rollouts
from rapp_optimizer.store.database import Database

MAX_LISTED = 250_000
_HOUR_S = 3600
_COUNTED = ("incidents", "opened_in_period", "confirmed", "rejected", "jammed_s")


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


class PeriodFigures(BaseModel):
    start_s: float
    end_s: float = Field(description="Now, if the period has not ended yet.")
    total: Figures
    cells: dict[str, Figures] = Field(description="The longest jammed first, and then the longest suspect.")
    policy_changes: list[Revision]


class PeriodReport(PeriodFigures):
    incidents: list[ReportedIncident] = Field(
        description="Those that overlap the period, or whose confirmation does, newest first."
    )


class Period:
    """The figures are worked out at once. The incidents are read only as far as they are asked for."""

    def __init__(self, database: Database, rollouts: Rollouts, start_s: float, end_s: float) -> None:
        if (end_s := min(end_s, time.time())) <= start_s:
            raise InputError("the period must start before it ends, and before now")
        self._database = database
        self._jammed_s: dict[str, float] = {}
        counts: defaultdict[str, dict[str, int]] = defaultdict(lambda: dict.fromkeys(_COUNTED, 0))
        with database.reading() as session, ThreadPoolExecutor(1) as beside:
            if session.execute(select(func.count()).where(is_listed(start_s, end_s))).scalar_one() > MAX_LISTED:
                raise InputError(f"that period has more than the limit of {MAX_LISTED:,} incidents; take a shorter one")
            # Both queries keep the database busy, and Python hardly at all.
            summing = beside.submit(StateHistory(database, start_s, end_s).seconds_by_state)
            for incident_id, cell, opened_s, label, jammed_s in jammed_times(session, start_s, end_s):
                self._jammed_s[incident_id], count = float(jammed_s), counts[cell]
                count["incidents"] += 1
                count["opened_in_period"] += start_s <= opened_s < end_s
                count["jammed_s"] += jammed_s
                if label in VERDICT_OF_LABEL:
                    count[VERDICT_OF_LABEL[label]] += 1
        stop_if_abandoned()
        states = summing.result()
        cells = {cell: _figures(counts[cell], states.get(cell, {}), end_s - start_s) for cell in {*counts, *states}}
        self.figures = PeriodFigures(
            start_s=start_s,
            end_s=end_s,
            total=_total(cells.values()),
            cells=dict(sorted(cells.items(), key=lambda item: (*_worst_first(item[1]), item[0]))),
            policy_changes=rollouts.history(start_s, end_s, MAX_LISTED),
        )

    def incidents(self, fields: Collection[str], limit: int | None = None) -> Iterator[list[Fields]]:
        """In pieces, each with these fields of a ReportedIncident. One that came after the figures is left out."""
        with self._database.reading() as session:
            for piece in in_pieces(session, self.figures.start_s, self.figures.end_s, fields, limit):
                for incident in piece:
                    incident["jammed_s"] = self._jammed_s.get(incident["id"])
                if counted := [incident for incident in piece if incident["jammed_s"] is not None]:
                    yield counted

    def as_json(self) -> bytes:
        """A PeriodReport. Encoding it whole would keep every other thread waiting."""
        incidents = b",".join(to_json(piece)[1:-1] for piece in self.incidents(ReportedIncident.model_fields))
        return b"".join([to_json(self.figures)[:-1], b',"incidents":[', incidents, b"]}"])


def _worst_first(figures: Figures) -> tuple[float, ...]:
    return -figures.jammed_s, -figures.incidents, -figures.suspect_s


def _figures(counts: Mapping[str, int], seconds: Mapping[str, float], length_s: float) -> Figures:
    def time_in(*states: str) -> int:
        return round(sum(seconds.get(state, 0) for state in states))

    figures = Figures(
        **counts,
        suspect_s=time_in("suspect"),
        watched_s=time_in(*JUDGED_STATES),
        blind_s=time_in("blind"),
        silent_s=time_in("silent"),
        unrecorded_s=max(round(length_s - sum(seconds.values())), 0),
    )
    return _with_rate(figures)


def _total(cells: Collection[Figures]) -> Figures:
    added_up = Figures.model_fields.keys() - {"false_incidents_per_hour"}
    return _with_rate(Figures(**{name: sum(getattr(cell, name) for cell in cells) for name in added_up}))


def _with_rate(figures: Figures) -> Figures:
    if figures.watched_s and (figures.confirmed or figures.rejected or not figures.incidents):
        figures.false_incidents_per_hour = figures.rejected * _HOUR_S / figures.watched_s
    return figures
