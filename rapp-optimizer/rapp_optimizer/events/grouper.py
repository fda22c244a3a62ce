"""Puts changed spells into events.

Only the spells that began near a change are decided afresh. Those around them are shown to the grouping too, but stay
in their events, and draw into them whatever is grouped with them. So a change costs the same however long its event is.
"""

import time
from collections.abc import Callable, Iterator, Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from jamwatch.events.grouping import LONGEST_PAUSE_S, group
from jamwatch.events.nearness import Positions
from jamwatch.events.spells import LONGEST_MEASURED_S, without_escalated
from rapp_optimizer.events.event_rows import store_event
from rapp_optimizer.events.spell_rows import latest_with, measurement_in, spell_in, spells_about
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.events import SpellRow

SPELLS_AT_ONCE = 500
_CONTEXT_S = 600.0
# A backlog, such as the incidents of an earlier release, gets this much of each step.
_STEP_CPU_S = 0.1
_IDS_PER_STATEMENT = 10_000
# A stand-in for the id of an event that is being formed. It is replaced within the transaction.
_UNNAMED = -1


class SpellGrouper:
    def __init__(self, database: Database, positions: Callable[[], Positions]) -> None:
        self._database, self._positions = database, positions

    def group_changed(self) -> int:
        """Some of the changed spells, the latest first. Returns how many."""
        began_s, done = time.thread_time(), 0
        with self._database.reading() as session:
            changed = session.scalars(latest_with(SpellRow.ungrouped_changes, SPELLS_AT_ONCE)).all()
        positions = self._positions() if changed else {}
        for together in _close_in_time(changed):
            self._regroup(together, positions)
            done += len(together)
            if time.thread_time() - began_s > _STEP_CPU_S:
                break
        return done

    def _regroup(self, changed: Sequence[SpellRow], positions: Positions) -> None:
        from_s = min(row.start_s for row in changed) - LONGEST_PAUSE_S
        until_s = max(min(row.last_s, row.start_s + LONGEST_MEASURED_S) for row in changed) + LONGEST_PAUSE_S
        around = spells_about(from_s - _CONTEXT_S, until_s + _CONTEXT_S)
        with self._database.reading() as session:
            rows = {row.id: row for row in [*changed, *session.scalars(around)]}
        groups, absorbed = _groups_of(list(rows.values()), positions)
        newly_absorbed = {key for key in absorbed if not rows[key].absorbed}
        decided = [row for row in rows.values() if from_s <= row.start_s <= until_s or row.id in newly_absorbed]
        decided_ids = {row.id for row in decided}
        groups = [members for members in groups if any(row.id in decided_ids for row in members)]
        with self._database.writing() as session:
            _set(session, list(newly_absorbed), absorbed=True)
            left = {event_id for key in newly_absorbed if (event_id := rows[key].event_id)}
            for event_id in left | _move(session, groups, decided):
                store_event(session, event_id)
            for seen in {row.ungrouped_changes for row in decided} - {0}:
                ids = [row.id for row in decided if row.ungrouped_changes == seen]
                _set(session, ids, ungrouped_changes=SpellRow.ungrouped_changes - seen)


def _close_in_time(latest_first: Sequence[SpellRow]) -> list[list[SpellRow]]:
    clusters: list[list[SpellRow]] = []
    for row in latest_first:
        if not clusters or clusters[-1][0].start_s - row.start_s > _CONTEXT_S:
            clusters.append([])
        clusters[-1].append(row)
    return clusters


def _groups_of(rows: Sequence[SpellRow], positions: Positions) -> tuple[list[list[SpellRow]], set[int]]:
    """Each event's spells, and the ids of the suspect spells that became incidents, which go where those go."""
    by_spell = {spell_in(row).id: row for row in rows}
    standing = {spell.id for spell in without_escalated(map(spell_in, by_spell.values()))}
    absorbed = [row for row in rows if row.absorbed or spell_in(row).id not in standing]
    forerunners = {(row.cell, round(row.last_s, 3)): row for row in absorbed}
    measurements = [measurement_in(by_spell[key]) for key in standing if not by_spell[key].absorbed]
    groups = [[by_spell[each.spell.id] for each in members] for members in group(measurements, positions)]
    for members in groups:
        openings = [(row.cell, round(row.declared_s, 3)) for row in members if row.incident_id]
        members += [forerunners[opening] for opening in openings if opening in forerunners]
    return groups, {row.id for row in absorbed}


def _move(session: Session, groups: list[list[SpellRow]], decided: Sequence[SpellRow]) -> set[int]:
    """Store each spell's event. Returns the ids of the events that may have gained or lost a spell."""
    _set(session, [row.id for row in decided if row.event_id], event_id=None)
    stale: set[int] = set()
    # An event may lose the spell whose id it has, so the spells that stay in it take another id meanwhile.
    for event_id in {row.id for row in decided if row.event_id == row.id}:
        stale.add(_unite(session, {event_id}))
    for members in groups:
        ids = [row.id for row in members]
        joined = _event_ids(session, ids).values()
        _set(session, ids, event_id=_UNNAMED)
        united = {event_id for event_id in joined if event_id}
        event_id = _unite(session, {_UNNAMED, *united})
        stale |= {event_id, *united} if united - {event_id} else set()
    now = _event_ids(session, [row.id for row in decided])
    for row in decided:
        if row.ungrouped_changes or now[row.id] != row.event_id:
            stale |= {event_id for event_id in (row.event_id, now[row.id]) if event_id}
    return stale - {_UNNAMED}


def _unite(session: Session, event_ids: set[int]) -> int:
    """Make one event of these. It takes the id of the first incident, which unlike a suspect spell is never dropped."""
    belongs = SpellRow.event_id.in_(event_ids)
    first = select(SpellRow.id).where(belongs).order_by(SpellRow.incident_id.is_(None), SpellRow.id).limit(1)
    event_id = session.scalar(first) or _UNNAMED
    session.execute(update(SpellRow).where(belongs, SpellRow.event_id != event_id).values(event_id=event_id))
    return event_id


def _event_ids(session: Session, spell_ids: Sequence[int]) -> dict[int, int | None]:
    query = select(SpellRow.id, SpellRow.event_id)
    return {key: own for some in _some(spell_ids) for key, own in session.execute(query.where(SpellRow.id.in_(some)))}


def _set(session: Session, spell_ids: Sequence[int], **values: object) -> None:
    for some in _some(spell_ids):
        session.execute(update(SpellRow).where(SpellRow.id.in_(some)).values(values))


def _some(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[first : first + _IDS_PER_STATEMENT] for first in range(0, len(ids), _IDS_PER_STATEMENT))
