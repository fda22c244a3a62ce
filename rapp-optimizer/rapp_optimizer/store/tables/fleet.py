"""Incidents, and what is known of each cell."""

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from rapp_optimizer.store.tables.row import Row


class IncidentRow(Row):
    __tablename__ = "incidents"

    id: Mapped[str] = mapped_column(primary_key=True)
    xapp: Mapped[str]
    cell: Mapped[str] = mapped_column(index=True)
    onset_s: Mapped[float] = mapped_column(index=True)
    opened_s: Mapped[float]
    closed_s: Mapped[float | None] = mapped_column(index=True)
    outcome: Mapped[str | None]
    affected_ues: Mapped[int]
    total_ues: Mapped[int]
    direction: Mapped[str]
    reason: Mapped[str]
    channels: Mapped[list[str]]
    acknowledged_by: Mapped[str | None] = mapped_column(init=False)
    acknowledged_s: Mapped[float | None] = mapped_column(init=False)


class CellDetailsRow(Row):
    __tablename__ = "cell_details"

    cell: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    site: Mapped[str]
    latitude_deg: Mapped[float | None]
    longitude_deg: Mapped[float | None]
    neighbours: Mapped[list[str]]
    changed_s: Mapped[float]


class CellSpanRow(Row):
    """A time that a cell spent in one state. `end_s` moves on while the span is `ongoing`."""

    __tablename__ = "cell_spans"
    # It holds every column that a report needs, so that a year's sums never touch the table.
    __table_args__ = (Index("spans_of_each_cell", "cell", "start_s", "end_s", "state", "ongoing"),)

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    cell: Mapped[str]
    state: Mapped[str]
    start_s: Mapped[float]
    end_s: Mapped[float] = mapped_column(index=True)
    ongoing: Mapped[bool] = mapped_column(index=True)
