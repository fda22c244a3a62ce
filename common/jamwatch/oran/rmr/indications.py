"""A batch of RIC indications, in columns, so that no Python runs per message."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.oran.rmr.kernels.scan import MEID_BYTES, gather
from jamwatch.oran.rmr.message import Message

MEID = np.dtype(f"S{MEID_BYTES}")


@dataclass(slots=True)
class Indications:
    """E2AP PDU i is `data[bounds[i]:bounds[i + 1]]`; the PDUs fill `data`, in order of arrival.

    `dropped` counts by node what was shed since the previous batch. A node's oldest indications are shed first, so
    the loss is always told before the reports that follow it.
    """

    data: NDArray[np.uint8]
    bounds: NDArray[np.int64]
    sub_id: NDArray[np.int32]
    meid: NDArray[np.bytes_]
    arrival_s: NDArray[np.float64]
    dropped: Mapping[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.sub_id)

    @property
    def start(self) -> NDArray[np.int64]:
        return self.bounds[:-1]

    @property
    def end(self) -> NDArray[np.int64]:
        return self.bounds[1:]

    def payload(self, index: int) -> bytes:
        return self.data[self.start[index] : self.end[index]].tobytes()

    def select(self, which: NDArray[Any]) -> "Indications":
        """The indications that a mask or an array of indices picks."""
        sources = self.start[which]
        bounds = _bounds(self.end[which] - sources)
        data = gather(self.data, sources, bounds)
        return Indications(data, bounds, self.sub_id[which], self.meid[which], self.arrival_s[which])

    def split(self, count: int) -> tuple["Indications", "Indications"]:
        """The first `count` and the rest, without copying the PDUs."""
        return self._view(0, count), self._view(count, len(self))

    def _view(self, first: int, stop: int) -> "Indications":
        bounds, rows = self.bounds[first : stop + 1], slice(first, stop)
        data = self.data[bounds[0] : bounds[-1]]
        return Indications(data, bounds - bounds[0], self.sub_id[rows], self.meid[rows], self.arrival_s[rows])

    @staticmethod
    def join(batches: Sequence["Indications"]) -> "Indications":
        if len(batches) == 1:
            return batches[0]
        return Indications(
            np.concatenate([batch.data for batch in batches]),
            _bounds(np.concatenate([batch.end - batch.start for batch in batches])),
            np.concatenate([batch.sub_id for batch in batches]),
            np.concatenate([batch.meid for batch in batches]),
            np.concatenate([batch.arrival_s for batch in batches]),
        )

    @staticmethod
    def of(messages: Sequence[Message], arrival_s: float) -> "Indications":
        return Indications(
            np.frombuffer(bytearray().join(message.payload for message in messages), np.uint8),
            _bounds(np.array([len(message.payload) for message in messages], np.int64)),
            np.array([message.sub_id for message in messages], np.int32),
            np.array([message.meid.encode() for message in messages], MEID),
            np.full(len(messages), arrival_s),
        )


def _bounds(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds
