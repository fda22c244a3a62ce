"""Keeps a spell for each incident and suspect spell, and notes which have changed or have new reports."""

import time
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from jamwatch.events.spells import LEAD_IN_S, LEAD_OUT_S, spell_of
from jamwatch.sem.results import Suspicion
from rapp_optimizer.events.new_reports import NewReports, RecordingFollower, SuspectRun
from rapp_optimizer.events.spell_rows import spell_in, spells_about
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.events import SpellRow
from rapp_optimizer.store.tables.fleet import IncidentRow

MOST_INCIDENTS_AT_ONCE, BACKLOG_AT_ONCE = 1000, 200
# A suspect spell of a cell that has stopped reporting is taken to be over after this long.
_SILENCE_S = 120.0
# An open spell is measured again once it has grown by this share, so its total cost grows only with its length.
_GROWTH_SHARE = 0.2
# A suspect spell that is in no event is kept this long, in case the spells that it belongs with come late.
LONE_SPELLS_KEPT_S = 2 * 86_400
_FORGETTING_EVERY_S = 3600


class SpellCollector:
    def __init__(self, database: Database, archive: Archive) -> None:
        self._database = database
        self._recordings = RecordingFollower(database, archive)
        self._incident_count, self._incidents_missing = 0, True
        self._forget_at_s = time.monotonic() + _FORGETTING_EVERY_S

    def collect(self) -> int:
        """Some of what is new. Returns how many incidents and files that was."""
        incidents = self._take_new_incidents()
        self._follow_open_spells()
        for segment in (segments := self._recordings.waiting()):
            if reports := self._recordings.read(segment):
                self._take_reports(reports)
            self._recordings.done(segment, was_read=reports is not None)
        if time.monotonic() >= self._forget_at_s:
            self._forget_at_s = time.monotonic() + _FORGETTING_EVERY_S
            self.forget_lone_spells(time.time())
        return incidents + len(segments)

    def forget_lone_spells(self, now_s: float) -> None:
        lone = delete(SpellRow).where(SpellRow.event_id.is_(None), SpellRow.incident_id.is_(None))
        with self._database.writing() as session:
            session.execute(lone.where(SpellRow.changed_s < now_s - LONE_SPELLS_KEPT_S))

    def _take_new_incidents(self) -> int:
        """The newest first. They can arrive in any order, so it is their count that tells whether any are missing."""
        with self._database.reading() as session:
            count = session.scalar(select(func.count()).select_from(IncidentRow)) or 0
            arrived, self._incident_count = count - self._incident_count, count
            if not (arrived or self._incidents_missing):
                return 0
            missing = count - (session.scalar(select(func.count(SpellRow.incident_id))) or 0)
            # A backlog is taken only as fast as it is grouped, but never holds back an incident that has just come.
            ungrouped = session.scalar(select(func.count()).where(SpellRow.ungrouped_changes > 0)) or 0
            room = max(min(arrived, MOST_INCIDENTS_AT_ONCE), BACKLOG_AT_ONCE - ungrouped, 0)
            without_spell = ~select(SpellRow.id).where(SpellRow.incident_id == IncidentRow.id).exists()
            newest = select(IncidentRow).where(without_spell).order_by(IncidentRow.onset_s.desc())
            self._incidents_missing = missing > 0
            found = session.scalars(newest.limit(max(min(missing, room), 0))).all()
        if found:
            with self._database.writing() as session:
                session.add_all(_new_spell(incident) for incident in reversed(found))
        return len(found)

    def _follow_open_spells(self) -> None:
        """An incident that was given up for lost can open again."""
        open_spells = select(SpellRow.id, SpellRow.incident_id, SpellRow.changed_s).filter_by(is_open=True)
        open_incidents = select(IncidentRow.id).where(IncidentRow.closed_s.is_(None))
        with self._database.reading() as session:
            spells = session.execute(open_spells).all()
            differing = {each.incident_id for each in spells if each.incident_id} ^ set(session.scalars(open_incidents))
        silent = [each.id for each in spells if not each.incident_id and abs(time.time() - each.changed_s) > _SILENCE_S]
        if differing or silent:
            with self._database.writing() as session:
                pairs = select(SpellRow, IncidentRow).join(IncidentRow).where(IncidentRow.id.in_(differing))
                for row, incident in session.execute(pairs).all():
                    _change(row, _last_s(incident, row.last_s), is_open=incident.closed_s is None)
                for row in session.scalars(select(SpellRow).where(SpellRow.id.in_(silent))).all():
                    _change(row, row.last_s, is_open=False)

    def _take_reports(self, reports: NewReports) -> None:
        first_s = min(first_s for first_s, _ in reports.times_s.values())
        last_s = max(last_s for _, last_s in reports.times_s.values())
        touched = spells_about(first_s - LEAD_OUT_S, last_s + LEAD_IN_S)
        with self._database.reading() as session:
            if not reports.suspect_runs and session.scalar(touched.limit(1)) is None:
                return
        with self._database.writing() as session:
            by_cell: defaultdict[str, list[SpellRow]] = defaultdict(list)
            for row in session.scalars(touched):
                by_cell[row.cell].append(row)
            for run in reports.suspect_runs:
                _take_run(session, run, by_cell[run.cell], comes_first=run.first_s == reports.times_s[run.cell][0])
            for cell in by_cell.keys() & reports.times_s.keys():
                _note_reports(by_cell[cell], *reports.times_s[cell])


def _new_spell(incident: IncidentRow) -> SpellRow:
    return SpellRow(
        cell=incident.cell,
        incident_id=incident.id,
        direction=incident.direction,
        start_s=incident.onset_s,
        declared_s=incident.opened_s,
        last_s=_last_s(incident, incident.opened_s),
        is_open=incident.closed_s is None,
        changed_s=time.time(),
    )


def _last_s(incident: IncidentRow, seen_open_s: float) -> float:
    """A lost incident is closed at the time that the rApp missed it, which says nothing about the jammer."""
    return seen_open_s if incident.closed_s is None or incident.outcome == "lost" else incident.closed_s


def _change(row: SpellRow, last_s: float, *, is_open: bool) -> None:
    row.last_s, row.is_open, row.changed_s = last_s, is_open, time.time()
    row.unmeasured_changes += 1
    row.ungrouped_changes += 1


def _take_run(session: Session, run: SuspectRun, of_cell: list[SpellRow], *, comes_first: bool) -> None:
    """A run continues the spell that it overlaps, or one that is open if no report of its cell came between."""
    for row in of_cell:
        reach_s = _SILENCE_S if row.is_open and comes_first else 0
        if row.incident_id is None and row.declared_s <= run.last_s and run.first_s <= row.last_s + reach_s:
            if run.last_s > row.last_s:
                row.last_s, row.changed_s = run.last_s, time.time()
                if run.ended == row.is_open:
                    _change(row, run.last_s, is_open=not run.ended)
            return
    # The recordings do not say which link made the cell suspect. Measuring it will.
    spell = spell_of(Suspicion(run.cell, run.first_s, "unknown", ""))
    row = SpellRow(
        cell=run.cell,
        incident_id=None,
        direction=spell.direction,
        start_s=spell.start_s,
        declared_s=spell.declared_s,
        last_s=run.last_s,
        is_open=not run.ended,
        changed_s=time.time(),
    )
    session.add(row)
    of_cell.append(row)


def _note_reports(of_cell: Sequence[SpellRow], first_s: float, last_s: float) -> None:
    for row in of_cell:
        if row.is_open and last_s > row.last_s:
            if row.incident_id is None:
                # No run has continued it, so it ended with the first of these reports, unless that came much later.
                follows = row.last_s < first_s < row.last_s + _SILENCE_S
                _change(row, first_s if follows else row.last_s, is_open=False)
            else:
                row.last_s = last_s
        from_s, until_s = spell_in(row).window_s
        if first_s <= until_s and from_s <= last_s and not (row.is_open and _has_barely_grown(row, first_s, last_s)):
            row.unmeasured_changes += 1


def _has_barely_grown(row: SpellRow, first_s: float, last_s: float) -> bool:
    until_s = row.measured_until_s
    return until_s is not None and until_s < first_s and last_s - until_s < _GROWTH_SHARE * (until_s - row.start_s)
