"""Withheld reports, kept compressed for some minutes in case they turn out to be the lead-in of a jam."""

import zlib
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jamwatch.api.conversions import Batch
from jamwatch.api.precision import DECIMAL_PLACES, rounded_evidence
from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.sem.results import DECISION

_BLOCK_OVERHEAD_BYTES = 200


@dataclass(frozen=True)
class _Layout:
    """How the rows of one round were packed."""

    record: np.dtype[np.void]
    channels: NDArray[np.intp]
    scales: NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Block:
    """Some seconds of one cell's reports."""

    cell: str
    policy_revision: int
    layout: _Layout
    packed: bytes

    @property
    def size_bytes(self) -> int:
        return len(self.packed) + _BLOCK_OVERHEAD_BYTES

    def unpack(self, run_id: str) -> Batch:
        layout = self.layout
        planes = np.frombuffer(zlib.decompress(self.packed), np.uint8).reshape(layout.record.itemsize, -1)
        records = np.ascontiguousarray(planes.T).view(layout.record)[:, 0]
        values = np.full((len(records), CHANNEL_COUNT), np.nan)
        values[:, layout.channels] = records["values"] / layout.scales
        columns = records["time_s"], np.zeros(len(records), np.int32), records["ue"], values
        return Batch(run_id, 0, 0, [self.cell], [self.policy_revision], *columns, records["decision"].copy())


class HeldReports:
    def __init__(self) -> None:
        self.size_bytes = 0
        self._rounds: deque[tuple[float, dict[str, list[Block]]]] = deque()

    def __bool__(self) -> bool:
        return bool(self._rounds)

    def hold(self, batch: Batch, now_s: float) -> None:
        """Values are rounded as the recording would round them, since whole numbers compress far better."""
        batch = batch.take(np.argsort(batch.cell, kind="stable"))
        channels = np.flatnonzero(~np.isnan(batch.values).all(axis=0))
        values = batch.values[:, channels]
        has_fractions = (np.floor(values) < values).any(axis=0)
        scales = np.where(has_fractions, 10.0 ** np.take(DECIMAL_PLACES, channels), 1.0)
        record = np.dtype([("time_s", "f8"), ("ue", "i8"), ("values", "f8", (len(channels),)), ("decision", DECISION)])
        records = np.zeros(len(batch), record)
        records["time_s"], records["ue"], records["values"] = batch.time_s, batch.ue, np.rint(values * scales)
        records["decision"] = batch.decisions
        for name, rounded in rounded_evidence(batch.decisions).items():
            records["decision"][name] = rounded

        layout, blocks = _Layout(record, channels, scales), dict[str, list[Block]]()
        of_cells = np.split(records.view(np.uint8).reshape(len(batch), -1), np.cumsum(np.bincount(batch.cell))[:-1])
        for name, revision, rows in zip(batch.cell_names, batch.policy_revisions, of_cells, strict=True):
            # All the first bytes, then all the second, and so on: most of these runs are constant.
            block = Block(name, revision, layout, zlib.compress(rows.T.tobytes(), 1))
            blocks.setdefault(name, []).append(block)
            self.size_bytes += block.size_bytes
        self._rounds.append((now_s, blocks))

    def release(self, cell: str) -> list[Block]:
        """Oldest first."""
        released = [block for _, blocks in self._rounds for block in blocks.pop(cell, ())]
        self.size_bytes -= sum(block.size_bytes for block in released)
        return released

    def forget(self, before_s: float, max_bytes: int) -> None:
        while self._rounds and (self._rounds[0][0] < before_s or self.size_bytes > max_bytes):
            self.size_bytes -= sum(
                block.size_bytes for blocks in self._rounds.popleft()[1].values() for block in blocks
            )
