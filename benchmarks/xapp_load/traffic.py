"""Pre-encoded RMR frames of quiet cells with the paper's nine channels, and a sender for a process of its own."""

import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from e2_sim.platform.e2term import TRACE_BYTES
from jamwatch.logs.channels import CHANNEL_INDEX, CHANNELS, PAPER_CHANNELS
from jamwatch.oran.e2ap import IndicationIds
from jamwatch.oran.kpm import IndicationEncoder, UeKind, ue_key
from jamwatch.oran.rmr import Message, MessageType
from jamwatch.oran.rmr.frames import encode_frame

NAMES = tuple(CHANNELS[CHANNEL_INDEX[name]].kpm_names[0] for name in PAPER_CHANNELS)
ROUNDS = 7
_JAM_DB = 24
_LONGEST_WRITE_BYTES = 1 << 20


def paper_values(
    rsrp_dbm: NDArray[np.int64], snr_db: NDArray[np.number], random: np.random.Generator
) -> NDArray[np.float64]:
    """A noisy report for each pair of levels, with a column for each of `NAMES`."""
    count = len(rsrp_dbm)
    order_statistics = np.sort(rsrp_dbm[:, None] + random.integers(-1, 2, (count, 5)))
    mean_dbm = order_statistics.mean(axis=1)
    noisy_snr_db = snr_db + random.integers(-2, 3, count) / 2
    return np.column_stack([order_statistics, mean_dbm, mean_dbm + 17.8, np.full(count, 16), noisy_snr_db])


@dataclass(frozen=True)
class Traffic:
    """Each round has an indication from each of `nodes`, given as name and E2 subscription id."""

    port: int
    nodes: Sequence[tuple[str, int]]
    ues: int
    jammed_nodes: int = 0  # the first so many

    def messages(self) -> list[Message]:
        random = np.random.default_rng(1)
        encoder = IndicationEncoder(NAMES, integers=["RSRP.Count"], max_bytes=128 << 10)
        keys = np.asarray(ue_key(UeKind.GNB, np.arange(1, self.ues + 1)))
        rsrp_dbm, snr_db = random.integers(-105, -70, self.ues), random.integers(15, 35, self.ues)
        messages = []
        for _ in range(ROUNDS):
            for index, (name, e2_id) in enumerate(self.nodes):
                values = paper_values(rsrp_dbm, snr_db - _JAM_DB * (index < self.jammed_nodes), random)
                [pdu] = encoder.encode(IndicationIds(123, e2_id, 2, 1), time.time(), keys, values)
                messages.append(Message(MessageType.RIC_INDICATION, pdu, e2_id, name))
        return messages

    def send(self, seconds: float, per_s: float | None = None) -> NDArray[np.float64]:
        """Send indications evenly at this rate, or flat out. Each row of the result is a write: its time, and how
        many indications had been sent once it was done."""
        frames = [encode_frame(message, TRACE_BYTES) for message in self.messages()]
        stream, ends = memoryview(b"".join(frames)), np.cumsum([0, *map(len, frames)]).tolist()
        most = max(1, _LONGEST_WRITE_BYTES // len(frames[0]))
        writes, sent = [], 0
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            start_s = time.monotonic()
            while (elapsed_s := time.monotonic() - start_s) < seconds:
                due = most if per_s is None else min(most, int(elapsed_s * per_s) + 1 - sent)
                if per_s and due <= 0:
                    time.sleep(max(sent / per_s - elapsed_s, 0.0))
                    continue
                first = sent % len(frames)
                stop = min(first + due, len(frames))
                sent += stop - first
                writes.append((time.monotonic(), sent))
                connection.sendall(stream[ends[first] : ends[stop]])
        return np.array(writes)
