"""Decides a log that is not in time order, in the memory of a few pieces, by way of temporary files.

Each piece is sorted and stored. The rows of one span of time then lie together in each stored piece, so they can be
gathered and decided, span after span. Their decisions are stored beside them, and read back piece by piece.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.logs.log import UNKNOWN, Log
from jamwatch.sem.results import DECISION, Decisions

_LOG_KEYS = ("time_s", "cell", "ue")
_KEY = np.dtype([("time_s", "f8"), ("ue", "i8"), ("cell", "i4"), ("place_in_piece", "i4")])
# The spans are cut at a sample of the times, so that each has about as many rows as a piece.
_SAMPLES_PER_PIECE = 2048

Ranges = list[tuple[int, int]]


class _StoredColumn:
    """Not a memory map, whose pages would count as the process's memory."""

    def __init__(self, file: IO[bytes], row_type: DTypeLike) -> None:
        self._file, self._row_type = file, np.dtype(row_type)

    def write(self, ranges: Ranges, rows: NDArray[Any]) -> None:
        for start, stop in ranges:
            self._file.seek(start * self._row_type.itemsize)
            self._file.write(np.ascontiguousarray(rows[: stop - start]).view(np.uint8).data)
            rows = rows[stop - start :]

    def read(self, ranges: Ranges) -> NDArray[Any]:
        rest = rows = np.empty(sum(stop - start for start, stop in ranges), self._row_type)
        for start, stop in ranges:
            self._file.seek(start * self._row_type.itemsize)
            self._file.readinto(rest[: stop - start].view(np.uint8).data)  # type: ignore[attr-defined]
            rest = rest[stop - start :]
        return rows


def decided_through_disk(
    pieces: Iterable[Log], decide: Callable[[Log], Decisions], folder: Path
) -> Iterator[tuple[Log, Decisions]]:
    """Each piece, without its values and labels, and its decisions. `decide` gets spans of time, earliest first."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        keys, values, decisions = (
            _StoredColumn(stack.enter_context(tempfile.TemporaryFile(dir=folder)), row_type)
            for row_type in (_KEY, ("f8", CHANNEL_COUNT), DECISION)
        )
        names, stored, cuts_s = _store_sorted(pieces, keys, values)
        cuts = np.array(
            [start + np.searchsorted(keys.read([(start, stop)])["time_s"], cuts_s) for start, stop in stored]
        )
        for starts, stops in pairwise(cuts.T):
            if span := [each for each in zip(starts.tolist(), stops.tolist(), strict=True) if each[0] < each[1]]:
                decisions.write(span, decide(_log_of(keys.read(span), values.read(span), names)))
        for piece in stored:
            piece_keys = keys.read([piece])
            file_order = np.argsort(piece_keys["place_in_piece"])
            no_values = np.zeros((len(piece_keys), 0))
            yield _log_of(piece_keys[file_order], no_values, names), decisions.read([piece])[file_order]


def _store_sorted(
    pieces: Iterable[Log], keys: _StoredColumn, values: _StoredColumn
) -> tuple[Log, Ranges, NDArray[np.float64]]:
    """Returns the last piece, which has all the names; each piece's rows in the files; and the ends of the spans."""
    stored: Ranges = []
    samples_s, start, step = [], 0, 0
    for piece in pieces:
        order = piece.time_order()
        sorted_keys = np.empty(len(piece), _KEY)
        sorted_keys["place_in_piece"] = np.arange(len(piece))[order]
        for name in _LOG_KEYS:
            sorted_keys[name] = getattr(piece, name)[order]
        stored.append((start, start := start + len(piece)))
        keys.write(stored[-1:], sorted_keys)
        values.write(stored[-1:], piece.values[order])
        step = step or -(-len(piece) // _SAMPLES_PER_PIECE)
        samples_s.append(sorted_keys["time_s"][::step].copy())
    return piece, stored, np.append(np.sort(np.concatenate(samples_s))[:: len(samples_s[0])], np.inf)


def _log_of(keys: NDArray[np.void], values: NDArray[np.float64], names: Log) -> Log:
    time_s, cell, ue = (np.ascontiguousarray(keys[name]) for name in _LOG_KEYS)
    label = np.full(len(keys), UNKNOWN, np.int8)
    return replace(names, time_s=time_s, cell=cell, ue=ue, values=values, label=label, source=None)
