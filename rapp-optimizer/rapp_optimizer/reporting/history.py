"""What the history of the cells' states says about a period: how long each lasted, and when nobody was looking."""

from collections.abc import Sequence
from typing import Any, get_args

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, case, func, literal, select
from sqlalchemy.orm import Session

from jamwatch.sem.results import JUDGED_STATES, CellState
from rapp_optimizer.reporting.stretches import Stretch
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.fleet import CellSpanRow


class Unwatched(BaseModel):
    """When jamming could have gone unseen: the rApp was down, or a cell was not clear, suspect or jammed."""

    every_cell: Sequence[Sequence[float]] = Field(description="Each [start, end] in which no cell at all was watched.")
    cells: dict[str, Sequence[Sequence[float]]] = Field(description="Likewise, for each cell that was asked about.")


def later(first: Any, second: Any) -> ColumnElement[float]:
    """The second, if either is null. SQLite and PostgreSQL have no name in common for this."""
    return case((first > second, first), else_=second)


def earlier(first: Any, second: Any) -> ColumnElement[float]:
    return case((first < second, first), else_=second)


class StateHistory:
    def __init__(self, database: Database, start_s: float, end_s: float) -> None:
        self._database, self._start_s, self._end_s = database, start_s, end_s
        span = CellSpanRow
        self._from_s = later(span.start_s, start_s)
        self._until_s = case((span.ongoing | (span.end_s > end_s), end_s), else_=span.end_s)
        self._in_period = (span.start_s < end_s) & (span.ongoing | (span.end_s > start_s))

    def seconds_by_state(self) -> dict[str, dict[str, float]]:
        """By cell, and then by state."""
        # Grouping by the cell alone follows its index, which spares a sort of every span.
        states, length_s = get_args(CellState), self._until_s - self._from_s
        sums = (func.coalesce(func.sum(length_s).filter(CellSpanRow.state == state), 0) for state in states)
        query = select(CellSpanRow.cell, *sums).where(self._in_period).group_by(CellSpanRow.cell)
        with self._database.reading() as session:
            return {cell: dict(zip(states, seconds, strict=True)) for cell, *seconds in session.execute(query)}

    def unwatched(self, cells: Sequence[str]) -> Unwatched:
        with self._database.reading() as session:
            return Unwatched(
                every_cell=self._unwatched(session),
                cells={cell: self._unwatched(session, CellSpanRow.cell == cell) for cell in cells},
            )

    def _unwatched(self, session: Session, *conditions: ColumnElement[bool]) -> list[Stretch]:
        """A gap ends where a span begins after all the earlier ones have ended. The period's end counts as a span."""
        watched = select(self._from_s.label("from_s"), self._until_s.label("until_s"))
        watched = watched.where(self._in_period, CellSpanRow.state.in_(JUDGED_STATES), *conditions)
        spans = watched.union_all(select(literal(self._end_s), literal(self._end_s))).subquery().c
        reached_s = func.max(spans.until_s).over(order_by=spans.from_s, rows=(None, -1))
        steps = select(later(reached_s, self._start_s).label("reached_s"), spans.from_s).subquery().c
        gaps = select(*steps).where(steps.reached_s < steps.from_s).order_by(steps.from_s)
        return [(start_s, end_s) for start_s, end_s in session.execute(gaps)]
