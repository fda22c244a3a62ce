"""Events in brief, with the verdicts that stand on their incidents."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from rapp_optimizer.data.labels import VERDICT_OF_LABEL
from rapp_optimizer.events.models import EventSummary, GivenVerdicts
from rapp_optimizer.fleet.directory import CellDirectory
from rapp_optimizer.store.tables.events import EventRow, SpellRow
from rapp_optimizer.store.tables.fleet import IncidentRow
from rapp_optimizer.store.tables.labels import LabelRow


def name_of(cell: str, directory: CellDirectory) -> str:
    details = directory.of(cell)
    return (details and details.name) or cell


def in_brief(session: Session, rows: Sequence[EventRow], directory: CellDirectory) -> list[EventSummary]:
    of_these = SpellRow.event_id.in_([row.id for row in rows])
    keys = SpellRow.event_id, LabelRow.label, LabelRow.author, LabelRow.note
    judged = select(*keys, func.count()).join(LabelRow, LabelRow.incident_id == SpellRow.incident_id)
    judged = judged.where(of_these, LabelRow.latest, ~LabelRow.withdrawn, LabelRow.label.in_(VERDICT_OF_LABEL))
    verdicts: defaultdict[int | None, list[GivenVerdicts]] = defaultdict(list)
    for event_id, label, author, note, count in session.execute(judged.group_by(*keys).order_by(*keys)):
        verdicts[event_id].append(
            GivenVerdicts(verdict=VERDICT_OF_LABEL[label], author=author, note=note, incidents=count)
        )

    taker = SpellRow.event_id, IncidentRow.acknowledged_by
    taken = select(*taker, func.count() - func.count(IncidentRow.closed_s)).join(IncidentRow).where(of_these)
    open_by_taker: defaultdict[int | None, dict[str | None, int]] = defaultdict(dict)
    for event_id, taken_by, still_open in session.execute(taken.group_by(*taker)):
        open_by_taker[event_id][taken_by] = still_open

    def summary(row: EventRow) -> EventSummary:
        kinds = {each.verdict for each in verdicts[row.id]}
        return EventSummary(
            id=row.id,
            start_s=row.start_s,
            end_s=None if row.is_open else row.last_s,
            summary=row.summary,
            cell_count=row.cell_count,
            incident_count=row.incident_count,
            strongest_cells=row.strongest_cells,
            strongest_names=[name_of(cell, directory) for cell in row.strongest_cells],
            verdict="mixed" if len(kinds) > 1 else next(iter(kinds), None),
            verdicts=verdicts[row.id],
            unjudged=row.incident_count - sum(each.incidents for each in verdicts[row.id]),
            unacknowledged=open_by_taker[row.id].get(None, 0),
            acknowledged_by=sorted(author for author in open_by_taker[row.id] if author),
        )

    return [summary(row) for row in rows]
