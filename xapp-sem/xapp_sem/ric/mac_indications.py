"""Reads the indications of the nodes that are subscribed to by OAI's MAC service model."""

from collections import Counter
from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.feeds.reports import LAST_TIME_S
from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.oran.e2ap import MESSAGE_ID, indication_elements
from jamwatch.oran.mac.rates import Rates
from jamwatch.oran.mac.wire import decode_message
from jamwatch.oran.rmr import Indications
from xapp_sem.detection.monitor import Cells, Floats, Ues

# With this many refused and no record read, the fault is in the node's struct and not in one message.
REFUSALS_TO_GIVE_UP = 3

_NO_ROWS = np.empty(0, np.int64), np.empty((0, CHANNEL_COUNT))


class MacReports(NamedTuple):
    """`stamp_s` is by message and the next three by row. `refusals` has the reason for each refused message."""

    stamp_s: Floats
    message: NDArray[np.intp]
    rnti: Ues
    values: Floats
    refusals: dict[int, str]


class MacReader:
    """`rates` has the cells that it reads, and `unreadable` says why it cannot read some of them."""

    def __init__(self) -> None:
        self.rates: dict[int, Rates] = {}
        self.unreadable: dict[int, str] = {}
        self._refusals: Counter[int] = Counter()  # by cell, until a record is read
        self._proven: set[int] = set()

    def start(self, cell: int) -> None:
        self.stop(cell)
        self.rates[cell] = Rates()

    def stop(self, cell: int) -> None:
        for by_cell in self.rates, self.unreadable, self._refusals:
            by_cell.pop(cell, None)
        self._proven.discard(cell)

    def read(self, batch: Indications, cell: Cells) -> MacReports:
        stamps_s, rows, refusals = np.full(len(batch), nan), [_NO_ROWS] * len(batch), {}
        for index, each in enumerate(cell.tolist()):
            try:
                stamp_s, records = decode_message(indication_elements(batch.payload(index))[MESSAGE_ID])
            except InputError as error:
                refusals[index] = str(error)
                self._note_refusal(each, str(error))
                continue
            if len(records):
                self._proven.add(each)
                self.unreadable.pop(each, None)
            rows[index] = self.rates[each].rows(stamp_s, records)
            if 0 <= stamp_s < LAST_TIME_S:
                stamps_s[index] = stamp_s
        rntis, values = zip(*rows, strict=True)
        message = np.repeat(np.arange(len(batch)), [len(each) for each in rntis])
        return MacReports(stamps_s, message, np.concatenate(rntis), np.concatenate(values), refusals)

    def _note_refusal(self, cell: int, reason: str) -> None:
        if cell not in self._proven:
            self._refusals[cell] += 1
            if self._refusals[cell] >= REFUSALS_TO_GIVE_UP:
                self.unreadable[cell] = reason
