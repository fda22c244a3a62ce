"""Asks for the labels that are worth most.

A search moves the line between paging and not paging, so it learns most from what lay nearest that line: the longest
suspect spells, which almost paged, and the shortest incidents, which almost did not.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, computed_field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from rapp_optimizer.data.labels import standing_labels
from rapp_optimizer.recording.thinning import Level
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.fleet import CellSpanRow, IncidentRow
from rapp_optimizer.store.tables.labels import LabelRow
from rapp_optimizer.store.tables.recordings import SegmentRow

# The detector's own bounds cannot show what it missed, so the time around them is to be judged too.
MARGIN_S = 30.0
# Of each kind, so that the queue stays quick in a large fleet.
LATEST_CONSIDERED = 5000


class Question(BaseModel):
    """A suspect spell or an incident that no label touches."""

    kind: Literal["suspect", "incident"]
    cell: str
    start_s: float
    end_s: float
    incident_id: str | None = None
    reason: str | None = Field(None, description="Why the incident opened.")

    @computed_field(description="Label from here: when the jammer was on, and that the rest was clean.")  # type: ignore[prop-decorator]
    @property
    def judge_from_s(self) -> float:
        return self.start_s - MARGIN_S

    @computed_field  # type: ignore[prop-decorator]
    @property
    def judge_until_s(self) -> float:
        return self.end_s + MARGIN_S


def worth_most(questions: Iterable[Question], count: int) -> list[Question]:
    """The kinds and the cells take turns. No two are of the same time, since one jammer may be heard in many cells."""
    taken: Counter[tuple[str, str]] = Counter()
    turns = []
    for question in sorted(questions, key=_distance_from_the_line):
        taken[question.kind, question.cell] += 1
        turns.append((taken[question.kind, question.cell], question))
    in_turn = [question for _, question in sorted(turns, key=lambda turn: turn[0])]
    spells, incidents = ([each for each in in_turn if each.kind == kind] for kind in ("suspect", "incident"))
    chosen: list[Question] = []
    for _, question in sorted([*enumerate(spells), *enumerate(incidents)], key=lambda pair: pair[0]):
        if len(chosen) == count:
            break
        if not any(question.start_s < each.judge_until_s and each.judge_from_s < question.end_s for each in chosen):
            chosen.append(question)
    return chosen


def _distance_from_the_line(question: Question) -> float:
    length_s = question.end_s - question.start_s
    return -length_s if question.kind == "suspect" else length_s


def review_queue(database: Database, cell: str | None, count: int) -> list[Question]:
    """Only what has ended, and is still recorded."""
    with database.reading() as session:
        since_s = session.scalar(select(func.min(SegmentRow.start_s)).where(SegmentRow.thinning < Level.INCIDENTS_ONLY))
        if since_s is None:
            return []
        questions = [*_spells(session, cell, since_s), *_incidents(session, cell, since_s)]
        return worth_most(_unlabelled(questions, _label_spans(session, since_s)), count)


def _spells(session: Session, cell: str | None, since_s: float) -> list[Question]:
    row = CellSpanRow
    query = select(row.cell, row.start_s, row.end_s).where(row.state == "suspect", ~row.ongoing, row.start_s >= since_s)
    query = query if cell is None else query.where(row.cell == cell)
    latest = session.execute(query.order_by(row.id.desc()).limit(LATEST_CONSIDERED))
    return [Question(kind="suspect", **each) for each in latest.mappings()]


def _incidents(session: Session, cell: str | None, since_s: float) -> list[Question]:
    row = IncidentRow
    bounds = row.onset_s.label("start_s"), row.closed_s.label("end_s")
    query = select(row.id.label("incident_id"), row.cell, row.reason, *bounds)
    query = query.where(row.closed_s.is_not(None), row.onset_s >= since_s)
    query = query if cell is None else query.where(row.cell == cell)
    latest = session.execute(query.order_by(row.onset_s.desc()).limit(LATEST_CONSIDERED))
    return [Question(kind="incident", **each) for each in latest.mappings()]


def _label_spans(session: Session, since_s: float) -> Iterable[tuple[str | None, float, float]]:
    """The cell, start and end of each label on the recordings, by their starts."""
    query = standing_labels().where(LabelRow.log_id.is_(None), LabelRow.end_s > since_s).order_by(LabelRow.start_s)
    return session.connection().execute(query.with_only_columns(LabelRow.cell, LabelRow.start_s, LabelRow.end_s)).all()


def _unlabelled(questions: Sequence[Question], labels: Iterable[tuple[str | None, float, float]]) -> list[Question]:
    """A label of `unknown` counts too: somebody has looked, and could not tell."""
    by_cell: defaultdict[str | None, list[tuple[float, float]]] = defaultdict(list)
    for cell, start_s, end_s in labels:
        by_cell[cell].append((start_s, end_s))
    # For each cell: its labels' starts, and the latest end among those up to each.
    reach = {cell: np.maximum.accumulate(np.array(spans)).T.copy() for cell, spans in by_cell.items()}

    def is_touched(question: Question, cell: str | None) -> bool:
        earlier = int(reach[cell][0].searchsorted(question.end_s)) if cell in reach else 0
        return earlier > 0 and bool(reach[cell][1][earlier - 1] > question.start_s)

    return [each for each in questions if not (is_touched(each, each.cell) or is_touched(each, None))]
