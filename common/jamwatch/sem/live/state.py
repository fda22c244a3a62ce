"""The detector's arrays, and one cell's share of them as it is saved."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.sem.live import records
from jamwatch.sem.live.cell.machine import JAMMED
from jamwatch.sem.live.gauges import GAUGE_COUNT, LINKS
from jamwatch.sem.live.residuals.memory import PLACES
from jamwatch.sem.live.ue_table import exchange
from jamwatch.sem.live.upgrade import FORMAT_VERSION, Snapshot, upgraded

_PER_CELL = ("cells", "kept_ues", "kept_tracks", "kept_links", "watches")
_PER_UE = ("ues", "tracks", "links", "runs")
_TIMES = {
    "cells": ("offset_s", "last_s", "ticked_s", "period_s"),
    "watches": ("onset_s", "opened_s", "last_s", "offset_s", "period_s"),
}


class State:
    """Room for the most cells and UEs. It is zeroed memory, which the system commits only as it is used."""

    def __init__(self, max_cells: int, max_ues: int, max_ues_per_cell: int) -> None:
        self.cells: records.Records = np.zeros(max_cells, records.CELL)
        self.kept_ues: records.Records = np.zeros((max_cells, PLACES), records.UE)
        self.kept_tracks: records.Records = np.zeros((max_cells, PLACES, GAUGE_COUNT), records.TRACK)
        self.kept_links: records.Records = np.zeros((max_cells, PLACES, len(LINKS)), records.LINK)
        self.watches: records.Records = np.zeros(max_cells, records.WATCH)
        # A late report is judged on a copy of its UE and links, in a spare slot at the end.
        self.ues: records.Records = np.zeros(max_ues + 1, records.UE)
        self.links: records.Records = np.zeros((max_ues + 1, len(LINKS)), records.LINK)
        self.tracks: records.Records = np.zeros((max_ues, GAUGE_COUNT), records.TRACK)
        self.runs: records.Records = np.zeros(max_ues, records.RUN)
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

    def checked(self, snapshot: Snapshot, cell_index: int | None) -> Snapshot:
        """The snapshot in the present format, unless it cannot replace this cell, or be a new one.

        The kernels check no index, so every index in it is checked here.
        """
        snapshot = upgraded(snapshot)
        if missing := {"format_version", *_PER_CELL, *_PER_UE} - snapshot.keys():
            raise InputError(f"the saved detector state lacks {', '.join(sorted(missing))}")
        if (version := snapshot["format_version"].tolist()) != [FORMAT_VERSION]:
            raise InputError(f"the saved state has format {version!s:.20}; this release reads 1 to {FORMAT_VERSION}")
        ue_count = snapshot["ues"].size
        for name in _PER_CELL + _PER_UE:
            room, rows = getattr(self, name), 1 if name in _PER_CELL else ue_count
            if snapshot[name].dtype != room.dtype or snapshot[name].shape != (rows, *room.shape[1:]):
                raise InputError(f"the saved detector state has {name} of the wrong type or size")
        times_s = [snapshot[name][field] for name, fields in _TIMES.items() for field in fields]
        watch = snapshot["watches"][0]
        indices_fit = watch["lead"] < CHANNEL_COUNT and watch["state"] <= JAMMED and not watch["ending"]
        indices_fit &= np.all(snapshot["ues"]["place"] < PLACES)
        if not (indices_fit and np.all(np.abs(times_s) < 1e15)):
            raise InputError("the saved detector state holds impossible values")
        freed = 0 if cell_index is None else self.cells["slots"][cell_index]
        if ue_count > len(self.owners) - np.count_nonzero(self.owners[: self.table["used"][0]]) + freed:
            raise InputError(f"the saved state has {ue_count:,} UEs, past the limit of {len(self.owners):,} in all")
        return snapshot

    def load_cell(self, cell_index: int, snapshot: Snapshot) -> None:
        ues = snapshot["ues"].copy()
        old_slots, slots = self._slots_of(cell_index), np.empty(len(ues), np.intp)
        exchange(self.table, self.ues, self.owners, self.buckets, self.cells, cell_index, old_slots, ues, slots)
        for name in ("tracks", "links", "runs"):
            getattr(self, name)[slots] = snapshot[name]
        lost = self.watches["is_lost"][cell_index]
        for name in _PER_CELL:
            getattr(self, name)[cell_index] = snapshot[name][0]
        self.cells["slots"][cell_index], self.watches["is_lost"][cell_index] = len(ues), lost
        # The time that we were away is no silence of the cell's.
        self.watches["is_excused"][cell_index] = True
        self.hold_incident(cell_index)

    def hold_incident(self, cell_index: int) -> None:
        """An open incident must not lapse while it is we who cannot hear its cell."""
        if self.watches["state"][cell_index] == JAMMED:
            self.watches["witnessed_s"][cell_index] = np.inf
