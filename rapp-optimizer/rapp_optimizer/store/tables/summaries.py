"""Where the summaries of each cell and minute are."""

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from rapp_optimizer.store.tables.row import IDS_ARE_NEVER_REUSED, Row


class SummaryPartRow(Row):
    """Some summaries: `packed` in the row while they are new, and later in a `file` of one day.

    Both kinds share a table, so that one query sees each report exactly once while housekeeping moves them.
    """

    __tablename__ = "summary_parts"
    __table_args__ = IDS_ARE_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    written_s: Mapped[float]
    first_minute: Mapped[int]
    last_minute: Mapped[int]
    size_bytes: Mapped[int] = mapped_column(BigInteger)
    file: Mapped[str | None] = mapped_column(default=None)
    packed: Mapped[bytes | None] = mapped_column(default=None)


class UnsummarisedRow(Row):
    """A segment that was recorded by a release that kept no summaries, and has none yet."""

    __tablename__ = "unsummarised_segments"

    segment_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
