"""Finds events, and puts together all that is known of one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from jamwatch.api.on_call import CellDetails, positions_of
from jamwatch.events.event import Event
from jamwatch.events.likeness import rank_alike
from jamwatch.events.recurrence import find_pattern
from jamwatch.events.spells import LONGEST_MEASURED_S
from jamwatch.location import Location
from jamwatch.wording import some_of
from rapp_optimizer.errors import NotFoundError
from rapp_optimizer.events import wording
from rapp_optimizer.events.briefs import in_brief, name_of
from rapp_optimizer.events.event_rows import MOST_SPELLS_READ, STORED_SIGNATURE, event_from, latest_spells
from rapp_optimizer.events.models import (
    AlikeEvent,
    EventCell,
    EventInFull,
    EventSignature,
    EventSummary,
    LikelyRegion,
    Source,
)
from rapp_optimizer.events.whereabouts import Whereabouts, whereabouts_of
from rapp_optimizer.fleet.directory import CellDirectory
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.events import EventRow, SpellRow
from rapp_optimizer.store.tables.fleet import IncidentRow
from rapp_optimizer.summaries.store import SummaryStore

MOST_ALIKE_LISTED = 10
# Of the earlier events in the same cells, and again of those with the same period.
MOST_COMPARED = 300
_PERIOD_TOLERANCE = 1.1


@dataclass(frozen=True)
class Findings:
    """`location` has the outlines that the API's view of the event leaves to its GeoJSON."""

    event: EventInFull
    location: Location
    quiet: list[CellDetails]


class Events:
    def __init__(self, database: Database, directory: CellDirectory, summaries: SummaryStore) -> None:
        self._database, self._directory, self._summaries = database, directory, summaries

    def find(
        self, cell: str | None, incident_id: str | None, start_s: float, end_s: float, limit: int, offset: int = 0
    ) -> list[EventSummary]:
        """Those that overlap the time range, newest first."""
        query = select(EventRow).where(EventRow.start_s < end_s, or_(EventRow.is_open, EventRow.last_s >= start_s))
        for column, wanted in (SpellRow.cell, cell), (SpellRow.incident_id, incident_id):
            if wanted is not None:
                query = query.where(EventRow.id.in_(select(SpellRow.event_id).where(column == wanted)))
        query = query.order_by(EventRow.start_s.desc(), EventRow.id).limit(limit).offset(offset)
        with self._database.reading() as session:
            return in_brief(session, session.scalars(query).all(), self._directory)

    def incident_ids(self, event_id: int, *, only_open: bool = False) -> list[str]:
        with self._database.reading() as session:
            own = select(SpellRow.incident_id).filter_by(event_id=_row(session, event_id).id)
            own = own.join(IncidentRow).where(IncidentRow.closed_s.is_(None)) if only_open else own
            return [each for each in session.scalars(own.order_by(SpellRow.start_s)) if each]

    def summary(self, event_id: int) -> EventSummary:
        with self._database.reading() as session:
            return in_brief(session, [_row(session, event_id)], self._directory)[0]

    def findings(self, event_id: int, zone: tzinfo) -> Findings:
        with self._database.reading() as session:
            # If it merges into another between the two reads, it has no spells, and its id leads to that one.
            spells = latest_spells(session, (row := _row(session, event_id)).id)
            spells = spells or latest_spells(session, (row := _row(session, event_id)).id)
            alike = _alike(session, row)
            shown = in_brief(session, [row, *(each for each, _ in alike[:MOST_ALIKE_LISTED])], self._directory)
        event = event_from(row.id, spells)
        cells = self._cells(event, spells)
        whereabouts = whereabouts_of(event, positions_of(self._directory.all()), self._summaries)
        source, location = _source(whereabouts), whereabouts.location
        pattern = find_pattern([row.start_s, *(each.start_s for each, _ in alike)], zone)
        in_full = EventInFull(
            **dict(shown[0]),
            signature=EventSignature.model_validate(event.signature),
            cells=cells,
            source=source,
            quiet_cells=whereabouts.quiet_cells,
            alike=[AlikeEvent(**dict(each), likeness=pair[1]) for each, pair in zip(shown[1:], alike, strict=False)],
            alike_count=len(alike),
            pattern=pattern,
            what=wording.what(event.signature, cells, pattern, zone),
            where=wording.where(source, cells, zone) if source else wording.nowhere(location.reason or "", cells),
            cautions=self._cautions(cells, spells, location),
        )
        quiet: list[CellDetails] = [each for cell in whereabouts.quiet_cells if (each := self._directory.of(cell))]
        return Findings(in_full, location, quiet)

    def _cells(self, event: Event, spells: Sequence[SpellRow]) -> list[EventCell]:
        on_s: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
        for each in event.members:
            on_s[each.cell] += [(burst.on_s, burst.off_s) for burst in each.bursts]
        incident_ids: defaultdict[str, list[str]] = defaultdict(list)
        for row in sorted(spells, key=lambda row: row.start_s):
            incident_ids[row.cell] += [row.incident_id] if row.incident_id else []
        measured = {row.cell for row in spells if row.measurement}
        return [
            EventCell(
                cell=impact.cell,
                rank=rank,
                name=name_of(impact.cell, self._directory),
                details=self._directory.of(impact.cell),
                impact=impact,
                is_measured=impact.cell in measured,
                on_s=sorted(on_s[impact.cell]),
                incident_ids=incident_ids[impact.cell],
                strength=wording.strength(impact),
                ues=wording.ues(impact),
                loss=wording.loss(impact.uplink_throughput, impact.downlink_throughput),
            )
            for rank, impact in enumerate(event.signature.cells, 1)
        ]

    def _cautions(self, cells: Sequence[EventCell], spells: Sequence[SpellRow], location: Location) -> list[str]:
        cautions = []
        if unmeasured := [cell.name for cell in cells if not cell.is_measured]:
            is_due = any(row.is_open or row.unmeasured_changes for row in spells if not row.measurement)
            why = "Yet to be measured" if is_due else "No reports were kept to measure"
            cautions.append(f"{why}: {some_of(unmeasured)}. The times there are the detector's.")
        if any(row.last_s - row.declared_s > LONGEST_MEASURED_S for row in spells if row.measurement):
            cautions.append("Strength and throughput are of the first hour of each incident.")
        if len(spells) == MOST_SPELLS_READ:
            cautions.append(f"The figures are of its latest {MOST_SPELLS_READ:,} incidents and suspect spells.")
        if estimate := location.estimate:
            if estimate.regions[-1].is_open:
                cautions.append("The region reaches the edge of the search, so the source may be further out.")
            if unplaced := [name_of(each.cell, self._directory) for each in location.strongest if not each.is_placed]:
                cautions.append(f"The region leaves out cells that have no coordinates: {some_of(unplaced)}.")
            if far := [name_of(cell, self._directory) for cell in estimate.too_far]:
                cautions.append(f"Check the coordinates of {some_of(far)}. They are far from the rest, and left out.")
        return cautions


def _row(session: Session, event_id: int) -> EventRow:
    own = select(EventRow).join(SpellRow, SpellRow.event_id == EventRow.id).where(SpellRow.id == event_id)
    if row := session.scalar(own):
        return row
    raise NotFoundError(f"there is no event {event_id}")


def _alike(session: Session, row: EventRow) -> list[tuple[EventRow, float]]:
    """The most alike first, and of those that are equally so the latest."""
    in_the_cells = EventRow.id.in_(select(SpellRow.event_id).where(SpellRow.cell.in_(row.strongest_cells)))
    searches = [in_the_cells]
    if row.period_s:
        searches.append(EventRow.period_s.between(row.period_s / _PERIOD_TOLERANCE, row.period_s * _PERIOD_TOLERANCE))
    earlier = select(EventRow).where(EventRow.start_s < row.start_s).order_by(EventRow.start_s.desc())
    rows = {each.id: each for own in searches for each in session.scalars(earlier.where(own).limit(MOST_COMPARED))}
    signatures = {key: STORED_SIGNATURE.validate_python(each.signature) for key, each in rows.items()}
    ranked = rank_alike(STORED_SIGNATURE.validate_python(row.signature), signatures)
    return [(rows[key], likeness) for key, likeness in ranked]


def _source(whereabouts: Whereabouts) -> Source | None:
    if (estimate := whereabouts.location.estimate) is None:
        return None
    regions = [
        LikelyRegion(
            probability=region.probability,
            area_m2=round(region.area_m2),
            is_open=region.is_open,
            reach_m=round(max(np.hypot(*(polygon[0] - estimate.best_m).T).max() for polygon in region.polygons_m)),
        )
        for region in estimate.regions
    ]
    latitude_deg, longitude_deg = estimate.best_deg
    return Source(
        latitude_deg=round(latitude_deg, 6),
        longitude_deg=round(longitude_deg, 6),
        regions=regions,
        at_s=whereabouts.at_s,
        sites_heard=estimate.sites_heard,
        sites_quiet=estimate.sites_quiet,
    )
