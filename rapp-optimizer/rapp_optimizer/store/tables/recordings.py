"""The recordings' files, and what is missing from them."""

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from rapp_optimizer.store.tables.row import IDS_ARE_NEVER_REUSED, Row


class SegmentRow(Row):
    """One Parquet file of a recording. Once `trimmed`, it is past retention and holds only labelled time."""

    __tablename__ = "segments"
    __table_args__ = IDS_ARE_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    xapp: Mapped[str]
    file: Mapped[str]
    written_s: Mapped[float]
    start_s: Mapped[float]
    end_s: Mapped[float] = mapped_column(index=True)
    rows: Mapped[int]
    size_bytes: Mapped[int] = mapped_column(BigInteger)
    trimmed: Mapped[bool] = mapped_column(default=False)


class StreamRow(Row):
    """How far an xApp's stream has been stored, so that a restart can tell what it missed."""

    __tablename__ = "streams"

    xapp: Mapped[str] = mapped_column(primary_key=True)
    run_id: Mapped[str]
    next_row: Mapped[int] = mapped_column(BigInteger)
    dropped_indications: Mapped[int] = mapped_column(BigInteger)
    end_s: Mapped[float]


class GapRow(Row):
    __tablename__ = "gaps"

    id: Mapped[int] = mapped_column(primary_key=True, init=False)
    xapp: Mapped[str]
    start_s: Mapped[float]
    end_s: Mapped[float] = mapped_column(index=True)
    reason: Mapped[str]
    lost_reports: Mapped[int | None] = mapped_column(BigInteger, default=None)
