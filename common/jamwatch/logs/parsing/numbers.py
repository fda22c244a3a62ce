"""Numbers with a decimal point or comma, thousands separators, a unit, or a word for "missing"."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jamwatch.logs.arrow import from_numbers, from_strings, to_numbers
from jamwatch.logs.parsing.findings import Findings
from jamwatch.logs.parsing.table import Table
from jamwatch.logs.parsing.units import KBPS_PER_UNIT
from jamwatch.logs.parsing.words import MISSING_WORDS

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$|^[+-]?inf(inity)?$"
_DOUBTFUL = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_SPACING = r"[\s\x{a0}\x{202f}\x{2009}'\x{2019}]"
# The units that a value may carry, each with its factor to the channel's own. Text is in lower case by then.
_RATE_UNITS = KBPS_PER_UNIT | {prefix: KBPS_PER_UNIT[f"{prefix}bps"] for prefix in "kmg"}
_OWN_UNITS = {"_kbps": _RATE_UNITS, "_bler": {"%": 0.01}}
_PLAIN_UNITS = ("dbm", "db", "%")
_UNIT = f"({'|'.join((*_PLAIN_UNITS, *_RATE_UNITS))})"
# srsRAN writes "ovl" for the power at an overloaded receiver.
_MISSING = (*MISSING_WORDS, "ovl")


def _grouped(mark: str) -> str:
    """A whole number with `mark` between its thousands."""
    return rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+"


def _decimal(mark: str) -> str:
    """A number with `mark` before its fraction."""
    return rf"^[+-]?[\d{',' if mark == '.' else '.'}]*\{mark}\d+(e[+-]?\d+)?{_UNIT}?$"


def _bare(column: pa.Array) -> pa.Array:
    text = pc.replace_substring_regex(pc.utf8_lower(column.cast(pa.string())), _SPACING, "")
    return pc.replace_substring(text, "\N{MINUS SIGN}", "-")


def _matches(text: pa.Array, pattern: str) -> pa.Array:
    return pc.and_kleene(text.is_valid(), pc.match_substring_regex(text, pattern))


def _shows(mark: str, text: pa.Array) -> bool:
    """Whether some number has `mark` before its fraction, where it cannot be separating thousands."""
    may_be_grouped = _matches(text, rf"^{_grouped(mark)}{_UNIT}?$")
    return bool(pc.any(pc.and_not(_matches(text, _decimal(mark)), may_be_grouped)).as_py())


def _no_texts(like: pa.Array) -> pa.Array:
    return pa.nulls(len(like), pa.string())


def _scaled(numbers: NDArray[np.float64], scale: float | NDArray[np.float64]) -> NDArray[np.float64]:
    """Divides by 1000 rather than multiply by 0.001, which is not exact, so that a table agrees with its JSON."""
    if isinstance(scale, float) and scale == 1:
        return numbers
    with np.errstate(over="ignore"):
        return np.where(np.abs(scale) < 1, numbers / (1 / scale), numbers * scale)


def _holds_a_comma(text: pa.Array) -> bool:
    """Searching the bytes behind the strings is many times faster than searching each string."""
    _, offsets, data = text.buffers()
    if not len(text) or not data:
        return False
    start, end = np.frombuffer(offsets, np.int32)[[text.offset, text.offset + len(text)]]
    return b"," in data[start:end].to_pybytes()


class NumberReader:
    """Reads the named columns of a table. Whether 1,600 is 1.6 or 1600 is told from their other values.

    If the table is a piece of a file, `findings` hold what its other pieces have shown.

    A lenient reader takes what is no number as missing, and notes in `unreadable` how many there were and the first's
    index. `with_rate_units` are the columns in which some rate had a unit of its own.
    """

    def __init__(
        self, table: Table, names: list[str], findings: Findings | None = None, is_lenient: bool = False
    ) -> None:
        self._table, self._names, self._is_lenient = table, names, is_lenient
        self._findings = findings or Findings()
        self.unreadable: dict[str, tuple[int, int]] = {}
        self.with_rate_units: set[str] = set()

    def read(self, name: str, scale: float = 1.0) -> NDArray[np.float64]:
        """`scale` is for the values that carry no unit of their own."""
        column = self._table.columns[name]
        is_text = pa.types.is_string(column.type) or pa.types.is_dictionary(column.type)
        if is_text and self._has_commas:
            return self._read_spelled(name, column, scale)
        try:
            numbers = to_numbers(column.cast(pa.float64(), safe=False))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return self._read_spelled(name, column, scale)
        return _scaled(numbers, scale)

    def _texts(self, name: str) -> list[pa.Array]:
        chunks = self._table.columns[name].chunks
        texts = (chunk.dictionary if pa.types.is_dictionary(chunk.type) else chunk for chunk in chunks)
        return [text for text in texts if pa.types.is_string(text.type)]

    @cached_property
    def _has_commas(self) -> bool:
        """Whether some number has one. A comma in other text, such as "(1,2)", casts no doubt on the numbers."""
        number = rf"{_decimal(',')}|^{_grouped(',')}(\.\d*)?{_UNIT}?$"
        suspects = (text for name in self._names for text in self._texts(name) if _holds_a_comma(text))
        fact = ("has commas", *self._names)
        has_commas = self._findings.ever(fact) or any(
            pc.any(_matches(_bare(text.unique()), number)).as_py() for text in suspects
        )
        return self._findings.rely_on_ever(fact, has_commas)

    @cached_property
    def _decimal_marks(self) -> dict[str, set[str]]:
        """The marks that each column has where they cannot be separating thousands; failing any, the others'."""
        seen: dict[str, set[str]] = {name: set() for name in self._names}
        for name in self._names:
            distinct = [_bare(text.unique()) for text in self._texts(name)]
            for mark in ".,":
                if self._findings.ever(("decimal mark", name, mark), any(_shows(mark, each) for each in distinct)):
                    seen[name].add(mark)
        return {name: marks or set().union(*seen.values()) for name, marks in seen.items()}

    def _thousands_mark(self, name: str, doubtful_rows: NDArray[np.intp]) -> str:
        """`doubtful_rows` hold numbers such as 1,600, which only the decimal mark can explain."""
        marks, findings = self._decimal_marks[name], self._findings
        if findings.ever(("has doubtful numbers", name), len(doubtful_rows) > 0) and len(marks) != 1:
            names = self._names
            findings.look_ahead(tuple(names), lambda table: NumberReader(table, names, findings)._decimal_marks)
        if len(marks) != 1 and len(doubtful_rows):
            cause = "could be a fraction or thousands; save numbers with no thousands separator"
            raise self._table.fault(name, int(doubtful_rows[0]), cause)
        return findings.rely_on(("thousands mark", name, *self._names), "." if marks == {","} else ",")

    def _read_spelled(self, name: str, column: pa.ChunkedArray, scale: float) -> NDArray[np.float64]:
        encoded = pc.dictionary_encode(column.cast(pa.string()).combine_chunks())

        def rows_of(bad: pa.Array) -> NDArray[np.intp]:
            return np.flatnonzero(to_numbers(bad.take(encoded.indices), missing=0))

        text, own_units = _bare(encoded.dictionary), _OWN_UNITS.get(name[2:], {})
        unit = rf"({'|'.join((*_PLAIN_UNITS, *own_units))})$"
        unit_index = pc.index_in(pc.replace_substring_regex(text, rf"^.*?{unit}", r"\1"), from_strings(list(own_units)))
        text = pc.replace_substring_regex(text, unit, "")
        text = pc.if_else(pc.is_in(text, from_strings(_MISSING)), _no_texts(text), text)
        if self._has_commas:
            thousands = self._thousands_mark(name, rows_of(_matches(text, _DOUBTFUL)))
            grouped = _matches(text, rf"^{_grouped(thousands)}([.,]\d*)?$")
            text = pc.replace_substring(pc.if_else(grouped, pc.replace_substring(text, thousands, ""), text), ",", ".")
        is_number = _matches(text, _NUMBER)
        if len(rows := rows_of(pc.and_not(text.is_valid(), is_number))):
            if not self._is_lenient:
                raise self._table.fault(name, int(rows[0]), "is not a number")
            self.unreadable[name] = (len(rows), int(rows[0]))
        numbers = to_numbers(pc.if_else(is_number, text, _no_texts(text)).cast(pa.float64()))
        units = to_numbers(unit_index, missing=len(own_units))
        if own_units is _RATE_UNITS and (~np.isnan(numbers[units < len(own_units)])).any():
            self.with_rate_units.add(name)
        values = _scaled(numbers, np.array([*own_units.values(), scale])[units])
        return to_numbers(from_numbers(values).take(encoded.indices))
