"""Gives each labelled log a number that changes whenever its counts may: with its labels, reports or copies."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from rapp_optimizer.data.stretches import LabelledStretch
from rapp_optimizer.data.uploads import Upload
from rapp_optimizer.recording.packing import ROWS_PER_GROUP
from rapp_optimizer.store.tables.labels import LabelRow
from rapp_optimizer.store.tables.recordings import SegmentRow

# A start, an end and a weight.
_Weighted = tuple[float, float, int]


@dataclass(slots=True)
class VersionedLog:
    source: Upload | LabelledStretch
    version: int
    rows_to_read: int


def versioned(
    session: Session, uploads: Sequence[Upload], stretches: Sequence[LabelledStretch], cells: Sequence[str] | None
) -> list[VersionedLog]:
    """Only numbers are hashed, since Python's hashes of text differ from run to run."""
    row, connection = LabelRow, session.connection()
    query = select(row.log_id, row.start_s, row.end_s, row.sequence, row.created_s)
    of_uploads: Counter[int] = Counter()
    over_recordings: list[_Weighted] = []
    # Past versions count too. A label that came and went during a count must not bring an old number back.
    others = query.where(or_(row.log_id.is_not(None), row.label == "unknown", row.withdrawn, ~row.latest))
    for log_id, start_s, end_s, sequence, created_s in connection.execute(others).all():
        if log_id is None:
            over_recordings.append((start_s, end_s, hash((sequence, created_s))))
        else:
            of_uploads[log_id] += hash((sequence, created_s))

    chosen = _checksum(cells or ())
    own = [hash((each.id, each.created_s, each.labelled_rows, of_uploads[each.id], chosen)) for each in uploads]
    # An older upload of the same time may hold copies.
    upload_spans = [(each.start_s, each.end_s, version) for each, version in zip(uploads, own, strict=True)]
    starts_s, ends_s, weights = _columns(upload_spans)
    logs = []
    for place, upload in enumerate(uploads):
        older = weights[:place][(starts_s[:place] <= upload.end_s) & (ends_s[:place] >= upload.start_s)]
        logs.append(VersionedLog(upload, hash((own[place], int(older.sum()))), upload.rows))

    bounds_s = np.array([each.start_s for each in stretches]), np.array([each.end_s for each in stretches])
    segments = connection.execute(
        select(SegmentRow.start_s, SegmentRow.end_s, SegmentRow.rows).where(SegmentRow.damaged_s.is_(None))
    ).all()
    recorded, overlaid = (
        _sums_of_overlapping(spans, *bounds_s) for spans in (segments, [*over_recordings, *upload_spans])
    )
    # One cell is read from about one group of rows in each file.
    groups = [(start_s, end_s, min(rows, ROWS_PER_GROUP)) for start_s, end_s, rows in segments]
    for_one_cell = _sums_of_overlapping(groups, *bounds_s)
    for stretch, rows, cell_rows, others_version in zip(stretches, recorded, for_one_cell, overlaid, strict=True):
        scope = chosen + _checksum(stretch.left_out) if stretch.cell is None else 0
        version = hash((stretch.start_s, stretch.end_s, stretch.version, rows, others_version, scope))
        logs.append(VersionedLog(stretch, version, cell_rows if stretch.cell else rows))
    return logs


def _checksum(names: Iterable[str]) -> int:
    return zlib.crc32(ascii(sorted(names)).encode())


def _columns(spans: Sequence[_Weighted]) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]:
    starts_s, ends_s, weights = zip(*spans, strict=True) if spans else ((), (), ())
    return np.array(starts_s, np.float64), np.array(ends_s, np.float64), np.array(weights, np.int64)


def _sums_of_overlapping(
    spans: Sequence[_Weighted], from_s: NDArray[np.float64], until_s: NDArray[np.float64]
) -> list[int]:
    """For each time range, the weights of the spans that have begun by its end, less those over before its start."""
    starts_s, ends_s, weights = _columns(spans)

    def sums_before(edges_s: NDArray[np.float64], times_s: NDArray[np.float64]) -> NDArray[np.int64]:
        order = np.argsort(edges_s)
        return np.cumsum(np.append(0, weights[order]))[np.searchsorted(edges_s[order], times_s)]

    sums: list[int] = (sums_before(starts_s, until_s) - sums_before(ends_s, from_s)).tolist()
    return sums
