"""An .xlsx workbook, as the text that its one sheet with our columns would have as CSV."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl  # With defusedxml installed, it refuses XML entities.
import pyarrow as pa
from openpyxl.utils import range_boundaries

from jamwatch.errors import InputError
from jamwatch.logs.options import Limits
from jamwatch.logs.parsing.columns import MissingColumnsError
from jamwatch.logs.parsing.delimited import MAX_ROWS_ABOVE_HEADER
from jamwatch.logs.parsing.table import Choose, Table, check_bytes, check_rows

MAX_UNZIPPED_BYTES = 64 * 2**20
MAX_COLUMNS = 256
_LAST_ROW = 2**20
_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')


def read_workbook(path: Path, choose: Choose, limits: Limits) -> Table:
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            with zipfile.ZipFile(file) as archive:
                unzipped_bytes = sum(member.file_size for member in archive.infolist())
            check_bytes(unzipped_bytes, replace(limits, max_bytes=MAX_UNZIPPED_BYTES))
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
                sheet = _find_sheet([sheet for sheet in book.worksheets if sheet.sheet_state == "visible"], choose)
                return _read_sheet(sheet, choose, limits)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError(f"a zip file, but not an .xlsx workbook, or a damaged one ({str(error)[:100]})") from error


def _find_sheet(sheets: list[Any], choose: Choose) -> Any:
    found, errors = [], []
    for sheet in sheets:
        try:
            _find_header(_rows(sheet), choose)
            found.append(sheet)
        except MissingColumnsError as error:
            errors.append(error)
    if len(found) > 1:
        raise InputError(f"the sheets {found[0].title!r} and {found[1].title!r} both have the columns; keep one")
    if not found:
        raise max(errors, key=lambda error: error.likeness, default=InputError("the workbook has no sheet"))
    return found[0]


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    for number, cells in enumerate(islice(sheet.iter_rows(), _LAST_ROW), 1):
        if any(fields := [_text(cell.value, cell) for cell in cells[:MAX_COLUMNS]]):
            yield number, fields


def _find_header(rows: Iterator[tuple[int, list[str]]], choose: Choose) -> tuple[list[str], dict[str, int]]:
    errors = []
    for _, titles in islice(rows, MAX_ROWS_ABOVE_HEADER + 1):
        try:
            return titles, choose(titles)
        except MissingColumnsError as error:
            errors.append(error)
    raise max(errors, key=lambda error: error.likeness, default=MissingColumnsError("the sheet is empty", [], 0))


def _read_sheet(sheet: Any, choose: Choose, limits: Limits) -> Table:
    rows = _rows(sheet)
    header, chosen = _find_header(rows, choose)
    titles = [header[place] for place in chosen.values()]
    numbers: list[int] = []
    columns: dict[int, list[str | None]] = {place: [] for place in chosen.values()}
    text_bytes = 0
    for number, fields in rows:
        taken = [fields[place] if place < len(fields) else "" for place in chosen.values()]
        if any(taken) and taken != titles:
            numbers.append(number)
            check_rows(len(numbers), limits)
            # A workbook stores a text once, however many cells show it.
            check_bytes(text_bytes := text_bytes + sum(map(len, taken)), limits)
            for column, field in zip(columns.values(), taken, strict=True):
                column.append(field or None)
    row_numbers = np.array(numbers, np.int64)
    for place, first, last in _merged_down(sheet):
        start, stop = np.searchsorted(row_numbers, (first, last + 1)).tolist()
        if place in columns and start < stop and numbers[start] == first:
            check_bytes(text_bytes := text_bytes + (stop - start) * len(columns[place][start] or " "), limits)
            columns[place][start:stop] = [columns[place][start]] * (stop - start)
    arrays = {name: pa.chunked_array([columns[place]], pa.string()) for name, place in chosen.items()}
    return Table(arrays, dict(zip(chosen, titles, strict=True)), row_numbers, header)


def _merged_down(sheet: Any) -> Iterator[tuple[int, int, int]]:
    """A merged cell's value is stored in its first row only. Gives the column's place, and the first and last row."""
    # openpyxl lists these only if it loads the whole sheet, and then makes an object for each cell that they cover.
    with sheet._get_source() as source:
        for reference in _MERGED_DOWN.findall(source.read()):
            column, first, _, last = range_boundaries(reference.decode())
            if column and first and last and last > first:
                yield column - 1, first, last


def _text(value: object, cell: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        # Some programs store a bare clock time on the spreadsheet's first day.
        return value.time().isoformat() if value.year <= 1904 else value.isoformat(" ")
    if isinstance(value, time):
        return value.isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    if isinstance(value, int | float) and not isinstance(value, bool):
        # The format may be all that tells 15.50, the clock time, from fifteen and a half.
        is_shown_whole = cell.number_format in ("0.00", "00.00") and round(value, 2) == value
        return f"{value:.2f}" if is_shown_whole else str(value).removesuffix(".0")
    return str(value).strip()
