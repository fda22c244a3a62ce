"""Moves new summaries from the database into files, merges each day's files, and removes the oldest.

Every step writes its files first, and then swaps the rows in one transaction. So a crash counts nothing twice.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from sqlalchemy import delete, select

from jamwatch.summaries import Summaries, merge
from rapp_optimizer.store.loose_files import new_file, remove_loose_files, swap_files
from rapp_optimizer.store.tables.summaries import SummaryPartRow
from rapp_optimizer.summaries.blocks import DAY_MINUTES, pack, unpack
from rapp_optimizer.summaries.files import DamagedError, blamed_on, read_blocks, write_blocks
from rapp_optimizer.summaries.store import CELLS_AT_ONCE, SummaryStore, part_row, unpacked

KEPT_S = 400 * 86_400
_MAX_FILES_A_DAY = 24
# A day to which nothing was added for this long is taken to be complete.
_SETTLED_AFTER_S = 3600
_PACKED_BYTES_AT_ONCE = 16 << 20
_PARTS_AT_ONCE = 1000


class _NewFile(NamedTuple):
    blocks: Iterable[tuple[str, bytes]]
    first_minute: int
    last_minute: int
    written_s: float


class SummaryUpkeep:
    """Only one thread may use it at a time. Adding and reading go on meanwhile."""

    def __init__(self, store: SummaryStore) -> None:
        self._store = store
        self._database = store.database
        self._folder = store.folder

    def run(self, now_s: float, max_bytes: float = math.inf) -> None:
        """Age counts from when a day was last added to, as a replayed log's own times may be years old."""
        remove_loose_files(self._database, self._folder)
        self._expire(now_s, max_bytes)
        self.file_new_summaries()
        days: defaultdict[int, list[SummaryPartRow]] = defaultdict(list)
        for part in self._files():
            if not self._store.is_damaged(part):
                days[part.first_minute // DAY_MINUTES].append(part)
        for day, parts in days.items():
            if len(parts) > (1 if now_s - parts[-1].written_s > _SETTLED_AFTER_S else _MAX_FILES_A_DAY):
                self._merge_day(day, parts)

    def file_new_summaries(self) -> None:
        part = SummaryPartRow
        with self._database.reading() as session:
            waiting = session.execute(select(part.id, part.size_bytes).where(part.file.is_(None)).order_by(part.id))
            rounds: list[list[int]] = []
            room_bytes = 0
            for part_id, size_bytes in waiting:
                if room_bytes <= 0 or len(rounds[-1]) == _PARTS_AT_ONCE:
                    rounds.append([])
                    room_bytes = _PACKED_BYTES_AT_ONCE
                rounds[-1].append(part_id)
                room_bytes -= size_bytes
        for ids in rounds:
            with self._database.reading() as session:
                parts = session.scalars(select(part).where(part.id.in_(ids))).all()
            self.write(merge(list(self._readable(parts))), max(each.written_s for each in parts), replacing=parts)

    def write(self, summaries: Summaries, written_s: float, replacing: Sequence[SummaryPartRow] = ()) -> None:
        """Store summaries, in the order that `merge` gives, straight in a file for each day."""
        self._folder.require_space(0)
        days = summaries.minute // DAY_MINUTES
        order = np.argsort(days, kind="stable")
        of_days = (summaries.take(rows) for rows in np.split(order, np.flatnonzero(np.diff(days[order])) + 1))
        files = (_NewFile(pack(day), day.minute.min(), day.minute.max(), written_s) for day in of_days if len(day))
        self._replace(replacing, files)

    def _expire(self, now_s: float, max_bytes: float) -> None:
        parts, expired = self._files(), []
        excess_bytes = sum(part.size_bytes for part in parts) - max_bytes
        for part in parts:
            if now_s - part.written_s > KEPT_S or excess_bytes > 0:
                expired.append(part)
                excess_bytes -= part.size_bytes
        for first in range(0, len(expired), _PARTS_AT_ONCE):
            self._replace(expired[first : first + _PARTS_AT_ONCE], [])

    def _merge_day(self, day: int, parts: Sequence[SummaryPartRow]) -> None:
        self._folder.require_space(sum(part.size_bytes for part in parts))
        try:
            blocks = list(self._merged_blocks(day, [str(part.file) for part in parts]))
        except DamagedError as error:
            # The file is left as it is, since some of its cells may still be readable. The next run merges the rest.
            self._store.note_damage(error.args[0])
            return
        first, last = min(part.first_minute for part in parts), max(part.last_minute for part in parts)
        self._replace(parts, [_NewFile(blocks, first, last, parts[-1].written_s)])

    def _merged_blocks(self, day: int, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        files = {}
        for name in names:
            with blamed_on(name):
                files[name] = read_blocks(self._folder.root / name)
        cells = sorted(set[str]().union(*files.values()))
        for first in range(0, len(cells), CELLS_AT_ONCE):
            pieces = []
            for name, blocks in files.items():
                if held := [
                    (cell, day, blocks[cell]) for cell in cells[first : first + CELLS_AT_ONCE] if cell in blocks
                ]:
                    with blamed_on(name):
                        pieces.append(unpack(held))
            yield from pack(merge(pieces))

    def _readable(self, parts: Sequence[SummaryPartRow]) -> Iterator[Summaries]:
        for part in parts:
            try:
                yield unpacked(part)
            except DamagedError as error:
                self._store.note_damage(error.args[0])

    def _files(self) -> Sequence[SummaryPartRow]:
        """The least recently written come first."""
        part = SummaryPartRow
        with self._database.reading() as session:
            return session.scalars(select(part).where(part.file.is_not(None)).order_by(part.written_s, part.id)).all()

    def _replace(self, old: Sequence[SummaryPartRow], files: Iterable[_NewFile]) -> None:
        with ExitStack() as stack:
            new = []
            for blocks, first_minute, last_minute, written_s in files:
                name = stack.enter_context(new_file(self._database, self._folder, "summaries", ".arrow"))
                write_blocks(path := self._folder.root / name, blocks)
                new.append(part_row(first_minute, last_minute, written_s, path.stat().st_size, file=name))
            with self._database.writing() as session:
                session.execute(delete(SummaryPartRow).where(SummaryPartRow.id.in_([part.id for part in old])))
                session.add_all(new)
                swap_files(session, *([part.file for part in parts if part.file] for parts in (old, new)))
        remove_loose_files(self._database, self._folder)
