"""The columns taken from a file, before their text is understood."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.arrow import from_numbers
from jamwatch.logs.options import Limits, ReadOptions

# Given a file's column titles, says which to take for each of our names; raises InputError if they do not suffice.
Choose = Callable[[list[str]], dict[str, int]]

NO_ROWS = "there are no rows under the header"
# A piece of rows with very long fields ends early, once it has this much.
_PIECE_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Table:
    """`columns` and `titles` go by our names. `row_numbers` are those that a spreadsheet would show.

    `header` has all the file's titles. `row_numbers_of` is for columns whose values came from other rows than the
    rest. A parser has dealt with placeholders and units already, and leaves `warnings` and `remarks` for the user.
    `comments` has the first of a CSV file's `#` lines under the header.
    """

    columns: dict[str, pa.ChunkedArray]
    titles: dict[str, str]
    row_numbers: NDArray[np.int64]
    header: list[str]
    row_word: str = "row"
    row_numbers_of: dict[str, NDArray[np.int64]] = field(default_factory=dict)
    is_from_parser: bool = False
    warnings: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    comments: tuple[str, ...] = ()

    @classmethod
    def without_rows(cls, titles: dict[str, str], header: list[str]) -> "Table":
        return cls(dict.fromkeys(titles, pa.chunked_array([], pa.string())), titles, np.zeros(0, np.int64), header)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, rows: slice | NDArray[np.intp]) -> "Table":
        """A slice shares the table's memory."""
        return replace(
            self,
            columns={name: _taken(column, rows) for name, column in self.columns.items()},
            row_numbers=self.row_numbers[rows],
            row_numbers_of={name: numbers[rows] for name, numbers in self.row_numbers_of.items()},
        )

    def fault(self, name: str, index: int, cause: str) -> InputError:
        value = self.columns[name].slice(index, 1).cast(pa.string()).to_pylist()[0]
        shown = repr(value[:60]) if value else "an empty field"
        row_number = self.row_numbers_of.get(name, self.row_numbers)[index]
        return InputError(f"{self.row_word} {row_number}, column {self.titles[name]!r}: {shown} {cause}")


def _taken(column: pa.ChunkedArray, rows: slice | NDArray[np.intp]) -> pa.ChunkedArray:
    if isinstance(rows, slice):
        return column[rows]
    taken = column.take(from_numbers(rows))
    # A few rows must not keep a large dictionary alive.
    return taken.cast(taken.type.value_type) if pa.types.is_dictionary(taken.type) else taken


def joined_table(tables: Sequence[Table]) -> Table:
    """For tables with the same columns. Their values are not copied."""
    if len(tables) == 1:
        return tables[0]
    last = tables[-1]
    return replace(
        last,
        columns={
            name: pa.chunked_array([chunk for table in tables for chunk in table.columns[name].chunks], column.type)
            for name, column in last.columns.items()
        },
        row_numbers=np.concatenate([table.row_numbers for table in tables]),
        row_numbers_of={
            name: np.concatenate([table.row_numbers_of[name] for table in tables]) for name in last.row_numbers_of
        },
    )


@dataclass(frozen=True)
class TableFile:
    """A file whose header has been found. `head` has its titles, and need not have its rows.

    Each call of `parts` reads it from the start, in parts of whatever size suits the format. `expected_rows` includes
    empty ones, and `size_bytes` is the size when decompressed.
    """

    head: Table
    parts: Callable[[Limits], Iterator[Table]]
    expected_rows: int
    size_bytes: int

    @classmethod
    def holding(cls, table: Table) -> "TableFile":
        """For a file that was read whole, and so has been checked against the limits."""
        return cls(table, lambda limits: iter([table]), len(table), 0)

    def whole(self, limits: Limits) -> Table:
        check_bytes(self.size_bytes, limits)
        return joined_table(list(self.parts(limits)) or [self.head])

    def pieces(self, rows: int, limits: Limits) -> Iterator[Table]:
        """Tables of at most so many rows, and at least one."""
        waiting: list[Table] = []
        waiting_rows = waiting_bytes = 0
        for part in self.parts(limits):
            start = 0
            while start < len(part):
                waiting.append(taken := part.take(slice(start, start + rows - waiting_rows)))
                start, waiting_rows = start + len(taken), waiting_rows + len(taken)
                waiting_bytes += sum(column.nbytes for column in taken.columns.values())
                if waiting_rows == rows or waiting_bytes >= _PIECE_BYTES:
                    yield joined_table(waiting)
                    waiting, waiting_rows, waiting_bytes = [], 0, 0
        if waiting:
            yield joined_table(waiting)


def check_rows(rows: int, limits: Limits) -> None:
    if rows > limits.max_rows:
        raise InputError(f"more than the limit of {limits.max_rows:,} rows; split the file")


def check_bytes(size: int, limits: Limits) -> None:
    if size > limits.max_bytes:
        raise InputError(f"more than the limit of {limits.max_bytes:,} bytes, stored or decompressed; split the file")


@contextmanager
def blaming(path: Path, options: ReadOptions) -> Iterator[None]:
    """Name the file in whatever goes wrong with it."""
    with naming(path, options), as_input_errors():
        yield


@contextmanager
def naming(path: Path, options: ReadOptions) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{options.name or path}: {error}") from error


@contextmanager
def as_input_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise InputError(str(getattr(error, "strerror", None) or error)) from error
