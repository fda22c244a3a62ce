"""Takes summaries in, and reads them back."""

import math
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import structlog
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from jamwatch.errors import InputError
from jamwatch.summaries import MINUTE_S, Summaries, merge
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.folder import DataFolder
from rapp_optimizer.store.tables.summaries import SummaryPartRow
from rapp_optimizer.summaries.blocks import DAY_MINUTES, unpack
from rapp_optimizer.summaries.files import DamagedError, blamed_on, read_blocks

log = structlog.get_logger()

# Ten years of one cell, or three days of a thousand. That takes some 600 MiB.
MAX_CELL_MINUTES = 5_000_000
CELLS_AT_ONCE = 64
_LAST_MINUTE = 2**31 - 1


@dataclass(frozen=True)
class Holdings:
    size_bytes: int
    days: int  # calendar days, in UTC, that have any summaries
    damaged: list[str]  # files that could not be read, and are passed over


class SummaryStore:
    def __init__(self, database: Database, folder: DataFolder) -> None:
        self.database = database
        self.folder = folder
        self._damaged: dict[str, tuple[int, int]] = {}  # by name, how the file looked then

    def add(self, session: Session, summaries: Summaries, written_s: float) -> None:
        """Call it in the transaction that stores the reports, so that a crash keeps both or neither."""
        if len(summaries):
            packed = zlib.compress(summaries.to_bytes(), 1)
            session.add(part_row(summaries.minute.min(), summaries.minute.max(), written_s, len(packed), packed=packed))

    def read(self, start_s: float, end_s: float, cells: Collection[str] | None = None) -> Summaries:
        """The minutes that overlap a time, ordered by the cell's name and then by time. Damage is passed over."""
        return self.read_noting_damage(start_s, end_s, cells)[0]

    def read_noting_damage(
        self, start_s: float, end_s: float, cells: Collection[str] | None
    ) -> tuple[Summaries, list[str]]:
        first, end = (float(np.clip(time_s / MINUTE_S, -_LAST_MINUTE, _LAST_MINUTE)) for time_s in (start_s, end_s))
        minutes = range(math.floor(first), math.ceil(end))
        wanted = None if cells is None else set(cells)
        parts = self._parts(minutes)
        while True:
            found, failed = self._gather(parts, minutes, wanted)
            # Housekeeping replaces files while we read. One that is still listed is really damaged.
            parts = self._parts(minutes) if failed else parts
            if {name_of(part) for part in parts} >= set(failed):
                for name in failed:
                    self.note_damage(name)
                return merge(found), failed

    def holdings(self) -> Holdings:
        part, damaged = SummaryPartRow, list(filter(self._is_still_damaged, self._damaged.copy()))
        with self.database.reading() as session:
            size_bytes = session.scalar(select(func.sum(part.size_bytes))) or 0
            minutes = session.scalars(select(part.first_minute).union(select(part.last_minute))).all()
            listed = session.scalars(select(part.file).where(part.file.in_(damaged))).all()
        return Holdings(
            size_bytes=int(size_bytes),
            days=len({minute // DAY_MINUTES for minute in minutes}),
            damaged=sorted(map(str, listed)),
        )

    def note_damage(self, name: str) -> None:
        if not self._is_still_damaged(name):
            log.error("some summaries are damaged, and are passed over", file=name)
            self._damaged[name] = self.folder.size_and_change_time(name)

    def is_damaged(self, part: SummaryPartRow) -> bool:
        return self._is_still_damaged(name_of(part))

    def _is_still_damaged(self, name: str) -> bool:
        """A file that has changed since may have been restored, so it counts as sound until a read fails again."""
        return name in self._damaged and self._damaged[name] == self.folder.size_and_change_time(name)

    def _parts(self, minutes: range) -> Sequence[SummaryPartRow]:
        part = SummaryPartRow
        overlapping = select(part).where(part.last_minute >= minutes.start, part.first_minute < minutes.stop)
        with self.database.reading() as session:
            return session.scalars(overlapping.order_by(part.first_minute, part.id)).all()

    def _gather(
        self, parts: Sequence[SummaryPartRow], minutes: range, cells: set[str] | None
    ) -> tuple[list[Summaries], list[str]]:
        found, failed, size = [], [], 0
        for part in parts:
            try:
                for piece in self._pieces(part, cells):
                    within = (piece.minute >= minutes.start) & (piece.minute < minutes.stop)
                    found.append(piece if within.all() else piece.take(within))
                    if (size := size + len(found[-1])) > MAX_CELL_MINUTES:
                        raise InputError(
                            f"that is more than the limit of {MAX_CELL_MINUTES:,} summaries; take less time or cells"
                        )
            except DamagedError:
                failed.append(name_of(part))
        return found, failed

    def _pieces(self, part: SummaryPartRow, cells: set[str] | None) -> Iterator[Summaries]:
        if part.file is None:
            new = unpacked(part)
            yield new if cells is None else new.take(np.array([name in cells for name in new.cell_names])[new.cell])
            return
        with blamed_on(part.file):
            day = part.first_minute // DAY_MINUTES
            blocks = [(cell, day, block) for cell, block in read_blocks(self.folder.root / part.file, cells).items()]
            for first in range(0, len(blocks), CELLS_AT_ONCE):
                yield unpack(blocks[first : first + CELLS_AT_ONCE])


def part_row(
    first_minute: int,
    last_minute: int,
    written_s: float,
    size_bytes: int,
    file: str | None = None,
    packed: bytes | None = None,
) -> SummaryPartRow:
    return SummaryPartRow(
        written_s=written_s,
        first_minute=int(first_minute),
        last_minute=int(last_minute),
        size_bytes=size_bytes,
        file=file,
        packed=packed,
    )


def unpacked(part: SummaryPartRow) -> Summaries:
    try:
        return Summaries.from_bytes(zlib.decompress(part.packed or b""))
    except (zlib.error, InputError) as error:
        raise DamagedError(name_of(part)) from error


def name_of(part: SummaryPartRow) -> str:
    return part.file or f"row {part.id} of {SummaryPartRow.__tablename__}"
