"""CSV as loggers and spreadsheets write it: any common separator, titles above the header, empty and short rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.arrow import from_numbers, to_numbers
from jamwatch.logs.options import Limits
from jamwatch.logs.parsing.columns import MissingColumnsError
from jamwatch.logs.parsing.table import Choose, Table, check_rows, joined_table

SEPARATORS = ",;\t|"
MAX_ROWS_ABOVE_HEADER = 100
MAX_LINE_CHARACTERS = 100_000
_MAX_COMMENTS = 100
_BLOCK_CHARACTERS = 4 * 2**20


@dataclass(frozen=True)
class Header:
    row_number: int
    separator: str
    titles: list[str]
    chosen: dict[str, int]

    def table(self) -> Table:
        """With no rows."""
        titles = {name: self.titles[index].strip() for name, index in self.chosen.items()}
        return Table.without_rows(titles, self.titles)


def read_delimited(
    text: IO[str], choose: Choose, limits: Limits, lines_before: int = 0, rows_above_header: int = MAX_ROWS_ABOVE_HEADER
) -> Table:
    header = find_header(text, choose, lines_before, rows_above_header)
    return joined_table([header.table(), *read_blocks(text, header, limits)])


def read_blocks(text: IO[str], header: Header, limits: Limits) -> Iterator[Table]:
    """The rest of a text whose header has just been read."""
    head, next_row = header.table(), header.row_number + 1
    comments: list[str] = []
    for block in _blocks(text):
        table = _even_rows(block, header) or _uneven_rows(block, header, next_row, comments)
        check_rows(next_row - header.row_number - 1 + len(table), limits)
        kept = _holds_data(table, header)
        table = table if kept.all() else table.filter(from_numbers(kept.view(np.int8)).cast(pa.bool_()))
        columns = {name: table[str(index)].cast(pa.string()) for name, index in header.chosen.items()}
        yield replace(head, columns=columns, row_numbers=np.flatnonzero(kept) + next_row, comments=tuple(comments))
        next_row += len(kept)


def read_line(text: IO[str]) -> str:
    line = text.readline(MAX_LINE_CHARACTERS + 1)
    if len(line) > MAX_LINE_CHARACTERS:
        raise InputError(f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
    return line


def find_header(
    text: IO[str], choose: Choose, lines_before: int = 0, rows_above: int = MAX_ROWS_ABOVE_HEADER
) -> Header:
    """The header is the first line that, split at some separator, names the columns that are needed."""
    nearest: MissingColumnsError | None = None
    for row_number in range(lines_before + 1, lines_before + rows_above + 2):
        line = read_line(text)
        if not line.strip():
            continue
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            titles = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            try:
                return Header(row_number, separator, titles, choose(titles))
            except MissingColumnsError as error:
                if nearest is None or error.likeness > nearest.likeness:
                    nearest = error
    raise nearest or InputError("the file is empty")


def _blocks(text: IO[str]) -> Iterator[str]:
    """Pieces of the text that end with a row, and not at a line break inside quotation marks."""
    while block := text.read(_BLOCK_CHARACTERS):
        lines, quotes = [block], _count_quotes(block)
        while len(lines) == 1 or (quotes % 2 and len(lines) < 100):
            lines.append(read_line(text))
            quotes += lines[-1].count('"')
        yield "".join(lines)


def _count_quotes(block: str) -> int:
    """To find that there are none is many times faster than to count."""
    return block.count('"') if '"' in block else 0


def _even_rows(block: str, header: Header) -> pa.Table | None:
    """The fast way, for a block whose rows all have the width of its first, give or take a trailing separator."""
    width = block.count(header.separator, 0, block.find("\n") + 1 or None) + 1
    if abs(width - len(header.titles)) > 1 or _count_quotes(block) % 2:
        return None
    beyond = range(len(header.titles), width)
    wanted = [str(index) for index in sorted({*header.chosen.values(), *beyond})]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block.encode()),
            pyarrow.csv.ReadOptions(column_names=[str(index) for index in range(width)], use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator, newlines_in_values='"' in block, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
                include_missing_columns=True,
                strings_can_be_null=True,
                null_values=[""],
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table if all(table[str(index)].null_count == len(table) for index in beyond) else None


def _uneven_rows(block: str, header: Header, first_row: int, comments: list[str]) -> pa.Table:
    """Spreadsheets leave out a row's last empty fields, and a logger that is stopped leaves half a row."""
    columns: dict[int, list[str | None]] = {index: [] for index in header.chosen.values()}
    width, row_number = len(header.titles), first_row - 1
    rows = csv.reader(io.StringIO(block), delimiter=header.separator, skipinitialspace=True, strict=True)
    # Only a log can be cut short. Schedules and lists of cells are typed, often with no line end after the last row.
    cut_line = block.count("\n") + 1 if "time" in header.chosen else None
    try:
        for row_number, fields in enumerate(rows, first_row):
            if len(fields) < width and fields and fields[0].startswith(("#", "```")):
                if len(comments) < _MAX_COMMENTS:
                    comments.append(" ".join(fields))
                fields.clear()
            elif len(fields) < width - 1 and rows.line_num == cut_line:
                fields.pop()  # The file ends inside this field, so "-84" may have become "-8".
            elif any(field.strip() for field in fields[width:]):
                raise InputError(
                    f"row {row_number} has {len(fields)} fields and the header has {width}; "
                    f"a value that holds {header.separator!r} needs quotation marks"
                )
            for index, column in columns.items():
                column.append(fields[index].strip() or None if index < len(fields) else None)
    except csv.Error as error:
        raise InputError(f"row {row_number + 1} has a stray quotation mark or a huge field ({error})") from error
    return pa.table({str(index): pa.array(column, pa.string()) for index, column in columns.items()})


def _holds_data(table: pa.Table, header: Header) -> NDArray[np.bool_]:
    """False for empty rows, and for the same header again, as in logs that were appended or joined."""
    empty, repeated = np.ones(len(table), np.bool_), np.ones(len(table), np.bool_)
    for index in header.chosen.values():
        column = table[str(index)]
        if empty.any():
            empty &= to_numbers(column.is_null())
        if repeated.any():
            title = rf"^[\s\x{{feff}}]*{re.escape(header.titles[index].strip())}\s*$"
            repeated &= to_numbers(pc.match_substring_regex(column, title), missing=0)
    return ~(empty | repeated)
