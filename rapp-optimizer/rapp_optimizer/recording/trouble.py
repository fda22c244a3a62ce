"""Finds the incidents and suspect spells that need the reports of a time range.

The decisions in the recordings are the first source. They are on the reports' own clock, also in a replayed log, and
they are there however late the rApp hears of an incident. The tables add what no report shows: the seconds between an
onset and the opening, and spells in which the UEs fell silent.
"""

import math

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import or_, select

from jamwatch.keeping import LEAD_IN_S, LEAD_OUT_S
from rapp_optimizer.recording.damage import UnreadableError, note_damage, read_checked
from rapp_optimizer.recording.spans import ReportKeys, Span
from rapp_optimizer.recording.thinning import Trouble
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.tables.fleet import CellSpanRow, IncidentRow
from rapp_optimizer.store.tables.recordings import SegmentRow

_COLUMNS = ("time", "cell", "suspect", "incident_opened_s")
# Thinning goes oldest first, so only the files around its place are needed again.
_FILES_REMEMBERED = 2048


class TroubleFinder:
    def __init__(self, database: Database, folder: DataFolder) -> None:
        self._database = database
        self._folder = folder
        self._in_file: dict[str, Trouble] = {}

    def around(self, start_s: float, end_s: float) -> Trouble:
        """All whose lead-in or lead-out reaches into this time."""
        since_s, until_s = start_s - LEAD_OUT_S, end_s + LEAD_IN_S
        span, incident, segment = CellSpanRow, IncidentRow, SegmentRow
        spells = select(span.cell, span.start_s, span.end_s, span.ongoing).where(
            span.state == "suspect", span.start_s <= until_s, or_(span.ongoing, span.end_s >= since_s)
        )
        incidents = select(incident.cell, incident.onset_s, incident.closed_s).where(
            incident.onset_s <= until_s, or_(incident.closed_s.is_(None), incident.closed_s >= since_s)
        )
        nearby = select(segment).where(segment.start_s <= until_s, segment.end_s >= since_s)
        with self._database.reading() as session:
            suspect: list[Span] = [
                (cell, first_s, math.inf if ongoing else max(first_s, last_s))
                for cell, first_s, last_s, ongoing in session.execute(spells)
            ]
            jammed: list[Span] = [
                (cell, onset_s, math.inf if closed_s is None else max(onset_s, closed_s))
                for cell, onset_s, closed_s in session.execute(incidents)
            ]
            files = session.scalars(nearby.where(segment.damaged_s.is_(None))).all()
        for found in map(self._decided_in, files):
            suspect += found.suspect_spells
            jammed += found.incidents
        return Trouble(suspect, jammed)

    def _decided_in(self, segment: SegmentRow) -> Trouble:
        if segment.file not in self._in_file:
            try:
                self._in_file[segment.file] = self._read(segment)
            except UnreadableError as error:
                note_damage(self._database, segment, error)
                return Trouble()
            if len(self._in_file) > _FILES_REMEMBERED:
                del self._in_file[next(iter(self._in_file))]
        return self._in_file[segment.file]

    def _read(self, segment: SegmentRow) -> Trouble:
        kinds = pc.field("suspect") > 0, pc.field("incident_opened_s") > 0
        batches = read_checked(self._folder, segment, _COLUMNS)
        if not (flagged := [batch.filter(kinds[0] | kinds[1]) for batch in batches]):
            return Trouble()
        reports = pa.concat_batches(flagged)
        # A shorter pause than the lead-out is kept in any case.
        return Trouble(*(ReportKeys(reports.filter(kind)).spans(LEAD_OUT_S) for kind in kinds))
