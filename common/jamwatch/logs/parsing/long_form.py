"""Tables with one value a row, as time-series databases export them, turned into one report a row."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from jamwatch.errors import InputError
from jamwatch.logs.arrow import from_numbers, to_numbers
from jamwatch.logs.parsing.columns import ROW_NAMES, MissingColumnsError, match_columns, plain
from jamwatch.logs.parsing.selection import Request
from jamwatch.logs.parsing.table import Choose, Table
from jamwatch.logs.parsing.words import distinct

MAX_FIELDS = 10_000
_NAMES = {**ROW_NAMES, "field": ("field", "metric", "variable", "kpi"), "value": ("value",)}
_KEYS = ("time", "date", "cell", "ue")


def or_long_form(choose: Choose, mapping: Mapping[str, str]) -> Choose:
    """Titles that do not suffice as they are may be those of the long form, with the columns `field` and `value`."""
    request = Request.parse({name: text for name, text in mapping.items() if name in ROW_NAMES})
    names = {name: spellings for name, spellings in _NAMES.items() if name not in request.left_out}

    def choose_either(titles: list[str]) -> dict[str, int]:
        try:
            return choose(titles)
        except MissingColumnsError:
            if "value" in map(plain, titles):
                chosen = match_columns(titles, names, request.titles)
                if {"time", "field", "value"} <= chosen.keys():
                    return chosen
            raise

    return choose_either


def widen(table: Table, choose: Choose) -> Table:
    """A row for each time, cell and UE, in the order of their first values. The fields' names become titles."""
    field, fields = distinct(table.columns["field"])
    if len(fields) > MAX_FIELDS:
        raise InputError(f"more than the limit of {MAX_FIELDS:,} fields")
    tags = {title: name for name, title in table.titles.items() if name in ROW_NAMES}
    header = list(dict.fromkeys([*tags, *(name for name in fields if plain(name) not in map(plain, tags))]))
    titles = {name: header[index] for name, index in choose(header).items()}
    # Names that differ only in spaces around them are one field.
    field = np.array([header.index(name) if name in titles.values() else -1 for name in fields], np.int32)[field]
    rows = _rows_of_ues(table, np.flatnonzero(field >= 0))
    report, first_rows = _reports(table, rows)

    columns, row_numbers_of = {}, {}
    for name, title in titles.items():
        if title in tags:
            columns[name] = table.columns[tags[title]].take(from_numbers(first_rows))
            continue
        is_ours = field[rows] == header.index(title)
        source_rows = np.full(len(first_rows), -1)
        source_rows[report[is_ours]] = rows[is_ours]
        _refuse_second_values(table, rows[is_ours], source_rows[report[is_ours]])
        columns[name] = table.columns["value"].take(from_numbers(source_rows, source_rows >= 0))
        row_numbers_of[name] = table.row_numbers[source_rows]
    header += [title for title in table.header if title.strip() not in table.titles.values() and title not in header]
    row_numbers = table.row_numbers[first_rows]
    return replace(
        table, columns=columns, titles=titles, header=header, row_numbers=row_numbers, row_numbers_of=row_numbers_of
    )


def _rows_of_ues(table: Table, rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """A cell's totals can have the same field names as its UEs', and no UE."""
    if "ue" not in table.columns:
        return rows
    has_ue = to_numbers(table.columns["ue"].is_valid())[rows]
    return rows[has_ue] if has_ue.any() else rows


def _reports(table: Table, rows: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The report that each of the rows belongs to, and each report's first row."""
    report = np.zeros(len(rows), np.intp)
    for name in filter(table.columns.__contains__, _KEYS):
        codes, values = distinct(table.columns[name])
        _, first, report = np.unique(report * len(values) + codes[rows], return_index=True, return_inverse=True)
    order = np.argsort(first)
    return np.argsort(order)[report], rows[first[order]]


def _refuse_second_values(table: Table, rows: NDArray[np.intp], kept_rows: NDArray[np.intp]) -> None:
    """Exports that overlap repeat a value, which is harmless. Two values mean that a tag which matters was not used."""
    repeats = rows != kept_rows
    dropped, kept = (
        table.columns["value"].take(from_numbers(each[repeats])).cast(pa.string()).to_pylist()
        for each in (rows, kept_rows)
    )
    for row, one, other in zip(rows[repeats].tolist(), dropped, kept, strict=True):
        if one != other:
            hint = "name the tag that tells them apart with --column ue=YOURS or cell=YOURS"
            raise table.fault("field", row, f"has two values for one time, cell and UE; {hint}")
