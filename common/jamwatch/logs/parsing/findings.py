"""What is decided from a whole file, such as its decimal mark, while the file is read a piece at a time.

Each piece is read on the evidence so far. If later evidence overturns an answer that an earlier piece was read with,
the reading starts again and keeps the evidence. So the last reading is the one that the whole file calls for, whatever
the size of the pieces. Most files settle everything in their first piece, and are read once.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar, cast

from jamwatch.logs.parsing.table import Table

Answer = TypeVar("Answer")


class ReadAgain(Exception):
    """Discard what was made of the pieces so far, and start from the first."""


class Findings:
    """`pieces` gives the file's tables from its start. A table that is read in one piece needs none."""

    def __init__(self, pieces: Callable[[], Iterable[Table]] | None = None) -> None:
        self._pieces = pieces
        self._facts: set[Hashable] = set()
        self._conclusions: dict[Hashable, Any] = {}
        self._answers_in_use: dict[Hashable, Any] = {}

    def start_reading(self) -> None:
        self._answers_in_use.clear()

    def ever(self, fact: Hashable, holds_here: bool = False) -> bool:
        """Whether the fact has held for any piece so far, in this reading or an earlier one."""
        if holds_here:
            self._facts.add(fact)
        return fact in self._facts

    def rely_on(self, question: Hashable, answer: Answer) -> Answer:
        """Read a piece with this answer, which must be the one that the pieces before it were read with."""
        if self._answers_in_use.setdefault(question, answer) != answer:
            raise ReadAgain
        return answer

    def rely_on_ever(self, fact: Hashable, holds_here: bool = False) -> bool:
        """Like `ever`, for a fact that changes how every piece is read."""
        return self.rely_on(fact, self.ever(fact, holds_here))

    def look_ahead(self, question: Hashable, inspect: Callable[[Table], object]) -> None:
        """Before a value is refused as ambiguous, let `inspect` gather facts from the whole file. This happens once."""
        if self._pieces and not self.ever(("looked ahead", question)):
            for table in self._pieces():
                inspect(table)
            self.ever(("looked ahead", question), True)
            raise ReadAgain

    def presume(self, question: Hashable, guess: Callable[[], Answer]) -> Answer:
        """For what only the file's end can tell: an earlier reading's conclusion, or else the first piece's guess."""
        if question not in self._answers_in_use:
            self._answers_in_use[question] = self._conclusions[question] if question in self._conclusions else guess()
        return cast(Answer, self._answers_in_use[question])

    def conclude(self, answers: dict[Hashable, Any]) -> None:
        """Give the true answers to what was presumed. The first stand, so that a file that still grows has an end."""
        self._conclusions = answers | self._conclusions
        for question in answers:
            self.rely_on(question, self._conclusions[question])
