"""Columns with few distinct values: names and labels. Each distinct value is looked at once."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jamwatch.logs.arrow import from_numbers, from_strings, to_numbers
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
# So many of the latest values are looked up in one call. An older one that returns takes the slow way, like a new one.
_RECENT_VALUES = 300_000
_LABELS = {
    **dict.fromkeys((*MISSING_WORDS, "unknown"), UNKNOWN),
    **dict.fromkeys(_JAMMED_WORDS, 1),
    **dict.fromkeys(_CLEAN_WORDS, 0),
}


def distinct(column: pa.ChunkedArray) -> tuple[NDArray[np.int32], list[str]]:
    """Each row's index into the column's trimmed values. A missing value is the empty text."""
    codes, values = _encoded(column)
    return codes, _trimmed(values)


def _encoded(column: pa.ChunkedArray) -> tuple[NDArray[np.int32], pa.Array]:
    if not pa.types.is_dictionary(column.type):
        column = pc.dictionary_encode(column)
    encoded = column.unify_dictionaries().combine_chunks()
    values = encoded.dictionary.cast(pa.string())
    codes = to_numbers(encoded.indices.cast(pa.int32()), missing=len(values))
    return codes, pa.concat_arrays([values, from_strings([""])]) if encoded.null_count else values


def _trimmed(values: pa.Array) -> list[str]:
    return [(value or "").strip() for value in values.to_pylist()]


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
        self._recent_values, self._recent_indices = from_strings([]), np.zeros(0, np.int32)

    def read(self, table: Table) -> NDArray[np.int32]:
        if self._column not in table.columns:
            return np.full(len(table), self._index(self._default), np.int32)
        codes, values = _encoded(table.columns[self._column])
        places = to_numbers(pc.index_in(values, self._recent_values), missing=-1)
        indices: NDArray[np.int32] = np.append(self._recent_indices, np.int32(-1))[places]
        if len(new := np.flatnonzero(places < 0)):
            first_rows = np.full(len(values), len(codes))
            np.minimum.at(first_rows, codes, np.arange(len(codes)))
            # Parquet's list of values can hold some that no row here has.
            new = new[first_rows[new] < len(codes)]
            new = new[np.argsort(first_rows[new])]
            new_values = values.take(from_numbers(new))
            indices[new] = self._indices_of(_trimmed(new_values), first_rows[new], table)
            self._recent_values = pa.concat_arrays([self._recent_values, new_values])[-_RECENT_VALUES:]
            self._recent_indices = np.append(self._recent_indices, indices[new])[-_RECENT_VALUES:]
        return indices[codes]

    def _indices_of(self, values: list[str], first_rows: NDArray[np.int_], table: Table) -> list[int]:
        if self._drops_fraction(values):
            values = [value.partition(".")[0] for value in values]
        for value, row in zip(values, first_rows.tolist(), strict=True):
            if cause := _name_fault(value):
                raise table.fault(self._column, row, cause)
        return [self._index(from_text(value) or self._default) for value in values]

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
