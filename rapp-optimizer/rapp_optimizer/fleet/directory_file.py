"""Cells' details as CSV, one row a cell."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from jamwatch.api.on_call import CellDetails
from jamwatch.errors import InputError
from jamwatch.logs.options import Limits, ReadOptions
from jamwatch.logs.parsing.columns import MissingColumnsError, match_columns
from jamwatch.logs.parsing.files import read_table
from jamwatch.logs.parsing.table import blaming
from jamwatch.logs.parsing.words import MISSING_WORDS, read_names
from jamwatch.logs.spreadsheet import as_text, from_text
from jamwatch.policy.documents import validated
from rapp_optimizer.fleet.directory import MAX_CELLS

MAX_FILE_BYTES = 16 << 20
_NAMES = {
    "cell": ("cell", "cell id", "E2 Node ID", "node", "id"),
    "name": ("name", "cell name"),
    "site": ("site", "site name"),
    "latitude_deg": ("latitude_deg", "latitude", "lat"),
    "longitude_deg": ("longitude_deg", "longitude", "lon", "lng", "long"),
    "neighbours": ("neighbours", "neighbors"),
}
_HEMISPHERES = {"latitude_deg": "NS", "longitude_deg": "EW"}
_DEGREES = re.compile(r"([-+]?\d+(?:[.,]\d+)?(?:E[-+]?\d+)?)\s*\N{DEGREE SIGN}?\s*([NSEW]?)")


def read_details(path: Path, held: Callable[[str], CellDetails | None]) -> tuple[list[CellDetails], list[str]]:
    """Returns the cells, and the columns that were not used. A column that the file lacks keeps its `held` value."""
    unused: list[str] = []

    def choose(titles: list[str]) -> dict[str, int]:
        chosen = match_columns(titles, _NAMES, {})
        if "cell" not in chosen or len(chosen) < 2:
            wanted = "expected cell, and any of name, site, latitude, longitude and neighbours"
            raise MissingColumnsError(wanted, titles, len(chosen))
        unused[:] = [
            title.strip() for place, title in enumerate(titles) if title.strip() and place not in chosen.values()
        ]
        return chosen

    options = ReadOptions(limits=Limits(MAX_FILE_BYTES, MAX_CELLS), name="the list of cells")
    with blaming(path, options):
        table = read_table(path, choose, options.limits)
        if not len(table):
            raise InputError("there are no rows under the header")
        codes, ids = read_names(table, "cell", "")
        columns = {name: column.cast("string").to_pylist() for name, column in table.columns.items() if name != "cell"}
        cells = []
        for row, cell in enumerate(ids[code] for code in codes):
            try:
                if not cell:
                    raise InputError("cell is empty; give its id, or delete the row")
                earlier = details.model_dump(include=set(_NAMES)) if (details := held(cell)) else {}
                given = {name: _value(name, from_text((column[row] or "").strip())) for name, column in columns.items()}
                cells.append(validated(CellDetails, earlier | given | {"cell": cell}))
            except InputError as error:
                raise InputError(f"row {table.row_numbers[row]}: {error}") from None
    return cells, unused


def details_csv(cells: Iterable[CellDetails]) -> str:
    text = io.StringIO()
    rows = csv.writer(text)
    rows.writerow(_NAMES)
    for each in cells:
        words = map(as_text, (each.cell, each.name, each.site))
        rows.writerow([*words, each.latitude_deg, each.longitude_deg, as_text("; ".join(each.neighbours))])
    return text.getvalue()


def _value(name: str, text: str) -> Any:
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise InputError(f"{name} is not UTF-8 text; from a spreadsheet, save it as 'CSV UTF-8'")
    if name == "neighbours":
        # A name may hold a comma, so commas separate only where nothing else does.
        parts = re.split(r"[;|\n]" if re.search(r"[;|\n]", text) else ",", text)
        # In a list, a word such as NA is a cell's name.
        return [] if text.casefold() in MISSING_WORDS else [part.strip() for part in parts if part.strip()]
    if name not in _HEMISPHERES:
        return text
    if text.casefold() in MISSING_WORDS:
        return None
    match = _DEGREES.fullmatch(text.upper().replace("\N{MINUS SIGN}", "-"))
    if not match or match[2] not in ("", *_HEMISPHERES[name]) or (match[2] and match[1][0] == "-"):
        raise InputError(
            f"{name}: {text[:60]!r} is not in decimal degrees, such as -77.2 or 77.2 {_HEMISPHERES[name][1]}"
        )
    return float(match[1].replace(",", ".")) * (-1 if match[2] in ("S", "W") else 1)
