"""Where two stacks of labels meet. In a stack, a later label hides the earlier ones that it overlaps."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Scope = tuple[str | None, str | None]
_NO_LABEL = -1


class Extent(Protocol):
    """What a draft or a stored label covers. No cell means every cell, and no UE every UE."""

    @property
    def start_s(self) -> float: ...
    @property
    def end_s(self) -> float: ...
    @property
    def cell(self) -> str | None: ...
    @property
    def ue(self) -> str | None: ...


@dataclass(frozen=True)
class Overlap:
    """A stretch in which the labels at the places `upper` and `lower` are each on top of their stack."""

    upper: int
    lower: int
    start_s: float
    end_s: float
    cell: str | None
    ue: str | None


def overlaps(upper: Sequence[Extent], lower: Sequence[Extent]) -> Iterator[Overlap]:
    """Each has the narrower cell and the narrower UE of its two labels."""
    if not upper or not lower:
        return
    stacks = _Stack(upper), _Stack(lower)
    named = {*stacks[0].layers, *stacks[1].layers}
    cells, ues = {cell for cell, ue in named if ue is None}, {ue for cell, ue in named if cell is None}
    for scope in sorted(named.union(product(cells, ues)), key=lambda scope: (scope[0] or "", scope[1] or "")):
        above, below = (stack.layers_on(scope) for stack in stacks)
        if not above or not below:
            continue
        edges_s = np.unique(np.concatenate([layer.edges_s for layer in (*above, *below)]))
        tops = np.array([np.max([layer.top_at(edges_s) for layer in layers], axis=0) for layers in (above, below)])
        changes = np.diff(tops, prepend=_NO_LABEL).any(axis=0)
        edges_s, tops = edges_s[changes], tops[:, changes]
        # Two labels that are both wider than this scope have met in the wider one.
        is_new = stacks[0].narrows(tops[0], scope) | stacks[1].narrows(tops[1], scope)
        for step in np.flatnonzero((tops != _NO_LABEL).all(axis=0) & is_new.all(axis=0)):
            start_s, end_s = edges_s[step : step + 2].tolist()
            yield Overlap(int(tops[0, step]), int(tops[1, step]), start_s, end_s, *scope)


class _Layer:
    """The labels of one scope as a step function: which of them is on top, from each edge to the next."""

    def __init__(self, labels: Sequence[Extent], places: list[int]) -> None:
        bounds_s = np.array([(labels[place].start_s, labels[place].end_s) for place in places])
        self.edges_s = np.unique(bounds_s)
        self._top = np.full(len(self.edges_s) + 1, _NO_LABEL, np.int32)
        for place, (first, after) in zip(places, self._steps(bounds_s).tolist(), strict=True):
            self._top[first:after] = place

    def top_at(self, time_s: NDArray[np.float64]) -> NDArray[np.int32]:
        return self._top[self._steps(time_s)]

    def _steps(self, time_s: NDArray[np.float64]) -> NDArray[np.intp]:
        return np.searchsorted(self.edges_s, time_s, side="right")


class _Stack:
    def __init__(self, labels: Sequence[Extent]) -> None:
        places: defaultdict[Scope, list[int]] = defaultdict(list)
        for place, label in enumerate(labels):
            places[label.cell, label.ue].append(place)
        self.layers = {scope: _Layer(labels, members) for scope, members in places.items()}
        self._is_named = np.array([(label.cell is not None, label.ue is not None) for label in labels]).T

    def layers_on(self, scope: Scope) -> list[_Layer]:
        wider = product({scope[0], None}, {scope[1], None})
        return [self.layers[each] for each in wider if each in self.layers]

    def narrows(self, places: NDArray[np.int32], scope: Scope) -> NDArray[np.bool_]:
        """In two rows: whether each label is as narrow as the scope in its cell, and in its UE."""
        is_as_narrow: NDArray[np.bool_] = self._is_named[:, places] | [[scope[0] is None], [scope[1] is None]]
        return is_as_narrow
