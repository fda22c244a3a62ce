"""Which cells the silences cover at one moment."""

import time
from collections.abc import Iterable

from jamwatch.api.on_call import SilenceView


class Silenced:
    """For asking about many cells. To search every silence for each would hold up reports during planned work."""

    def __init__(self, silences: Iterable[SilenceView]) -> None:
        now_s = time.time()
        running = [silence for silence in silences if silence.start_s <= now_s < silence.end_s]
        self._is_every_cell = any(silence.cells is None for silence in running)
        self._cells = {cell for silence in running for cell in silence.cells or ()}

    def __contains__(self, cell: str) -> bool:
        return self._is_every_cell or cell in self._cells
