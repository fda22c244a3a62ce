"""Packs short logs into one, as separate cells, because calling the kernel costs more than running a short log."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jamwatch.logs.log import Log
from rapp_optimizer.tuning.folds import Folds
from rapp_optimizer.tuning.labelled import LabelledLog

_PACKED_ROWS = 16_384
_PACKED_CELLS = 256


@dataclass(frozen=True)
class Batch:
    """Rows in time order. `parts` says which of all the parts these are, and `part` counts from the first of them."""

    log: Log
    truth: NDArray[np.uint8]
    burst: NDArray[np.int32]
    bursts: int
    part: NDArray[np.int32]
    parts: slice


def batches_of(logs: list[LabelledLog], folds: Folds) -> list[Batch]:
    return [_packed(logs, folds, indices) for indices in _neighbours(logs)]


def _neighbours(logs: list[LabelledLog]) -> Iterator[range]:
    first = rows = cells = 0
    for index, each in enumerate(logs):
        rows, cells = rows + len(each.log), cells + len(each.log.cell_names)
        if index > first and (rows > _PACKED_ROWS or cells > _PACKED_CELLS):
            yield range(first, index)
            first, rows, cells = index, len(each.log), len(each.log.cell_names)
    yield range(first, len(logs))


def _packed(logs: list[LabelledLog], folds: Folds, indices: range) -> Batch:
    members = logs[indices.start : indices.stop]
    parts = slice(folds.parts_of(indices[0]).start, folds.parts_of(indices[-1]).stop)
    if len(members) == 1:
        (only,) = members
        return Batch(only.log, only.truth, only.burst, only.bursts, folds.part_of_row[indices[0]], parts)

    time_s = np.concatenate([each.log.time_s for each in members])
    order = np.argsort(time_s, kind="stable")

    def renumbered(columns: list[NDArray[np.int32]], counts: list[int]) -> NDArray[np.int32]:
        firsts = np.cumsum(counts) - counts
        return np.concatenate([column + first for column, first in zip(columns, firsts, strict=True)], dtype=np.int32)[
            order
        ]

    cells, bursts = [len(each.log.cell_names) for each in members], [each.bursts for each in members]
    part_of_row = folds.part_of_row[indices.start : indices.stop]
    log = Log(
        time_s=time_s[order],
        cell=renumbered([each.log.cell for each in members], cells),
        ue=np.concatenate([each.log.ue for each in members])[order],
        values=np.concatenate([each.log.values for each in members])[order],
        label=np.concatenate([each.log.label for each in members])[order],
        cell_names=[str(cell) for cell in range(sum(cells))],
        ue_names=[],
    )
    return Batch(
        log=log,
        truth=np.concatenate([each.truth for each in members])[order],
        burst=renumbered([each.burst for each in members], bursts),
        bursts=sum(bursts),
        part=renumbered(part_of_row, [int(part.max()) + 1 for part in part_of_row]),
        parts=parts,
    )
