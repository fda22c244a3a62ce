"""Events, and the spells that they are made of."""

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from rapp_optimizer.store.tables.row import IDS_ARE_NEVER_REUSED, Document, Row


class SpellRow(Row):
    """An incident, or with no `incident_id` a suspect spell, and what its reports showed.

    `last_s` is its end, or the latest time at which it is known to have been open. `changed_s` is by the rApp's clock.
    Changes are counted, so that one that comes while it is being measured or grouped is not lost. A suspect spell that
    became an incident is `absorbed`: it stays only because its id may have been given out as an event's.
    """

    __tablename__ = "event_spells"
    __table_args__ = (Index("spells_by_time", "start_s", "last_s"), IDS_ARE_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    cell: Mapped[str] = mapped_column(index=True)
    incident_id: Mapped[str | None] = mapped_column(ForeignKey("incidents.id", ondelete="CASCADE"), unique=True)
    direction: Mapped[str]
    start_s: Mapped[float]
    declared_s: Mapped[float]
    last_s: Mapped[float]
    is_open: Mapped[bool] = mapped_column(index=True)
    changed_s: Mapped[float]
    absorbed: Mapped[bool] = mapped_column(default=False)
    unmeasured_changes: Mapped[int] = mapped_column(default=1, index=True)
    ungrouped_changes: Mapped[int] = mapped_column(default=1, index=True)
    measured_from_s: Mapped[float | None] = mapped_column(default=None)
    measured_until_s: Mapped[float | None] = mapped_column(default=None)
    event_id: Mapped[int | None] = mapped_column(default=None, index=True)
    measurement: Mapped[Document | None] = mapped_column(default=None)


class EventRow(Row):
    """It has the id of one of its spells, so an id that was given out still leads to it after a merger or a split.

    The `signature` is for finding alike events, so it has only the strongest cells. `period_s` is set if it is steady.
    """

    __tablename__ = "events"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    start_s: Mapped[float] = mapped_column(index=True)
    last_s: Mapped[float]
    is_open: Mapped[bool]
    cell_count: Mapped[int]
    incident_count: Mapped[int]
    strongest_cells: Mapped[list[str]]
    summary: Mapped[str]
    period_s: Mapped[float | None] = mapped_column(index=True)
    signature: Mapped[Document]
