"""All there is to learn from: the labelled uploads and stretches of the recordings, read one at a time."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc
from pyarrow import ArrowInvalid

from jamwatch.errors import InputError
from jamwatch.keeping import LEAD_IN_S, LEAD_OUT_S
from jamwatch.logs.log import UNKNOWN, Log
from rapp_optimizer.data.copies import LabelledOnce
from rapp_optimizer.data.episodes import Episode, clean_starts_s
from rapp_optimizer.data.labels import standing_labels
from rapp_optimizer.data.library import Library, Selection
from rapp_optimizer.data.sampling import Portion, Sample, in_even_order, spread
from rapp_optimizer.data.stretches import LabelledStretch, labelled_stretches
from rapp_optimizer.data.uploads import Upload
from rapp_optimizer.store.database import Database
from rapp_optimizer.store.tables.labels import LabelRow
from rapp_optimizer.store.tables.recordings import SegmentRow

# Neighbouring cells share their place in a file, so they are read together. A sample has at least this many reads.
_LEAST_READS = 32
_DAMAGED = "a file is missing or damaged"


@dataclass(frozen=True)
class NamedLog:
    """An upload, or with no `log_id` a stretch of one cell's recordings."""

    name: str
    log_id: int | None
    log: Log


class LabelledLogs:
    def __init__(self, database: Database, library: Library) -> None:
        self._database = database
        self._library = library

    def gather(self, selection: Selection, sample: Sample) -> list[NamedLog]:
        """The uploads, oldest first, and then the recordings by cell and time."""
        return sorted(self.each(selection, sample), key=lambda each: (each.log_id or math.inf, each.name))

    def each(self, selection: Selection, sample: Sample) -> Iterator[NamedLog]:
        """As many as the sample has room for. Each has labelled reports, and none of those comes twice.

        The uploads get up to half of the room first, and at the end whatever the recordings have left.
        """
        once, uploads = LabelledOnce(), spread(self.uploads(selection))
        rows = np.cumsum([upload.rows for upload in uploads])
        first = min(int(np.count_nonzero(rows <= sample.max_rows / 2)), sample.max_logs // 2)
        portions = list(self._portions(selection, sample))
        starts_s = self._lead_in_starts_s(portions)
        sources: list[Upload | Portion] = [
            *sorted(uploads[:first], key=lambda upload: upload.id),
            *in_even_order(portions),
            *uploads[first:],
        ]
        for source in sources:
            if sample.is_full:
                sample.left_out += 1 if isinstance(source, Upload) else len(source.cells)
                continue
            for item in self._readable(source, selection, starts_s, sample):
                # Stretches never share a report, so only uploads need to be compared with them.
                once.unlabel_copies(item.log, remember=item.log_id is not None or first < len(uploads))
                if np.any(item.log.label != UNKNOWN) and sample.takes(item.log):
                    yield item

    def uploads(self, selection: Selection) -> list[Upload]:
        """Those with labels, oldest first."""
        uploads, chosen = self._library.uploads, selection.log_ids
        with self._database.reading() as session:
            labelled = set(
                session.scalars(
                    standing_labels().where(LabelRow.log_id.is_not(None)).with_only_columns(LabelRow.log_id)
                )
            )
        cells = set(selection.cells or ())
        return [
            upload
            for upload in (uploads.all() if chosen is None else map(uploads.get, sorted(set(chosen))))
            if (upload.labelled_rows or upload.id in labelled) and not (cells and cells.isdisjoint(upload.cells))
        ]

    def stretches(self, selection: Selection) -> list[LabelledStretch]:
        with self._database.reading() as session:
            stretches = labelled_stretches(session) if selection.recordings else []
        wanted = {None, *(selection.cells or ())}
        return [stretch for stretch in stretches if selection.cells is None or stretch.cell in wanted]

    def portions_of(
        self, stretch: LabelledStretch, cells: Sequence[str] | None, most_rows: float, probed_rows: float = math.inf
    ) -> list[Portion]:
        """Divides a stretch's cells so that each read has about `most_rows` reports, margins included.

        Which cells there are is found out from `probed_rows` of the reports.
        """
        if stretch.cell is not None:
            return [Portion(stretch, [stretch.cell])]
        archive, start_s, end_s = self._library.archive, stretch.start_s, stretch.end_s
        recorded = archive.read_with(start_s, end_s, lambda segments: self._cells_in(segments, probed_rows))
        names = sorted((recorded if cells is None else recorded.intersection(cells)) - stretch.left_out)
        rows = sum(segment.rows for segment in archive.segments(start_s - LEAD_IN_S, end_s + LEAD_OUT_S))
        together = max(1, int(most_rows * len(recorded) / max(rows, 1)))
        return [Portion(stretch, names[first : first + together]) for first in range(0, len(names), together)]

    def read(self, portion: Portion, start_s: float, end_s: float) -> Log:
        """Only the stretch's own time is labelled: a label in its margins belongs to the next stretch."""
        log = self._library.archive.log(start_s, end_s, portion.cells)
        stretch = portion.stretch
        log = self._library.with_labels(log, None, stretch.start_s, stretch.end_s)
        log.label[(log.time_s < stretch.start_s) | (log.time_s >= stretch.end_s)] = UNKNOWN
        return log

    def _cells_in(self, segments: Sequence[SegmentRow], probed_rows: float) -> set[str]:
        cells: set[str] = set()
        rows_by_xapp: Counter[str] = Counter()
        for segment in spread(segments):
            if rows_by_xapp[segment.xapp] <= probed_rows:
                rows_by_xapp[segment.xapp] += segment.rows
                cells.update(pc.unique(self._library.archive.table_of_segment(segment, None, ["cell"])[0]).to_pylist())
        return cells

    def _portions(self, selection: Selection, sample: Sample) -> Iterator[Portion]:
        for stretch in self.stretches(selection):
            whole = self.portions_of(stretch, selection.cells, sample.max_rows / _LEAST_READS, sample.max_rows)
            most = max(1, sample.max_logs // _LEAST_READS)
            for cells in (portion.cells for portion in whole):
                yield from (Portion(stretch, cells[first : first + most]) for first in range(0, len(cells), most))

    def _lead_in_starts_s(self, portions: Sequence[Portion]) -> dict[Episode, float]:
        episodes = [_episode(portion.stretch, cell) for portion in portions for cell in portion.cells]
        with self._database.reading() as session:
            return dict(zip(episodes, clean_starts_s(session, episodes), strict=True))

    def _readable(
        self, source: Upload | Portion, selection: Selection, starts_s: dict[Episode, float], sample: Sample
    ) -> list[NamedLog]:
        """One file that is damaged, or one stretch that is too large, is named, and does not stop the others."""
        name = name_of(source) if isinstance(source, Upload) else source.stretch.name(source.stretch.cell)
        try:
            if isinstance(source, Upload):
                return [NamedLog(name, source.id, self._library.load(source.id, cells=selection.cells))]
            logs = list(self._cut_per_cell(source, starts_s))
        except (InputError, OSError, ArrowInvalid) as error:
            sample.unread[name] = why_unreadable(error)
            return []
        span = _episode(source.stretch, None)
        if self._library.archive.has_damage(span.start_s, span.end_s):
            sample.unread[name] = _DAMAGED
        return logs

    def _cut_per_cell(self, portion: Portion, starts_s: dict[Episode, float]) -> Iterator[NamedLog]:
        span = _episode(portion.stretch, None)
        log = self.read(portion, span.start_s, span.end_s)
        for code, cell in enumerate(log.cell_names):
            own = log.take((log.cell == code) & (log.time_s >= starts_s[_episode(portion.stretch, cell)]))
            alone = replace(own, cell=np.zeros_like(own.cell), cell_names=[cell])
            yield NamedLog(portion.stretch.name(cell), None, alone)


def name_of(upload: Upload) -> str:
    return f"{upload.name} (log {upload.id})"


def why_unreadable(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else _DAMAGED


def _episode(stretch: LabelledStretch, cell: str | None) -> Episode:
    return Episode(cell, stretch.start_s - LEAD_IN_S, stretch.end_s + LEAD_OUT_S)
