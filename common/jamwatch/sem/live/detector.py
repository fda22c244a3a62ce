"""The live detector, as the xApp, `detect` and the search use it."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.channels import CHANNEL_COUNT
from jamwatch.sem.live.cell.machine import JAMMED
from jamwatch.sem.live.gauges import GAUGE_COUNT, LINKS
from jamwatch.sem.live.reasons import incident_of, suspicion_of
from jamwatch.sem.live.records.cell import ALERT
from jamwatch.sem.live.records.layout import Records
from jamwatch.sem.live.records.report import ACCEPTED, EVIDENCE, FINDING, IMPLAUSIBLE, READING
from jamwatch.sem.live.records.settings import SETTINGS, settings_of
from jamwatch.sem.live.rule import RULE, Rule
from jamwatch.sem.live.state import State
from jamwatch.sem.live.status import Summary, describe, summarise
from jamwatch.sem.live.tier1 import observe
from jamwatch.sem.live.tier2 import MAX_EVENTS_PER_ROW, decide
from jamwatch.sem.parameters import Parameters
from jamwatch.sem.results import DECISION, CellStatus, Decisions, Incident, Suspicion

COLD_START = Parameters()
MAX_CELLS = 100_000
MAX_UES = 250_000
MAX_UES_PER_CELL = 10_000
NO_OVERRIDE = np.empty(0, np.int8)
_NO_TRACE = np.empty((0, 2, GAUGE_COUNT), np.float32)


def _kernel_array(array: NDArray[Any], dtype: type[np.generic]) -> NDArray[Any]:
    """Make the array contiguous and writeable, since Numba would compile the kernel again for any other layout."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.writeable else array.copy()


class LiveDetector:
    """Decides reports of many cells as they come. How they are split into batches makes no difference.

    >>> from jamwatch.logs.channels import CHANNEL_INDEX
    >>> detector = LiveDetector()
    >>> cell = np.array([detector.cell_index("n78")], np.int32)
    >>> report = np.full((1, CHANNEL_COUNT), np.nan)
    >>> for second, ul_snr in enumerate([30, 31, 30, 29] * 5 + [6, 5, 7, 6, 6]):
    ...     report[0, CHANNEL_INDEX["ul_snr"]] = ul_snr
    ...     _ = detector.step(np.array([float(second)]), cell, np.array([1]), report)
    >>> detector.take_incidents()[0].reason
    'uplink SNR 24 dB under baseline on 1 of 1 UEs'
    """

    def __init__(
        self,
        parameters: Parameters = COLD_START,
        *,
        max_ues: int = MAX_UES,
        max_ues_per_cell: int = MAX_UES_PER_CELL,
        max_cells: int = MAX_CELLS,
        rule: Rule = RULE,
    ) -> None:
        self._rule = rule
        self._defaults = settings_of(parameters, rule)
        self.cell_names: list[str] = []
        self._state = State(max_cells, max_ues, max_ues_per_cell)
        self._settings = np.zeros(max_cells, SETTINGS)
        self._indices: dict[str, int] = {}
        self._scratch = (
            np.zeros(CHANNEL_COUNT),
            np.zeros(GAUGE_COUNT, READING),
            np.zeros(len(LINKS), FINDING),
        )
        self._events = np.empty(0, ALERT)
        self._incidents: list[Incident] = []
        self._suspicions: list[Suspicion] = []

    @property
    def refused_reports(self) -> int:
        """Reports that were not judged, because their UE was past a limit."""
        return int(self._state.table["refused"][0])

    def cell_index(self, name: str) -> int:
        """The number by which the other methods know this cell. A new name adds a cell."""
        if name not in self._indices:
            index = len(self._indices)
            if index == len(self._settings):
                raise InputError(f"more than the limit of {index:,} cells")
            self._indices[name] = index
            self.cell_names.append(name)
            self._settings[index] = self._defaults
        return self._indices[name]

    def set_parameters(self, cell_index: int, parameters: Parameters) -> None:
        self._settings[cell_index] = settings_of(parameters, self._rule)

    def step(
        self,
        time_s: NDArray[np.float64],
        cell: NDArray[np.int32],
        ue: NDArray[np.int64],
        values: NDArray[np.float64],
        override: NDArray[np.int8] | None = None,
    ) -> Decisions:
        """Decide raw reports. Where `override` is 0 or 1, that is the flag; where it is -1, SEM's is."""
        return self.decide(self.observe(time_s, cell, ue, values), override)

    def observe(
        self,
        time_s: NDArray[np.float64],
        cell: NDArray[np.int32],
        ue: NDArray[np.int64],
        values: NDArray[np.float64],
        trace: NDArray[np.float32] = _NO_TRACE,
    ) -> Records:
        """The first half of `step`: run Tier 1, and return its evidence for each report."""
        rows, state = len(time_s), self._state
        if len(cell) != rows or len(ue) != rows or values.shape != (rows, CHANNEL_COUNT):
            raise ValueError("the columns of a batch differ in shape")
        evidence = np.zeros(rows, EVIDENCE)
        observe(
            _kernel_array(time_s, np.float64),
            _kernel_array(cell, np.int32),
            _kernel_array(ue, np.int64),
            _kernel_array(values, np.float64),
            self._settings,
            state.cells,
            state.remembered_ues,
            state.remembered_histories,
            state.remembered_links,
            state.table,
            state.buckets,
            state.owners,
            state.ues,
            state.histories,
            state.links,
            *self._scratch,
            evidence,
            trace,
        )
        return evidence

    def decide(self, evidence: Records, override: NDArray[np.int8] | None = None) -> Decisions:
        """The second half of `step`: run Tier 2 on the evidence."""
        rows, state = len(evidence), self._state
        if override is not None and len(override) != rows:
            raise ValueError("the override does not have a flag per report")
        if len(self._events) < MAX_EVENTS_PER_ROW * rows:
            self._events = np.empty(2 * MAX_EVENTS_PER_ROW * rows, ALERT)
        decisions = np.zeros(rows, DECISION)
        flags = NO_OVERRIDE if override is None else _kernel_array(override, np.int8)
        written = decide(evidence, flags, self._settings, state.ue_flags, state.alerts, decisions, self._events)
        for index in range(written):
            event = self._events[index]
            if event["state"] == JAMMED:
                self._incidents.append(incident_of(self.cell_names[event["cell"]], event))
            else:
                self._suspicions.append(suspicion_of(self.cell_names[event["cell"]], event))
        return decisions

    def tick(self, now_s: float | NDArray[np.float64], cell_indices: NDArray[np.int_] | None = None) -> None:
        """Let time pass with no reports, for every cell or for these. Each can have a time of its own."""
        self._advance_time(now_s, np.arange(len(self._indices)) if cell_indices is None else cell_indices, 0)

    def accept_level(self, cell_index: int, now_s: float) -> None:
        """End the cell's incident or suspicion, and learn its UEs anew from their next reports."""
        cell = self._state.cells[cell_index]
        cell["generation"] += 1
        cell["is_known_poor"] |= self._state.alerts["doubts"][cell_index] & IMPLAUSIBLE != 0
        cell["flag_weight"] = cell["previous_flag_weight"] = cell["covered_ues"] = 0
        cell["covered_s"] = -np.inf
        self._advance_time(now_s, np.array([cell_index]), ACCEPTED)

    def _advance_time(self, now_s: float | NDArray[np.float64], cell_indices: NDArray[np.int_], facts: int) -> None:
        """Give Tier 2 evidence that carries no report, only the time and these facts."""
        cells = self._state.cells
        evidence = np.zeros(len(cell_indices), EVIDENCE)
        evidence["cell"], evidence["facts"] = cell_indices, facts
        evidence["time_s"] = cells["ticked_s"][cell_indices] = now_s + cells["offset_s"][cell_indices]
        self.decide(evidence)

    def shift_time(self, delta_s: float, cell_indices: NDArray[np.int_] | None = None) -> None:
        """Say that the clock has stepped: times from now on are `delta_s` later than they would have been."""
        chosen = slice(len(self._indices)) if cell_indices is None else cell_indices
        self._state.cells["offset_s"][chosen] -= delta_s
        self._state.alerts["offset_s"][chosen] -= delta_s

    def set_telemetry(self, cell_index: int, available: bool) -> None:
        """Say that the cell's node or subscription is gone, or back."""
        alert = self._state.alerts[cell_index]
        alert["is_silence_excused"] |= alert["is_telemetry_lost"]
        alert["is_telemetry_lost"] = not available
        self._state.hold_incident(cell_index)

    def note_dropped(self, cell_index: int) -> None:
        """Say that we lost reports of this cell ourselves, so that the gap is not taken for evidence."""
        self._state.alerts["is_silence_excused"][cell_index] = True
        self._state.hold_incident(cell_index)

    def take_incidents(self) -> list[Incident]:
        """The incidents that opened or ended since the last call, in order."""
        incidents, self._incidents = self._incidents, []
        return incidents

    def take_suspicions(self) -> list[Suspicion]:
        """The suspect spells that began or ended since the last call, in order."""
        suspicions, self._suspicions = self._suspicions, []
        return suspicions

    def open_incident(self, cell_index: int) -> Incident | None:
        alert = self._state.alerts[cell_index]
        return incident_of(self.cell_names[cell_index], alert) if alert["state"] == JAMMED else None

    def summary(self) -> Summary:
        """Every cell's state and UE counts as arrays, which is far cheaper than `status`."""
        count = len(self._indices)
        return summarise(self._state.cells[:count], self._state.alerts[:count])

    def status(self, cell_indices: Iterable[int] | None = None) -> list[CellStatus]:
        summary = self.summary()
        return [
            describe(self.cell_names[index], self._state.cells[index], self._state.alerts[index], summary, index)
            for index in (range(len(self._indices)) if cell_indices is None else cell_indices)
        ]

    def cells_never_judged(self) -> list[str]:
        """The cells of which no report could have shown jamming."""
        cells = self._state.cells[: len(self._indices)]
        judged = np.isfinite(cells["judged_s"]) & (cells["round"] > 0)
        return [self.cell_names[index] for index in np.flatnonzero(~judged)]

    def snapshot_cell(self, cell_index: int) -> dict[str, NDArray[Any]]:
        """Copies of a cell's baselines and open incident. Its parameters are not part of it."""
        return self._state.snapshot_cell(cell_index)

    def restore_cell(self, name: str, snapshot: Mapping[str, NDArray[Any]]) -> None:
        """Replace a cell's baselines and incident. A snapshot that is refused changes nothing."""
        snapshot = self._state.checked(snapshot, self._indices.get(name))
        self._state.load_cell(self.cell_index(name), snapshot)
