"""What the history of the cells' states says about a period: how long each lasted, and when nobody was looking."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, case, func, select

from jamwatch.sem.results import JUDGED_STATES
from rapp_optimizer.reporting.stretches import Stretch, outside
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.fleet import CellSpanRow


class Unwatched(BaseModel):
    """When jamming could have gone unseen: the rApp was down, or a cell was not clear, suspect or jammed."""

    every_cell: Sequence[Sequence[float]] = Field(description="Each [start, end] in which no cell at all was watched.")
    cells: dict[str, Sequence[Sequence[float]]] = Field(description="Likewise, for each cell that was asked about.")


class StateHistory:
    def __init__(self, database: Database, start_s: float, end_s: float) -> None:
        self._database, self._start_s, self._end_s = database, start_s, end_s
        span = CellSpanRow
        self._from_s = case((span.start_s < start_s, start_s), else_=span.start_s)
        self._until_s = case((span.ongoing | (span.end_s > end_s), end_s), else_=span.end_s)
        self._in_period = (span.start_s < end_s) & (span.ongoing | (span.end_s > start_s))

    def seconds_by_state(self) -> dict[str, dict[str, float]]:
        """By cell, and then by state."""
        keys = CellSpanRow.cell, CellSpanRow.state
        query = select(*keys, func.sum(self._until_s - self._from_s)).where(self._in_period).group_by(*keys)
        found: defaultdict[str, dict[str, float]] = defaultdict(dict)
        with self._database.reading() as session:
            for cell, state, seconds in session.execute(query):
                found[cell][state] = seconds
        return found

    def outages(self, cells: Collection[str]) -> dict[str, list[Stretch]]:
        """When each was silent, or the rApp was down. Time before its history begins is no outage, as in a replay."""
        chosen = CellSpanRow.cell.in_(cells)
        heard = self._spans(chosen & (CellSpanRow.state != "silent"))
        beginnings = select(CellSpanRow.cell, func.min(CellSpanRow.start_s)).where(chosen).group_by(CellSpanRow.cell)
        with self._database.reading() as session:
            return {
                cell: outside(heard[cell], max(first_s, self._start_s), self._end_s)
                for cell, first_s in session.execute(beginnings)
            }

    def unwatched(self, cells: Sequence[str]) -> Unwatched:
        watched, period = self._spans(CellSpanRow.state.in_(JUDGED_STATES)), (self._start_s, self._end_s)
        return Unwatched(
            every_cell=outside((span for own in watched.values() for span in own), *period),
            cells={cell: outside(watched[cell], *period) for cell in cells},
        )

    def _spans(self, wanted: ColumnElement[bool]) -> defaultdict[str, list[Stretch]]:
        query = select(CellSpanRow.cell, self._from_s, self._until_s).where(self._in_period, wanted)
        found: defaultdict[str, list[Stretch]] = defaultdict(list)
        with self._database.reading() as session:
            for cell, from_s, until_s in session.execute(query):
                found[cell].append((from_s, until_s))
        return found
