"""Says when SEM decides in a model's place, and when a model overrules it: in the log, the status and the metrics."""

import asyncio
from collections import defaultdict
from typing import get_args

import structlog

from jamwatch.api.views import FallbackReason, ModelMode
from jamwatch.wording import some_of
from xapp_sem.learned.models import MODES, LearnedModels

STATES: tuple[str, ...] = ("loading", "running", *get_args(FallbackReason))
_CELLS_PER_TURN = 32
_CELLS_LOGGED = 20

log = structlog.get_logger()


class ModelHealth:
    """`problems`, `counts` and `overruled_cells` are as of the last round."""

    def __init__(self, models: LearnedModels, cell_names: list[str]) -> None:
        self.problems: dict[str, str] = {}
        self.overruled_cells: set[str] = set()
        self._models, self._cell_names = models, cell_names
        self._cells: dict[tuple[ModelMode, str], set[str]] = {}

    @property
    def counts(self) -> dict[tuple[ModelMode, str], int]:
        return {(mode, state): len(self._cells.get((mode, state), ())) for mode in MODES for state in STATES}

    async def repeat(self, pause_s: float) -> None:
        while True:
            await self._round()
            await asyncio.sleep(pause_s)

    async def _round(self) -> None:
        cells: defaultdict[tuple[ModelMode, str], set[str]] = defaultdict(set)
        causes: dict[tuple[ModelMode, str], tuple[str, str]] = {}
        overruled = set()
        self._models.meet_new_cells()
        assigned = [
            (mode, cell) for mode, assignments in self._models.assignments.items() for cell in assignments.policies
        ]
        for turn, (mode, cell) in enumerate(assigned, 1):
            if view := self._models.view(mode, cell):
                key, name = (mode, view.reason or view.state), self._cell_names[cell]
                cells[key].add(name)
                if mode == "deciding" and view.overruled_sem:
                    overruled.add(name)
                # A cell that has just fallen back is the one to name.
                if view.message and (key not in causes or name not in self._cells.get(key, ())):
                    causes[key] = name, view.message
            if turn % _CELLS_PER_TURN == 0:
                await asyncio.sleep(0)
        for (mode, state), names in cells.items():
            if (new := sorted(names - self._cells.get((mode, state), set()))) and state != "loading":
                where = {"mode": mode, "count": len(new), "cells": new[:_CELLS_LOGGED]}
                if state == "running":
                    log.info("model running", **where)
                else:
                    log.warning("model fell back to SEM", reason=state, cause=causes[mode, state][1], **where)
        self._cells = cells
        self.problems = {
            f"{mode} model: {reason}": f"not running in {_some(name, len(cells[mode, reason]))}: {message}"
            for (mode, reason), (name, message) in causes.items()
        }
        self._tell_of_overruling(overruled)

    def _tell_of_overruling(self, cells: set[str]) -> None:
        if new := sorted(cells - self.overruled_cells):
            log.warning("model overruled SEM", count=len(new), cells=new[:_CELLS_LOGGED])
        if cells:
            where = some_of(sorted(cells))
            self.problems["deciding model: overruled SEM"] = f"it called clean what SEM took for jamming in {where}"
        self.overruled_cells = cells


def _some(name: str, count: int) -> str:
    return name if count == 1 else f"{name} and {count - 1:,} more"
