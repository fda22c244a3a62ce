"""Measures the spells that have new reports, and stores the result, which outlives the recordings."""

import time
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
import structlog
from sqlalchemy import update

from jamwatch.errors import InputError
from jamwatch.events.meter import measure
from rapp_optimizer.events.spell_rows import STORED_MEASUREMENT, latest_with, spell_in
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.recording.segments import LOG_COLUMNS, log_of
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.events import SpellRow
from rapp_optimizer.store.tables.row import Document

log = structlog.get_logger()

SPELLS_AT_ONCE = 200
# These take about 200 MB.
MOST_REPORTS_READ = 1_000_000
# By then a short spell has ended, and the reports after its end have come.
_SETTLING_S = 30.0
_COLUMNS = (*LOG_COLUMNS, "jammed")
# A report at the very end of a window belongs to it.
_JUST_AFTER_S = 0.001


class SpellMeasurer:
    def __init__(self, database: Database, archive: Archive) -> None:
        self._database, self._archive = database, archive

    def measure_due(self, *, waiting: bool = True) -> int:
        """Some of the spells that are due, the latest first. Returns how many."""
        with self._database.reading() as session:
            rows = session.scalars(latest_with(SpellRow.unmeasured_changes, SPELLS_AT_ONCE)).all()
        ready = [together for together in _overlapping(rows) if not (waiting and all(map(_can_wait, together)))]
        rows = [row for together in ready for row in together]
        changes = {row.id: change for together in ready for row, change in self._measured(together)}
        if rows:
            with self._database.writing() as session:
                for row in rows:
                    left = SpellRow.unmeasured_changes - row.unmeasured_changes
                    own = update(SpellRow).filter_by(id=row.id)
                    session.execute(own.values(unmeasured_changes=left, **changes.get(row.id, {})))
        return len(rows)

    def _measured(self, rows: Sequence[SpellRow]) -> Iterator[tuple[SpellRow, Document]]:
        """A file holds many cells, so spells of one time are read together, as far as memory allows."""
        starts_s, ends_s = zip(*(spell_in(row).window_s for row in rows), strict=True)
        start_s, end_s, cells = min(starts_s), max(ends_s) + _JUST_AFTER_S, sorted({row.cell for row in rows})
        while True:
            try:
                reports = self._archive.table(start_s, end_s, cells, _COLUMNS, MOST_REPORTS_READ)
                break
            except InputError:
                if len(rows) > 1:
                    yield from self._measured(rows[: len(rows) // 2])
                    yield from self._measured(rows[len(rows) // 2 :])
                    return
                end_s = (start_s + end_s) / 2
        for row in rows if len(reports) else ():
            first_s, last_s = spell_in(row).window_s
            in_window = (pc.field("time") >= first_s) & (pc.field("time") <= last_s)
            own = reports.filter((pc.field("cell") == row.cell) & in_window)
            if _adds_to(row, own):
                try:
                    change = _measurement(row, own)
                except Exception:  # One spell's odd reports must not keep all the others from being measured.
                    log.exception("a spell cannot be measured", cell=row.cell, start_s=row.start_s)
                else:
                    yield row, change


def _can_wait(row: SpellRow) -> bool:
    """A large fleet has many short suspect spells that are in no event. Each is measured once, after its end."""
    if row.incident_id or row.event_id:
        return False
    is_short = not row.is_open or row.last_s - row.declared_s < _SETTLING_S
    return is_short and abs(time.time() - row.changed_s) < _SETTLING_S


def _overlapping(rows: Sequence[SpellRow]) -> list[list[SpellRow]]:
    groups: list[list[SpellRow]] = []
    until_s = -float("inf")
    for row in sorted(rows, key=lambda row: spell_in(row).window_s):
        first_s, last_s = spell_in(row).window_s
        if first_s > until_s:
            groups.append([])
        groups[-1].append(row)
        until_s = max(until_s, last_s)
    return groups


def _adds_to(row: SpellRow, reports: pa.Table) -> bool:
    """Once retention has removed the start of a spell, what is left must not replace what was measured."""
    if row.absorbed or not len(reports) or reports["time"][-1].as_py() < row.declared_s:
        return False
    return row.measured_from_s is None or bool(reports["time"][0].as_py() <= row.measured_from_s)


def _measurement(row: SpellRow, reports: pa.Table) -> Document:
    measurement = measure(spell_in(row), log_of(reports), reports["jammed"].to_numpy())
    return {
        "measurement": STORED_MEASUREMENT.dump_python(measurement, mode="json"),
        "measured_from_s": reports["time"][0].as_py(),
        "measured_until_s": reports["time"][-1].as_py(),
        "ungrouped_changes": SpellRow.ungrouped_changes + 1,
    }
