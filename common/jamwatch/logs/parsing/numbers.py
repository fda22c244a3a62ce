"""Numbers with a decimal point or comma, thousands separators, a unit, or a word for "missing"."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jamwatch.logs.arrow import to_numbers
from jamwatch.logs.parsing.table import Table
from jamwatch.logs.parsing.words import MISSING_WORDS

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$|^[+-]?inf(inity)?$"
_SPACING = r"[\s\x{a0}\x{202f}\x{2009}'\x{2019}]"
_UNIT = "(dbm|db|%)"


def _grouped(mark: str) -> str:
    """A whole number with `mark` between its thousands."""
    return rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+"


def _bare(column: pa.Array) -> pa.Array:
    text = pc.replace_substring_regex(pc.utf8_lower(column.cast(pa.string())), _SPACING, "")
    return pc.replace_substring(text, "\N{MINUS SIGN}", "-")


def _matches(text: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(text, pattern).fill_null(False)


class NumberReader:
    """Reads the named columns of a table. Whether 1,600 is 1.6 or 1600 is told from their other values."""

    def __init__(self, table: Table, names: list[str]) -> None:
        self._table, self._names = table, names

    def read(self, name: str, start: int = 0, rows: int | None = None) -> NDArray[np.float64]:
        column = self._table.columns[name].slice(start, rows)
        is_text = pa.types.is_string(column.type) or pa.types.is_dictionary(column.type)
        if is_text and self._has_commas:
            return self._read_spelled(name, column, start)
        try:
            return to_numbers(column.cast(pa.float64(), safe=False))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return self._read_spelled(name, column, start)

    def _texts(self, name: str) -> list[pa.Array]:
        chunks = self._table.columns[name].chunks
        texts = (chunk.dictionary if pa.types.is_dictionary(chunk.type) else chunk for chunk in chunks)
        return [text for text in texts if pa.types.is_string(text.type)]

    @cached_property
    def _has_commas(self) -> bool:
        """Searches the bytes behind the strings, which is many times faster than searching each string."""
        buffers = (text.buffers()[2] for name in self._names for text in self._texts(name))
        return any(b"," in data.to_pybytes() for data in buffers if data)

    @cached_property
    def _decimal_marks(self) -> dict[str, set[str]]:
        """The marks that each column has where they cannot be separating thousands; failing any, the others'."""
        seen: dict[str, set[str]] = {name: set() for name in self._names}
        for name in self._names:
            for values in (_bare(text.unique()) for text in self._texts(name)):
                for mark in ".,":
                    decimal = _matches(values, rf"\{mark}\d+(e[+-]?\d+)?{_UNIT}?$")
                    if pc.any(pc.and_not(decimal, _matches(values, rf"^{_grouped(mark)}{_UNIT}?$"))).as_py():
                        seen[name].add(mark)
        return {name: marks or set().union(*seen.values()) for name, marks in seen.items()}

    def _read_spelled(self, name: str, column: pa.ChunkedArray, start: int) -> NDArray[np.float64]:
        encoded = pc.dictionary_encode(column.cast(pa.string()).combine_chunks())

        def refuse(bad: pa.Array, cause: str) -> None:
            if pc.any(bad).as_py():
                raise self._table.fault(name, start + pc.index(bad.take(encoded.indices), True).as_py(), cause)

        text = _bare(encoded.dictionary)
        percent = pc.ends_with(text, "%")
        text = pc.replace_substring_regex(text, f"{_UNIT}$", "")
        text = pc.if_else(pc.is_in(text, pa.array(MISSING_WORDS)), None, text)
        if self._has_commas:
            if len(self._decimal_marks[name]) != 1:
                doubtful = _matches(text, r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$")
                refuse(doubtful, "could be a fraction or thousands; save numbers with no thousands separator")
            thousands = "." if self._decimal_marks[name] == {","} else ","
            grouped = _matches(text, rf"^{_grouped(thousands)}([.,]\d*)?$")
            text = pc.replace_substring(pc.if_else(grouped, pc.replace_substring(text, thousands, ""), text), ",", ".")
        refuse(pc.and_not(text.is_valid(), _matches(text, _NUMBER)), "is not a number")
        values = text.cast(pa.float64())
        if name.endswith("_bler") and "%" not in self._table.titles[name]:
            values = pc.if_else(percent, pc.divide(values, 100), values)
        return to_numbers(values.take(encoded.indices))
