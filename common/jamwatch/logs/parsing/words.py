"""Columns with few distinct values: names and labels. Each distinct value is looked at once."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jamwatch.logs.arrow import to_numbers
from jamwatch.logs.log import UNKNOWN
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
    if name not in table.columns:
        return np.zeros(len(table), np.int32), [default]
    codes, values = distinct(table.columns[name])
    if all(_WHOLE_NUMBER.fullmatch(value) for value in values):
        values = [value.partition(".")[0] for value in values]  # pandas writes 7.0 for 7 in a column with gaps.
    first_rows = np.full(len(values), len(codes))
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    names: dict[str, int] = {}
    renumbered = np.zeros(len(values), np.int32)
    for code in np.argsort(first_rows)[: np.count_nonzero(first_rows < len(codes))].tolist():
        if "\N{REPLACEMENT CHARACTER}" in values[code] or "\0" in values[code]:
            raise table.fault(name, first_rows[code], "is not UTF-8 text; from a spreadsheet, save it as 'CSV UTF-8'")
        if len(values[code]) > MAX_NAME_CHARACTERS:
            raise table.fault(name, first_rows[code], f"is longer than the limit of {MAX_NAME_CHARACTERS} characters")
        renumbered[code] = names.setdefault(from_text(values[code]) or default, len(names))
    return renumbered[codes], list(names)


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
