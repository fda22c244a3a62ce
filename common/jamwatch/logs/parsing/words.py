"""Columns with few distinct values: names and labels. Each distinct value is looked at once."""

import re
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jamwatch.logs.arrow import to_numbers
from jamwatch.logs.log import UNKNOWN
from jamwatch.logs.parsing.findings import Findings
from jamwatch.logs.parsing.table import Table
from jamwatch.logs.spreadsheet import from_text

MAX_NAME_CHARACTERS = 256
_WHOLE_NUMBER = re.compile(r"(\d+(\.0+)?)?")
MISSING_WORDS = ("", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "--", "\N{EM DASH}", "?")
_JAMMED_WORDS = ("true", "t", "yes", "y", "on", "jammed", "jam", "jamming", "jammer", "interference")
_CLEAN_WORDS = ("false", "f", "no", "n", "off", "clean", "clear", "normal", "benign")
_NOT_A_LABEL = 2
_LABELS = {
    **dict.fromkeys((*MISSING_WORDS, "unknown"), UNKNOWN),
    **dict.fromkeys(_JAMMED_WORDS, 1),
    **dict.fromkeys(_CLEAN_WORDS, 0),
}


def distinct(column: pa.ChunkedArray) -> tuple[NDArray[np.int32], list[str]]:
    """Each row's index into the column's trimmed values. A missing value is the empty text."""
    if not pa.types.is_dictionary(column.type):
        column = pc.dictionary_encode(column)
    encoded = column.unify_dictionaries().combine_chunks()
    values = [(value or "").strip() for value in encoded.dictionary.cast(pa.string()).to_pylist()]
    codes = to_numbers(encoded.indices.cast(pa.int32()), missing=len(values))
    return codes, [*values, ""] if encoded.null_count else values


def first_row_of(codes: NDArray[np.int32], code: int) -> int:
    return int(np.argmax(codes == code))


def read_names(table: Table, name: str, default: str) -> tuple[NDArray[np.int32], list[str]]:
    """Indices into the names, which come in the order of their first rows."""
    reader = NameReader(name, default, Findings())
    return reader.read(table), reader.names


class NameReader:
    """Reads a column of names from a table's pieces in turn. `default` stands for an empty name, or no column."""

    def __init__(self, column: str, default: str, findings: Findings) -> None:
        self._column, self._default, self._findings = column, default, findings
        self.names: list[str] = []
        self._index_of_name: dict[str, int] = {}
        self._index_of_value: dict[str, int] = {}

    def read(self, table: Table) -> NDArray[np.int32]:
        if self._column not in table.columns:
            return np.full(len(table), self._index(self._default), np.int32)
        codes, values = distinct(table.columns[self._column])
        indices = np.fromiter(map(self._index_of_value.get, values, repeat(-1)), np.int32, len(values))
        if len(new := np.flatnonzero(indices < 0)):
            drops_fraction = self._drops_fraction([values[code] for code in new.tolist()])
            first_rows = np.full(len(values), len(codes))
            np.minimum.at(first_rows, codes, np.arange(len(codes)))
            new = new[first_rows[new] < len(codes)]
            for code in new[np.argsort(first_rows[new])].tolist():
                name = values[code].partition(".")[0] if drops_fraction else values[code]
                if cause := _name_fault(name):
                    raise table.fault(self._column, first_rows[code], cause)
                indices[code] = self._index_of_value[values[code]] = self._index(from_text(name) or self._default)
        return indices[codes]

    def _drops_fraction(self, values: list[str]) -> bool:
        """pandas writes 7.0 for 7 in a column with gaps. That is undone if the column has only whole numbers."""
        findings, column = self._findings, self._column
        has_words = findings.ever(("has words", column), not all(map(_WHOLE_NUMBER.fullmatch, values)))
        has_fraction = any(_WHOLE_NUMBER.fullmatch(value) for value in values if "." in value)
        if not findings.ever(("has a name like 7.0", column), has_fraction):
            return False
        return findings.rely_on(("drops fractions", column), not has_words)

    def _index(self, name: str) -> int:
        if name not in self._index_of_name:
            self._index_of_name[name] = len(self.names)
            self.names.append(name)
        return self._index_of_name[name]


def _name_fault(name: str) -> str | None:
    if "\N{REPLACEMENT CHARACTER}" in name or "\0" in name:
        return "is not UTF-8 text; from a spreadsheet, save it as 'CSV UTF-8'"
    return f"is longer than the limit of {MAX_NAME_CHARACTERS} characters" if len(name) > MAX_NAME_CHARACTERS else None


def read_labels(table: Table, default: int) -> NDArray[np.int8]:
    """`default` is for a table with no label column."""
    if "label" not in table.columns:
        return np.full(len(table), default, np.int8)
    codes, values = distinct(table.columns["label"])
    labels = np.array([_label(value) for value in values], np.int8)[codes]
    if (labels == _NOT_A_LABEL).any():
        row = int(np.argmax(labels == _NOT_A_LABEL))
        raise table.fault("label", row, "is not a label; use 1, true or yes; 0, false or no; or nothing for unknown")
    return labels


def _label(word: str) -> int:
    if word.casefold() in _LABELS:
        return _LABELS[word.casefold()]
    try:
        return {1.0: 1, 0.0: 0}[float(word.replace(",", "."))]
    except (ValueError, KeyError):
        return _NOT_A_LABEL
