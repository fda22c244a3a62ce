"""How many reports each of many labels touches, in one pass over the reports."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rapp_optimizer.data.overlaps import Extent, Scope
from rapp_optimizer.recording.archive import Archive
from rapp_optimizer.store.tables.recordings import SegmentRow

KEY_COLUMNS = ("time", "cell", "ue")
# To read one cell of a large file costs about as much as this many reports.
_LEAST_ROWS_DECODED = 10_000


class ReportCounts:
    """For each label: its `reports`, the time of the last of them, and whether all were counted."""

    def __init__(self, labels: Sequence[Extent]) -> None:
        self.reports = np.zeros(len(labels), np.int64)
        self.last_s = np.full(len(labels), -np.inf)
        self.is_complete = np.ones(len(labels), np.bool_)
        self._scopes = [(label.cell, label.ue) for label in labels]
        self._start_s = np.array([label.start_s for label in labels])
        self._end_s = np.array([label.end_s for label in labels])

    def count_upload(self, reports: pa.Table) -> None:
        self._add(reports, np.arange(len(self._scopes)))

    def count_recordings(self, archive: Archive, max_rows: int) -> None:
        """A day of a large fleet is billions of reports, so past `max_rows` only labels with none yet are counted.

        The newest are read first, which keeps `last_s` right all the same.
        """
        archive.read_with(self._start_s.min(), self._end_s.max(), partial(self._count_segments, archive, max_rows))

    def _count_segments(self, archive: Archive, max_rows: int, segments: Sequence[SegmentRow]) -> None:
        rows, self.reports[:], self.is_complete[:] = 0, 0, True
        for segment in sorted(segments, key=lambda segment: -segment.end_s):
            wanted = (self._start_s <= segment.end_s) & (self._end_s > segment.start_s)
            if rows > max_rows:
                self.is_complete &= ~wanted | (self.reports == 0)
                wanted &= self.reports == 0
            if len(places := np.flatnonzero(wanted)):
                cells = {self._scopes[place][0] for place in places}
                named = None if None in cells else [cell for cell in cells if cell is not None]
                span_s = self._start_s[places].min(), self._end_s[places].max()
                reports = archive.table_of_segment(segment, named, KEY_COLUMNS, *span_s)
                self._add(reports, places)
                rows += max(len(reports), min(segment.rows, _LEAST_ROWS_DECODED))

    def _add(self, reports: pa.Table, places: NDArray[np.intp]) -> None:
        reports = reports.sort_by("time")
        time_s: NDArray[np.float64] = reports["time"].to_numpy()

        @cache
        def rows_by_name(column: str) -> dict[str, NDArray[np.intp]]:
            names = reports[column].combine_chunks().dictionary_encode()
            codes = names.indices.to_numpy()
            groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))
            return dict(zip(pc.cast(names.dictionary, pa.string()).to_pylist(), groups, strict=False))

        def times_of(scope: Scope) -> NDArray[np.float64]:
            named = ((column, name) for column, name in zip(("cell", "ue"), scope, strict=True) if name is not None)
            rows = [rows_by_name(column).get(name, np.empty(0, np.intp)) for column, name in named]
            return time_s[reduce(np.intersect1d, rows)] if rows else time_s

        by_scope: defaultdict[Scope, list[int]] = defaultdict(list)
        for place in places.tolist():
            by_scope[self._scopes[place]].append(place)
        for scope, members in by_scope.items():
            if len(times_s := times_of(scope)):
                first, after = np.searchsorted(times_s, (self._start_s[members], self._end_s[members]))
                self.reports[members] += after - first
                last_s = np.where(after > first, times_s[after - 1], -np.inf)
                self.last_s[members] = np.maximum(self.last_s[members], last_s)
