"""A log as an xApp would stream it."""

from collections.abc import Iterator

import numpy as np

from jamwatch.api import xapp_pb2
from jamwatch.api.conversions import Batch, batch_to_message
from jamwatch.logs.log import Log
from jamwatch.sem.live.offline import detect_log


def batches(log: Log, rows_per_batch: int) -> Iterator[xapp_pb2.ReportBatch]:
    log = log.take(log.time_order())
    decisions = detect_log(log).decisions
    for first in range(0, len(log), rows_per_batch):
        part = log.take(rows := slice(first, first + rows_per_batch))
        cells, cell = np.unique(part.cell, return_inverse=True)
        names = [log.cell_names[index] for index in cells]
        columns = part.time_s, cell.astype(np.int32), part.ue, part.values, decisions[rows]
        yield batch_to_message(Batch("run", first, 0, names, [0] * len(names), *columns))
