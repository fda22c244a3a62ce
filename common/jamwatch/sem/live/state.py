"""The detector's arrays, and how one cell's part of them is saved and restored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.sem.live.cell.machine import JAMMED
from jamwatch.sem.live.gauges import GAUGE_COUNT, LINKS
from jamwatch.sem.live.records.cell import ALERT, CELL
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.ue import HISTORY, LINK, UE, UE_FLAG, UE_TABLE
from jamwatch.sem.live.residuals.memory import REMEMBERED_UES
from jamwatch.sem.live.ue_table import replace_cell_ues
from jamwatch.sem.live.upgrade import FORMAT_VERSION, Snapshot, upgraded

_PER_CELL = ("cells", "remembered_ues", "remembered_histories", "remembered_links", "alerts")
_PER_UE = ("ues", "histories", "links", "ue_flags")
_TIMES = {
    "cells": ("offset_s", "last_s", "ticked_s", "period_s"),
    "alerts": ("onset_s", "opened_s", "last_s", "offset_s", "period_s"),
}


class State:
    """Arrays for as many cells and UEs as the limits allow. They are zeroed, so they take memory only as they fill."""

    def __init__(self, max_cells: int, max_ues: int, max_ues_per_cell: int) -> None:
        self.cells: Records = np.zeros(max_cells, CELL)
        self.remembered_ues: Records = np.zeros((max_cells, REMEMBERED_UES), UE)
        self.remembered_histories: Records = np.zeros((max_cells, REMEMBERED_UES, GAUGE_COUNT), HISTORY)
        self.remembered_links: Records = np.zeros((max_cells, REMEMBERED_UES, len(LINKS)), LINK)
        self.alerts: Records = np.zeros(max_cells, ALERT)
        # A late report is judged on a copy of its UE and links, in a spare slot at the end.
        self.ues: Records = np.zeros(max_ues + 1, UE)
        self.links: Records = np.zeros((max_ues + 1, len(LINKS)), LINK)
        self.histories: Records = np.zeros((max_ues, GAUGE_COUNT), HISTORY)
        self.ue_flags: Records = np.zeros(max_ues, UE_FLAG)
        self.owners = np.zeros(max_ues, np.int32)
        self.buckets = np.zeros(1 << max_ues.bit_length(), np.int32)
        self.table: Records = np.zeros(1, UE_TABLE)
        self.table["max_per_cell"] = max_ues_per_cell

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
        """Upgrade a snapshot, and refuse it unless it can be loaded into this cell, or into a new one for None.

        The kernels do not check bounds, so every index in the snapshot is checked here.
        """
        snapshot = upgraded(snapshot)
        if missing := {"format_version", *_PER_CELL, *_PER_UE} - snapshot.keys():
            raise InputError(f"the saved detector state lacks {', '.join(sorted(missing))}")
        if (version := snapshot["format_version"].tolist()) != [FORMAT_VERSION]:
            raise InputError(f"the saved state has format {version!s:.20}; this release reads 1 to {FORMAT_VERSION}")
        ue_count = snapshot["ues"].size
        for name in _PER_CELL + _PER_UE:
            array, rows = getattr(self, name), 1 if name in _PER_CELL else ue_count
            if snapshot[name].dtype != array.dtype or snapshot[name].shape != (rows, *array.shape[1:]):
                raise InputError(f"the saved detector state has {name} of the wrong type or size")
        times_s = [snapshot[name][field] for name, fields in _TIMES.items() for field in fields]
        alert = snapshot["alerts"][0]
        indices_fit = alert["main_channel"] < CHANNEL_COUNT and alert["state"] <= JAMMED and not alert["ending"]
        indices_fit &= np.all(snapshot["ues"]["memory_index"] < REMEMBERED_UES)
        if not (indices_fit and np.all(np.abs(times_s) < 1e15)):
            raise InputError("the saved detector state holds impossible values")
        freed = 0 if cell_index is None else self.cells["slots"][cell_index]
        if ue_count > len(self.owners) - np.count_nonzero(self.owners[: self.table["used"][0]]) + freed:
            raise InputError(f"the saved state has {ue_count:,} UEs, past the limit of {len(self.owners):,} in all")
        return snapshot

    def load_cell(self, cell_index: int, snapshot: Snapshot) -> None:
        ues = snapshot["ues"].copy()
        old_slots, slots = self._slots_of(cell_index), np.empty(len(ues), np.intp)
        replace_cell_ues(self.table, self.ues, self.owners, self.buckets, self.cells, cell_index, old_slots, ues, slots)
        for name in ("histories", "links", "ue_flags"):
            getattr(self, name)[slots] = snapshot[name]
        lost = self.alerts["is_telemetry_lost"][cell_index]
        for name in _PER_CELL:
            getattr(self, name)[cell_index] = snapshot[name][0]
        self.cells["slots"][cell_index], self.alerts["is_telemetry_lost"][cell_index] = len(ues), lost
        # The cell was not silent while the xApp was down, so that gap must not count as a silence.
        self.alerts["is_silence_excused"][cell_index] = True
        self.hold_incident(cell_index)

    def hold_incident(self, cell_index: int) -> None:
        """Keep an open incident from ending as unconfirmed during a gap in telemetry that is our own fault."""
        if self.alerts["state"][cell_index] == JAMMED:
            self.alerts["last_evidence_s"][cell_index] = np.inf
