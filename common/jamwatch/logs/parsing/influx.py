"""InfluxDB's annotated CSV: sections one after another, each with its own header, since tags differ by measurement."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import numpy as np
import pyarrow as pa

from jamwatch.errors import InputError
from jamwatch.logs.options import Limits
from jamwatch.logs.parsing.columns import MissingColumnsError
from jamwatch.logs.parsing.delimited import read_delimited, read_line
from jamwatch.logs.parsing.table import Choose, Table, check_rows

MAX_SECTIONS = 10_000
HEADER = re.compile(r"\bresult\W{1,4}table\W[^\n]{0,2000}\b_time\b")
_LINES_AT_ONCE = 100_000


def read_influx(text: IO[str], choose: Choose, limits: Limits) -> Table:
    tables, refusals, rows = [], [], 0
    for count, (lines_before, section) in enumerate(_sections(text), 1):
        if count > MAX_SECTIONS:
            raise InputError(f"more than the limit of {MAX_SECTIONS:,} headers; export one measurement")
        try:
            tables.append(read_delimited(io.StringIO(section), choose, limits, lines_before, rows_above_header=0))
        except MissingColumnsError as error:
            refusals.append(error)
        else:
            check_rows(rows := rows + len(tables[-1]), limits)
    if not tables:
        raise max(refusals, key=lambda error: error.likeness)
    titles = {name: title for table in tables for name, title in table.titles.items()}
    columns = {name: pa.chunked_array(list(_chunks(tables, name)), pa.string()) for name in titles}
    header = list(dict.fromkeys(title for table in tables for title in table.header))
    row_numbers = np.concatenate([table.row_numbers for table in tables])
    return replace(tables[0], columns=columns, titles=titles, header=header, row_numbers=row_numbers)


def _sections(text: IO[str]) -> Iterator[tuple[int, str]]:
    """Each header with rows under it, and the number of lines before. Annotations become empty rows."""
    lines: list[str] = []
    lines_before = 0
    for index, line in enumerate(iter(lambda: read_line(text), "")):
        if "_time" in line and HEADER.search(line) and line not in lines[:1]:
            if lines:
                yield lines_before, "".join(lines).rstrip() + "\n"
            lines, lines_before = [line], index
        elif lines:
            lines.append("\n" if line.startswith(("#", '"#')) else line)
            if len(lines) > _LINES_AT_ONCE:
                yield lines_before, "".join(lines)
                lines, lines_before = lines[:1], index
    yield lines_before, "".join(lines).rstrip() + "\n"


def _chunks(tables: list[Table], name: str) -> Iterator[pa.Array]:
    for table in tables:
        yield from table.columns[name].chunks if name in table.columns else [pa.nulls(len(table), pa.string())]
