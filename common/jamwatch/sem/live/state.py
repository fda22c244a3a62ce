"""The detector's arrays, and one cell's share of them as it is saved."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.sem.live import records
from jamwatch.sem.live.reference import BANDS
from jamwatch.sem.live.signals import SIGNAL_COUNT
from jamwatch.sem.live.ue_table import exchange

FORMAT_VERSION = 1
_PER_CELL = ("cells", "references", "watches")
_PER_UE = ("ues", "tracks", "runs")
_TIMES = {
    "cells": ("offset_s", "last_s", "ticked_s", "period_s"),
    "watches": ("onset_s", "opened_s", "last_s", "offset_s", "period_s"),
}


class State:
    """Room for the most cells and UEs. It is zeroed memory, which the system commits only as it is used."""

    def __init__(self, max_cells: int, max_ues: int, max_ues_per_cell: int) -> None:
        self.cells: records.Records = np.zeros(max_cells, records.CELL)
        self.references: records.Records = np.zeros((max_cells, BANDS, SIGNAL_COUNT), records.TRACK)
        self.watches: records.Records = np.zeros(max_cells, records.WATCH)
        self.ues: records.Records = np.zeros(max_ues, records.UE)
        self.tracks: records.Records = np.zeros((max_ues, SIGNAL_COUNT), records.TRACK)
        self.runs: records.Records = np.zeros(max_ues, records.FLAG)
        self.owners = np.zeros(max_ues, np.int32)
        self.buckets = np.zeros(1 << max_ues.bit_length(), np.int32)
        self.table: records.Records = np.zeros(1, records.TABLE)
        self.table["most_per_cell"] = max_ues_per_cell

    def _slots_of(self, cell_index: int) -> NDArray[np.intp]:
        return np.flatnonzero(self.owners[: self.table["used"][0]] == cell_index + 1)

    def snapshot_cell(self, cell_index: int) -> dict[str, NDArray[Any]]:
        slots = self._slots_of(cell_index)
        return {
            "format_version": np.array([FORMAT_VERSION], np.int64),
            **{name: getattr(self, name).take([cell_index], axis=0) for name in _PER_CELL},
            **{name: getattr(self, name).take(slots, axis=0) for name in _PER_UE},
        }

    def check(self, snapshot: Mapping[str, NDArray[Any]], cell_index: int | None) -> None:
        """Refuse a snapshot that cannot replace this cell, or be a new one. The kernels check no index."""
        if missing := {"format_version", *_PER_CELL, *_PER_UE} - snapshot.keys():
            raise InputError(f"the saved detector state lacks {', '.join(sorted(missing))}")
        if (version := snapshot["format_version"].tolist()) != [FORMAT_VERSION]:
            raise InputError(f"the saved state has format {version!s:.20}; this release reads {FORMAT_VERSION}")
        ue_count = snapshot["ues"].size
        for name in _PER_CELL + _PER_UE:
            room, rows = getattr(self, name), 1 if name in _PER_CELL else ue_count
            if snapshot[name].dtype != room.dtype or snapshot[name].shape != (rows, *room.shape[1:]):
                raise InputError(f"the saved detector state has {name} of the wrong type or size")
        times_s = [snapshot[name][field] for name, fields in _TIMES.items() for field in fields]
        indices_fit = snapshot["watches"]["lead"][0] < SIGNAL_COUNT and 0 <= snapshot["cells"]["band"][0] < BANDS
        if not (indices_fit and np.all(np.abs(times_s) < 1e15)):
            raise InputError("the saved detector state holds impossible values")
        freed = 0 if cell_index is None else self.cells["slots"][cell_index]
        if ue_count > len(self.ues) - np.count_nonzero(self.owners[: self.table["used"][0]]) + freed:
            raise InputError(f"the saved state has {ue_count:,} UEs, past the limit of {len(self.ues):,} in all")

    def load_cell(self, cell_index: int, snapshot: Mapping[str, NDArray[Any]]) -> None:
        ues = snapshot["ues"].copy()
        old_slots, slots = self._slots_of(cell_index), np.empty(len(ues), np.intp)
        exchange(self.table, self.ues, self.owners, self.buckets, self.cells, cell_index, old_slots, ues, slots)
        self.tracks[slots], self.runs[slots] = snapshot["tracks"], snapshot["runs"]
        lost = self.watches["lost"][cell_index]
        for name in _PER_CELL:
            getattr(self, name)[cell_index] = snapshot[name][0]
        self.cells["slots"][cell_index], self.watches["lost"][cell_index] = len(ues), lost
        # The time that we were away is no silence of the cell's.
        self.watches["excused"][cell_index] = True
