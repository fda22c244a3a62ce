"""Where received messages wait: a bounded queue that sheds indications fairly, and never anything else."""

import asyncio
import random
from collections import Counter, deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jamwatch.oran.rmr.frames import field_text
from jamwatch.oran.rmr.indications import Indications
from jamwatch.oran.rmr.message import Message

OTHER_NODES = "(other nodes)"
# Shedding sorts the queue, so it makes room for a while. A fixed amount would fall into step with senders that take
# turns, and leave the same nodes at the head each time.
_KEPT_AFTER_SHEDDING = (0.6, 0.8)
_MAX_CHUNKS = 256


@dataclass(frozen=True)
class QueueLimits:
    indications: int = 32_768
    indication_bytes: int = 32 << 20
    batch: int = 1024
    batch_bytes: int = 256 << 10
    messages: int = 4096
    message_bytes: int = 16 << 20
    counted_nodes: int = 10_000


class Inbox:
    """Whoever fills it must stop while it is `full`. That is never for indications' sake, unless it is lossless."""

    def __init__(self, limits: QueueLimits, lossless: bool) -> None:
        self.backlog = 0
        self.dropped: Counter[str] = Counter()
        self._limits = limits
        self._lossless = lossless
        self._random = random.Random(0)
        self._chunks: deque[Indications] = deque()
        self._small_chunks = 0
        self._backlog_bytes = 0
        self._untold_drops: Counter[str] = Counter()
        self._messages: deque[Message] = deque()
        self._message_bytes = 0
        self._has_indications = asyncio.Event()
        self._has_messages = asyncio.Event()
        self._taken = asyncio.Event()

    def put_indications(self, indications: Indications) -> None:
        self._chunks.append(indications)
        self.backlog += len(indications)
        self._backlog_bytes += len(indications.data)
        self._small_chunks += 1
        if self._small_chunks > _MAX_CHUNKS:  # A chunk of one indication takes more memory than its payload.
            self._chunks.append(Indications.join([self._chunks.pop() for _ in range(self._small_chunks)][::-1]))
            self._small_chunks = 0
        if not self._lossless and self._over_limits():
            self._shed()
        self._has_indications.set()

    def put_message(self, message: Message) -> None:
        self._messages.append(message)
        self._message_bytes += len(message.payload)
        self._has_messages.set()

    def full(self, *, for_indications: bool, for_messages: bool) -> bool:
        limits = self._limits
        if for_messages and (len(self._messages) >= limits.messages or self._message_bytes >= limits.message_bytes):
            return True
        return for_indications and self._over_limits()

    async def wait_for_room(self, *, for_indications: bool, for_messages: bool) -> None:
        while self.full(for_indications=for_indications, for_messages=for_messages):
            self._taken.clear()
            await self._taken.wait()

    async def take_indications(self) -> Indications:
        if self._chunks:
            await asyncio.sleep(0)  # Under overload this is the sockets' only turn.
        while not self._chunks:
            self._has_indications.clear()
            await self._has_indications.wait()
        batch = self._next_batch()
        self.backlog -= len(batch)
        self._backlog_bytes -= len(batch.data)
        if self._untold_drops:
            batch.dropped, self._untold_drops = self._untold_drops, Counter()
        self._taken.set()
        return batch

    async def take_message(self) -> Message:
        while not self._messages:
            self._has_messages.clear()
            await self._has_messages.wait()
        message = self._messages.popleft()
        self._message_bytes -= len(message.payload)
        self._taken.set()
        return message

    def _over_limits(self) -> bool:
        return self.backlog > self._limits.indications or self._backlog_bytes > self._limits.indication_bytes

    def _next_batch(self) -> Indications:
        taken: list[Indications] = []
        room, room_bytes = self._limits.batch, self._limits.batch_bytes
        while self._chunks and room > 0 and room_bytes > 0:
            chunk = self._chunks.popleft()
            if len(chunk) > room or len(chunk.data) > room_bytes:
                chunk, rest = chunk.split(min(room, int(np.searchsorted(chunk.bounds, room_bytes))))
                if len(rest):
                    self._chunks.appendleft(rest)
            taken.append(chunk)
            room -= len(chunk)
            room_bytes -= len(chunk.data)
        self._small_chunks = min(self._small_chunks, len(self._chunks))
        return Indications.join(taken)

    def _shed(self) -> None:
        """Give each node an equal share of the queue, and what it leaves unused to the others. The newest stay."""
        limits, chunks = self._limits, self._chunks
        sizes = np.concatenate([chunk.end - chunk.start for chunk in chunks])
        names, node = np.unique(np.concatenate([chunk.meid for chunk in chunks]), return_inverse=True)
        share = np.maximum(sizes / limits.indication_bytes, 1 / limits.indications)
        keep = _fairly_kept(node[::-1], share[::-1], self._random.uniform(*_KEPT_AFTER_SHEDDING))[::-1]
        for meid, count in zip(names.tolist(), np.bincount(node[~keep]).tolist(), strict=False):
            if count:
                self._count_drops(field_text(meid), count)
        # Most chunks stay whole or go whole, so few payloads are copied.
        masks = np.split(keep, np.cumsum([len(chunk) for chunk in chunks])[:-1])
        pairs = zip(chunks, masks, strict=True)
        self._chunks = deque(chunk if mask.all() else chunk.select(mask) for chunk, mask in pairs if mask.any())
        self._small_chunks = len(self._chunks)
        self.backlog, self._backlog_bytes = int(keep.sum()), int(sizes[keep].sum())

    def _count_drops(self, meid: str, count: int) -> None:
        for counter in self.dropped, self._untold_drops:
            counter[meid if meid in counter or len(counter) < self._limits.counted_nodes else OTHER_NODES] += count


def _fairly_kept(node: NDArray[np.intp], share: NDArray[np.float64], room: float) -> NDArray[np.bool_]:
    """Which indications fit into `room`, taking from each node in turn. They are given newest first."""
    by_node = np.argsort(node, kind="stable")
    before = np.cumsum(share[by_node]) - share[by_node]
    newer_of_node = np.empty(len(node))
    newer_of_node[by_node] = before - before[np.searchsorted(node[by_node], node[by_node])]
    # Rounding makes equal shares tie, so that age decides between them and not the node's name.
    ranked = np.argsort(newer_of_node.round(9), kind="stable")
    keep = np.zeros(len(node), bool)
    keep[ranked[: max(1, int(np.searchsorted(np.cumsum(share[ranked]), room, "right")))]] = True
    return keep
