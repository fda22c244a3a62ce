"""The recordings' files, and what is missing from them."""

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from rapp_optimizer.store.tables.row import IDS_ARE_NEVER_REUSED, Row


class SegmentRow(Row):
    """One Parquet file of a recording. It is `trimmed` if some reports of its time have been removed.

    `thinning` says which kinds of report it still holds; see `recording.thinning.Level`. Labels keep `pinned_rows` of
    it. Standing labels keep `labelled_rows`, and labels that were changed lately keep the rest. Both were counted when
    the labels on its time had the `labels_checksum`.
    """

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
    thinning: Mapped[int] = mapped_column(default=0, server_default="0")
    pinned_rows: Mapped[int] = mapped_column(default=0, server_default="0")
    labelled_rows: Mapped[int] = mapped_column(default=0, server_default="0")
    labels_checksum: Mapped[int | None] = mapped_column(BigInteger, default=None)
    damaged_s: Mapped[float | None] = mapped_column(default=None)


class LooseFileRow(Row):
    """A file that is being written, or has been replaced. If the rApp is killed, the next one removes it."""

    __tablename__ = "loose_files"

    file: Mapped[str] = mapped_column(primary_key=True)


class HorizonRow(Row):
    """When the newest report was recorded that thinning to this level has removed for lack of room.

    Level 0 is when recording began, or when the newest report was recorded that has been removed for its age.
    """

    __tablename__ = "horizons"

    thinning: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    written_s: Mapped[float]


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
