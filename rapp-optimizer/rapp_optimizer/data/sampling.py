"""When more is labelled than one search can hold, it takes whole logs, evenly, and always the same ones."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import TypeVar

from jamwatch.logs.log import Log
from jamwatch.wording import some_of
from rapp_optimizer.data.stretches import LabelledStretch

_Item = TypeVar("_Item")

# The search keeps a tally for each candidate on each log.
MAX_LOGS = 2000
# Each of these was read in vain, and the room that is left must be small by then.
_MAX_MISFITS = 8
# The multiples of an irrational number, modulo 1, fill that range evenly. Cells and times each get their own.
_GOLDEN_RATIO, _ROOT_OF_TWO = (1 + math.sqrt(5)) / 2, math.sqrt(2)


@dataclass
class Sample:
    """The room for logs, and what became of them. Where `cost_of` is given, it is a further limit: they add up to 1."""

    max_rows: int
    max_logs: int = MAX_LOGS
    cost_of: Callable[[Log], float] = lambda log: 0.0
    logs: int = 0
    rows: int = 0
    left_out: int = 0
    unread: dict[str, str] = field(default_factory=dict)
    _cost: float = 0.0
    _misfits: int = 0

    @property
    def is_full(self) -> bool:
        return self.logs >= self.max_logs or self._misfits >= _MAX_MISFITS

    def takes(self, log: Log) -> bool:
        cost = self._cost + self.cost_of(log)
        if self.logs >= self.max_logs or self.rows + len(log) > self.max_rows or cost > 1:
            self.left_out += 1
            self._misfits += 1
            return False
        self.logs, self.rows, self._cost = self.logs + 1, self.rows + len(log), cost
        return True

    def note(self) -> str:
        """What was not used, in sentences. Empty if all was."""
        sentences = []
        if self.left_out:
            sentences.append(
                f"More is labelled than can be held at once, so this is on an even sample: {self.logs:,} of "
                f"{self.logs + self.left_out:,} logs, with {self.rows:,} reports."
            )
        if self.unread:
            causes = [f"{name} ({cause})" for name, cause in self.unread.items()]
            sentences.append(f"Not read in full: {some_of(causes)}.")
        return " ".join(sentences)


@dataclass(frozen=True)
class Portion:
    """Some cells of a stretch, which are read together."""

    stretch: LabelledStretch
    cells: Sequence[str]


def in_even_order(portions: Iterable[Portion]) -> Iterator[Portion]:
    """However many are taken from the front, they are spread over the cells, over time, and over the kinds.

    The kinds are with and without jamming, each for one cell and for every cell. One label on a whole fleet thus cannot
    crowd out the verdicts.
    """
    kinds: defaultdict[tuple[bool, bool], defaultdict[str, list[Portion]]] = defaultdict(lambda: defaultdict(list))
    for portion in sorted(portions, key=lambda portion: (portion.cells[0], portion.stretch.start_s)):
        kinds[not portion.stretch.jams_s, portion.stretch.cell is None][portion.cells[0]].append(portion)
    return _in_turns(_cells_in_turns(list(kinds[kind].values())) for kind in sorted(kinds))


def spread(items: Sequence[_Item], offset: int = 0, step: float = _GOLDEN_RATIO) -> list[_Item]:
    """The items in an order whose first few are always far apart in the given one."""
    return [items[place] for place in sorted(range(len(items)), key=lambda place: (place + offset) * step % 1)]


def _cells_in_turns(by_cell: Sequence[Sequence[Portion]]) -> Iterator[Portion]:
    """Each cell begins at another time, or the first round would cover only one."""
    over_time = [spread(portions, offset=place) for place, portions in enumerate(by_cell)]
    return _in_turns(spread(over_time, step=_ROOT_OF_TWO))


def _in_turns(queues: Iterable[Iterable[Portion]]) -> Iterator[Portion]:
    return filter(None, chain.from_iterable(zip_longest(*queues)))
