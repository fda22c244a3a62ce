"""The columns taken from a file, before their text is understood."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.options import Limits, ReadOptions

# Given a file's column titles, says which to take for each of our names; raises InputError if they do not suffice.
Choose = Callable[[list[str]], dict[str, int]]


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

    def __len__(self) -> int:
        return len(self.row_numbers)

    def fault(self, name: str, index: int, cause: str) -> InputError:
        value = self.columns[name].slice(index, 1).cast(pa.string()).to_pylist()[0]
        shown = repr(value[:60]) if value else "an empty field"
        row_number = self.row_numbers_of.get(name, self.row_numbers)[index]
        return InputError(f"{self.row_word} {row_number}, column {self.titles[name]!r}: {shown} {cause}")


def check_rows(rows: int, limits: Limits) -> None:
    if rows > limits.max_rows:
        raise InputError(f"more than the limit of {limits.max_rows:,} rows; split the file")


def check_bytes(size: int, limits: Limits) -> None:
    if size > limits.max_bytes:
        raise InputError(f"more than the limit of {limits.max_bytes:,} bytes, stored or decompressed; split the file")


@contextmanager
def blaming(path: Path, options: ReadOptions) -> Iterator[None]:
    """Name the file in whatever goes wrong with it."""
    try:
        yield
    except (InputError, OSError, pa.ArrowException) as error:
        raise InputError(f"{options.name or path}: {getattr(error, 'strerror', None) or error}") from error
