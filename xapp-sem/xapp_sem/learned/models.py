"""Applies the model policies. SEM judges every report too, so it can replace a model at any moment."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial
from typing import get_args

import numpy as np
import structlog
from numpy.typing import NDArray

from jamwatch.api.views import ModelMode, ModelView
from jamwatch.learned.model import LearnedModel
from jamwatch.learned.runner import SEM_DECIDES
from jamwatch.policy import ModelPolicy, Scope, choose
from jamwatch.sem.results import Decisions
from xapp_sem.detection.intake import Intake
from xapp_sem.detection.monitor import Cells, Floats, Monitor, Ues
from xapp_sem.learned.assignments import ModelAssignments
from xapp_sem.learned.loading import FetchError, load
from xapp_sem.learned.overload import overload
from xapp_sem.learned.run import ModelRun
from xapp_sem.settings import XappSettings

MAX_MODELS = 16
MODES: tuple[ModelMode, ...] = get_args(ModelMode)

log = structlog.get_logger()


class LearnedModels:
    """Until a cell's model has loaded, and whenever it gives way, the cell's flags are SEM's."""

    def __init__(self, settings: XappSettings, monitor: Monitor, intake: Intake, admin_token: str) -> None:
        self.rapp_url = settings.rapp_url
        self.assignments = {mode: ModelAssignments(settings.max_nodes) for mode in MODES}
        self.runs: dict[str, ModelRun] = {}  # by hash; those that decide come first
        self._settings, self._monitor, self._intake, self._admin_token = settings, monitor, intake, admin_token
        self._policies: list[ModelPolicy] = []
        self._known_cells = 0
        self._runs_changed = asyncio.Event()
        self._batch_flags: dict[ModelMode, NDArray[np.int8]] = {}
        monitor.batch_listeners.append(self._compare_with_sem)

    def enforce(self, policies: Mapping[str, ModelPolicy], _: Sequence[Scope]) -> None:
        self._policies = list(policies.values())
        self._monitor.decider = self._decide if policies else None
        self._batch_flags.clear()
        self._assign_models(first_cell=0)

    def meet_new_cells(self) -> None:
        if self._policies and self._known_cells != len(self._monitor.cell_names):
            self._assign_models(first_cell=self._known_cells)

    def view(self, mode: ModelMode, cell: int) -> ModelView | None:
        self.meet_new_cells()
        if not (policy := self.assignments[mode].policies.get(cell)):
            return None
        run, tally = self.runs[policy.sha256], self.assignments[mode].tally(cell)
        fallback = run.fallback(cell)
        return ModelView(
            sha256=policy.sha256,
            revision=policy.revision,
            state="fallback" if fallback else "loading" if run.is_loading else "running",
            reason=fallback.reason if fallback else None,
            message=fallback.message if fallback else None,
            overruled_sem=self.assignments[mode].has_overruled_sem(cell),
            reports=sum(tally.values()) - tally["left_to_sem"],
            **tally,
        )

    async def load_models(self) -> None:
        """Each model loads by itself, and stops trying once no policy names it."""
        loads: dict[ModelRun, asyncio.Task[None]] = {}
        try:
            while True:
                await self._runs_changed.wait()
                self._runs_changed.clear()
                for run in loads.keys() - self.runs.values():
                    loads.pop(run).cancel()
                for sha256, run in self.runs.items():
                    if run not in loads:
                        loads[run] = asyncio.create_task(run.load(partial(self._load, sha256)))
        finally:
            for task in loads.values():
                task.cancel()
            await asyncio.gather(*loads.values(), return_exceptions=True)

    async def _load(self, sha256: str) -> LearnedModel:
        if sha256 not in list(self.runs)[:MAX_MODELS]:
            raise FetchError(f"the policies name more than the limit of {MAX_MODELS} models")
        model = await load(sha256, self.rapp_url, self._settings.rapp_ca_file, self._admin_token)
        log.info("model loaded", sha256=sha256, kind=model.card.kind, channels=model.card.channels)
        return model

    def _assign_models(self, first_cell: int) -> None:
        names = self._monitor.cell_names
        self._known_cells = len(names)
        for mode, assignments in self.assignments.items():
            for cell in range(first_cell, len(names)):
                assignments.assign(cell, choose(self._policies, names[cell], shadow=mode == "shadow"))
        wanted = (sha256 for assignments in self.assignments.values() for sha256 in assignments.cells_of)
        self.runs = {sha256: self.runs.get(sha256) or ModelRun(self._settings) for sha256 in wanted}
        self._runs_changed.set()

    def _decide(self, time_s: Floats, cell: Cells, ue: Ues, values: Floats) -> NDArray[np.int8] | None:
        self.meet_new_cells()
        assigned = {mode: assignments for mode, assignments in self.assignments.items() if assignments.policies}
        self._batch_flags = {mode: np.full(len(cell), SEM_DECIDES, np.int8) for mode in assigned}
        for sha256, run in self.runs.items():
            own = {
                mode: assignments.cells_of[sha256][cell]
                for mode, assignments in assigned.items()
                if sha256 in assignments.cells_of
            }
            rows = np.logical_or.reduce(list(own.values()))
            sign = partial(overload, self._settings, self._intake, is_deciding="deciding" in own)
            flags = run.flags(time_s[rows], cell[rows], ue[rows], values[rows], sign)
            for mode, its_rows in own.items():
                self._batch_flags[mode][its_rows] = flags[its_rows[rows]]
        return self._batch_flags.get("deciding")

    def _compare_with_sem(self, time_s: Floats, cell: Cells, ue: Ues, values: Floats, decisions: Decisions) -> None:
        while self._batch_flags:
            mode, flags = self._batch_flags.popitem()
            self.assignments[mode].count(time_s, cell, flags, decisions["sem_jammed"])
