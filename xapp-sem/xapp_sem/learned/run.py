"""One model in this xApp: loading, running, or set aside."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jamwatch.api.views import FallbackReason
from jamwatch.errors import InputError
from jamwatch.learned.model import LearnedModel
from jamwatch.learned.runner import SEM_DECIDES, ModelRunner
from xapp_sem.backoff import retry_wait_s
from xapp_sem.detection.monitor import Cells, Floats, Ues
from xapp_sem.learned.loading import FetchError
from xapp_sem.settings import XappSettings

# Overload is looked for between pieces, so a slow model cannot hold a large batch for long.
_PIECE_ROWS = 256
_LONGEST_RETRY_S = 30.0


class Fallback(NamedTuple):
    reason: FallbackReason
    message: str


class ModelRun:
    """It outlives a change of mode, so a model that is promoted decides with the histories that it built in shadow."""

    def __init__(self, settings: XappSettings) -> None:
        self._settings = settings
        self._model: LearnedModel | None = None
        self._runner: ModelRunner | None = None
        self._trouble: Fallback | None = None
        self._resting_until_s = 0.0

    @property
    def is_loading(self) -> bool:
        return self._model is None and self._trouble is None

    def fallback(self, cell: int) -> Fallback | None:
        """Why the model leaves this cell to SEM, if it does."""
        found = self._runner and self._runner.fallback(cell)
        return Fallback(*found) if found else self._trouble

    async def load(self, loader: Callable[[], Awaitable[LearnedModel]]) -> None:
        """Fetch and load the model. A failed fetch is tried again; a file that is not a working model is not."""
        failures = 0
        while self._model is None:
            try:
                self._model = await loader()
            except Exception as error:  # Such as a broken install of the runtime. SEM must go on, and say why.
                self._trouble = Fallback("load_error", _text(error))
                if not isinstance(error, FetchError):
                    return
                await asyncio.sleep(retry_wait_s(failures, self._settings.poll_s, _LONGEST_RETRY_S))
                failures += 1
        self._trouble = None

    def flags(
        self, time_s: Floats, cell: Cells, ue: Ues, values: Floats, overload: Callable[[], str | None]
    ) -> NDArray[np.int8]:
        """Never raises: whatever the model does not get to is left to SEM."""
        flags = np.full(len(cell), SEM_DECIDES, np.int8)
        if self._model is None or time.monotonic() < self._resting_until_s:
            return flags
        for start in range(0, len(cell), _PIECE_ROWS):
            if sign := overload():
                self._rest(Fallback("overload", f"{sign}; add shards, or run the model in fewer cells"))
                break
            rows = slice(start, start + _PIECE_ROWS)
            self._runner = self._runner or ModelRunner(self._model, self._settings.max_ues)
            try:
                flags[rows] = self._runner.step(time_s[rows], cell[rows], ue[rows], values[rows])
            except Exception as error:
                self._rest(Fallback("run_error", _text(error)))
                break
            self._trouble = None
        return flags

    def _rest(self, trouble: Fallback) -> None:
        """Leave every report to SEM for a while. Drop the UEs' histories, which would otherwise have a gap."""
        self._trouble, self._runner = trouble, None
        self._resting_until_s = time.monotonic() + self._settings.model_rest_s


def _text(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else repr(error)
