"""Measures every spell of a log that is decided a piece at a time, in bounded memory."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jamwatch.events.measurements import Measurement
from jamwatch.events.meter import SpellMeter
from jamwatch.events.minutes import CellMinutes
from jamwatch.events.spells import LOOK_BACK_S, Spell, spell_of, without_escalated
from jamwatch.logs.log import Log
from jamwatch.sem.results import Decisions, Detection, Incident, Suspicion
from jamwatch.summaries import summarise

# Reports wait until there are this many, so that each spell's meter is called seldom.
ROWS_AT_ONCE = 300_000
# With the rows that wait, these take 160 MB. Past 5,000 reports a second, a spell's lead-in is shorter for it.
MOST_ROWS_KEPT = 1_100_000


@dataclass(frozen=True)
class _Piece:
    time_s: NDArray[np.float64]
    cell: NDArray[np.int32]
    ue: NDArray[np.int64]
    values: NDArray[np.float32]
    flagged: NDArray[np.bool_]


class SpellCollector:
    """Call `add` with each piece and what the detector made of it, and then `finish`.

    Pieces come in time order. A cell or a UE keeps its number from piece to piece, and the lists of names may grow.
    `minutes` serve only to locate a source, so they are kept only on request.
    """

    def __init__(self, *, keeps_minutes: bool = False) -> None:
        self.minutes, self._keeps_minutes = CellMinutes(), keeps_minutes
        self._cell_names: list[str] = []
        self._cell_numbers: dict[str, int] = {}
        self._ue_names: list[str] = []
        # The meters have had the first `_pieces_read` of the pieces, which are kept for the lead-ins of later spells.
        self._pieces: list[_Piece] = []
        self._pieces_read = self._rows_waiting = 0
        self._spells: dict[str, Spell] = {}
        self._meters: dict[str, SpellMeter] = {}
        self._done: list[Measurement] = []

    def add(self, piece: Log, decisions: Decisions, found: Iterable[Incident | Suspicion] = ()) -> None:
        """`found` is what the detector opened and closed in this piece: its `take_incidents` and `take_suspicions`."""
        self._note(found)
        if len(piece):
            self._cell_names, self._ue_names = piece.cell_names, piece.ue_names
            with np.errstate(over="ignore"):
                values = piece.values.astype(np.float32)
            flagged = decisions["jammed"] != 0
            self._pieces.append(_Piece(piece.time_s.copy(), piece.cell.copy(), piece.ue.copy(), values, flagged))
            if self._keeps_minutes:
                self.minutes.add(summarise(piece.cell_names, piece.cell, piece.time_s, piece.ue, values, decisions))
            self._rows_waiting += len(piece)
        if self._rows_waiting >= ROWS_AT_ONCE:
            self._read(float(self._pieces[-1].time_s[-1]))

    def finish(self, found: Iterable[Incident | Suspicion] = ()) -> list[Measurement]:
        """`found` is what the detector gave after the last piece."""
        self._note(found)
        self._read(math.inf)
        return sorted(self._done, key=lambda each: (each.spell.declared_s, each.cell))

    def _note(self, found: Iterable[Incident | Suspicion]) -> None:
        for each in found:
            spell = spell_of(each)
            self._spells[spell.id] = spell

    def _read(self, now_s: float) -> None:
        """Hand the waiting reports to the meters, and finish the spells whose windows are over."""
        for name in self._cell_names[len(self._cell_numbers) :]:
            self._cell_numbers[name] = len(self._cell_numbers)
        self._spells = {spell.id: spell for spell in without_escalated(self._spells.values())}
        self._meters = {key: meter for key, meter in self._meters.items() if key in self._spells}
        new = [spell for key, spell in self._spells.items() if key not in self._meters]
        self._feed([self._spells[key] for key in self._meters], self._pieces[self._pieces_read :])
        self._meters |= {spell.id: SpellMeter() for spell in new}
        self._feed(new, self._pieces)
        for key, spell in list(self._spells.items()):
            if now_s == math.inf or (spell.end_s is not None and now_s > spell.window_s[1]):
                self._done.append(self._meters.pop(key).measurement(self._spells.pop(key), self._ue_names))

        rows = sum(len(piece.time_s) for piece in self._pieces)
        while self._pieces and (rows > MOST_ROWS_KEPT or self._pieces[0].time_s[-1] < now_s - LOOK_BACK_S):
            rows -= len(self._pieces.pop(0).time_s)
        self._pieces_read, self._rows_waiting = len(self._pieces), 0

    def _feed(self, spells: list[Spell], pieces: list[_Piece]) -> None:
        spells_by_cell = defaultdict(list)
        for spell in spells:
            if spell.cell in self._cell_numbers:
                spells_by_cell[self._cell_numbers[spell.cell]].append(spell)
        if not (spells_by_cell and pieces):
            return
        # Only the rows of cells with a spell are gathered, and then sorted by cell.
        is_wanted = np.zeros(len(self._cell_numbers), bool)
        is_wanted[list(spells_by_cell)] = True
        chosen = [np.flatnonzero(is_wanted[piece.cell]) for piece in pieces]

        def gathered(column: str) -> NDArray[Any]:
            return np.concatenate([getattr(piece, column)[rows] for piece, rows in zip(pieces, chosen, strict=True)])

        cell, columns = gathered("cell"), [gathered(column) for column in ("time_s", "ue", "values", "flagged")]
        by_cell = np.argsort(cell, kind="stable")
        starts = np.searchsorted(cell[by_cell], np.arange(len(is_wanted) + 1))
        for number, of_cell in spells_by_cell.items():
            rows = by_cell[starts[number] : starts[number + 1]]
            time_s, ue, values, flagged = (column[rows] for column in columns)
            for spell in of_cell:
                self._meters[spell.id].add(spell, time_s, ue, values, flagged)


def collect(log: Log, detection: Detection) -> tuple[list[Measurement], SpellCollector]:
    """For a log that is in memory whole."""
    collector, order = SpellCollector(keeps_minutes=True), log.time_order()
    collector.add(log.take(order), detection.decisions[order], [*detection.incidents, *detection.suspicions])
    return collector.finish(), collector
